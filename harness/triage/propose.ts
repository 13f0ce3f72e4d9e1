import type { Evidence } from '../../production/model/evidence.ts'
import type { Difference } from '../../production/model/identity.ts'
import { quote } from '../../production/model/sensitive.ts'
import { hopsOf, type Hop } from '../../verifier/hops.ts'
import { survey } from '../../verifier/survey.ts'
import type { CauseId, Finding } from '../../verifier/types.ts'
import { verify } from '../../verifier/verify.ts'
import type { Action, Incident } from './incident.ts'
import { repairsFor, type Repair } from './repairs.ts'
import type { Policy } from './settings.ts'
import { replyOf } from './sighting.ts'
import { patchOf } from './watch/failures.ts'

/** What checks make of one message. */
export interface Proposal {
  action: Action
  reason: string
  cause: CauseId | null
  patch: Difference[]
  /** No cause was proved, or the destination refused the content and the values show no way to mend it. */
  open: boolean
  hop: Hop | undefined
  repairs: Repair[]
}

const PASSING: CauseId[] = ['destination_busy', 'destination_unreachable']

/** Pure. It acts only on the cause that explains the others, and escalates the rest with the verifier's advice. */
export function propose (evidence: Evidence, { kind, item }: Pick<Incident, 'kind' | 'item'>, headerId: number | null, policy: Policy): Proposal {
  const hop = hopsOf(evidence).find(each => each.header.id === headerId)
  const elsewhere = ({ subject }: Finding): boolean => subject.item !== item && hopsOf(evidence).some(each => each.item === subject.item)
  const { holding, open } = survey(evidence)
  const findings = holding.filter(finding => !hop || (!elsewhere(finding) && finding.cause !== 'no_fault'))
  const [first] = findings
  const advice = first && verify(first, evidence).advice
  const base = { cause: first?.cause ?? null, patch: [], open: false, hop, repairs: [] }
  if (!first || !advice) {
    return { ...base, action: 'escalate', open: true, reason: `The records prove no cause. ${open[0]?.needs[0] ?? ''}`.trim() }
  }
  const escalate = (next = advice.next): Proposal => ({ ...base, action: 'escalate', reason: `${advice.happened} ${next}` })
  if (!hop || (kind !== 'failed' && kind !== 'suspended')) return escalate()
  const refused = hop.answer?.kind === 'refused' && findings.some(({ cause }) => cause === 'content_refused')

  if (first.cause === 'sender_duplicate') {
    return hop.answer?.error.httpStatus === 409 && hop.receipt?.status === 'held'
      ? { ...base, action: 'discard', reason: 'The sender sent the same content twice. The destination holds it, and refused this copy.' }
      : escalate()
  }
  if (advice.resend.safe === 'no') return escalate(advice.resend.why)
  if (PASSING.includes(first.cause)) {
    if (kind === 'suspended') return escalate('A person or a reply action suspended it, so it is not retried by itself.')
    const unanswerable = advice.resend.safe === 'ask-destination' && hop.receipt === undefined
    if (unanswerable) return escalate(`${advice.resend.why} ${item} has no probe, so ask its destination before resending.`)
    const outlook = advice.resend.safe === 'ask-destination'
      ? advice.resend.why
      : 'The message itself was not refused, so it needs no change. Whether a resend is safe is checked just before it.'
    return { ...base, action: 'retry', reason: `${advice.happened} ${outlook}` }
  }
  if (first.cause !== 'content_refused' || !refused || !hop.answer || !hop.body) return escalate()
  const repairs = repairsFor(hop.body, replyOf(hop.answer.error), policy)
  const patch = patchOf(repairs)
  if (patch.length > 0) return { ...base, action: 'fix', patch, repairs, reason: `${item}'s destination refused it. ${repairs.map(explained).join(' ')}` }
  const doubtful = repairs.find(repair => repair.kind === 'ambiguous')
  if (doubtful) return escalate(`${quote(doubtful.before)} can be read as ${doubtful.candidates.map(each => quote(each)).join(' or ')}: ask the sender.`)
  return { ...escalate(), open: true, repairs }
}

/** For the owner of the sending system, once a fault of theirs has come more than once. */
export function senderAdviceFor (cause: CauseId | null, patch: Difference[]): string | null {
  if (cause === 'sender_duplicate') return 'The sender repeats messages. Ask it to wait longer for an acknowledgement, and to send each id once.'
  if (cause !== 'content_refused') return null
  if (patch.length === 0) return 'The destination keeps refusing these messages for one reason. Ask the sender to check for it before sending.'
  return `Ask the sender to write ${patch.map(({ field, before, after }) => `${field} like ${quote(after)}, not ${quote(before)}`).join('; and ')}.`
}

function explained ({ field, before, kind, candidates: [after = ''] }: Repair): string {
  return kind === 'normalisation'
    ? `${field} is ${quote(before)}, which fits exactly one allowed value, ${quote(after)}.`
    : `It wants ${field} as an ISO date, and ${quote(before)} can only mean ${quote(after)}.`
}
