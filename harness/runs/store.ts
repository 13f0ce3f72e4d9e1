import type { Evidence } from '../../production/model/evidence.ts'
import { timeOf } from '../clock.ts'
import { isLeased } from '../ledger/leases.ts'
import type { Ledger, Schema } from '../ledger/ledger.ts'
import { Refusal } from '../refusal.ts'
import type { Run, WorkItem } from './run.ts'

export const runsSchema: Schema = {
  name: 'runs',
  migrations: [`
    CREATE TABLE runs (
      position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, startedAt TEXT NOT NULL, cancelledBy TEXT, run TEXT NOT NULL
    ) STRICT;
    CREATE TABLE run_evidence (runId TEXT PRIMARY KEY, evidence TEXT NOT NULL) STRICT;
    CREATE TABLE work_items (runId TEXT PRIMARY KEY, summary TEXT NOT NULL, openedAt TEXT NOT NULL) STRICT;
  `]
}

export const runLease = (runId: string): string => `run:${runId}`

export function saveRun (ledger: Ledger, run: Run, evidence?: Evidence): void {
  ledger.run('INSERT INTO runs (id, startedAt, run) VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET run = excluded.run',
    run.runId, run.startedAt, JSON.stringify(run))
  if (evidence) ledger.run('INSERT OR REPLACE INTO run_evidence VALUES (?, ?)', run.runId, JSON.stringify(evidence))
}

export function loadRun (ledger: Ledger, runId: string): Run {
  const row = ledger.get<{ run: string }>('SELECT run FROM runs WHERE id = ?', runId)
  if (!row) throw new Refusal('not_found', 'There is no run with that id. "isaiah run list" shows them.')
  return settled(ledger, JSON.parse(row.run))
}

/** Newest first. */
export function listRuns (ledger: Ledger, { limit, before }: { limit: number, before?: string }): Run[] {
  return ledger.all<{ run: string }>(
    'SELECT run FROM runs WHERE position < coalesce((SELECT position FROM runs WHERE id = ?), 1 << 62) ORDER BY position DESC LIMIT ?',
    before ?? null, limit
  ).map(row => settled(ledger, JSON.parse(row.run)))
}

/** The evidence that the verifier read last. */
export function loadEvidence (ledger: Ledger, runId: string): Evidence {
  const row = ledger.get<{ evidence: string }>('SELECT evidence FROM run_evidence WHERE runId = ?', runId)
  if (row) return JSON.parse(row.evidence)
  const why = loadRun(ledger, runId).evidenceHash === null ? 'it has not read the records' : 'retention has removed them'
  throw new Refusal('not_found', `Run ${runId} holds no records: ${why}.`)
}

export const hasEvidence = (ledger: Ledger, runId: string): boolean =>
  ledger.get('SELECT 1 FROM run_evidence WHERE runId = ?', runId) !== undefined

/** Cancelling is a row, so any process can cancel any run. */
export function requestCancel (ledger: Ledger, runId: string, actor: string): void {
  ledger.run('UPDATE runs SET cancelledBy = coalesce(cancelledBy, ?) WHERE id = ?', actor, runId)
}

export function isCancelRequested (ledger: Ledger, runId: string): boolean {
  return ledger.get('SELECT 1 FROM runs WHERE id = ? AND cancelledBy IS NOT NULL', runId) !== undefined
}

export function addWorkItem (ledger: Ledger, runId: string, summary: string): void {
  ledger.run('INSERT INTO work_items VALUES (?, ?, ?)', runId, summary, timeOf(ledger.clock))
}

export const workItemOf = (ledger: Ledger, runId: string): WorkItem | null =>
  ledger.get<WorkItem>('SELECT * FROM work_items WHERE runId = ?', runId) ?? null

/** A run whose process died will never finish, and must not look as if it might. */
function settled (ledger: Ledger, run: Run): Run {
  if (run.status !== 'running' || isLeased(ledger, runLease(run.runId))) return run
  // Its owner may have finished and let go between the two reads.
  const latest: Run = JSON.parse(ledger.get<{ run: string }>('SELECT run FROM runs WHERE id = ?', run.runId)?.run ?? JSON.stringify(run))
  if (latest.status !== 'running') return latest
  return { ...latest, status: 'failed', halt: { reason: 'abandoned', message: 'The process that ran it stopped. Investigate again.' } }
}
