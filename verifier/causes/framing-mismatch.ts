import { itemSubject, type ItemSubject } from '../finding.ts'
import { absenceCheck, intakeCheck, intakeTroubles, isFraming, isGarbled } from '../intake.ts'
import { endingOf, operations } from '../sending.ts'
import { sessionOf } from '../session.ts'
import { check, found } from '../truth.ts'
import type { Cause } from '../types.ts'

export const framingMismatch: Cause<ItemSubject> = {
  id: 'framing_mismatch',
  title: 'Framing or character set mismatch',
  summary: 'The two ends disagree on message framing or character set.',
  example: 'It discarded input with the wrong framing. It got a reply without the framing end block. The message holds garbled characters.',
  stages: ['intake', 'sending', 'reply'],
  subject: itemSubject,
  suspects (evidence) {
    const { inbound } = sessionOf(evidence)
    const services = inbound ? [inbound.source] : intakeTroubles(evidence).filter(isFraming).map(row => row.item)
    return [...services.map(item => ({ item })), ...operations(evidence)]
  },
  check ({ item }, evidence) {
    if (evidence.scope.sessionId === null) {
      const rows = intakeTroubles(evidence).filter(row => row.item === item && isFraming(row))
      return [intakeCheck(evidence, `${item} got the data without the framing that it expects.`, rows), absenceCheck(evidence)]
    }
    const ending = endingOf(evidence, item, `${item} got a reply without the framing that it expects.`, ['unframed'])
    if (ending) return [ending.check]
    const { inbound, body, headersWhole } = sessionOf(evidence)
    if (inbound?.source !== item) {
      return [check(`The message came in or went out through ${item}.`, found(false, headersWhole), [inbound], {
        fails: `${item} is neither its service nor one of its operations.`, unknown: 'All the message headers of the session are needed.'
      })]
    }
    const garbled = body && isGarbled(body)
    return [check(`${item} decoded the message in the wrong character set.`, garbled ?? null, [inbound, body, `item:${item}`], {
      fails: 'The stored message shows no garbled characters.', unknown: 'The body of the inbound message is needed.'
    })]
  },
  advice ({ item }, evidence) {
    const outbound = operations(evidence).some(subject => subject.item === item)
    return {
      happened: outbound
        ? `The destination of ${item} replied, but not in the framing that ${item} expects, so the reply was not read.`
        : `What reached ${item} does not agree with its framing or character set, so the message was lost or garbled.`,
      next: `Compare Framing and DefCharEncoding on ${item} with what the other end uses, and make them agree.`,
      resend: outbound
        ? { safe: 'ask-destination', why: 'It replied, so it probably has the message.' }
        : { safe: 'after-fix', why: 'Have the sender send it again: our copy is damaged or absent.' }
    }
  }
}
