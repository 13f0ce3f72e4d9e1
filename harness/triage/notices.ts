import type { Ledger } from '../ledger/ledger.ts'

export type Occasion = 'started' | 'escalated' | 'reminder' | 'ended'

/** A notification that is still to be sent. `reached` names the channels that already have it. */
export interface Notice { id: number, incidentId: string, occasion: Occasion, failures: number, reached: string[] }

/** It is queued in the transaction that gives cause for it, so a crash cannot lose it. */
export function queueNotice (ledger: Ledger, incidentId: string, occasion: Occasion, afterSeconds = 0): void {
  ledger.run('INSERT OR REPLACE INTO notices (incidentId, occasion, dueMs) VALUES (?, ?, ?)',
    incidentId, occasion, Math.round(ledger.clock.now() + afterSeconds * 1000))
}

export function dropNotice (ledger: Ledger, incidentId: string, occasion: Occasion): void {
  ledger.run('DELETE FROM notices WHERE incidentId = ? AND occasion = ?', incidentId, occasion)
}

export function dueNotices (ledger: Ledger, limit: number): Notice[] {
  return ledger.all<Omit<Notice, 'reached'> & { reached: string }>('SELECT * FROM notices WHERE dueMs <= ? ORDER BY id LIMIT ?', ledger.clock.now(), limit)
    .map(row => ({ ...row, reached: JSON.parse(row.reached) }))
}

export function postponeNotice (ledger: Ledger, { id, failures, reached }: Notice, seconds: number): void {
  ledger.run('UPDATE notices SET dueMs = ?, failures = ?, reached = ? WHERE id = ?', ledger.clock.now() + seconds * 1000, failures, JSON.stringify(reached), id)
}

export const countFailingNotices = (ledger: Ledger): number =>
  ledger.get<{ count: number }>('SELECT count(*) AS count FROM notices WHERE failures > 0')?.count ?? 0
