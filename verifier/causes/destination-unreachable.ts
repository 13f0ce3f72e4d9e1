import { isUnfinished } from '../../production/model/records.ts'
import { describeAnswer } from '../answer.ts'
import { itemSubject, type ItemSubject } from '../finding.ts'
import { hopsTo } from '../hops.ts'
import { endingOf, noHop, operations, STILL_QUEUED } from '../sending.ts'
import { sessionOf } from '../session.ts'
import { check, found, not } from '../truth.ts'
import type { Cause } from '../types.ts'
import { noFallback } from './downstream-fallback.ts'

export const destinationUnreachable: Cause<ItemSubject> = {
  id: 'destination_unreachable',
  title: 'Destination unreachable',
  summary: 'No connection could be made to the destination, so nothing was written.',
  example: 'It got a failure to connect. The item keeps meeting a failure to connect.',
  stages: ['queue', 'sending'],
  subject: itemSubject,
  suspects: operations,
  check ({ item }, evidence) {
    const ending = endingOf(evidence, item, `${item} could not connect.`, ['no-connection'], { queued: true })
    if (ending === undefined) return [noHop(evidence, item)]
    if (ending.check.outcome !== 'holds') return [ending.check]
    const written = ending.hop.tries.find(answer => answer.kind !== 'no-connection' && answer.kind !== 'other')
    return [
      ending.check,
      check('No try got as far as writing the message.', not(found(written !== undefined, sessionOf(evidence).logsWhole)), [written], {
        fails: written ? `An earlier try ended with ${describeAnswer(written)}.` : '', unknown: `The whole event log of ${item} is needed.`
      }),
      noFallback(evidence, ending.hop)
    ]
  },
  advice: ({ item }, evidence) => ({
    happened: `${item} could not open a connection, so the message was not written to the destination.`,
    next: 'Ask whether the destination is up. If several destinations fail together, look at our own network first.',
    resend: hopsTo(evidence, item).some(hop => isUnfinished(hop.header))
      ? STILL_QUEUED
      : { safe: 'after-fix', why: 'The operation gave up before writing anything. Resend once the destination answers.' }
  })
}
