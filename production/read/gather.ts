import { setTimeout as sleep } from 'node:timers/promises'
import type { Definitions } from '../model/definitions/types.ts'
import type { Evidence, Intent, Origin, Scope, Window } from '../model/evidence.ts'
import { identityOf } from '../model/identity.ts'
import { intendedTargets } from '../model/intent.ts'
import { distinct } from '../model/plain.ts'
import { bodyRef, isUnfinished, type Body, type Header, type Read, type Reading, type Receipt } from '../model/records.ts'
import { findItem, hostType } from '../model/settings.ts'
import { withSignal } from './cancellation.ts'
import { shifted } from './cells.ts'
import { findMessages } from './find.ts'
import { readNearby, readTroubleIn } from './nearby.ts'
import { fewAtOnce, merged, readOf } from './reads.ts'
import { kindsFor, readRelated } from './related.ts'
import { readSessionHeaders, readSessionRows, spanOf, withRetention } from './session.ts'
import type { Receipts, Source } from './source.ts'

export interface GatherOptions {
  intent: Intent
  receipts?: Receipts
  signal?: AbortSignal
  /** How long to wait between the two readings of live state that an unfinished session gets. */
  readingGapMs?: number
  /** When the usual search for related messages stops short of a day, search this many headers on each side. */
  reachMax?: number
  pause?: (ms: number) => Promise<void>
}

type Gathered = Omit<Evidence, 'version' | 'origin' | 'scope' | 'intent'>

const READING_GAP_MS = 2000
const IDS_ASKED_MAX = 100
const DESTINATION_TYPES = ['operation', 'unknown']

/** Reads all that a scope may see. The work is bounded by the session and fixed caps, whatever the size of the history. */
export async function gather (source: Source, scope: Scope, options: GatherOptions): Promise<Evidence> {
  return await withSignal(options.signal, async () => {
    const [origin, headers] = await Promise.all([source.origin(), readSessionHeaders(source, scope.sessionId)])
    const gathered = headers.rows.length > 0
      ? await gatherSession(source, origin, scope, headers, options)
      : await gatherAbsence(source, scope, headers, options)
    const evidence: Evidence = { version: 1, origin, scope, intent: options.intent, ...gathered }
    return evidence.readings.rows.some(reading => reading.production === 'backup') ? asLagging(evidence) : evidence
  })
}

async function gatherSession (
  source: Source, origin: Origin, scope: Scope, first: Read<Header>, options: GatherOptions
): Promise<Gathered> {
  const { intent, signal, readingGapMs = READING_GAP_MS, pause = ms => sleep(ms, undefined, { signal }) } = options
  const waitedOn = (headers: Read<Header>) => headers.rows.filter(isUnfinished).map(header => header.target)
  let headers = first
  let earlier: Read<Reading> = { rows: [] }
  if (origin.kind !== 'exports' && first.rows.some(isUnfinished)) {
    earlier = await source.readings(waitedOn(first))
    await pause(readingGapMs)
    // The session may have moved on meanwhile, and its logs must not be newer than it by the whole pause.
    headers = merged(first, await readSessionHeaders(source, scope.sessionId))
  }
  const items = distinct(headers.rows.flatMap(header => [header.source, header.target]))
  const conditions = intent.expectations.flatMap(expectation => expectation.when ?? [])
  const live = source.readings(waitedOn(headers))
  const clock = live.then(async read => (origin.kind === 'exports' ? undefined : read.rows[0]?.time) ?? await source.now())
  const known = source.definitions(items, conditions)
  const [latest, gatheredAt, oldest, ownDefinitions, rows] = await Promise.all([
    live, clock, source.oldest(), known, readSessionRows(source, headers.rows, clock, known)
  ])
  const readings = readOf([...earlier.rows, ...latest.rows].map((row, index) => ({ ...row, ref: `reading:${index + 1}` })), earlier.gap ?? latest.gap)

  const inbound = headers.rows[0] as Header
  const body = rows.bodies.rows.find(each => each.ref === bodyRef(inbound.bodyClass, inbound.bodyId))
  const intended = body ? intendedFor(inbound, body, intent, ownDefinitions, origin) : intent.expected
  const kinds = kindsFor(body, intent.messageKinds, scope.id)
  const missed = intended.filter(target => !items.includes(target))
  const idOf = (header: Header): string | null => {
    const carried = rows.bodies.rows.find(each => each.ref === bodyRef(header.bodyClass, header.bodyId))
    return carried ? identityOf(carried, kinds).id : null
  }
  const troubled = headers.rows.some(header => header.status !== 'completed' || header.isError) || rows.logs.gap !== undefined ||
    rows.logs.rows.some(row => row.type !== 'info' && row.type !== 'trace') || rows.io.rows.some(row => row.errorText !== '')
  const [definitions, related, nearby, receipts] = await Promise.all([
    missed.some(name => namesDefinitions(ownDefinitions, name)) ? source.definitions([...items, ...missed], conditions) : ownDefinitions,
    readRelated(source, inbound, body, kinds, options.reachMax),
    readNearby(source, { headers: headers.rows, troubled, missed, readings: readings.rows, now: gatheredAt, oldest }),
    askDestinations(options, headers.rows, missed, idOf, idOf(inbound) ?? scope.id, spanOf(headers.rows, gatheredAt))
  ])
  // An item may log under the session's id long after its last header.
  const [own, others] = [true, false].map(wanted => nearby.logs.rows.filter(row => (row.sessionId === inbound.sessionId) === wanted))
  const session = withRetention({ ...rows, headers, logs: merged(rows.logs, { rows: own ?? [] }) }, definitions, oldest)
  const around = { ...nearby, logs: readOf(others ?? [], nearby.logs.gap) }
  return { gatheredAt, session, related, nearby: around, search: null, definitions, readings, receipts, oldest }
}

