import type { Definitions } from './definitions/types.ts'
import { InputError } from './input-error.ts'
import type { Header, Ref } from './records.ts'
import { Reach } from './replay-reach.ts'
import { compileRule } from './rules/compile.ts'
import { compileRouter } from './rules/router.ts'
import type { Evaluation, Route, RoutedMessage } from './rules/types.ts'
import { findItem, findRule } from './settings.ts'

/** Two whole sets of definitions, compared at a router with its validation, or at a rule. Given both, the router runs that rule. */
export type Comparison =
  { current: Definitions, candidate: Definitions } & ({ router: string, rule?: undefined } | { router?: string, rule: string })

/** A target is listed once for each copy that it gains or loses. `error` is set when the rule starts or stops raising one. */
export interface Change { gained: string[], lost: string[], error?: 'starts' | 'stops' }

export type Effect = { kind: 'unchanged' } | ({ kind: 'changed' } & Change) | { kind: 'uncertain', reason: string }

export interface Tally { count: number, examples: Ref[] }

/** Each message is counted once: `total` is the sum of the other three. */
export interface ReplayReport {
  total: number
  changed: number
  unchanged: number
  uncertain: number
  /** Largest first. Past `GROUPS_MAX` kinds of either, further kinds are in the counts only. */
  groups: Array<Change & Tally>
  doubts: Array<{ reason: string } & Tally>
}

export const EXAMPLES_MAX = 5
export const GROUPS_MAX = 1000

const UNCHANGED: Effect = { kind: 'unchanged' }

/** Tries a candidate on messages, one at a time. It keeps none of them, so its memory does not grow with their number. */
export class Replay {
  readonly #before: Route
  readonly #after: Route
  readonly #reach: Reach
  readonly #counts = { total: 0, changed: 0, unchanged: 0, uncertain: 0 }
  readonly #groups = new Map<string, Change & Tally>()
  readonly #doubts = new Map<string, { reason: string } & Tally>()

  constructor (comparison: Comparison) {
    this.#before = routeIn(comparison.current, comparison)
    this.#after = routeIn(comparison.candidate, comparison)
    this.#reach = new Reach(comparison.current, comparison.candidate, comparison.router ?? null)
  }

  /** Counts one message, and gives what becomes of it under each set of definitions. */
  add (ref: Ref, message: RoutedMessage): { before: Evaluation, after: Evaluation, effect: Effect } {
    const before = this.#before(message)
    const after = this.#after(message)
    const effect = this.#effectOf(before, after, message.source)
    this.#count(ref, effect)
    return { before, after, effect }
  }

  /** Counts a message that is known to have passed, but cannot be read. */
  addUnread (ref: Ref, reason: string): void {
    this.#count(ref, { kind: 'uncertain', reason })
  }

  get counts (): Pick<ReplayReport, 'total' | 'changed' | 'unchanged' | 'uncertain'> {
    return { ...this.#counts }
  }

  report (): ReplayReport {
    const largestFirst = <T extends Tally>(tallies: Map<string, T>): T[] =>
      structuredClone([...tallies.values()]).sort((a, b) => b.count - a.count)
    return { ...this.#counts, groups: largestFirst(this.#groups), doubts: largestFirst(this.#doubts) }
  }

  #effectOf (before: Evaluation, after: Evaluation, source: string | undefined): Effect {
    if (!before.certain || !after.certain) {
      return { kind: 'uncertain', reason: after.doubts[0] ?? before.doubts[0] ?? 'the rule cannot be evaluated' }
    }
    const upstream = this.#reach.doubtAboutArrival(source)
    if (upstream) return { kind: 'uncertain', reason: upstream }
    const same = before.returnValue === after.returnValue && before.error === after.error && !before.invalid && !after.invalid
    const change = same ? undefined : changeBetween(before, after)
    if (change) return { kind: 'changed', ...change }
    const reason = (same ? undefined : doubtAboutActions(before, after)) ?? this.#reach.doubtAboutRoute(after)
    return reason ? { kind: 'uncertain', reason } : UNCHANGED
  }

  #count (ref: Ref, effect: Effect): void {
    this.#counts.total++
    this.#counts[effect.kind]++
    if (effect.kind === 'uncertain') tally(this.#doubts, effect.reason, { reason: effect.reason }, ref)
    if (effect.kind === 'changed') {
      const { kind: _, ...change } = effect
      tally(this.#groups, `${change.gained.join()}:${change.lost.join()}:${change.error}`, change, ref)
    }
  }
}

/** The first request of a copy that was sent on the sandbox to try a rule. It is nobody's message. */
export const isTrial = ({ description }: Pick<Header, 'description'>): boolean => description.startsWith('Trial of ')

function routeIn (definitions: Definitions, { router, rule: name }: Comparison): Route {
  if (router !== undefined && !findItem(definitions, router)) throw new InputError(`The production has no item named ${router} to replay.`)
  if (name === undefined) return compileRouter(definitions, router)
  const rule = findRule(definitions, name)
  if (!rule) throw new InputError(`There is no rule named ${name} to replay.`)
  return router === undefined ? compileRule(rule, definitions) : compileRouter(definitions, router, rule)
}

function changeBetween (before: Evaluation, after: Evaluation): Change | undefined {
  const [was, is] = [copiesOf(before), copiesOf(after)]
  const change: Change = { gained: without(is, was), lost: without(was, is) }
  if ((before.error === undefined) !== (after.error === undefined)) change.error = after.error === undefined ? 'stops' : 'starts'
  return change.gained.length > 0 || change.lost.length > 0 || change.error ? change : undefined
}

/** One name for each copy sent: a second copy to the same target is a change. */
function copiesOf ({ sends, targets }: Evaluation): string[] {
  const sent = sends.map(send => send.target)
  return [...sent, ...targets.filter(target => !sent.includes(target))]
}

/** For two evaluations with the same targets. */
function doubtAboutActions (before: Evaluation, after: Evaluation): string | undefined {
  const chains = ({ sends }: Evaluation): string[] => sends.map(({ target, transforms }) => `${target} through ${transforms.join() || 'nothing'}`)
  const [chain] = without(chains(after), chains(before))
  if (chain) return `it would go to ${chain}, a different list of transformations, and transformations are not run`
  const others = ({ returnValue }: Evaluation): string => returnValue.split(';').filter(action => !action.startsWith('send:')).join(';')
  return others(before) === others(after) ? undefined : 'the rule would return something else besides its sends'
}

/** What is left of `all`, sorted, once one copy is taken away for each of `taken`. */
export function without (all: string[], taken: string[]): string[] {
  const left = [...all]
  for (const name of taken) if (left.includes(name)) left.splice(left.indexOf(name), 1)
  return left.sort()
}

function tally<T> (tallies: Map<string, T & Tally>, key: string, kind: T, ref: Ref): void {
  let found = tallies.get(key)
  if (!found) {
    if (tallies.size >= GROUPS_MAX) return
    tallies.set(key, found = { ...kind, count: 0, examples: [] })
  }
  if (++found.count <= EXAMPLES_MAX) found.examples.push(ref)
}
