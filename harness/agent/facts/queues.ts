import type { Evidence } from '../../../production/model/evidence.ts'
import { isUnfinished, type Header } from '../../../production/model/records.ts'
import { findItem } from '../../../production/model/settings.ts'
import { isTrouble } from '../../../verifier/answer.ts'
import { nearbyLogsOf, sessionOf } from '../../../verifier/session.ts'
import { errorInWords } from './errors.ts'
import { fact, type Fact } from './fact.ts'

/** For each request that has not been dealt with, the state of the item that should take it. */
export function queueFacts (evidence: Evidence): Fact[] {
  return sessionOf(evidence).requests.flatMap(header => {
    const about = { item: header.target }
    if (header.status === 'aborted' || header.status === 'discarded') {
      return [fact(`Someone ${header.status} the request to ${header.target} and so removed it.`, [header.ref], ['queue'], about)]
    }
    if (!isUnfinished(header)) return []
    const waits = `The message ${header.status === 'delivered' ? 'is still in the hands of' : 'waits in the queue of'} ${header.target}.`
    return [fact(waits, [header.ref], ['queue'], about), ...stateOf(header, evidence)]
  })
}

function stateOf ({ target: item, id }: Header, evidence: Evidence): Fact[] {
  const readings = evidence.readings.rows
  const refs = readings.map(reading => reading.ref)
  const [first, last] = [readings[0], readings.at(-1)].map(reading => reading?.hosts.find(host => host.item === item))
  const defined = findItem(evidence.definitions, item)
  if (defined?.enabled === false || last?.status === 'Disabled') {
    return [fact(`${item} is disabled.`, [...refs, ...defined ? [defined.ref] : []], ['queue'], { item })]
  }
  if (readings.at(-1)?.production === 'stopped') return [fact('The production is stopped.', refs, ['queue'], { item })]
  const inHand = last?.jobs.find(job => job.activeMessage !== null && job.activeMessage !== id)?.activeMessage
  const row = nearbyLogsOf(evidence)
    .findLast(each => each.item === item && isTrouble(each) && (inHand === undefined || each.messageId === inHand))
  if (row && last?.status !== 'OK') {
    const text = row.error.ack || row.error.httpStatus !== null
      ? 'An earlier message at the head of that queue is refused again and again, and is retried.'
      : `${item} keeps meeting ${errorInWords(row.error)}.`
    return [fact(text, [...refs, row.ref], ['queue', 'sending'], { item })]
  }
  if (readings.length < 2 || !first || !last || last.jobs.some(job => job.retry > 0)) return []
  const text = first.completed === last.completed
    ? `${item} is enabled, but its job made no progress and no retries between two readings.`
    : `${item} finished other messages between two readings.`
  return [fact(text, refs, ['queue'], { item })]
}
