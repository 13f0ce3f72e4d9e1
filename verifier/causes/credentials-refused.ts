import { isUnfinished } from '../../production/model/records.ts'
import { itemSubject, type ItemSubject } from '../finding.ts'
import { hopsTo } from '../hops.ts'
import { othersAt } from '../host.ts'
import { endingOf, noHop, operations, STILL_QUEUED } from '../sending.ts'
import { check } from '../truth.ts'
import type { Cause } from '../types.ts'

export const credentialsRefused: Cause<ItemSubject> = {
  id: 'credentials_refused',
  title: 'Credentials or certificate refused',
  summary: 'The destination refused our password, token or certificate.',
  example: 'It got HTTP 401 unauthorized or 403 forbidden. It keeps meeting a credentials or certificate error.',
  stages: ['queue', 'sending', 'reply'],
  subject: itemSubject,
  suspects: operations,
  check ({ item }, evidence) {
    const ending = endingOf(evidence, item, `${item} met an authentication or TLS error.`, ['credentials'], { queued: true })
    if (ending === undefined) return [noHop(evidence, item)]
    if (ending.check.outcome !== 'holds') return [ending.check]
    const { answer, hop } = ending
    const others = othersAt(evidence, item).filter(header => (header.processed ?? '') > (answer?.time ?? ''))
    const success = others.find(header => header.status === 'completed')
    // 401 and a failed handshake are about who we are. Only 403 can be about the one message.
    const aboutMessage = success !== undefined && answer?.error.httpStatus === 403 && hop.header.status !== 'completed'
    return [ending.check, check('No later message got through on the same credentials.', aboutMessage ? null : true, [success], {
      unknown: `Message ${success?.id} got through later. Whether the credentials of ${item} were changed in between would settle it.`
    })]
  },
  advice: ({ item }, evidence) => ({
    happened: `The destination of ${item} did not accept our credentials or certificate, so it did not take the message.`,
    next: 'Ask their owner to renew them. Then try one message, and send the rest in order.',
    resend: hopsTo(evidence, item).some(hop => isUnfinished(hop.header))
      ? STILL_QUEUED
      : { safe: 'after-fix', why: 'Nothing was accepted. Trying again before the renewal can lock the account.' }
  })
}
