import type { Definitions } from './definitions/types.ts'
import type { Body, Header, IoRow, LogRow, Read, Reading, Receipt, Ref, RuleLogRow } from './records.ts'

/** Where records came from. Plans and grants bind to it. */
export interface Origin {
  kind: 'iris' | 'sandbox' | 'exports'
  instance: string
  namespace: string
  production: string
  /** The server's wall clock minus UTC, where known. */
  utcOffsetMinutes: number | null
}

export interface Window { from: string, to: string }

/** What one run may read: a session and its surroundings or, when no message was found, the search for an id. */
export interface Scope {
  sessionId: number | null
  /** The control id, order number or file name that the incident is about, where one was given. */
  id: string | null
  /** Where to look when there is no session. */
  window: Window | null
}

/** A reviewed statement of intent: these messages should reach that target within this time. */
export interface Expectation {
  name: string
  /** The service they enter by. Left out, any. */
  source?: string
  className?: string
  /** A condition in the routing rule language, on the message as it entered. Left out, every message. */
  when?: string
  target: string
  withinSeconds: number
}

/** How to identify messages of a class of the site's own. HL7 needs none: MSH-10, and the patient and order numbers. */
export interface MessageKind {
  className: string
  idField: string
  /** Fields that name the patient, order or article that a later message could overwrite. */
  keyFields: string[]
}

/** What people and configuration declare. Nothing in it ever comes from a model. */
export interface Intent {
  /** Targets that a person named for this message. They replace the expectations. */
  expected: string[]
  expectations: Expectation[]
  messageKinds: MessageKind[]
  /** The values that settings should have in this environment. */
  settings: Array<{ item: string, setting: string, value: string }>
  /** The MSH-11 that belongs in this environment. */
  processingId: string | null
  /** The data's owner says that this inbound field should have held `value`. */
  corrections: Array<{ field: string, value: string, by: string }>
}

export interface Records {
  headers: Read<Header>
  logs: Read<LogRow>
  bodies: Read<Body>
}

/** How an id was looked for. It tells "never came" from "could not have been found". */
export interface Search {
  ref: Ref
  id: string
  method: 'index' | 'scan' | 'none'
  window: Window
  /** Every inbound message of the window was covered, and the whole window is still kept. */
  complete: boolean
  sessionIds: number[]
}

/** One value serves the prompt, the verifier, the proof file and the console. Rows are in order of id. */
export interface Evidence {
  version: 1
  origin: Origin
  gatheredAt: string
  scope: Scope
  intent: Intent
  /** The rows of the session in scope. Empty when the scope has no session. */
  session: Records & { ruleLogs: Read<RuleLogRow>, io: Read<IoRow> }
  /** Whole other sessions whose inbound message has the same id, answers it (MSA-2), or is for the same patient or order. */
  related: Records
  /**
   * Other sessions' requests to and from the session's items, and rows of those items' logs that are not the session's own,
   * from shortly before the session until `window.to`; also every item's errors in that window. With no session: the
   * errors and warnings of the scope's window. Where capped, the rows nearest the session and the newest are kept.
   * Requests are read only when something in the session failed or waits.
   */
  nearby: { window: Window, headers: Read<Header>, logs: Read<LogRow> }
  search: Search | null
  /** Today's production, and what the session's items name. A definition that could not be read is absent. */
  definitions: Definitions
  /** Live state: two readings some time apart when a header of the session is unfinished, else at most one. */
  readings: Read<Reading>
  /** One for each target, sent to or intended, that has a probe. */
  receipts: Read<Receipt>
  /** The time of the oldest row that survives in each table; null when the table is empty or unread. */
  oldest: { headers: string | null, logs: string | null, ruleLogs: string | null }
}

export const noIntent = (): Intent =>
  ({ expected: [], expectations: [], messageKinds: [], settings: [], processingId: null, corrections: [] })
