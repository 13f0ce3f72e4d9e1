import { describeAnswer } from '../answer.ts'
import { itemSubject, type ItemSubject } from '../finding.ts'
import { hopsTo, recordsOfHop, type Hop } from '../hops.ts'
import { completedExcludes } from '../reply-settings.ts'
import { noHop, operations } from '../sending.ts'
import { check } from '../truth.ts'
import type { Cause } from '../types.ts'

const NOT_FAILURES = ['accepted', 'other-id']

const swallowed = ({ header, answer }: Hop): boolean => header.status === 'completed' && answer !== undefined && !NOT_FAILURES.includes(answer.kind)

export const failureRecordedAsSuccess: Cause<ItemSubject> = {
  id: 'failure_recorded_as_success',
  title: 'Failure recorded as success',
  summary: 'The message is marked completed although sending it failed or was refused.',
  example: 'Yet the request is marked Completed, as a success.',
  stages: ['reply', 'done'],
  subject: itemSubject,
  suspects: operations,
  check ({ item }, evidence) {
    const hops = hopsTo(evidence, item)
    const hop = hops.find(swallowed) ?? hops.find(({ header }) => header.status === 'completed') ?? hops[0]
    if (hop === undefined) return [noHop(evidence, item)]
    const { header, answer, receipt } = hop
    const completed = check(`${item} marked the message Completed.`, header.status === 'completed', [header], { fails: `Its status is ${header.status}.` })
    if (completed.outcome !== 'holds') return [completed]
    const unseen = answer?.kind === 'other' || (answer === undefined && receipt?.status !== 'held' && !completedExcludes(evidence, item, 'refused'))
    const failed = check('Its last try failed or was refused.', unseen ? null : swallowed(hop), [...recordsOfHop(hop), `item:${item}`], {
      fails: answer ? `The last try ended with ${describeAnswer(answer)}.` : 'No failure is on record, and none can be hidden.',
      unknown: `The reply settings of ${item} can complete a refused message without a trace. ArchiveIO on ${item} would keep the reply.`
    })
    if (failed.outcome !== 'holds' || !answer?.error.ack?.code) return [completed, failed]
    return [completed, failed, check('The refusal names this message.', answer.namesMessage || null, [answer, hop.body], {
      unknown: 'MSA-2 of the reply and MSH-10 of the message sent are needed, both present and unmasked.'
    })]
  },
  advice ({ item }, evidence) {
    const hop = hopsTo(evidence, item).find(swallowed)
    return {
      happened: `${item} marked the message Completed, although its last try ended with ${hop?.answer ? describeAnswer(hop.answer) : 'a failure'}.`,
      next: `Repair ReplyCodeActions on ${item}. Then list every message since it was set: others may have been lost in the same way.`,
      resend: hop?.answer?.kind === 'refused' || hop?.receipt?.status === 'absent'
        ? { safe: 'after-fix', why: 'The destination did not take it. Put right what made it fail first.' }
        : { safe: 'ask-destination', why: 'Resend only what the destination confirms that it lacks.' }
    }
  }
}
