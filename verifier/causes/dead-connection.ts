import { kindOf } from '../answer.ts'
import { itemSubject, type ItemSubject } from '../finding.ts'
import { hopsTo, recordsOfHop, type Hop } from '../hops.ts'
import { troublesOf } from '../host.ts'
import { readsNoReply } from '../reply-settings.ts'
import { noHop, operations } from '../sending.ts'
import { check } from '../truth.ts'
import type { Cause } from '../types.ts'

/** A loss noticed longer after the write than this is not tied to it. */
const NOTICED_WITHIN_MS = 10 * 60_000

export const lostAndAbsent = (hop: Hop): boolean => hop.receipt?.status === 'absent' && hop.tries.some(answer => answer.kind === 'connection-lost')

export const deadConnection: Cause<ItemSubject> = {
  id: 'dead_connection',
  title: 'Dead connection that looks open',
  summary: 'The message was written into a connection that the other end had already closed, and was lost.',
  example: 'It was written with no reply, and the destination has no record of it. The item then logged a lost connection.',
  stages: ['sending', 'reply', 'done'],
  subject: itemSubject,
  suspects: operations,
  check ({ item }, evidence) {
    const hop = hopsTo(evidence, item)[0]
    if (hop === undefined) return [noHop(evidence, item)]
    const { header, receipt, tries } = hop
    const blind = header.status === 'completed' && readsNoReply(evidence, item) && tries.length === 0
    const silent = ['connection-lost', 'no-reply', 'no-connection'].includes(hop.answer?.kind ?? '') &&
      tries.some(answer => answer.kind === 'connection-lost' || answer.kind === 'no-reply')
    const unrecorded = tries.length === 0 && (header.status === 'error' || header.status === 'suspended')
    const written = header.processed ?? header.created
    const lost = tries.find(answer => answer.kind === 'connection-lost') ?? troublesOf(evidence, item).find(row =>
      kindOf(row.error) === 'connection-lost' && row.time >= written && Date.parse(row.time) - Date.parse(written) <= NOTICED_WITHIN_MS)
    const absent = receipt === undefined || receipt.status === 'unknown' ? null : receipt.status === 'absent'
    return [
      check(`${item} wrote the message and read no reply.`, unrecorded ? null : blind || silent, recordsOfHop(hop), {
        fails: `The records of ${item} show no write that went without a reply.`, unknown: `The event log of ${item} is needed.`
      }),
      check('The destination has no record of it.', absent, [receipt], {
        fails: 'The destination has a record of it.', unknown: `A receipt from the destination of ${item} would settle it.`
      }),
      check('The other end had closed the connection.', lost ? true : null, [lost], {
        unknown: `No loss of the connection is logged by ${item}. The destination's own connection log would settle it.`
      })
    ]
  },
  advice: ({ item }) => ({
    happened: `${item} wrote the message into a connection that the other end had closed. The destination never got it.`,
    next: `Have ${item} wait for replies (GetReply), and close idle connections (StayConnected). Check the messages sent just before and after.`,
    resend: { safe: 'yes', why: 'The destination confirms that it does not hold the message.' }
  })
}
