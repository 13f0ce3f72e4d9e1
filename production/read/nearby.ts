import type { Evidence, Window } from '../model/evidence.ts'
import { distinct } from '../model/plain.ts'
import { isUnfinished, type Header, type LogRow, type LogType, type Read, type Reading } from '../model/records.ts'
import { shifted } from './cells.ts'
import { merged, readOf } from './reads.ts'
import { readLogsOf } from './session.ts'
import type { HeaderQuery, Page, Source } from './source.ts'

const LEAD_MS = 5 * 60_000
/** How many rows are kept from just before the session, from its start onwards, and from the end of the window. */
const CAPS = { before: 30, after: 100, newest: 30 }
const TROUBLE_ROWS_MAX = 500
const ERRORS: LogType[] = ['assert', 'error', 'alert']

interface Surroundings {
  headers: Header[]
  /** Something in the session failed, waits, or logged an error or warning. */
  troubled: boolean
  /** Intended targets that the session never reached. */
  missed: string[]
  readings: Reading[]
  now: string
  oldest: Evidence['oldest']
}

/** Its log rows may include the session's own. */
export async function readNearby (source: Source, surroundings: Surroundings): Promise<Evidence['nearby']> {
  const { headers, troubled, missed, readings, now, oldest } = surroundings
  const { created: start, sessionId } = headers[0] as Header
  const window = { from: shifted(start, -LEAD_MS), to: now > start ? now : start }
  const requests = headers.filter(header => header.type === 'request')
  const items = distinct([...requests.flatMap(header => [header.source, header.target]), ...missed])
  const senders = distinct(requests.map(header => header.source))
  // Apart from the senders, so that a busy router's traffic cannot crowd out what a quiet operation did.
  const ends = items.filter(item => !senders.includes(item))
  const relays = items.filter(item => senders.includes(item) && requests.some(header => header.target === item))
  // Other messages say whether an item is stuck or has recovered, which is not in question when nothing went wrong at it.
  const traffic = (filter: Pick<HeaderQuery, 'sources' | 'targets'>) =>
    troubled ? around(page => source.headers({ ...page, ...filter, requestsOnly: true }), window, start) : readOf<Header>([], 'cut')
  const [toEnds, fromSenders, toRelays, itemLogs, errors, blocking] = await Promise.all([
    traffic({ targets: ends }),
    traffic({ sources: senders }),
    traffic({ targets: relays }),
    around(page => source.logs({ ...page, items }), window, start),
    around(page => source.logs({ ...page, types: ERRORS }), window, start),
    readBlocking(source, headers, readings, now)
  ])
  const all = merged(toEnds, fromSenders, toRelays, blocking.headers)
  const logs = merged(itemLogs, errors, blocking.logs)
  return {
    window,
    headers: readOf(all.rows.filter(header => header.sessionId !== sessionId), all.gap),
    logs: readOf(logs.rows, logs.gap ?? (oldest.logs === null || oldest.logs > start ? 'purged' : undefined))
  }
}

/** The errors and warnings of a window in which no session is known. */
export async function readTroubleIn (source: Source, window: Window, oldest: Evidence['oldest']): Promise<Read<LogRow>> {
  const { rows, gap } = await source.logs({ window, types: [...ERRORS, 'warning'], limit: TROUBLE_ROWS_MAX, newestFirst: true })
  if (gap || (oldest.logs !== null && oldest.logs <= window.from)) return readOf(rows.reverse(), gap)
  // A log that still has its very first row has lost nothing, however young it is.
  const [first] = (await source.logs({ limit: 1 })).rows
  return readOf(rows.reverse(), first?.id === 1 ? undefined : 'purged')
}

async function around<T extends { ref: string, id: number }> (
  read: (page: Page) => Promise<Read<T>>, window: Window, start: string
): Promise<Read<T>> {
  const onwards = { from: start, to: window.to }
  const [before, after] = await Promise.all([
    read({ window: { from: window.from, to: shifted(start, -1) }, limit: CAPS.before, newestFirst: true }),
    read({ window: onwards, limit: CAPS.after })
  ])
  if (after.gap !== 'cut') return merged(before, after)
  const newest = await read({ window: onwards, afterId: after.rows.at(-1)?.id, limit: CAPS.newest, newestFirst: true })
  return merged(before, { rows: after.rows }, newest)
}

/** What is in hand, or first in line, where the session waits. It may be far older than the window. */
async function readBlocking (
  source: Source, session: Header[], readings: Reading[], now: string
): Promise<{ headers: Read<Header>, logs: Read<LogRow> }> {
  const waitedOn = session.filter(isUnfinished).map(header => header.target)
  const ids = distinct(readings.flatMap(reading => reading.hosts).filter(host => waitedOn.includes(host.item))
    .flatMap(host => [...host.jobs.flatMap(job => job.activeMessage ?? []), ...host.queueHead.slice(0, 1)]))
    .filter(id => !session.some(header => header.id === id))
  const headers = await source.headers({ ids, limit: ids.length })
  return { headers, logs: await readLogsOf(source, headers.rows, now) }
}
