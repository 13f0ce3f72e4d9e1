import { itemSubject, type ItemSubject } from '../finding.ts'
import { endingOf, noHop, operations } from '../sending.ts'
import { check } from '../truth.ts'
import type { Cause } from '../types.ts'

export const ackMismatch: Cause<ItemSubject> = {
  id: 'ack_mismatch',
  title: 'ACK belongs to another message',
  summary: 'The ACK that came back names a different control id from the one sent.',
  example: 'It got an ACK that names another message\'s control id.',
  stages: ['reply', 'done'],
  subject: itemSubject,
  suspects: operations,
  check ({ item }, evidence) {
    const claim = `The ACK that ${item} read names another control id than the one sent.`
    const ending = endingOf(evidence, item, claim, ['other-id'])
    if (ending === undefined) return [noHop(evidence, item)]
    const { answer, hop } = ending
    if (answer?.error.ack?.code && answer.namesMessage === null) {
      return [check(claim, null, [answer, hop.header], { unknown: 'MSA-2 of the reply and MSH-10 of the message sent are needed, unmasked.' })]
    }
    return [{ ...ending.check, evidence: [...ending.check.evidence, ...(hop.body ? [hop.body.ref] : [])] }]
  },
  advice: ({ item }) => ({
    happened: `${item} took an ACK for another message as the answer to this one. This one has no answer of its own.`,
    next: `Restart ${item} so that it reconnects, then pair every reply since then with its message by control id.`,
    resend: { safe: 'ask-destination', why: 'It was written out and may have arrived. Resend only ids that the destination lacks.' }
  })
}
