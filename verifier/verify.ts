import type { Evidence } from '../production/model/evidence.ts'
import { CAUSES } from './causes.ts'
import { recordAt } from './records.ts'
import { guarded } from './resend.ts'
import { broken, tryCause } from './trial.ts'
import { check, decide, listed } from './truth.ts'
import type { Cause, Check, Finding, Verdict } from './types.ts'

/** Judges a finding against the records alone. Unknown never passes. */
export function verify (finding: Finding, evidence: Evidence): Verdict {
  const cause = Object.hasOwn(CAUSES, finding.cause) ? CAUSES[finding.cause] : undefined
  const subject = cause?.subject.safeParse(finding.subject)
  if (cause === undefined || !subject?.success) {
    const fails = cause ? 'The subject lacks a part that this cause needs, or has one that it does not take.' : 'There is no such cause.'
    return { outcome: 'rejected', checks: [check('The finding names a cause and its subject.', false, [], { fails })], advice: null }
  }
  const ofCause = tryCause(cause, subject.data, evidence)
  const causeHolds = decide(ofCause) === 'verified'
  const ofProposal = proposalChecks(cause, finding, evidence, causeHolds).map(one => ({ ...one, about: 'proposal' as const }))
  const checks = [...ofCause, ...ofProposal, ...citationChecks(finding, evidence, causeHolds ? ofCause : null)]
  const outcome = decide(checks)
  if (outcome !== 'verified') return { outcome, checks, advice: null }
  try {
    const advice = cause.advice(subject.data, evidence)
    return { outcome, checks, advice: { ...advice, resend: guarded(advice.resend, subject.data, evidence) } }
  } catch (error) {
    return { outcome: 'inconclusive', checks: [...checks, broken('The records say what to do next.', error)], advice: null }
  }
}

function proposalChecks (cause: Cause, { subject, proposal }: Finding, evidence: Evidence, causeHolds: boolean): Check[] {
  const claim = 'The proposal suits the cause.'
  if (cause.id === 'no_fault') return [check(claim, proposal.kind === 'none', [], { fails: 'Where nothing went wrong there is nothing to do.' })]
  if (proposal.kind === 'review') return [check(claim, true, [])]
  if (proposal.kind === 'none') return [check(claim, false, [], { fails: 'A fault needs at least a review by a person.' })]
  if (cause.remedy?.kind !== proposal.kind) {
    const what = proposal.kind === 'edit-rule' ? 'Editing a rule' : 'Changing a setting'
    return [check(claim, false, [], { fails: `${what} does not mend this cause. A person should review it.` })]
  }
  // A change cannot be judged on records that do not show the fault it is meant to mend.
  if (!causeHolds) return []
  try {
    return cause.remedy.check(proposal, subject, evidence)
  } catch (error) {
    return [broken(claim, error)]
  }
}

/** Which records bear on a finding is known only once its cause holds. */
function citationChecks ({ cites }: Finding, evidence: Evidence, proof: Check[] | null): Check[] {
  const strangers = cites.filter(ref => recordAt(evidence, ref) === undefined)
  const named = check('It cites records, and each is in the evidence.', cites.length > 0 && strangers.length === 0, [], {
    fails: cites.length === 0 ? 'It cites nothing.' : `${strangers.length} of its citations name no record in the evidence.`
  })
  if (proof === null || named.outcome !== 'holds') return [named]
  const bearing = new Set(proof.flatMap(one => one.evidence))
  const cited = cites.filter(ref => bearing.has(ref))
  return [named, check('A cited record bears on the finding.', cited.length > 0, cited, { fails: `It does not rest on ${listed(cites.slice(0, 5))}.` })]
}
