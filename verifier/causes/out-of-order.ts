import type { Evidence } from '../../production/model/evidence.ts'
import { identityOf } from '../../production/model/identity.ts'
import type { Header } from '../../production/model/records.ts'
import { itemSubject, type ItemSubject } from '../finding.ts'
import { hopsTo } from '../hops.ts'
import { namesakes, requestsOf } from '../resend.ts'
import { noHop, operations } from '../sending.ts'
import { bodyOf, sessionOf } from '../session.ts'
import { check, found } from '../truth.ts'
import type { Cause } from '../types.ts'

export const outOfOrder: Cause<ItemSubject> = {
  id: 'out_of_order',
  title: 'Out of order',
  summary: 'Two messages for the same patient or order went out in the opposite order to their arrival.',
  example: 'Two messages for one patient left in the reverse of the order in which they arrived.',
  stages: ['queue', 'reply', 'done'],
  subject: itemSubject,
  suspects: operations,
  check ({ item }, evidence) {
    if (hopsTo(evidence, item).length === 0) return [noHop(evidence, item)]
    const { body, inbound } = sessionOf(evidence)
    const swap = swapAt(evidence, item)
    const whole = body !== undefined && evidence.related.headers.gap === undefined && evidence.related.bodies.gap === undefined
    return [check(`${item} sent it and another message for the same patient or order in the opposite order to their arrival.`,
      found(swap !== undefined, whole), [inbound, ...(swap ?? [])], {
        fails: 'No message for the same patient or order changed places with it.',
        unknown: 'A complete search for other messages about the same patient or order would settle it.'
      })]
  },
  advice: ({ item }) => ({
    happened: `Two messages for the same patient or order left ${item} in the opposite order to their arrival. The receiver may hold the older state.`,
    next: `Check what the receiver holds now. Give ${item} and the items before it a pool size of 1.`,
    resend: { safe: 'no', why: 'An older message can undo a newer one. Have the current state sent instead.' }
  })
}

function swapAt (evidence: Evidence, item: string): Header[] | undefined {
  const { inbound, identity } = sessionOf(evidence)
  if (inbound === undefined || identity === undefined) return undefined
  for (const other of namesakes(evidence)) {
    const body = bodyOf(evidence, other)
    if (body && identityOf(body, evidence.intent.messageKinds).id === identity.id) continue
    const requests = requestsOf(evidence, other).filter(header => header.target === item)
    for (const { header: own } of hopsTo(evidence, item)) {
      const request = requests.find(one => inbound.id < other.id ? overtook(one, own) : overtook(own, one))
      if (request) return [own, other, request]
    }
  }
  return undefined
}

/** The later arrival was dealt with, whatever the answer, before the earlier one went through. */
function overtook (later: Header, earlier: Header): boolean {
  if (earlier.status !== 'completed' || !['completed', 'error', 'suspended'].includes(later.status)) return false
  if (later.processed === null || earlier.processed === null) return false
  return later.processed < earlier.processed
}
