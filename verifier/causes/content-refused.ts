import { isUnfinished } from '../../production/model/records.ts'
import { quote } from '../../production/model/sensitive.ts'
import { describeAnswer, mayHaveLanded } from '../answer.ts'
import { itemSubject, type ItemSubject } from '../finding.ts'
import { hopsTo } from '../hops.ts'
import { endingOf, noHop, operations, STILL_QUEUED } from '../sending.ts'
import { check } from '../truth.ts'
import type { Cause } from '../types.ts'

export const contentRefused: Cause<ItemSubject> = {
  id: 'content_refused',
  title: 'Receiver refused the content',
  summary: 'The receiver read the message and refused its content.',
  example: 'It got a negative ACK from the receiver. It got HTTP 400 bad request or 404 not found. It got HTTP 409 conflict or 422 invalid content.',
  stages: ['sending', 'reply'],
  subject: itemSubject,
  suspects: operations,
  check ({ item }, evidence) {
    const ending = endingOf(evidence, item, `The destination of ${item} refused the message.`, ['refused'])
    if (ending === undefined) return [noHop(evidence, item)]
    if (ending.check.outcome !== 'holds') return [ending.check]
    return [ending.check, check('The refusal names this message.', ending.answer?.namesMessage || null, [ending.answer, ending.hop.body], {
      unknown: 'MSA-2 of the reply and MSH-10 of the message sent are needed, both present and unmasked.'
    })]
  },
  advice ({ item }, evidence) {
    const hops = hopsTo(evidence, item)
    const tries = hops.flatMap(hop => hop.tries)
    const refusal = tries.findLast(answer => answer.kind === 'refused')
    const reason = refusal?.error.ack?.text ?? refusal?.error.reply ?? ''
    const mayHold = refusal?.error.httpStatus === 409 || tries.some(answer => answer.kind !== 'other' && mayHaveLanded(answer))
    return {
      happened: `The destination of ${item} answered with ${refusal ? describeAnswer(refusal) : 'a refusal'}.${reason && ` It said ${quote(reason)}.`}`,
      next: 'Give its reason to the owner of the data, and agree a correction.',
      resend: hops.some(hop => isUnfinished(hop.header))
        ? STILL_QUEUED
        : mayHold
          ? { safe: 'ask-destination', why: 'A conflict, or an earlier try without an answer, can mean that it already holds the message.' }
          : { safe: 'after-fix', why: 'Unchanged, it will be refused again.' }
    }
  }
}
