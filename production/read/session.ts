import type { Definitions } from '../model/definitions/types.ts'
import { isOn } from '../model/definitions/xml.ts'
import type { Evidence, Window } from '../model/evidence.ts'
import { distinct } from '../model/plain.ts'
import { isUnfinished, type Gap, type Header, type IoRow, type LogRow, type Read } from '../model/records.ts'
import { effectiveSetting } from '../model/settings.ts'
import { bodiesOf } from './bodies.ts'
import { shifted } from './cells.ts'
import { fewAtOnce, merged, readOf } from './reads.ts'
import type { Source } from './source.ts'

type Session = Evidence['session']

const HEADERS_MAX = 1000
const LOG_ROWS_MAX = 500
/** A log row is written a little before or after the header change that it is about. */
const LOG_MARGIN_MS = 5000
/** Busy times that are closer than this are read as one. */
const JOIN_MS = 60_000
/** Over a longer time, only the log of the items that held the message is searched. */
const ALL_ITEMS_MS = 10 * 60_000
const WINDOWS_MAX = 24
const ARCHIVE_LEAD_MS = 10 * 60_000
const QUARTER_HOUR_MS = 15 * 60_000

/** Something may still happen to it without a person's help. */
export async function readSessionHeaders (source: Source, sessionId: number | null): Promise<Read<Header>> {
  if (sessionId === null) return { rows: [] }
  const read = await source.headers({ sessionIds: [sessionId], limit: HEADERS_MAX })
  if (read.gap || read.rows[0]?.id === sessionId) return read
  if (read.rows.length > 0) return readOf(read.rows, 'purged')
  // Ids are given in turn, so one that is missing below an existing one once existed.
  const [next] = (await source.headers({ afterId: sessionId - 1, limit: 1 })).rows
  return readOf([], next && next.id !== sessionId ? 'purged' : undefined)
}

export async function readSessionRows (
  source: Source, headers: Header[], now: Promise<string>, definitions: Promise<Definitions>
): Promise<Omit<Session, 'headers'>> {
  const sessionIds = distinct(headers.map(header => header.sessionId))
  const [bodies, ruleLogs, logs, io] = await Promise.all([
    bodiesOf(source, headers),
    source.ruleLogs({ sessionIds, limit: LOG_ROWS_MAX }),
    now.then(time => readLogsOf(source, headers, time)),
    Promise.all([now, definitions]).then(known => readArchive(source, headers, ...known))
  ])
  const held = new Set(bodies.rows.map(body => body.ref))
  const archived = io.rows.flatMap(row => [row.input, row.output]).flatMap(ref => {
    const parts = ref === null || held.has(ref) ? null : /^body:([^:]*):(.*)$/.exec(ref)
    return parts ? [{ bodyClass: parts[1] ?? '', bodyId: parts[2] ?? '' }] : []
  })
  const more = await bodiesOf(source, archived)
  return { bodies: merged(bodies, { rows: more.rows }), ruleLogs, logs, io: readOf(io.rows, io.gap ?? more.gap) }
}

/** The log has no index by session, so it is searched only over the times when these headers were in hand. */
export async function readLogsOf (source: Source, headers: Header[], now: string | null): Promise<Read<LogRow>> {
  const sessionIds = distinct(headers.map(header => header.sessionId))
  const items = distinct(headers.flatMap(header => [header.source, header.target]))
  const windows = busyTimes(headers, now)
  const reads = await fewAtOnce(windows.slice(0, WINDOWS_MAX), async window => {
    const long = Date.parse(window.to) - Date.parse(window.from) > ALL_ITEMS_MS
    const query = { sessionIds, window, items: long ? items : undefined, limit: LOG_ROWS_MAX }
    const first = await source.logs(query)
    // How it ended matters as much as how it began.
    return first.gap === 'cut' ? merged(first, await source.logs({ ...query, newestFirst: true })) : first
  })
  return merged(...reads, readOf<LogRow>([], windows.length > WINDOWS_MAX ? 'cut' : undefined))
}

