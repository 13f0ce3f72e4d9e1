// The inbox's reads over many incidents. The baseline filters every stored record, as an inbox without narrow rows would.
// Usage: node test/bench/inbox.bench.ts [--small]
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { invoke } from '../../harness/operation.ts'
import { openService } from '../../harness/service.ts'
import { STATUSES } from '../../harness/triage/incident.ts'
import { escalation, openCase } from '../../harness/triage/intake.ts'
import { listIncidentsOperation, summaryOperation } from '../../harness/triage/operations.ts'
import { saveCase, saveMember } from '../../harness/triage/store.ts'
import { CAUSE_IDS } from '../../verifier/types.ts'
import { medianMs } from './measure.ts'

const TARGET_MS = 1000
const count = process.argv.includes('--small') ? 10_000 : 100_000
const home = mkdtempSync(join(tmpdir(), 'isaiah-inbox-'))
const service = openService({ home, model: false })
const { ledger } = service
const caller = { name: 'viewer', role: 'viewer', via: 'console' } as const

ledger.transaction(() => {
  for (let index = 0; index < count; index++) {
    const [at, item, key] = [new Date().toISOString(), `To_System${index % 40}`, `ORD-${index}`]
    const errorText = `ERROR <Ens>ErrHTTPStatus: Received non-OK status 422: ${`order ${key} was refused. `.repeat(10)}`
    const incident = openCase(ledger, 'site', { kind: 'failed', item, traits: [index], title: `${item} failed after HTTP status 422`, errorText, at, key })
    const known = {
      status: STATUSES[1 + index % 7]!, cause: CAUSE_IDS[index % CAUSE_IDS.length]!, count: 1, decidedAt: at, stage: null, dueMs: null
    }
    saveCase(ledger, { ...incident, ...known, decision: escalation(errorText) })
    const ids = { incidentId: incident.incidentId, connection: 'site', topic: 'failure', originalId: index, headerId: index, sessionId: index }
    saveMember(ledger, { ...ids, key, failedAt: at, state: 'held', why: '', resends: 0, waitSeconds: 0, dueAt: null, planId: null, patch: [] })
  }
})
const list = (filter: object) => () => invoke(service, caller, listIncidentsOperation, filter)
const baseline = await medianMs(3, () => ledger.all<{ record: string }>('SELECT record FROM incident_records').filter(row => JSON.parse(row.record).owner))
const rows = []
for (const [figure, work] of Object.entries({
  'first page, with groups': list({}),
  'waiting for me': list({ status: 'mine' }),
  'one cause': list({ cause: 'lookup_miss' }),
  'search that finds one': list({ query: 'ORD-9999' }),
  'search that finds none': list({ query: 'refused nowhere' }),
  summary: () => invoke(service, caller, summaryOperation, {})
})) {
  const ms = Math.round(await medianMs(5, work))
  rows.push({ figure, ms, baseline: Math.round(baseline), target: TARGET_MS, met: ms < TARGET_MS })
}
console.log(`${count} incidents`)
console.table(rows)
await service.close()
rmSync(home, { recursive: true, force: true })
