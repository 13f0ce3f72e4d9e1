import type { Evidence } from '../../production/model/evidence.ts'
import { isUnfinished } from '../../production/model/records.ts'
import { findItem, hostType } from '../../production/model/settings.ts'
import { itemSubject, type ItemSubject } from '../finding.ts'
import { isSwitchedOff, statesOf, troublesOf } from '../host.ts'
import { servicesAwaited } from '../intake.ts'
import { sessionOf } from '../session.ts'
import { check, found } from '../truth.ts'
import type { Cause, Check } from '../types.ts'

export const itemDisabled: Cause<ItemSubject> = {
  id: 'item_disabled',
  title: 'Stopped, disabled or removed by someone',
  summary: 'Someone disabled or stopped the item, or aborted the message.',
  example: 'The item is disabled. The production is stopped. Someone aborted or discarded the request and so removed it.',
  stages: ['intake', 'routing', 'queue'],
  subject: itemSubject,
  suspects (evidence) {
    const { requests, logs } = sessionOf(evidence)
    const stalled = requests.filter(header => isUnfinished(header) || isRemoved(header.status)).map(header => header.target)
    const named = logs.flatMap(row => row.error.target ?? [])
    return [...stalled, ...named, ...servicesAwaited(evidence).filter(item => isSwitchedOff(evidence, item))].map(item => ({ item }))
  },
  check ({ item }, evidence) {
    const { requests, logs, headersWhole } = sessionOf(evidence)
    const defined = findItem(evidence.definitions, item)
    const off = check(`${item} is switched off.`, isSwitchedOff(evidence, item), [defined, statesOf(evidence, item).at(-1)?.reading], {
      fails: `${item} is enabled.`, unknown: `The production's class, or a reading of the state of ${item}, is needed.`
    })
    if (evidence.scope.sessionId === null) return defined && hostType(defined) === 'service' ? [off, awaited(evidence, item)] : [notStalled(item, true)]
    const removed = requests.find(header => header.target === item && isRemoved(header.status))
    if (removed) return [check(`The message was ${removed.status} at ${item}.`, true, [removed])]
    const refusal = logs.find(row => row.error.target === item)
    if (refusal) {
      const exists = check(`${item} is part of the production.`, found(defined !== undefined, evidence.definitions.productions.length > 0), [refusal], {
        fails: 'The production has no such item.', unknown: 'The production\'s class is needed.'
      })
      return [exists, off.outcome === 'fails' ? { ...off, outcome: 'unknown', detail: `The audit log would show whether ${item} was disabled at ${refusal.time}.` } : off]
    }
    const waiting = requests.find(header => header.target === item && isUnfinished(header))
    if (waiting === undefined) return [notStalled(item, headersWhole)]
    return [off, check(`The message waits at ${item}.`, true, [waiting])]
  },
  advice ({ item }, evidence) {
    const { requests, logs } = sessionOf(evidence)
    const own = requests.filter(header => header.target === item)
    const removed = own.find(header => isRemoved(header.status))
    const byReply = [...troublesOf(evidence, item), ...logs].some(row => row.item === item && row.error.action?.includes('D'))
    return {
      happened: removed
        ? `The message was ${removed.status} at ${item} before it was finished.`
        : `${item} is switched off${byReply ? ', by its own ReplyCodeActions after a refusal' : ''}, so the message cannot pass.`,
      next: 'Find out why before you undo it. The audit log shows who did it and when.',
      resend: own.some(isUnfinished)
        ? { safe: 'no', why: 'It is still queued and will go when the item runs. Check first that the work was not done by hand meanwhile.' }
        : { safe: 'ask-destination', why: 'It was stopped on purpose, and the work may have been done by hand since.' }
    }
  }
}

const isRemoved = (status: string): boolean => status === 'aborted' || status === 'discarded'

const notStalled = (item: string, whole: boolean): Check => check(`The message stopped at ${item}.`, found(false, whole), [], {
  fails: `Nothing of it waits at ${item}, or was aborted there.`, unknown: 'All the message headers of the session are needed.'
})

function awaited (evidence: Evidence, item: string): Check {
  const services = servicesAwaited(evidence)
  const only = services.includes(item) && (services.length === 1 || null)
  return check(`The message would have come in through ${item}.`, evidence.search?.sessionIds.length ? false : only, [evidence.search, 'intent'], {
    fails: 'It came in, or is expected through another service.', unknown: 'An expectation that names the service it enters by would settle it.'
  })
}
