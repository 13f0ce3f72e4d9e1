import type { Evidence } from '../../production/model/evidence.ts'
import { mayHaveLanded } from '../answer.ts'
import { deliveryOf, type TargetDelivery } from '../delivery.ts'
import { FAULTS } from '../faults.ts'
import { noSubject } from '../finding.ts'
import { hopsOf, hopsTo, messagesIn, receiptsOf } from '../hops.ts'
import { intentCheck } from '../intent.ts'
import { sessionOf } from '../session.ts'
import { excluding, trialsOf } from '../trial.ts'
import { all, check } from '../truth.ts'
import type { Cause, Check, Subject } from '../types.ts'

export const noFault: Cause = {
  id: 'no_fault',
  title: 'Nothing went wrong',
  summary: 'Nothing went wrong: every intended target acknowledged or holds the message, once.',
  example: 'The receiver accepted it. The destination holds it.',
  stages: ['done'],
  subject: noSubject,
  suspects: () => [{}],
  check (_, evidence) {
    const { inbound, headersWhole, intended, requests } = sessionOf(evidence)
    if (inbound === undefined) {
      return [check('The message came in.', headersWhole && evidence.search?.complete ? false : null, [evidence.search], {
        fails: 'No such message is on record.', unknown: 'The first header of the message\'s session is needed.'
      })]
    }
    const unwell = requests.find(header => header.status !== 'completed')
    // That a side copy cannot be followed to its end is no reason to doubt the intended ones.
    const side = hopsOf(evidence).filter(hop => !intended.targets.includes(hop.item)).map(hop => hop.item)
    const proved = FAULTS.flatMap(cause => trialsOf(cause, evidence)).filter(trial => trial.holds).map(trial => trial.subject)
    const counts = (subject: Subject): boolean => !side.includes(subject.item ?? '') || proved.includes(subject)
    return [
      intentCheck(evidence),
      ...deliveryOf(evidence).targets.filter(target => target.intended).map(target => arrivedOnce(evidence, target)),
      check('Every request of the session is completed.', unwell ? false : headersWhole || null, unwell ? [unwell] : requests, {
        fails: `Its status at ${unwell?.target} is ${unwell?.status}.`, unknown: 'All the message headers of the session are needed.'
      }),
      excluding('No cause of a fault holds.', FAULTS, evidence, counts)
    ]
  },
  propose: () => ({ kind: 'none' }),
  advice: () => ({
    happened: 'The message reached every intended target, once.',
    next: 'If someone cannot see it, ask the receiving system\'s team to look for it by its id.',
    resend: { safe: 'no', why: 'It has been delivered. A resend would make a duplicate.' }
  })
}

function arrivedOnce (evidence: Evidence, { target, level, why, evidence: cited }: TargetDelivery): Check {
  const claim = `${target} acknowledged or holds the message, once.`
  const absent = receiptsOf(evidence, target).some(receipt => receipt?.status === 'absent')
  if (level === 'not-sent' || level === 'refused' || absent) return check(claim, false, cited, { fails: why })
  if (level !== 'acknowledged' && level !== 'received') {
    return check(claim, null, cited, { unknown: `${why} A receipt from its destination, or ArchiveIO on ${target}, would settle it.` })
  }
  const hops = hopsTo(evidence, target)
  if (hops.length === 0) return check(claim, false, cited, { fails: `This session made no request to ${target}.` })
  const once = all(messagesIn(hops).map(sent => {
    const copies = sent[0]?.receipt?.copies
    return typeof copies === 'number' ? copies === 1 : !(sent.length > 1 || sent.some(hop => hop.tries.some(mayHaveLanded))) || null
  }))
  return check(claim, once, [...cited, ...hops.map(hop => hop.header)], {
    fails: `The destination holds ${Math.max(...hops.map(hop => hop.receipt?.copies ?? 0))} copies.`,
    unknown: 'It was written out more than once. A count of the copies at the destination would settle it.'
  })
}
