import { join } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { expireCache } from '../../production/read/exports/cache.ts'
import type { Job } from '../background.ts'
import { chatsUnusedSince, deleteChats } from '../chat/store.ts'
import { expirePlans } from '../plans/watch.ts'
import { hasEvidence, loadEvidence, loadRun, saveRun } from '../runs/store.ts'
import type { Service } from '../service.ts'
import { expireIncidents } from '../triage/retention.ts'
import { appendEvent } from './events.ts'

const HOUR_MS = 60 * 60_000
const EVENTS_PER_STEP = 1000

export const retentionJob: Job = { name: 'retention', everyMs: HOUR_MS, run: async (service, signal) => { await applyRetention(service, signal) } }

/** Removes old evidence, chats and unaudited events, and masks what old runs, plans and incidents quote, in small steps. */
export async function applyRetention (service: Service, signal: AbortSignal): Promise<{ runs: number, events: number }> {
  const { ledger, config: { retention: { days } } } = service
  const removed = { runs: 0, events: 0 }
  if (days === null) return removed
  const before = new Date(ledger.clock.now() - days * 24 * HOUR_MS).toISOString()
  await expireCache(join(service.home, 'exports'), before)
  try {
    deleteChats(ledger, chatsUnusedSince(ledger, before))
    expirePlans(service)
    await expireIncidents(service, signal)
    const old = ledger.all<{ id: string }>(
      `SELECT id FROM runs
       WHERE startedAt < ? AND NOT EXISTS (SELECT 1 FROM events WHERE subject = runs.id AND type = 'run.expired')`, before)
    for (const { id } of old) {
      ledger.transaction(() => expireRun(service, id))
      removed.runs++
      await setImmediate(undefined, { signal })
    }
    for (let changes = EVENTS_PER_STEP; changes === EVENTS_PER_STEP; removed.events += changes) {
      await setImmediate(undefined, { signal })
      changes = ledger.run(
        'DELETE FROM events WHERE id IN (SELECT id FROM events WHERE hash IS NULL AND time < ? LIMIT ?)', before, EVENTS_PER_STEP).changes
    }
  } finally {
    if (removed.runs + removed.events > 0) {
      appendEvent(ledger, { type: 'retention.applied', subject: 'ledger', actor: 'service', data: { before, ...removed }, audited: true })
    }
    // The write-ahead log holds the pages as they were.
    ledger.db.exec('PRAGMA wal_checkpoint(TRUNCATE)')
  }
  return removed
}

function expireRun ({ ledger, mask }: Service, runId: string): void {
  // Beside its evidence, the names of items and classes in the run stay readable.
  saveRun(ledger, mask({ run: loadRun(ledger, runId), evidence: hasEvidence(ledger, runId) ? loadEvidence(ledger, runId) : null }).run)
  ledger.run('DELETE FROM run_evidence WHERE runId = ?', runId)
  const item = ledger.get<{ summary: string }>('SELECT summary FROM work_items WHERE runId = ?', runId)
  if (item) ledger.run('UPDATE work_items SET summary = ? WHERE runId = ?', mask(item.summary), runId)
  appendEvent(ledger, { type: 'run.expired', subject: runId, actor: 'service', audited: true })
}
