import type { DatabaseSync } from 'node:sqlite'
import type { Window } from '../../model/evidence.ts'
import type { Gap, Read } from '../../model/records.ts'
import { shifted } from '../cells.ts'
import type { HeaderQuery, Page, Source } from '../source.ts'
import type { Contents } from './cache.ts'
import { HEADERS, IO_LOG, LOG, RULE_LOG, type Shape } from './shapes.ts'
import { logicalMs, MINUTE_MS } from './times.ts'

interface Session { fromMs: number, toMs: number, whole: boolean }
type RunColumn = 'firstId' | 'lastId' | 'toMs' | 'runs' | 'newest' | 'ownId'

/** A table that starts or ends this near a session's own start or end was not cut in the middle of it. */
const SLACK_MS = MINUTE_MS
const LONG_RUN_IDS = 100

/**
 * A server's table holds every row that it has kept; an export holds the rows that someone selected. This adds a gap to each read that the
 * folder cannot be shown to cover, so that a row left out of an export never reads as a thing that did not happen.
 */
export function withCoverage (reader: Source, db: DatabaseSync, contents: Contents): Source {
  const coverage = new Coverage(db, contents)
  const widened = <Query extends Page>(query: Query): Query => contents.wholeMinutes && query.window
    ? { ...query, window: { from: shifted(query.window.from, -MINUTE_MS), to: shifted(query.window.to, MINUTE_MS) } }
    : query
  const marked = <T>(read: Read<T>, gap: () => Gap | undefined): Read<T> => {
    const found = read.gap ?? gap()
    return found ? { ...read, gap: found } : read
  }
  return {
    ...reader,
    headers: async query => {
      const read = await reader.headers(widened(query))
      return marked(read, () => coverage.ofHeaders(query, read.rows.length))
    },
    requests: async query => marked(await reader.requests(widened(query)), () => coverage.of(HEADERS, query)),
    logs: async query => marked(await reader.logs(widened(query)), () => coverage.of(LOG, query)),
    ruleLogs: async query => marked(await reader.ruleLogs(widened(query)), () => coverage.of(RULE_LOG, query)),
    io: async (sessionId, window) => {
      const query = widened({ sessionIds: [sessionId], window, limit: 0 })
      return marked(await reader.io(sessionId, query.window), () => coverage.of(IO_LOG, query))
    },
    bodies: async (className, ids) => {
      const read = await reader.bodies(className, ids)
      return read.gap === 'purged' ? { ...read, gap: 'unavailable' } : read
    },
    // Where an export starts says nothing of what the server has purged.
    oldest: async () => contents.manifest?.oldest ?? { ...await reader.oldest(), ...coverage.oldestLogs() }
  }
}

interface Extent { firstId: number, fromMs: number, toMs: number }

class Coverage {
  readonly #db: DatabaseSync
  readonly #contents: Contents
  readonly #extents = new Map<string, Extent | null>()

  constructor (db: DatabaseSync, contents: Contents) {
    this.#db = db
    this.#contents = contents
  }

  ofHeaders (query: HeaderQuery, found: number): Gap | undefined {
    if (query.ids) return found < new Set(query.ids).size ? 'unavailable' : undefined
    // Headers are found by their bodies, and an export that lacks a body has its own gap.
    if (query.bodyIds && !query.window) return this.#contents.oneSession && !this.#contents.manifest ? 'cut' : undefined
    return this.of(HEADERS, query)
  }

