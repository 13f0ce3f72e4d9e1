import type { Evidence } from '../../production/model/evidence.ts'
import { readAck } from '../../production/model/errors.ts'
import type { Ref } from '../../production/model/records.ts'
import { itemSubject, type ItemSubject } from '../finding.ts'
import { hopsOf, hopsTo, recordsOfHop, type Hop } from '../hops.ts'
import { completedExcludes } from '../reply-settings.ts'
import { noHop, operations } from '../sending.ts'
import { bodyOf, relatedInbound } from '../session.ts'
import { check, same } from '../truth.ts'
import type { Cause } from '../types.ts'

export const refusedAfterAccept: Cause<ItemSubject> = {
  id: 'refused_after_accept',
  title: 'Accepted, then refused downstream',
  summary: 'The destination accepted the message at first, and rejected it later.',
  example: 'A later rejection of this id came back. The destination lists it as rejected later.',
  stages: ['reply', 'done'],
  subject: itemSubject,
  needsMore: true,
  suspects: operations,
  check ({ item }, evidence) {
    const hop = hopsTo(evidence, item).findLast(({ header }) => header.status === 'completed') ?? hopsTo(evidence, item)[0]
    if (hop === undefined) return [noHop(evidence, item)]
    const { header, answer, receipt } = hop
    const implied = header.status === 'completed' && (completedExcludes(evidence, item, 'refused') || null)
    const accepted = answer ? answer.kind === 'accepted' : implied
    const later = laterRefusal(evidence, hop)
    // A separate ACK does not say which of several receivers of the same control id sent it.
    const rivals = hopsOf(evidence).filter(other => other.item !== item && other.id === hop.id && other.receipt?.status !== 'held')
    const refused = receipt?.status === 'rejected' || (receipt?.status !== 'held' && (later ? rivals.length === 0 || null : evidence.related.headers.gap ? null : false))
    return [
      check(`The destination of ${item} accepted the message.`, accepted, recordsOfHop(hop), {
        fails: `${item} got no accept for it.`,
        unknown: `The reply settings of ${item} also complete refused messages. ArchiveIO on ${item} would keep its first reply.`
      }),
      check('It then rejected the same id.', refused, [receipt, ...(later ?? [])], {
        fails: receipt?.status === 'held' ? 'The destination holds it.' : 'No later rejection is on record.',
        unknown: `A receipt from the destination of ${item} would settle it.`
      })
    ]
  },
  advice: ({ item }) => ({
    happened: `The destination of ${item} accepted the message on arrival, and rejected it when it came to process it.`,
    next: 'Find the message in the receiver\'s error list, and have the data corrected.',
    resend: { safe: 'after-fix', why: 'Unchanged, it will be rejected again. The receiver already knows this id, so ask how it treats a second one.' }
  })
}

/** A negative ACK for this hop's control id that came in later as a message of its own. */
function laterRefusal (evidence: Evidence, hop: Hop): Ref[] | undefined {
  for (const header of relatedInbound(evidence).filter(({ created }) => created >= hop.header.created)) {
    const body = bodyOf(evidence, header)
    const ack = body?.kind === 'hl7' ? readAck(body.text) : null
    if (body && ack && /^[AC][ER]$/.test(ack.code ?? '') && same(ack.answers, hop.id)) return [header.ref, body.ref]
  }
  return undefined
}
