import type { Content } from '../records.ts'

/** A message as a router meets it. */
export interface RoutedMessage {
  content: Content
  /** Empty when unknown. */
  className: string
  /** The item that sent it to the router. Left out, a `source` constraint is uncertain. */
  source?: string
  /** Only the start of the content is known: whatever may lie past it is uncertain. */
  cut?: boolean
  /** The server's wall clock at the time, `YYYY-MM-DD hh:mm:ss`. Left out, dated rule sets and clock functions are uncertain. */
  localTime?: string
  /** Facts that the caller only guessed. They are used, and a result that leans on one is uncertain, with this text as its doubt. */
  guessed?: { source?: string, className?: string, category?: string }
  /** Values that fit this pattern may not be what IRIS held. `why` completes a sentence that begins with the path. */
  unreliable?: { values: RegExp, why: string }
}

/** Null is "cannot be known", and is never treated as false. */
export type Truth = boolean | null

export interface SeenValue { expression: string, value: string | null }

export interface RuleTrace {
  /** As the rule log counts them, from 1. */
  number: number
  name: string
  disabled: boolean
  /** Set for a rule that was reached by `delegate`: the class that holds it. */
  delegated?: string
  constraints: Array<{ name: string, wanted: string, value: string | null, holds: Truth }>
  /** Only the clauses that were tried. `condition` is null for `otherwise`. */
  clauses: Array<{ number: number, condition: string | null, holds: Truth, values: SeenValue[], targets: string[], returns: boolean }>
}

export interface Evaluation {
  /** As IRIS's rule log writes them. */
  reason: string
  returnValue: string
  /** Every item that gets the message, the bad message handler and `Ens.Alert` included. Those in doubt are left out. */
  targets: string[]
  /** The further items that may get it. Left out when there are none. */
  possibleTargets?: string[]
  sends: Array<{ target: string, transforms: string[] }>
  certain: boolean
  /** Why it is not certain, in plain words. */
  doubts: string[]
  /** The router's validation refused the message, so it never reached the rule. `code` is IRIS's, such as `ErrMapRequired`. */
  invalid?: { code: string, text: string }
  /** The rule would raise an error, as on a division by zero. */
  error?: string
  /** Empty unless the caller asked for an explanation. */
  trace: RuleTrace[]
}

export type Route = (message: RoutedMessage, options?: { explain?: boolean }) => Evaluation
