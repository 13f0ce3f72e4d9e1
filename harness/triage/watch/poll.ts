import assert from 'node:assert'
import type { Origin } from '../../../production/model/evidence.ts'
import type { Reading } from '../../../production/model/records.ts'
import { effectiveSetting } from '../../../production/model/settings.ts'
import { withSignal } from '../../../production/read/cancellation.ts'
import { shifted } from '../../../production/read/cells.ts'
import type { Connection } from '../../config.ts'
import { appendEvent } from '../../ledger/events.ts'
import { messageOf } from '../../refusal.ts'
import type { Service } from '../../service.ts'
import { scheduleOf } from '../interfaces.ts'
import { rulesOf } from '../policy.ts'
import { TRIAGE } from '../store.ts'
import { conditionsOf, trackConditions, type Condition } from './conditions.ts'
import { isSweepDue, noteHeaders, readNewHeaders, recheckHeaders, sweep } from './headers.ts'
import { readNewLog } from './log.ts'
import type { Round } from './round.ts'
import { examineDue } from './sessions.ts'
import { loadCursor, loadPulse, Rechecks, saveCursor, savePulse, type Cursor } from './store.ts'

const FIRST_BACKLOG_MAX = 10_000

interface Meter { statements (): number, rows: number, behind: boolean }

/** One look at a production. It never throws for the production's sake: losing contact is itself something to report. */
export async function poll (service: Service, name: string, connection: Connection, signal: AbortSignal): Promise<void> {
  const { ledger, clock } = service
  const pulse = { ...loadPulse(ledger, name), triedMs: clock.now() }
  const began = performance.now()
  const meter: Meter = { statements: () => 0, rows: 0, behind: false }
  const result = await withSignal(signal, () => look(service, name, connection, meter)).then(
    conditions => ({ conditions, problem: null }), (error: unknown) => ({ conditions: [], problem: messageOf(error) }))
  if (signal.aborted) return
  const { problem } = result
  const statements = meter.statements()
  ledger.transaction(() => {
    if (pulse.polledMs === null ? problem === null : (problem === null) !== (pulse.problem === null)) {
      appendEvent(ledger, { type: problem === null ? 'watch.in_contact' : 'watch.lost_contact', subject: name, actor: TRIAGE })
    }
    Object.assign(pulse, {
      problem,
      behind: meter.behind,
      polledMs: problem === null ? clock.now() : pulse.polledMs,
      failingSinceMs: problem === null ? null : Math.min(pulse.failingSinceMs ?? Infinity, pulse.triedMs),
      last: { statements, rows: meter.rows, ms: Math.round(performance.now() - began) },
      minute: [...pulse.minute.filter(([atMs]) => Math.abs(clock.now() - atMs) < 60_000), [clock.now(), statements]]
    })
    const lost = pulse.failingSinceMs !== null && clock.now() - pulse.failingSinceMs >= connection.watch.noContactSeconds * 1000 &&
      !scheduleOf(service, name).inOutage('*', clock.now())
    const noContact: Condition = { kind: 'no-contact', item: '', title: `${name} cannot be read, so nothing on it is watched`, errorText: problem ?? '' }
    trackConditions(ledger, name, pulse, lost ? [noContact] : result.conditions, { partial: problem !== null })
    savePulse(ledger, name, pulse)
  })
}

async function look (service: Service, name: string, connection: Connection, meter: Meter): Promise<Condition[]> {
  const { round, reading } = await openRound(service, name, connection, meter)
  const { cursor } = round
  if (!loadCursor(service.ledger, name)) await begin(round, shifted(round.now, -connection.watch.lookBackMinutes * 60_000))
  if (cursor.sweep.afterId === null && isSweepDue(round)) await refresh(round)
  await recheckHeaders(round)
  const current = await readNewHeaders(round)
  await readNewLog(round, reading)
  await sweep(round)
  await examineDue(round)
  return await conditionsOf(round, reading, connection.watch.queueAgeSeconds, current)
}

