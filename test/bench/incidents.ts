import { refusal } from '../../fixtures/demo/erp-systems.ts'
import { movement, order } from '../../fixtures/demo/erp.ts'
import { escalation, openCase } from '../../harness/triage/intake.ts'
import { saveCase, saveMember } from '../../harness/triage/store.ts'
import { CAUSE_IDS } from '../../verifier/types.ts'

/** Through triage's own store, on the connection `site`, each with one message and a decision. Gives the newest one's id. */
export function fillIncidents (ledger, count): string {
  let incidentId = ''
  for (let index = 0; index < count; index++) {
    const at = new Date(Date.now() - (1 - index / count) * 23 * 3_600_000).toISOString()
    const key = `CTRL${String(index).padStart(8, '0')}`
    const item = ['In', 'Router', 'Lab', 'Web'][index % 4]
    const errorText = `ERROR <Ens>ErrGeneral: The receiver answered AE: patient ${index} is not registered`
    const incident = openCase(ledger, 'site', { kind: 'failed', item, traits: [index], title: `${item} failed`, errorText, at, key })
    const decided = { status: 'escalated', cause: CAUSE_IDS[index % CAUSE_IDS.length], decision: escalation('A person must look.'), decidedAt: at }
    saveCase(ledger, { ...incident, ...decided, openedAt: at, count: 1, stage: null, dueMs: null })
    const id = 1e6 + index
    const message = { originalId: id, headerId: id, sessionId: id, key, failedAt: at, state: 'held', why: '', resends: 0, dueAt: null, planId: null, patch: [] }
    saveMember(ledger, { ...message, incidentId: incidentId = incident.incidentId, connection: 'site', topic: 'failure', waitSeconds: 0 })
  }
  return incidentId
}

/** Fails that many messages of the demo's ERP, from three causes. Gives the ids of those that met an outage, which is then over. */
export async function failMany (sandbox, { send, warehouse }, failures): Promise<string[]> {
  warehouse.behave(refusal(503, { error: 'temporarily_unavailable' }))
  const skus: string[] = []
  for (let index = 0; index < failures; index++) {
    if (index % 3 === 0) send(movement(skus[skus.length] = `ART-${index}`))
    else send(order(`ORD-${index}`, `C-${index}`, index % 3 === 1 ? { Channel: 'partner' } : { Amount: `-${100 + index}` }))
  }
  await sandbox.settle(30 * 60_000)
  warehouse.behave({ kind: 'accept' })
  return skus
}
