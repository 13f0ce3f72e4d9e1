import { readError, type ErrorText } from '../../production/model/errors.ts'
import type { Evidence } from '../../production/model/evidence.ts'
import type { Ref } from '../../production/model/records.ts'
import { isTrouble, kindOf } from '../answer.ts'
import { itemSubject, type ItemSubject } from '../finding.ts'
import { hopsTo } from '../hops.ts'
import { routingsOf } from '../routings.ts'
import { sessionOf, wentOn } from '../session.ts'
import { excluding } from '../trial.ts'
import { check, found } from '../truth.ts'
import type { Cause } from '../types.ts'
import { resourceExhausted } from './resource-exhausted.ts'

interface Thrown { ref: Ref, item: string, error: ErrorText }

export const codeError: Cause<ItemSubject> = {
  id: 'code_error',
  title: 'Rule or transformation threw an error',
  summary: 'A rule, transformation or other code threw an exception on this message.',
  example: 'The item logged an exception in code.',
  stages: ['routing', 'transform', 'sending'],
  subject: itemSubject,
  suspects: evidence =>
    [...sessionOf(evidence).requests.map(header => header.target), ...thrownIn(evidence).map(one => one.item)].map(item => ({ item })),
  check ({ item }, evidence) {
    const { requests, logsWhole, headersWhole } = sessionOf(evidence)
    const own = requests.filter(header => header.target === item)
    const all = thrownIn(evidence)
    // An item that waited for a reply repeats the error of the item that it called.
    const called = requests.filter(header => header.source === item && header.status === 'error').map(header => header.target)
    const thrown = all.filter(one => one.item === item &&
      !all.some(other => called.includes(other.item) && other.error.systemError === one.error.systemError))
    const hops = hopsTo(evidence, item)
    const recovered = hops.length > 0 && hops.every(hop => hop.header.status === 'completed' && (hop.answer?.kind ?? 'accepted') === 'accepted')
    const settled = logsWhole || (headersWhole && own.every(header => wentOn(evidence, header)))
    const threw = check(`Code that ${item} ran on this message threw an error.`, !recovered && found(thrown.length > 0, settled), [...thrown, ...own], {
      fails: recovered ? `${item} went on to finish the message.` : `${item} logged no exception of its own for this session.`,
      unknown: `The event log of ${item} for this session is needed; it may have been purged.`
    })
    if (!thrown.some(one => kindOf(one.error) === 'exhausted')) return [threw]
    return [threw, excluding('The server had not run out of resources.', [resourceExhausted], evidence)]
  },
  advice ({ item }, evidence) {
    const { error } = thrownIn(evidence).find(one => one.item === item) ?? {}
    const code = error?.systemError ? `<${error.systemError}>` : error?.codes.at(-1) ?? 'an error'
    return {
      happened: `Code run by ${item} stopped with ${code} on this message.`,
      next: 'Have the code fixed, and try the fix on a copy of this message.',
      resend: hopsTo(evidence, item).length > 0
        ? { safe: 'ask-destination', why: 'The error may have come after the message was written out.' }
        : { safe: 'after-fix', why: 'Send it only to the target that missed it. A resend to the router goes to every target again.' }
    }
  }
}

function thrownIn (evidence: Evidence): Thrown[] {
  const logged = sessionOf(evidence).logs.filter(isTrouble).filter(({ error }) =>
    ['exception', 'exhausted'].includes(kindOf(error)) || (error.transform !== null && !error.codes.some(code => code.startsWith('ErrMap'))))
  const ofRules = routingsOf(evidence).flatMap(({ item, ruleLog }) =>
    ruleLog?.isError ? [{ ref: ruleLog.ref, item, error: readError(ruleLog.errorText) }] : [])
  return [...logged, ...ofRules.filter(({ error }) => ['exception', 'exhausted'].includes(kindOf(error)))]
}