/** From just before the first of these headers until just after the last was done with. */
export function spanOf (headers: Header[], now: string): Window {
  const windows = busyTimes(headers, now)
  return { from: windows[0]?.from ?? now, to: windows.at(-1)?.to ?? now }
}

function busyTimes (headers: Header[], now: string | null): Window[] {
  const windows: Window[] = []
  for (const header of headers.toSorted((a, b) => a.created.localeCompare(b.created))) {
    const ended = isUnfinished(header) || header.processed === null ? now : null
    const end = [header.created, header.processed ?? '', ended ?? ''].reduce((a, b) => a > b ? a : b)
    const window = { from: shifted(header.created, -LOG_MARGIN_MS), to: shifted(end, LOG_MARGIN_MS) }
    const last = windows.at(-1)
    if (!last || window.from > shifted(last.to, JOIN_MS)) windows.push(window)
    else if (window.to > last.to) last.to = window.to
  }
  return windows
}

/** The archive may have no index at all, so a live one is searched only where it is known to be on. */
async function readArchive (source: Source, headers: Header[], now: string, definitions: Definitions): Promise<Read<IoRow>> {
  const edges = distinct(headers.filter(header => header.type === 'request').flatMap(header =>
    [...header.sourceType === 'service' ? [header.source] : [], ...header.targetType === 'operation' ? [header.target] : []]))
  const archiving = edges.filter(item => isOn(effectiveSetting(definitions, item, 'ArchiveIO')?.value ?? ''))
  const [first] = headers
  if (!first || (archiving.length === 0 && (await source.origin()).kind !== 'exports')) return { rows: [], gap: 'not-kept' }
  const { to } = spanOf(headers, now)
  const { rows, gap } = await source.io(first.sessionId, { from: shifted(first.created, -ARCHIVE_LEAD_MS), to })
  const unseen = edges.filter(item => !rows.some(row => row.item === item))
  if (unseen.some(item => !archiving.includes(item))) return readOf(rows, gap === 'cut' ? gap : 'not-kept')
  const finished = (item: string) => !headers.some(header => header.target === item && isUnfinished(header))
  return readOf(rows, gap ?? (unseen.some(finished) ? 'purged' : undefined))
}

/** Adds the gaps that only the oldest surviving rows and the items' settings can show. */
export function withRetention (session: Session, definitions: Definitions, oldest: Evidence['oldest']): Session {
  const start = session.headers.rows[0]?.created ?? ''
  // A purge cuts at the server's midnight, which is always on a quarter hour: rows on both sides of none went together.
  const sameQuarter = (time: string) => Math.floor(Date.parse(time) / QUARTER_HOUR_MS) === Math.floor(Date.parse(start) / QUARTER_HOUR_MS)
  const purge = (time: string | null, rows: unknown[]): Gap | undefined =>
    time === null || (time > start && !(rows.length > 0 && sameQuarter(time))) ? 'purged' : undefined
  const { logs, ruleLogs } = session
  const routers = session.headers.rows.filter(header => header.type === 'request' && ['process', 'unknown'].includes(header.targetType))
  const unlogged = routers.filter(header => !ruleLogs.rows.some(row => row.headerId === null ? ['', header.target].includes(row.item) : row.headerId === header.id))
  const errorsOnly = unlogged.some(header => !/[rdca]/.test(effectiveSetting(definitions, header.target, 'RuleLogging')?.value || 'r'))
  const ruleGap = errorsOnly ? 'not-kept' : unlogged.length > 0 ? purge(oldest.ruleLogs, ruleLogs.rows) : undefined
  const logGap = logs.gap ?? purge(oldest.logs, logs.rows)
  return { ...session, logs: readOf(logs.rows, logGap), ruleLogs: readOf(ruleLogs.rows, ruleLogs.gap ?? ruleGap) }
}
