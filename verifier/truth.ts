import type { Ref } from '../production/model/records.ts'
import type { Truth } from '../production/model/rules/types.ts'
import { isMasked } from '../production/model/sensitive.ts'
import type { Check, Outcome } from './types.ts'

export type Cited = Ref | { ref: Ref } | null | undefined

/** `fails` says what the records show instead; `unknown` names the record or setting that would settle it. */
export function check (claim: string, truth: Truth, cited: Cited[], details: { fails?: string, unknown?: string } = {}): Check {
  const evidence = [...new Set(cited.flatMap(one => one === null || one === undefined ? [] : [typeof one === 'string' ? one : one.ref]))]
  if (truth === true) return { claim, outcome: 'holds', evidence }
  const outcome = truth === false ? 'fails' : 'unknown'
  const detail = details[outcome]
  return detail === undefined ? { claim, outcome, evidence } : { claim, outcome, detail, evidence }
}

export function decide (checks: readonly Check[]): Outcome {
  if (checks.some(one => one.outcome === 'fails')) return 'rejected'
  return checks.length > 0 && checks.every(one => one.outcome === 'holds') ? 'verified' : 'inconclusive'
}

export const truthOf = (checks: readonly Check[]): Truth => ({ verified: true, rejected: false, inconclusive: null })[decide(checks)]

export const not = (truth: Truth): Truth => truth === null ? null : !truth

export const any = (truths: readonly Truth[]): Truth => truths.includes(true) ? true : truths.includes(null) ? null : false

export const all = (truths: readonly Truth[]): Truth => not(any(truths.map(not)))

/** Something was looked for: not finding it is an answer only when the records searched are whole. */
export const found = (present: boolean, whole: boolean): Truth => present ? true : whole ? false : null

const WORDS = /‹[a-z]+›|[\p{L}\p{N}]+|[^]/gu
const REDACTED = '‹redacted›'

/** Equal words mask equally, but a masked word cannot be compared with a plain one, nor a secret with anything. */
export function same (a: string | null | undefined, b: string | null | undefined): Truth {
  if (a === null || a === undefined || b === null || b === undefined) return null
  if (a.includes(REDACTED) || b.includes(REDACTED)) return null
  if (a === b) return true
  if (a === '' || b === '' || (!isMasked(a) && !isMasked(b))) return false
  const [first, second] = [a.match(WORDS) ?? [], b.match(WORDS) ?? []]
  const differs = first.some((word, at) => word !== second[at] && isMasked(word) === isMasked(second[at] ?? ''))
  return first.length === second.length && differs ? false : null
}

export const listed = (names: readonly string[]): string => names.length === 0 ? 'nothing' : new Intl.ListFormat('en').format(names)
