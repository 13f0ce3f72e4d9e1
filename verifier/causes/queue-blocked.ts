import type { Evidence } from '../../production/model/evidence.ts'
import { isUnfinished } from '../../production/model/records.ts'
import type { Truth } from '../../production/model/rules/types.ts'
import { describeAnswer, type Answer } from '../answer.ts'
import { itemSubject, type ItemSubject } from '../finding.ts'
import { hopsTo } from '../hops.ts'
import { holdingUp, isRetrying, othersAt, statesOf, troublesOf } from '../host.ts'
import { noHop, operations } from '../sending.ts'
import { check } from '../truth.ts'
import type { Cause } from '../types.ts'

export const queueBlocked: Cause<ItemSubject> = {
  id: 'queue_blocked',
  title: 'One message blocks the queue',
  summary: 'One message at the head of the queue is refused again and again, and the others wait behind it.',
  example: 'A message at the head of the queue is refused again and again, and is retried.',
  stages: ['queue', 'sending'],
  subject: itemSubject,
  suspects: operations,
  check ({ item }, evidence) {
    const hops = hopsTo(evidence, item)
    if (hops.length === 0) return [noHop(evidence, item)]
    const hop = hops.find(({ header }) => isUnfinished(header))
    const waiting = check(`The message is unfinished at ${item}.`, hop !== undefined, [hop?.header], { fails: `${item} has finished with it.` })
    if (hop === undefined) return [waiting]
    const isHead = hop.header.status === 'delivered'
    const refusal = isHead ? hop.answer : holdingUp(evidence, hop.header)
    const states = statesOf(evidence, item)
    const behind = !isHead || (states.at(-1)?.queued ?? 0) > 0 || othersAt(evidence, item).some(header => header.status === 'queued')
    const logWhole = (isHead ? evidence.session.logs.gap : evidence.nearby.logs.gap) === undefined
    const refused = refusal && refusal.kind !== 'other' ? ['refused', 'unreadable', 'server-error', 'exception'].includes(refusal.kind) : refusal || !logWhole ? null : false
    return [
      waiting,
      check('The message at the head of the queue is being refused.', refused, [refusal], {
        fails: refusal ? `Its tries end with ${describeAnswer(refusal)}.` : `${item} is not failing on any message.`,
        unknown: `The event log of ${item} is needed.`
      }),
      check('It is tried again and again while others wait.', behind && stuck(evidence, item, refusal, hop.tries), states.map(state => state.reading), {
        fails: behind ? 'The queue is moving.' : 'No message waits behind it.', unknown: `Two readings of the queue and jobs of ${item} would settle it.`
      })
    ]
  },
  advice ({ item }, evidence) {
    const head = statesOf(evidence, item).at(-1)?.jobs.find(job => job.activeMessage !== null)?.activeMessage
    return {
      happened: `${item} keeps retrying ${head ? `message ${head}` : 'one message'}, which is refused each time. Everything behind it waits.`,
      next: 'Suspend that one message, and hold back later messages for the same patient or order. The queue will then drain by itself.',
      resend: { safe: 'no', why: 'The waiting messages will go by themselves. The refused one, unchanged, would only block the queue again.' }
    }
  }
}

function stuck (evidence: Evidence, item: string, refusal: Answer | undefined, own: Answer[]): Truth {
  const states = statesOf(evidence, item)
  const [first, last] = [states[0], states.at(-1)]
  if (first && last && first !== last) {
    const active = (state: typeof first): string => state.jobs.map(job => job.activeMessage).join()
    return first.completed === last.completed && active(first) === active(last) && isRetrying(last)
  }
  const rows = troublesOf(evidence, item)
  const session = rows.find(row => row.ref === refusal?.ref)?.sessionId
  const inHand = othersAt(evidence, item).some(header => header.sessionId === session && header.status === 'delivered')
  return own.length > 1 || (inHand && rows.filter(row => row.sessionId === session).length > 1) ? true : null
}
