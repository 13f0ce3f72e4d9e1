import type { Evidence } from '../production/model/evidence.ts'
import { distinct } from '../production/model/plain.ts'
import type { Truth } from '../production/model/rules/types.ts'
import { describeAnswer, type Answer, type AnswerKind } from './answer.ts'
import type { ItemSubject } from './finding.ts'
import { hopsOf, hopsTo, recordsOfHop, type Hop } from './hops.ts'
import { holdingUp } from './host.ts'
import { completedExcludes } from './reply-settings.ts'
import { isResend, sessionOf } from './session.ts'
import { check, found } from './truth.ts'
import type { Check } from './types.ts'

export const operations = (evidence: Evidence): ItemSubject[] => distinct(hopsOf(evidence).map(hop => hop.item)).map(item => ({ item }))

/** The check that there is no such hop. */
export function noHop (evidence: Evidence, item: string): Check {
  const { inbound, headersWhole } = sessionOf(evidence)
  return check(`The message was handed to the operation ${item}.`, found(false, headersWhole), [inbound], {
    fails: `No request of this session went to an operation named ${item}.`, unknown: 'All the message headers of the session are needed.'
  })
}

export interface Ending { hop: Hop, answer: Answer | undefined, check: Check }

/**
 * Whether sending to an item ended in one of these ways, on the hop that comes nearest to it. With `queued`, a request that
 * still waits shares the fate of the message ahead of it.
 */
export function endingOf (
  evidence: Evidence, item: string, claim: string, kinds: AnswerKind[], options: { queued?: boolean } = {}
): Ending | undefined {
  const endings = hopsTo(evidence, item).map(hop => {
    const answer = hop.answer ?? (options.queued && hop.header.status === 'queued' ? holdingUp(evidence, hop.header) : undefined)
    const truth = answer ? answered(evidence, hop, answer, kinds) : unanswered(evidence, hop, kinds)
    return {
      hop,
      answer,
      check: check(claim, truth, [...recordsOfHop(hop), answer], {
        fails: answer ? `The last try at ${item} ended with ${describeAnswer(answer)}.` : `Its status at ${item} is ${hop.header.status}, with no failure.`,
        unknown: needed(hop, answer)
      })
    }
  })
  return endings.findLast(one => one.check.outcome === 'holds') ?? endings.findLast(one => one.check.outcome === 'unknown') ?? endings.at(-1)
}

function answered (evidence: Evidence, hop: Hop, answer: Answer, kinds: AnswerKind[]): Truth {
  const lastMayBeMissing = evidence.session.logs.gap === 'cut' && answer.ref !== hop.response?.ref
  return answer.kind === 'other' || lastMayBeMissing ? null : kinds.includes(answer.kind)
}

function unanswered (evidence: Evidence, { header, receipt, item }: Hop, kinds: AnswerKind[]): Truth {
  if (header.status === 'completed') return receipt?.status === 'held' || kinds.every(kind => completedExcludes(evidence, item, kind)) ? false : null
  if (header.status === 'error' || header.status === 'suspended') return null
  return sessionOf(evidence).logsWhole || header.status === 'queued' ? false : null
}

function needed ({ item, header, receipt }: Hop, answer: Answer | undefined): string {
  if (answer) return `The last error of ${item} on record is not one that can be read by its code. Its whole event log, unmasked, would settle it.`
  if (header.status === 'completed') {
    const asked = receipt !== undefined && receipt.status !== 'unknown'
    return `No reply is stored. ArchiveIO on ${item}${asked ? '' : ', or a receipt from its destination,'} would settle it.`
  }
  return `The event log of ${item} for message ${header.id} would settle it; it may have been purged.`
}

/** The hop that the same sender made with the same body, to another operation, once this one had failed. */
export function fallbackFor (evidence: Evidence, { header }: Hop): Hop | undefined {
  if (header.status !== 'error') return undefined
  return hopsOf(evidence).find(({ header: next }) =>
    next.id > header.id && next.target !== header.target && next.source === header.source && !isResend(next) &&
    next.bodyClass === header.bodyClass && next.bodyId === header.bodyId && next.created >= (header.processed ?? header.created))
}

/** Advice for a message that is still in the engine's hands. */
export const STILL_QUEUED = { safe: 'no', why: 'It is still queued or being retried and will go by itself. A resend would deliver it twice.' } as const
