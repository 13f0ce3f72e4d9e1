import type { Definitions } from '../definitions/types.ts'
import type { RoutedMessage, SeenValue } from './types.ts'
import type { Value } from './values.ts'

/** What an expression is compiled against. */
export interface Context {
  definitions: Definitions
  /** The rule's context class. Empty for a bare condition, which is read as a router's. */
  contextClass: string
  variables: string[]
  /** Runs another rule for its value. Left out, `Rule()` is unknown. */
  callRule?: (name: string, scope: Scope) => Value
}

/** What an expression reads while it runs. */
export interface Scope {
  message: RoutedMessage
  /** What `assign` has set, by `propertyKey`. */
  assigned: Map<string, Value> | null
  /** The segment that a `foreach` is at, or why that is unknown. */
  segment: Value | null
  /** Collects the values read, when an explanation is wanted. */
  seen: SeenValue[] | null
  /** Why the result is not certain. */
  doubts: string[]
}

export type Evaluate = (scope: Scope) => Value

export function doubt (scope: Scope, text: string | undefined): void {
  if (text !== undefined && !scope.doubts.includes(text)) scope.doubts.push(text)
}
