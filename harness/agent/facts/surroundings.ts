import type { Evidence } from '../../../production/model/evidence.ts'
import { identityOf } from '../../../production/model/identity.ts'
import { quote } from '../../../production/model/sensitive.ts'
import { effectiveSetting } from '../../../production/model/settings.ts'
import { isTrouble, kindOf } from '../../../verifier/answer.ts'
import { hopsOf } from '../../../verifier/hops.ts'
import { routingsOf } from '../../../verifier/routings.ts'
import { bodyOf, nearbyLogsOf, relatedInbound, sessionOf } from '../../../verifier/session.ts'
import { errorInWords, isFromSending } from './errors.ts'
import { fact, type Fact } from './fact.ts'

/** What lies beside the message's own path: other items' errors, settings, other messages, and gaps in the records. */
export function surroundingFacts (evidence: Evidence): Fact[] {
  const { logsWhole, inbound } = sessionOf(evidence)
  return [
    ...otherErrors(evidence),
    ...settings(evidence),
    ...otherMessages(evidence),
    ...logsWhole || !inbound ? [] : [fact('The event log of that time is missing or incomplete.', [])]
  ]
}

function otherErrors (evidence: Evidence): Fact[] {
  const told = new Set([...hopsOf(evidence), ...routingsOf(evidence)].map(each => each.item))
  const own = sessionOf(evidence).logs.filter(row => row.type === 'error' && !told.has(row.item) && !isFromSending(row.error))
    .map(row => fact(`${row.item} logged ${errorInWords(row.error)}.`, [row.ref], ['routing', 'transform'], { item: row.item }))
  const limits = nearbyLogsOf(evidence).filter(row => isTrouble(row) && kindOf(row.error) === 'exhausted').slice(0, 20)
  if (limits.length === 0) return own
  return [...own, fact('Other items met a system limit at the same time.', limits.map(row => row.ref), ['sending', 'queue'])]
}

function settings (evidence: Evidence): Fact[] {
  const items = new Set(sessionOf(evidence).requests.flatMap(header => [header.source, header.target]))
  return evidence.intent.settings.filter(({ item }) => items.has(item)).flatMap(({ item, setting, value }) => {
    const effective = effectiveSetting(evidence.definitions, item, setting)
    if (!effective || effective.value === value) return []
    return [fact(`The setting ${setting} of ${item} is ${quote(effective.value)}, but the value declared for this environment is ${quote(value)}.`,
      [`item:${item}`, 'intent'], ['intake', 'sending'], { item, setting })]
  })
}

function otherMessages (evidence: Evidence): Fact[] {
  const { inbound, identity } = sessionOf(evidence)
  if (!inbound || !identity) return []
  return relatedInbound(evidence).flatMap(header => {
    const body = bodyOf(evidence, header)
    if (!body) return []
    const other = identityOf(body, evidence.intent.messageKinds)
    const hops = hopsOf(evidence)
    if (other.answers !== null && other.answers === identity.id && body.kind === 'hl7' && /\rMSA.[AC][ER]/.test(body.text)) {
      return hops.map(({ item }) => fact(`After ${item} had sent it, a later rejection of this id came back.`, [header.ref, body.ref], ['reply'], { item }))
    }
    if (other.id === identity.id) return []
    return hops.flatMap(({ item, header: ours }) => {
      const theirs = evidence.related.headers.rows.find(each => each.sessionId === header.id && each.target === item && each.status === 'completed')
      if (!theirs?.processed || !ours.processed || theirs.processed === ours.processed) return []
      if ((header.id < inbound.id) === (theirs.processed < ours.processed)) return []
      return [fact(`Two messages for one patient or order left ${item} in the reverse of the order in which they arrived.`,
        [header.ref, theirs.ref, ours.ref], ['sending', 'queue', 'done'], { item })]
    })
  })
}
