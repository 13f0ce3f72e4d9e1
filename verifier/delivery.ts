import type { Evidence } from '../production/model/evidence.ts'
import { distinct } from '../production/model/plain.ts'
import type { Ref } from '../production/model/records.ts'
import { quote } from '../production/model/sensitive.ts'
import { describeAnswer, mayHaveLanded } from './answer.ts'
import { hopsOf, hopsTo, messagesIn, receiptOfMessage, recordsOfHop, type Hop } from './hops.ts'
import { meaningOfCompleted } from './reply-settings.ts'
import { sessionOf } from './session.ts'
import { DELIVERIES, type Delivery } from './types.ts'

interface Level { level: Delivery, why: string, evidence: Ref[] }

export interface TargetDelivery extends Level { target: string, intended: boolean }

/** How far the message got, for each target and overall: the least among the intended targets, or among all where none is declared. */
export function deliveryOf (evidence: Evidence): { level: Delivery, targets: TargetDelivery[] } {
  const { intended, headersWhole, inbound } = sessionOf(evidence)
  const targets = distinct([...intended.targets, ...hopsOf(evidence).map(hop => hop.item)])
    .map(target => ({ target, intended: intended.targets.includes(target), ...levelAt(evidence, target) }))
  const counted = targets.filter(target => target.intended || intended.targets.length === 0)
  // Where it may also have been meant for another target, arriving at these does not show that it was delivered.
  const level = DELIVERIES.find(one => counted.some(target => target.level === one) || (one === 'unknown' && !intended.certain && counted.length > 0))
  return { level: level ?? (headersWhole && (inbound !== undefined || evidence.search?.complete) ? 'not-sent' : 'unknown'), targets }
}

function levelAt (evidence: Evidence, target: string): Level {
  const levels = messagesIn(hopsTo(evidence, target)).map(hops => levelOfMessage(evidence, target, hops))
  const least = levels.reduce((a, b) => DELIVERIES.indexOf(b.level) < DELIVERIES.indexOf(a.level) ? b : a)
  return levels.length === 1 ? least : { ...least, why: `${levels.length} messages went to it, and this is of the one that got least far. ${least.why}` }
}

function levelOfMessage (evidence: Evidence, target: string, hops: Hop[]): Level {
  const receipt = receiptOfMessage(evidence, target, hops)
  const whose = receipt?.via === 'person' ? `By the word of ${quote(receipt.by ?? '')}, the destination` : 'By its own records, the destination'
  if (receipt?.status === 'held') return { level: 'received', why: `${whose} holds it.`, evidence: [receipt.ref] }
  if (receipt?.status === 'rejected') return { level: 'refused', why: `${whose} rejected it.`, evidence: [receipt.ref] }
  const levels = hops.map(hop => levelOfHop(evidence, hop))
  const best = levels.toSorted((a, b) => DELIVERIES.indexOf(b.level) - DELIVERIES.indexOf(a.level))[0] ?? withoutHop(evidence, target)
  if (receipt?.status !== 'absent') return best
  return { ...best, why: `${best.why} ${whose} does not hold it.`, evidence: [...best.evidence, receipt.ref] }
}

function withoutHop (evidence: Evidence, target: string): Level {
  const { inbound, headersWhole, requests } = sessionOf(evidence)
  const request = requests.findLast(header => header.target === target)
  if (request) return { level: 'recorded-hop-only', why: `It was handed to ${target}, which is not an operation.`, evidence: [request.ref] }
  const cited = [inbound?.ref ?? evidence.search?.ref].filter(ref => ref !== undefined)
  if (headersWhole && (inbound !== undefined || evidence.search?.complete)) {
    return { level: 'not-sent', why: `No request was made to ${target}.`, evidence: cited }
  }
  return { level: 'unknown', why: `No request to ${target} is on record, but the records are not whole.`, evidence: cited }
}

/** What the engine's own records show of one hop. */
export function levelOfHop (evidence: Evidence, hop: Hop): Level {
  const { header, answer, tries, item } = hop
  const at = (level: Delivery, why: string): Level => ({ level, why, evidence: recordsOfHop(hop) })
  if (answer?.kind === 'accepted' && answer.namesMessage === true) return at('acknowledged', `It answered with ${describeAnswer(answer)} that names the message.`)
  if (header.status === 'completed' && (answer === undefined || answer.kind === 'accepted')) {
    return at('recorded-hop-only', `${item} completed it, and no reply that names it is stored. ${meaningOfCompleted(evidence, item)}`)
  }
  if (answer === undefined) {
    return header.status === 'queued' || header.status === 'created'
      ? at('not-sent', `It is waiting in the queue of ${item}.`)
      : at('unknown', `Its status at ${item} is ${header.status}, and no try is on record.`)
  }
  const unanswered = tries.find(one => one.kind !== 'other' && mayHaveLanded(one)) ?? (mayHaveLanded(answer) ? answer : undefined)
  if (unanswered) return at('unknown', `A try ended with ${describeAnswer(unanswered)}, so it may have arrived.`)
  if (answer.kind === 'accepted' || !sessionOf(evidence).logsWhole) return at('unknown', `The last try ended with ${describeAnswer(answer)}; the records do not show more.`)
  const replied = tries.findLast(one => one.error.ack !== null || one.error.httpStatus !== null)
  return replied ? at('refused', `It answered with ${describeAnswer(replied)}.`) : at('not-sent', `Every try ended with ${describeAnswer(answer)}.`)
}