  of (shape: Shape, { sessionIds, window }: { sessionIds?: number[], window?: Window }): Gap | undefined {
    const { manifest, rows, oneSession, now } = this.#contents
    const captured = manifest?.tables[shape.table]
    if (manifest && captured && captured.rows <= (rows[shape.table] ?? 0)) {
      const within = (span: Window | undefined): boolean => span !== undefined &&
        manifest.windows.some(({ from, to }) => from <= span.from && (to >= span.to || to >= manifest.capturedAt))
      if (within(window) || sessionIds?.every(id => manifest.sessionIds.includes(id))) return captured.gap
    }
    if (sessionIds) return sessionIds.map(id => this.#ofSession(shape, id)).find(Boolean)
    if (oneSession && shape === HEADERS) return 'cut'
    const toMs = Math.min(Date.parse(window?.to ?? now), Date.parse(now))
    return this.#unbroken(shape, window ? Date.parse(window.from) : -Infinity, toMs) ? undefined : 'cut'
  }

  /** The logs' gaps are found here for each session. The oldest header stands in for their oldest rows, so that none reads as purged. */
  oldestLogs (): { logs: string | null, ruleLogs: string | null } {
    const firstOf = (shape: Shape): string | null => {
      const [own, headers] = [this.#extent(shape), this.#extent(HEADERS)]
      return own && new Date(Math.min(own.fromMs, headers?.fromMs ?? Infinity)).toISOString()
    }
    return { logs: firstOf(LOG), ruleLogs: firstOf(RULE_LOG) }
  }

  #ofSession (shape: Shape, id: number): Gap | undefined {
    const session = this.#session(id)
    if (!session) return this.#isInRun(id) ? undefined : 'unavailable'
    if (shape === HEADERS) return session.whole && this.#unfiltered(id, session) ? undefined : 'cut'
    const extent = this.#extent(shape)
    if (!extent) return 'unavailable'
    const capped = shape === LOG && this.#contents.cappedLog
    const hasRows = this.#db.prepare(`SELECT 1 FROM "${shape.table}" WHERE SessionId = ? AND ${shape.time} >= ? LIMIT 1`)
      .get(id, new Date(session.fromMs - 2 * MINUTE_MS).toISOString().replace('T', ' ')) !== undefined
    if (!hasRows) return this.#unbroken(shape, session.fromMs, session.toMs) && (!capped || extent.fromMs < session.fromMs) ? undefined : 'unavailable'
    // A table filtered to the session has holes, and starts only when the session first wrote to it.
    if (!capped && this.#contents.oneSession && shape !== LOG) return undefined
    const startsInTime = extent.firstId === 1 || extent.fromMs <= session.fromMs + (capped ? -1 : SLACK_MS)
    return startsInTime && (shape !== LOG || extent.toMs >= session.toMs - SLACK_MS) ? undefined : 'cut'
  }

  /** A session is whole when it has its first header, and both ends of every request and response. */
  #session (id: number): Session | undefined {
    const row = this.#db.prepare(`SELECT min(TimeCreated) AS first, max(max(TimeCreated, coalesce(TimeProcessed, ''))) AS last,
      max(ID = SessionId) AND min(coalesce(CorrespondingMessageId, 0) = 0 OR CorrespondingMessageId IN (SELECT ID FROM "Ens.MessageHeader")) AS whole
      FROM "Ens.MessageHeader" WHERE SessionId = ?`).get(id)
    return row?.first ? { fromMs: logicalMs(String(row.first)), toMs: logicalMs(String(row.last)), whole: row.whole === 1 } : undefined
  }

  /**
   * An export of one session is taken to be all of it. In any other, a missing id soon after the session began may be one of its own
   * headers. The newest run has no end to judge by, so it must be the only one, or too long to be what a filter left.
   */
  #unfiltered (id: number, { toMs }: Session): boolean {
    const run = this.#db.prepare(`SELECT *, (SELECT count(*) FROM export_runs WHERE name = ?1) AS runs,
      lastId = (SELECT max(ID) FROM "Ens.MessageHeader") AS newest, (SELECT max(ID) FROM "Ens.MessageHeader" WHERE SessionId = ?2) AS ownId
      FROM export_runs WHERE name = ?1 AND ?2 BETWEEN firstId AND lastId`).get(HEADERS.table, id) as Record<RunColumn, number> | undefined
    if (this.#contents.oneSession) return true
    if (!run || run.ownId > run.lastId) return false
    return run.newest === 1 ? run.runs === 1 || run.lastId - run.firstId >= LONG_RUN_IDS : run.toMs > toMs + SLACK_MS
  }

  /** The id is a header of another session, so there is no session of that number. */
  #isInRun (id: number): boolean {
    return this.#db.prepare('SELECT 1 FROM "Ens.MessageHeader" WHERE ID = ?').get(id) !== undefined
  }

  #extent ({ table }: Shape): Extent | null {
    if (!this.#extents.has(table)) this.#extents.set(table, this.#readExtent(table))
    return this.#extents.get(table) ?? null
  }

  #readExtent (table: string): Extent | null {
    const end = (order: string) => this.#db.prepare(`SELECT * FROM export_runs WHERE name = ? ORDER BY fromMs ${order} LIMIT 1`).get(table)
    const [first, last] = [end('ASC'), end('DESC')]
    return first && last ? { firstId: Number(first.firstId), fromMs: Number(first.fromMs), toMs: Number(last.toMs) } : null
  }

  /** One run of ids without a hole spans the time. The newest run may stop early, as a quiet table does, but not before the time begins. */
  #unbroken (shape: Shape, fromMs: number, toMs: number): boolean {
    const extent = this.#extent(shape)
    const run = this.#db.prepare('SELECT toMs FROM export_runs WHERE name = ? AND fromMs <= ? ORDER BY fromMs DESC LIMIT 1')
      .get(shape.table, extent?.firstId === 1 ? Math.max(fromMs, extent.fromMs) : fromMs)
    if (!run || !extent) return false
    return Number(run.toMs) >= toMs || (Number(run.toMs) >= extent.toMs && extent.toMs >= Math.max(fromMs, toMs - SLACK_MS))
  }
}