/** Reads the server's clock and state, and the cursor. It saves nothing. */
export async function openRound (
  service: Service, name: string, connection: Connection, meter: Meter = { statements: () => 0, rows: 0, behind: false }
): Promise<{ round: Round, reading: Reading }> {
  const { ledger } = service
  const production = await service.productions.open(name)
  assert(production.watcher, 'Only a connection is watched')
  const { source, sent } = production.watcher
  const before = sent.statements
  meter.statements = () => sent.statements - before
  const [reading] = (await source.readings([])).rows
  if (!reading || reading.production === 'backup') throw new Error('This server is a mirror\'s backup, whose records may be behind.')
  const origin = await source.origin()
  const kept = loadCursor(ledger, name)
  const round: Round = {
    ledger,
    connection: name,
    source,
    now: reading.time,
    cursor: { ...kept ?? newCursor(origin, reading.time), utcOffsetMinutes: origin.utcOffsetMinutes },
    rechecks: new Rechecks(ledger, name),
    intent: production.intent(),
    rules: rulesOf(connection),
    schedule: scheduleOf(service, name),
    mayUse (share) {
      const left = meter.statements() < connection.watch.statementsPerPollMax * share
      meter.behind ||= !left
      return left
    },
    rowsOf ({ rows, gap }, table) {
      if (gap === 'denied' || gap === 'unavailable') throw new Error(`The ${table} cannot be read (${gap}). Run "isaiah doctor".`)
      meter.rows += rows.length
      return rows
    }
  }
  return { round, reading }
}

function newCursor ({ utcOffsetMinutes }: Origin, startedAt: string): Cursor {
  return { utcOffsetMinutes, startedAt, headerId: 0, headerTime: '', logId: 0, sweep: { floorId: 0, afterId: null, dueMs: 0 }, routers: [], heard: {} }
}

/** Puts the cursor at a time. What was unfinished before then can still fail, so it is kept in view. */
async function begin (round: Round, from: string): Promise<void> {
  const { ledger, source, cursor, rechecks } = round
  const earlier = { window: { from: new Date(0).toISOString(), to: from }, newestFirst: true, limit: 1 }
  const [header] = round.rowsOf(await source.headers(earlier), 'message headers')
  const [log] = round.rowsOf(await source.logs(earlier), 'event log')
  const headerId = header?.id ?? 0
  const backlog = round.rowsOf(
    await source.headers({ statuses: ['queued', 'delivered', 'deferred'], beforeId: headerId + 1, limit: FIRST_BACKLOG_MAX }), 'message headers')
  const floorId = backlog.length === FIRST_BACKLOG_MAX ? backlog.at(-1)?.id ?? 0 : headerId
  ledger.transaction(() => {
    rechecks.clear()
    Object.assign(cursor, { headerId, headerTime: header?.created ?? '', logId: log?.id ?? 0, sweep: { floorId, afterId: null, dueMs: 0 } })
    noteHeaders(round, backlog)
    saveCursor(ledger, round.connection, cursor)
  })
}

/** Once a sweep: which items are routers, and whether the server's ids have begun again, as they do after a restore. */
async function refresh (round: Round): Promise<void> {
  const { source, cursor } = round
  const definitions = await source.definitions([])
  cursor.routers = definitions.productions.flatMap(({ items }) => items.map(({ name }) => name))
    .filter(item => effectiveSetting(definitions, item, 'BusinessRuleName')?.value)
  const [newest] = round.rowsOf(await source.headers({ newestFirst: true, limit: 1 }), 'message headers')
  const [passed] = round.rowsOf(await source.headers({ ids: [cursor.headerId], limit: 1 }), 'message headers')
  const reused = passed ?? (newest && newest.id < cursor.headerId ? newest : undefined)
  if (reused && reused.created > cursor.headerTime) await begin(round, cursor.headerTime || round.now)
}
