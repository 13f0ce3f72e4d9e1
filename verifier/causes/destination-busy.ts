import { isUnfinished } from '../../production/model/records.ts'
import { quote } from '../../production/model/sensitive.ts'
import { mayHaveLanded } from '../answer.ts'
import { itemSubject, type ItemSubject } from '../finding.ts'
import { hopsTo } from '../hops.ts'
import { endingOf, noHop, operations, STILL_QUEUED } from '../sending.ts'
import { sessionOf } from '../session.ts'
import type { Cause } from '../types.ts'
import { noFallback } from './downstream-fallback.ts'

export const destinationBusy: Cause<ItemSubject> = {
  id: 'destination_busy',
  title: 'Destination asks us to wait',
  summary: 'The destination is busy or briefly down, and asks us to try later.',
  example: 'It got HTTP 429 too many requests, with Retry-After. It got HTTP 503 unavailable. It got HTTP 502 bad gateway or 504 gateway timeout.',
  stages: ['queue', 'sending', 'reply'],
  subject: itemSubject,
  suspects: operations,
  check ({ item }, evidence) {
    const ending = endingOf(evidence, item, `The destination of ${item} answered 429, 502, 503 or 504.`, ['busy'], { queued: true })
    if (ending === undefined) return [noHop(evidence, item)]
    return ending.check.outcome === 'holds' ? [ending.check, noFallback(evidence, ending.hop)] : [ending.check]
  },
  advice ({ item }, evidence) {
    const hops = hopsTo(evidence, item)
    const tries = hops.flatMap(hop => hop.tries)
    const wait = tries.findLast(answer => answer.error.retryAfter !== null)?.error.retryAfter
    const settled = hops.some(hop => hop.receipt?.status === 'absent') || (sessionOf(evidence).logsWhole && !tries.some(mayHaveLanded))
    return {
      happened: `The destination of ${item} was busy or briefly down.${wait ? ` It sent Retry-After ${quote(wait)}.` : ''}`,
      next: 'Try again no earlier than it asks, one message at a time.',
      resend: hops.some(hop => isUnfinished(hop.header))
        ? STILL_QUEUED
        : settled
          ? { safe: 'yes', why: 'The destination did not take it. Wait as long as it asks.' }
          : { safe: 'ask-destination', why: 'A gateway error or a timeout can hide a request that went through.' }
    }
  }
}
