import { itemSubject, type ItemSubject } from '../finding.ts'
import { hopsTo, recordsOfHop } from '../hops.ts'
import { endingOf, noHop, operations } from '../sending.ts'
import { excluding } from '../trial.ts'
import { check } from '../truth.ts'
import type { Cause } from '../types.ts'
import { deadConnection, lostAndAbsent } from './dead-connection.ts'

export const outcomeUnknown: Cause<ItemSubject> = {
  id: 'outcome_unknown',
  title: 'Outcome unknown after sending',
  summary: 'The message was written out but no reply came, so it may or may not have arrived.',
  example: 'It got a timeout with no reply after the message was written. It got a connection lost after the write, or a reply with no readable ACK.',
  stages: ['sending', 'reply'],
  subject: itemSubject,
  suspects: operations,
  check ({ item }, evidence) {
    const claim = `${item} wrote the message out and got no reply that answers it.`
    const ending = endingOf(evidence, item, claim, ['no-reply', 'connection-lost', 'unreadable'])
    if (ending === undefined) return [noHop(evidence, item)]
    // Later failures to connect do not undo a write that went unanswered.
    const silent = hopsTo(evidence, item).find(hop =>
      hop.answer?.kind === 'no-connection' && hop.tries.some(answer => answer.kind === 'no-reply' || answer.kind === 'connection-lost'))
    const written = silent ? check(claim, true, recordsOfHop(silent)) : ending.check
    if (written.outcome !== 'holds' || !lostAndAbsent(silent ?? ending.hop)) return [written]
    return [written, excluding('The connection was not already dead.', [deadConnection], evidence, subject => subject.item === item)]
  },
  advice ({ item }, evidence) {
    const receipt = hopsTo(evidence, item).at(-1)?.receipt
    return {
      happened: `${item} wrote the message out, and no reply answered it. Each try may have arrived.`,
      next: `Ask the destination how many copies it holds. If it is merely slow, lengthen ResponseTimeout on ${item}.`,
      resend: receipt?.status === 'held'
        ? { safe: 'no', why: 'The destination holds it.' }
        : { safe: 'ask-destination', why: 'It may have arrived, or may still be in progress there. A resend could deliver it twice.' }
    }
  }
}
