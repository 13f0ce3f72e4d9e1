import { isUnfinished, type Header } from '../../../production/model/records.ts'
import { shifted } from '../../../production/read/cells.ts'
import { LIST_MAX } from '../../../production/read/statements.ts'
import { isResend } from '../../../verifier/session.ts'
import { readConditions, unreached, unread, type Applies } from './expected.ts'
import { hasFailed, type Round } from './round.ts'
import { saveCursor, type Pending } from './store.ts'

const PAGE_ROWS = 2000
const SWEEP_ROWS = 500
const SWEEP_EVERY_MS = 60_000
/** A longer run of missing ids is a purge, and no transaction in progress. */
const GAP_IDS_MAX = 1000
const GAP_KEPT_MS = 10 * 60_000
/** A router may be marked completed a moment before its onward requests are committed. */
export const ROUTING_GRACE_MS = 5000

/** Reads on from the cursor. True when it reached the newest header. */
export async function readNewHeaders (round: Round): Promise<boolean> {
  const { ledger, source, cursor, rechecks } = round
  while (round.mayUse(0.6)) {
    const read = await source.headers({ afterId: cursor.headerId, limit: PAGE_ROWS })
    const headers = round.rowsOf(read, 'message headers')
    const applies = await readConditions(round, [...sessionsIn(headers)].flatMap(([sessionId, session]) =>
      session.filter(header => header.id === sessionId && unreached(round, header, session).some(({ when }) => when !== undefined))))
    ledger.transaction(() => {
      for (const { id, created, source, target } of headers) {
        if (id - cursor.headerId <= GAP_IDS_MAX && cursor.headerId > 0) {
          for (let skipped = cursor.headerId + 1; skipped < id; skipped++) rechecks.keepHeader({ id: skipped, item: '', since: created })
        }
        cursor.headerId = id
        cursor.headerTime = cursor.heard[source] = cursor.heard[target] = created
      }
      noteHeaders(round, headers, applies)
      saveCursor(ledger, round.connection, cursor)
    })
    if (read.gap !== 'cut') return true
  }
  return false
}

/**
 * Queues empty from the front, so the oldest are read for as long as most of them turn out to have finished, and one page of the
 * rest in turn. A backlog that stands still costs two statements a poll, whatever its size and age.
 */
export async function recheckHeaders (round: Round): Promise<void> {
  const { rechecks, ledger } = round
  const beganMs = ledger.clock.now()
  for (let afterId = 0; ;) {
    const page = rechecks.oldestHeaders(afterId, LIST_MAX)
    const unfinished = await recheck(round, page)
    if (page.length < LIST_MAX || unfinished.length > LIST_MAX / 2 || !round.mayUse(0.25)) break
    afterId = page.at(-1)?.id ?? 0
  }
  await recheck(round, rechecks.headersInTurn(beganMs, LIST_MAX))
}

/** Reads these again, and gives those that are still unfinished. */
export async function recheck (round: Round, pending: Pending[]): Promise<Header[]> {
  const { ledger, source, rechecks, now } = round
  const headers = round.rowsOf(await source.headers({ ids: pending.map(({ id }) => id), limit: pending.length }), 'message headers')
  const found = new Set(headers.map(({ id }) => id))
  ledger.transaction(() => {
    for (const { id, since } of pending) {
      if (!found.has(id) && shifted(since, GAP_KEPT_MS) > now) rechecks.keepHeader({ id, item: '', since })
      else rechecks.dropHeader(id)
    }
    noteHeaders(round, headers)
  })
  return headers.filter(isUnfinished)
}

/** One page a poll of everything in Error or Suspended, for a header that changed after it had finished. */
export async function sweep (round: Round): Promise<void> {
  const { ledger, source, cursor, rechecks } = round
  const { floorId, afterId } = cursor.sweep
  if (afterId === null && !isSweepDue(round)) return
  const query = { afterId: afterId ?? floorId, beforeId: cursor.headerId + 1, requestsOnly: true, limit: SWEEP_ROWS }
  const read = await source.headers({ ...query, statuses: ['error', 'suspended'] })
  const headers = round.rowsOf(read, 'message headers')
  ledger.transaction(() => {
    if (afterId === null && headers[0]) rechecks.forgetFailuresBelow(headers[0].id)
    noteHeaders(round, headers)
    cursor.sweep = { floorId, afterId: read.gap === 'cut' ? headers.at(-1)?.id ?? null : null, dueMs: ledger.clock.now() + SWEEP_EVERY_MS }
    saveCursor(ledger, round.connection, cursor)
  })
}

/** A time further off than one interval was noted before the clock was set back. */
export function isSweepDue ({ ledger, cursor }: Round): boolean {
  const waitMs = cursor.sweep.dueMs - ledger.clock.now()
  return waitMs <= 0 || waitMs > SWEEP_EVERY_MS
}

/** Marks what to come back to. A session that these very headers show to have gone as it should is never read again. */
export function noteHeaders (round: Round, headers: Header[], applies: Applies = unread): void {
  const { rechecks, cursor, now } = round
  for (const [sessionId, session] of sessionsIn(headers)) {
    const sentOut = session.some(header => header.targetType === 'operation')
    for (const header of session) {
      const { id, status, target, created, processed } = header
      if (isUnfinished(header)) {
        // A process that awaits a slow operation is not a second ageing queue.
        const waits = status === 'queued' || (status === 'delivered' && header.targetType === 'operation')
        rechecks.keepHeader({ id, item: waits ? target : '', since: created })
      } else if (hasFailed(header) ? rechecks.noteFailure(header) : isResend(header)) {
        rechecks.suspect(sessionId, processed !== null && processed < now ? processed : now)
      } else if (status === 'completed' && !sentOut && cursor.routers.includes(target)) {
        rechecks.suspect(sessionId, shifted(processed ?? created, ROUTING_GRACE_MS))
      }
      if (id !== sessionId) continue
      for (const expectation of unreached(round, header, session)) {
        if (applies(expectation, header) !== false) rechecks.suspect(sessionId, shifted(created, expectation.withinSeconds * 1000))
      }
    }
  }
}

const sessionsIn = (headers: Header[]): Map<number, Header[]> =>
  Map.groupBy(headers.filter(header => header.type === 'request' && header.target !== 'Ens.Alert'), header => header.sessionId)
