import type { Evidence } from '../../production/model/evidence.ts'
import { differences, identityOf } from '../../production/model/identity.ts'
import type { Body, Header } from '../../production/model/records.ts'
import type { Truth } from '../../production/model/rules/types.ts'
import { noSubject } from '../finding.ts'
import { bodyOf, isResend, relatedInbound, sessionOf } from '../session.ts'
import { check, found } from '../truth.ts'
import type { Cause } from '../types.ts'

/** A sender may stamp each transmission with a new time. */
const STAMPS = ['MSH:7']

export const senderDuplicate: Cause = {
  id: 'sender_duplicate',
  title: 'Sender sent it twice',
  summary: 'The sender sent the same message twice.',
  example: 'The sender sent a second message with the same id and the same content.',
  stages: ['intake', 'reply', 'done'],
  subject: noSubject,
  suspects: () => [{}],
  check (_, evidence) {
    const { inbound, body, headersWhole } = sessionOf(evidence)
    const claim = 'A second inbound message has the same sender, id and content.'
    if (inbound === undefined || body === undefined) {
      const noSession = inbound === undefined && headersWhole
      return [check(claim, noSession ? false : null, [inbound], { fails: 'No inbound message is on record.', unknown: 'The body of the inbound message is needed.' })]
    }
    const twins = twinsOf(evidence, inbound, body)
    const twin = twins.find(one => one.equal === true) ?? twins.find(one => one.equal === null)
    const whole = evidence.related.headers.gap === undefined && evidence.related.bodies.gap === undefined
    const shown = twin ?? twins[0]
    return [check(claim, twin ? twin.equal : found(false, whole), [inbound, body, shown?.header, shown?.body], {
      fails: shown ? 'The id was used again for different content. That is not a copy, and must not be discarded as one.' : 'It came in once.',
      unknown: twin ? 'Both bodies are needed whole; one is cut short.' : 'A complete search for other messages with this id would settle it.'
    })]
  },
  advice: () => ({
    happened: 'The sender sent the same message more than once, and each copy was handled as a new message.',
    next: 'Check how quickly we acknowledge, since senders repeat when the ACK is late. Tell the sender, and the receivers that got both.',
    resend: { safe: 'no', why: 'There is already one copy too many.' }
  })
}

function twinsOf (evidence: Evidence, inbound: Header, body: Body): Array<{ header: Header, body: Body, equal: Truth }> {
  const { messageKinds } = evidence.intent
  const own = identityOf(body, messageKinds)
  // A message that the production loops back through another service keeps its sender and id.
  return relatedInbound(evidence).filter(header => header.source === inbound.source && !isResend(header)).flatMap(header => {
    const other = bodyOf(evidence, header)
    if (other === undefined || own.id === null) return []
    const { id, sender } = identityOf(other, messageKinds)
    if (id !== own.id || sender !== own.sender) return []
    const equal = body.cut || other.cut ? null : differences(body, other).every(({ field }) => STAMPS.includes(field))
    return [{ header, body: other, equal }]
  })
}
