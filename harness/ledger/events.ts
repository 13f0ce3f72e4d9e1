import { timeOf } from '../clock.ts'
import { digestOf } from '../digest.ts'
import type { Ledger, Schema } from './ledger.ts'

/** Everything that happens is one of these. */
export interface LedgerEvent {
  id: number
  time: string
  /** `feature.what_happened`, such as `run.started`. */
  type: string
  /** The id of the run, plan, incident or connection that it is about. */
  subject: string
  actor: string
  data: Record<string, unknown>
  /** Set on audited events: it covers the event and the hash of the audited event before it. */
  hash: string | null
}

export interface NewEvent extends Pick<LedgerEvent, 'type' | 'subject' | 'actor'> {
  data?: Record<string, unknown>
  /** Joins the hash chain and is kept for ever, so its data must hold no patient data. */
  audited?: boolean
}

export const eventsSchema: Schema = {
  name: 'events',
  migrations: [`
    CREATE TABLE events (
      id INTEGER PRIMARY KEY AUTOINCREMENT, time TEXT NOT NULL, type TEXT NOT NULL, subject TEXT NOT NULL, actor TEXT NOT NULL,
      data TEXT NOT NULL, hash TEXT
    ) STRICT;
    CREATE INDEX events_subject ON events (subject);
    CREATE INDEX events_audited ON events (id) WHERE hash IS NOT NULL;
    CREATE TRIGGER events_never_change BEFORE UPDATE ON events BEGIN SELECT RAISE(ABORT, 'events are append-only'); END;
    CREATE TRIGGER audited_events_stay BEFORE DELETE ON events WHEN OLD.hash IS NOT NULL
      BEGIN SELECT RAISE(ABORT, 'audited events are kept'); END;
  `]
}

export function appendEvent (ledger: Ledger, { type, subject, actor, data = {}, audited = false }: NewEvent): void {
  const time = timeOf(ledger.clock)
  const json = JSON.stringify(data)
  ledger.transaction(() => {
    const hash = audited ? linkHash(chainHead(ledger), { time, type, subject, actor, data: JSON.parse(json) }) : null
    ledger.run('INSERT INTO events (time, type, subject, actor, data, hash) VALUES (?, ?, ?, ?, ?, ?)', time, type, subject, actor, json, hash)
  })
}

export function linkHash (previous: string, { time, type, subject, actor, data }: Omit<LedgerEvent, 'id' | 'hash'>): string {
  return digestOf({ previous, time, type, subject, actor, data })
}

/** Empty while nothing has been audited. */
export function chainHead (ledger: Ledger): string {
  return ledger.get<{ hash: string }>('SELECT hash FROM events WHERE hash IS NOT NULL ORDER BY id DESC LIMIT 1')?.hash ?? ''
}

export function readEvents (
  ledger: Ledger, { subject, afterId = 0, limit = 1000 }: { subject?: string, afterId?: number, limit?: number }
): LedgerEvent[] {
  type Row = Omit<LedgerEvent, 'data'> & { data: string }
  const rows = subject === undefined
    ? ledger.all<Row>('SELECT * FROM events WHERE id > ? ORDER BY id LIMIT ?', afterId, limit)
    : ledger.all<Row>('SELECT * FROM events WHERE subject = ? AND id > ? ORDER BY id LIMIT ?', subject, afterId, limit)
  return rows.map(row => ({ ...row, data: JSON.parse(row.data) }))
}

export function newestEventId (ledger: Ledger): number {
  return ledger.get<{ id: number | null }>('SELECT max(id) AS id FROM events')?.id ?? 0
}