async function gatherAbsence (source: Source, scope: Scope, headers: Read<Header>, options: GatherOptions): Promise<Gathered> {
  const { intent } = options
  // Every rule is read, since any of them may lead from a service to the intended target.
  const [gatheredAt, oldest, definitions, readings] = await Promise.all([
    source.now(), source.oldest(), source.definitions(), source.readings([])
  ])
  const window = scope.window ?? { from: shifted(gatheredAt, -86_400_000), to: gatheredAt }
  const [[found], logs, receipts] = await Promise.all([
    findMessages(source, scope.id === null ? [] : [scope.id], { kinds: intent.messageKinds, window }),
    readTroubleIn(source, window, oldest),
    askDestinations(options, [], intent.expected, () => null, scope.id, window)
  ])
  const none = <T>(): Read<T> => readOf<T>([], headers.gap)
  return {
    gatheredAt,
    session: { headers, logs: none(), bodies: none(), ruleLogs: none(), io: none() },
    related: { headers: none(), logs: none(), bodies: none() },
    nearby: { window, headers: { rows: [] }, logs },
    search: found?.search ?? null,
    definitions,
    readings,
    receipts,
    oldest
  }
}

function intendedFor (inbound: Header, body: Body, intent: Intent, definitions: Definitions, { utcOffsetMinutes }: Origin): string[] {
  const localTime = utcOffsetMinutes === null ? undefined : shifted(inbound.created, utcOffsetMinutes * 60_000).slice(0, 19).replace('T', ' ')
  const message = { content: body, className: body.className, source: inbound.source, cut: body.cut, localTime }
  return intendedTargets(intent, message, definitions).targets
}

function namesDefinitions (definitions: Definitions, name: string): boolean {
  const item = findItem(definitions, name)
  return item !== undefined && hostType(item) !== 'operation'
}

/** A transformation may give a message a new id, or split it, so each destination is asked about every id that was sent to it. */
async function askDestinations (
  { receipts, signal }: GatherOptions, headers: Header[], missed: string[], idOf: (header: Header) => string | null,
  inboundId: string | null, during: Window
): Promise<Read<Receipt>> {
  if (!receipts) return { rows: [] }
  const sent = headers.filter(header => header.type === 'request' && DESTINATION_TYPES.includes(header.targetType))
  const questions = [...Map.groupBy([
    ...missed.map(target => ({ target, id: inboundId })), ...sent.map(header => ({ target: header.target, id: idOf(header) ?? inboundId }))
  ], ({ id }) => id)]
  const reads = await fewAtOnce(questions.slice(-IDS_ASKED_MAX), async ([id, asked]) =>
    id === null ? readOf<Receipt>([], 'unavailable') : await receipts(distinct(asked.map(({ target }) => target)), id, signal, during))
  const gap = reads.find(read => read.gap)?.gap ?? (questions.length > IDS_ASKED_MAX ? 'cut' : undefined)
  return readOf(reads.flatMap(read => read.rows), gap)
}

/** A mirror's backup may be behind its primary, so nothing that it lacks is known to be absent. */
function asLagging (evidence: Evidence): Evidence {
  const lagging = <T>(read: Read<T>): Read<T> => readOf(read.rows, read.gap ?? 'unavailable')
  const records = ({ headers, logs, bodies }: Evidence['related']) => ({ headers: lagging(headers), logs: lagging(logs), bodies: lagging(bodies) })
  const { session, related, nearby, search, readings } = evidence
  return {
    ...evidence,
    session: { ...records(session), ruleLogs: lagging(session.ruleLogs), io: lagging(session.io) },
    related: records(related),
    nearby: { ...nearby, headers: lagging(nearby.headers), logs: lagging(nearby.logs) },
    search: search && { ...search, complete: false },
    readings: lagging(readings)
  }
}
