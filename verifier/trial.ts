import type { Evidence } from '../production/model/evidence.ts'
import type { Truth } from '../production/model/rules/types.ts'
import { memoised } from './memo.ts'
import { any, check, not, truthOf } from './truth.ts'
import type { Cause, Check, Subject } from './types.ts'

export interface Trial { subject: Subject, checks: Check[], holds: Truth }

/** A cause's checks on one subject. A check that throws, or a cause that makes none, gives unknown. */
export function tryCause (cause: Cause, subject: Subject, evidence: Evidence): Check[] {
  const claim = `The records can be checked for ${cause.id}.`
  try {
    const checks = cause.check(subject, evidence)
    return checks.length > 0 ? checks : [check(claim, null, [], { unknown: 'No check applies to these records.' })]
  } catch (error) {
    return [broken(claim, error)]
  }
}

/** The error's message may hold message data, so only its kind is told. */
export const broken = (claim: string, error: unknown): Check =>
  check(claim, null, [], { unknown: `The check could not run (${error instanceof Error ? error.name : 'error'}). A record or definition may be malformed.` })

const trialsByCause = memoised((evidence: Evidence) => memoised((cause: Cause): Trial[] => {
  try {
    const subjects = new Map(cause.suspects(evidence).map(subject => [JSON.stringify(subject), subject]))
    return [...subjects.values()].map(subject => {
      const checks = tryCause(cause, subject, evidence)
      return { subject, checks, holds: truthOf(checks) }
    })
  } catch (error) {
    return [{ subject: {}, checks: [broken(`The records can be checked for ${cause.id}.`, error)], holds: null }]
  }
}))

/** A cause, tried on each of its suspects. */
export const trialsOf = (cause: Cause, evidence: Evidence): Trial[] => trialsByCause(evidence)(cause)

export const needsOf = (checks: Check[]): string[] =>
  [...new Set(checks.filter(one => one.outcome === 'unknown').map(one => one.detail ?? one.claim))]

/** The check that none of some look-alike causes holds. `concerns` narrows them to the subjects that would explain the same thing. */
export function excluding (claim: string, causes: Cause[], evidence: Evidence, concerns = (_: Subject): boolean => true): Check {
  const trials = causes.flatMap(cause => trialsOf(cause, evidence)).filter(trial => concerns(trial.subject))
  const holding = trials.find(trial => trial.holds === true)
  const needs = needsOf(trials.filter(trial => trial.holds === null).flatMap(trial => trial.checks))
  return check(claim, not(any(trials.map(trial => trial.holds))), holding?.checks.flatMap(one => one.evidence) ?? [], {
    fails: holding?.checks[0]?.claim ?? '', unknown: needs.join(' ')
  })
}
