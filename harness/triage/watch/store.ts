import type { Header } from '../../../production/model/records.ts'
import type { Ledger } from '../../ledger/ledger.ts'
import { readMark, saveMark } from '../store.ts'

/** How far watching has got on one connection. It is saved in the transaction that records what was read. */
export interface Cursor {
  utcOffsetMinutes: number | null
  /** By the server's clock. */
  startedAt: string
  headerId: number
  headerTime: string
  logId: number
  /** The sweep for Error and Suspended covers the ids above `floorId`. `afterId` is null between passes. */
  sweep: { floorId: number, afterId: number | null, dueMs: number }
  routers: string[]
  /** By item, when it last sent or was sent a message. */
  heard: Record<string, string>
}

/** How polling is going. It exists even before the first poll has succeeded. */
export interface Pulse {
  triedMs: number
  polledMs: number | null
  failingSinceMs: number | null
  problem: string | null
  /** The last poll used up its statements with work left. */
  behind: boolean
  last: { statements: number, rows: number, ms: number }
  /** The time and the statements of each poll in the last minute. */
  minute: Array<[number, number]>
  /** The conditions that hold, as `kind item`, with their incidents. */
  conditions: Record<string, string>
}

/** An unfinished header, or an id that was skipped and may yet be committed. `item` is set while it counts towards a queue's age. */
export interface Pending { id: number, item: string, since: string }

export interface Suspect { id: number, dueAt: string, logged: number }

export const loadCursor = (ledger: Ledger, connection: string): Cursor | undefined => readMark(ledger, `cursor:${connection}`)
export const saveCursor = (ledger: Ledger, connection: string, cursor: Cursor): void => saveMark(ledger, `cursor:${connection}`, cursor)
export const savePulse = (ledger: Ledger, connection: string, pulse: Pulse): void => saveMark(ledger, `pulse:${connection}`, pulse)

export function loadPulse (ledger: Ledger, connection: string): Pulse {
  const last = { statements: 0, rows: 0, ms: 0 }
  return readMark<Pulse>(ledger, `pulse:${connection}`) ??
    { triedMs: 0, polledMs: null, failingSinceMs: null, problem: null, behind: false, last, minute: [], conditions: {} }
}

/** What one connection's watcher must come back to. */
export class Rechecks {
  readonly #ledger: Ledger
  readonly #connection: string

  constructor (ledger: Ledger, connection: string) {
    this.#ledger = ledger
    this.#connection = connection
  }

  keepHeader ({ id, item, since }: Pending): void {
    this.#ledger.run('INSERT OR REPLACE INTO watch_headers VALUES (?, ?, ?, ?, ?)', this.#connection, id, item, since, this.#ledger.clock.now())
  }

  dropHeader (id: number): void {
    this.#ledger.run('DELETE FROM watch_headers WHERE connection = ? AND id = ?', this.#connection, id)
  }

  oldestHeaders (afterId: number, limit: number): Pending[] {
    return this.#ledger.all('SELECT id, item, since FROM watch_headers WHERE connection = ? AND id > ? ORDER BY id LIMIT ?', this.#connection, afterId, limit)
  }

  /** Those that have waited longest for a look. A look that seems to lie ahead was before the clock was set back. */
  headersInTurn (beforeMs: number, limit: number): Pending[] {
    this.#ledger.run('UPDATE watch_headers SET checkedMs = 0 WHERE connection = ? AND checkedMs > ?',
      this.#connection, this.#ledger.clock.now())
    return this.#ledger.all('SELECT id, item, since FROM watch_headers WHERE connection = ? AND checkedMs < ? ORDER BY checkedMs LIMIT ?',
      this.#connection, beforeMs, limit)
  }

  /** The oldest waiting header of each item. */
  queueHeads (): Pending[] {
    return this.#ledger.all('SELECT min(id) AS id, item, since FROM watch_headers WHERE connection = ? AND item != \'\' GROUP BY item', this.#connection)
  }

  /** An earlier time and a logged error both stand. */
  suspect (sessionId: number, dueAt: string, logged = false): void {
    this.#ledger.run(
      'INSERT INTO watch_sessions VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET dueAt = min(dueAt, excluded.dueAt), logged = max(logged, excluded.logged)',
      this.#connection, sessionId, dueAt, Number(logged))
  }

  dueSessions (now: string, limit: number): Suspect[] {
    return this.#ledger.all('SELECT id, dueAt, logged FROM watch_sessions WHERE connection = ? AND dueAt <= ? ORDER BY dueAt, id LIMIT ?',
      this.#connection, now, limit)
  }

  dropSession (sessionId: number): void {
    this.#ledger.run('DELETE FROM watch_sessions WHERE connection = ? AND id = ?', this.#connection, sessionId)
  }

  /** False when this very failure has been noted before. A resubmitted header can fail twice under one id. */
  noteFailure ({ id, processed }: Header): boolean {
    return this.#ledger.run(
      'INSERT INTO watch_failures VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET processed = excluded.processed WHERE processed != excluded.processed',
      this.#connection, id, processed ?? '').changes > 0
  }

  /** For failures that the server has purged. */
  forgetFailuresBelow (id: number): void {
    this.#ledger.run('DELETE FROM watch_failures WHERE connection = ? AND id < ?', this.#connection, id)
  }

  count (): number {
    return this.#ledger.get<{ count: number }>(
      'SELECT (SELECT count(*) FROM watch_headers WHERE connection = ?1) + (SELECT count(*) FROM watch_sessions WHERE connection = ?1) AS count',
      this.#connection)?.count ?? 0
  }

  clear (): void {
    for (const table of ['watch_headers', 'watch_sessions', 'watch_failures']) this.#ledger.run(`DELETE FROM ${table} WHERE connection = ?`, this.#connection)
  }
}
