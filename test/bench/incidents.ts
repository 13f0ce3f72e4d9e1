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
