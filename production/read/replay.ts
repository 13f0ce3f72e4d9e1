import { setImmediate } from 'node:timers/promises'
import type { Definitions } from '../model/definitions/types.ts'
import type { Window } from '../model/evidence.ts'
import type { Body, Gap } from '../model/records.ts'
import { Replay, type ReplayReport } from '../model/replay.ts'
import type { RoutedMessage } from '../model/rules/types.ts'
import { effectiveSetting, findRule } from '../model/settings.ts'
import { shifted } from './cells.ts'
import { withSignal } from './cancellation.ts'
import { addAgreement, type Agreement, type Decision, noAgreement } from './replay-agreement.ts'
import { requestPages } from './replay-requests.ts'
import type { RequestHeader, Source } from './source.ts'

export interface HistoryOptions {
  router: string
  /** Whole sets of definitions, such as `source.definitions()` and that merged with the change. */
  current: Definitions
  candidate: Definitions
  /** Left out, all that is kept. */
  window?: Window
  /** At most this many requests, the newest. */
  limit?: number
  /** Called after each page of requests. */
  onProgress?: (progress: ReplayProgress) => void
  signal?: AbortSignal
}

export interface ReplayProgress extends Pick<ReplayReport, 'total' | 'changed' | 'uncertain'> {
  /** Replay goes back in time: the oldest request so far. */
  reached: string
  /** Null until its sample, the newest requests, has been compared. */
  agreement: Agreement | null
}

export interface HistoryReport extends ReplayReport {
  router: string
  agreement: Agreement
  /** From the oldest request replayed to the newest. Null when there was none, and then the counts prove nothing. */
  covered: Window | null
  /** Why the window may hold requests that are not counted: `cut` by the limit, `purged`, or not readable. */
  gap: Gap | null
}

/** The newest decisions are the ones that today's rule and lookups most likely made. */
const AGREEMENT_SAMPLE = 5000

/** Replays a router's recorded requests, newest first, under both sets of definitions. It only reads, a page at a time. */
export async function replayHistory (source: Source, options: HistoryOptions): Promise<HistoryReport> {
  return await withSignal(options.signal, () => replayPages(source, options))
}

async function replayPages (source: Source, options: HistoryOptions): Promise<HistoryReport> {
  const { router, current, candidate, window, limit = Infinity, onProgress, signal } = options
  const replay = new Replay({ router, current, candidate })
  const { utcOffsetMinutes } = await source.origin()
  const ruleChangedAt = findRule(current, effectiveSetting(current, router, 'BusinessRuleName')?.value ?? '')?.changedAt
  const agreement = noAgreement()
  let covered = null as Window | null
  let gap: Gap | undefined
  for await (const page of requestPages(source, { target: router, window, limit })) {
    signal?.throwIfAborted()
    gap = page.gap
    const decisions: Decision[] = []
    for (const { header, body } of page.rows) {
      const { ref, id, sessionId, created } = header
      let evaluation = null
      if (typeof body === 'string') replay.addUnread(ref, body === 'purged' ? 'its body is no longer kept' : 'its body cannot be read')
      else evaluation = replay.add(ref, messageOf(header, body, utcOffsetMinutes)).before
      if (agreement.sampled + decisions.length < AGREEMENT_SAMPLE) decisions.push({ ref, id, sessionId, evaluation })
      covered ??= { from: created, to: created }
      if (created < covered.from) covered.from = created
      if (created > covered.to) covered.to = created
    }
    if (decisions.length > 0) await addAgreement(agreement, source, decisions, { router, ruleChangedAt })
    const { total, changed, uncertain } = replay.counts
    if (covered) {
      onProgress?.({ total, changed, uncertain, reached: covered.from, agreement: agreement.sampled < AGREEMENT_SAMPLE ? null : agreement })
    }
    // A local source never waits, and a cancellation would otherwise not be heard.
    await setImmediate()
  }
  signal?.throwIfAborted()
  return { router, agreement, ...replay.report(), covered, gap: gap ?? await purgedWithin(source, window) }
}

export function messageOf ({ source, created }: RequestHeader, body: Body, utcOffsetMinutes: number | null): RoutedMessage {
  const wall = utcOffsetMinutes === null ? undefined : utcOffsetMinutes === 0 ? created : shifted(created, utcOffsetMinutes * 60_000)
  return {
    content: body, className: body.className, cut: body.cut, source, localTime: wall && `${wall.slice(0, 10)} ${wall.slice(11, 19)}`
  }
}

async function purgedWithin (source: Source, window: Window | undefined): Promise<Gap | null> {
  if (!window) return null
  const { headers } = await source.oldest()
  return headers === null || headers > window.from ? 'purged' : null
}
