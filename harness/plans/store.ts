import { digestOf } from '../digest.ts'
import { appendEvent } from '../ledger/events.ts'
import type { Ledger, Schema } from '../ledger/ledger.ts'
import { Refusal } from '../refusal.ts'
import type { Approval, Outcome, Plan, PlanRecord, PlanStatus, PlanSummary } from './plan.ts'

export const APPROVAL_SECONDS = 300

export const plansSchema: Schema = {
  name: 'plans',
  migrations: [`
    CREATE TABLE plans (
      position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, digest TEXT NOT NULL, status TEXT NOT NULL, runId TEXT, incidentId TEXT,
      plannedAt TEXT NOT NULL, nextLookMs INTEGER, holdsData INTEGER NOT NULL, summary TEXT NOT NULL, approval TEXT
    ) STRICT;
    CREATE INDEX plans_status ON plans (status);
    CREATE INDEX plans_run ON plans (runId);
    CREATE INDEX plans_incident ON plans (incidentId);
    CREATE INDEX plans_watched ON plans (nextLookMs) WHERE nextLookMs IS NOT NULL;
    CREATE INDEX plans_with_data ON plans (plannedAt) WHERE holdsData = 1;
    CREATE TABLE sealed_plans (id TEXT PRIMARY KEY, plan TEXT NOT NULL) STRICT;
    CREATE TABLE plan_outcomes (id TEXT PRIMARY KEY, verification TEXT, outcome TEXT NOT NULL) STRICT;
  `]
}

interface Row { id: string, digest: string, status: PlanStatus, summary: string, approval: string | null }

/** A change with one of these may quote a message, in itself or in its replay. */
const DATA_KEYS = ['headers', 'table', 'rule', 'setting']

export const planLease = (planId: string): string => `plan:${planId}`

/** A key names a plan's id, and the id is part of the digest, so a key cannot be spent on other contents. */
const idOf = (digest: string): string => `plan-${digest.slice(0, 16)}`

export function sealPlan (ledger: Ledger, plan: Plan): PlanRecord {
  const json = JSON.stringify(plan)
  const digest = digestOf(JSON.parse(json))
  const planId = idOf(digest)
  const { connection, summary, risks, runId, incidentId, plannedBy, plannedAt, rollbackOf, change: { kind } } = plan
  return ledger.transaction(() => {
    ledger.run('INSERT INTO plans (id, digest, status, runId, incidentId, plannedAt, holdsData, summary) VALUES (?, ?, ?, ?, ?, ?, ?, ?)',
      planId, digest, 'planned', runId, incidentId, plannedAt, Number(DATA_KEYS.some(key => key in plan.change)),
      JSON.stringify({ kind, connection, summary, risks, runId, incidentId, plannedBy, plannedAt }))
    ledger.run('INSERT INTO sealed_plans VALUES (?, ?)', planId, json)
    auditPlan(ledger, planId, 'sealed', plannedBy, { digest, kind, connection, summary, risks, runId, rollbackOf })
    return loadPlan(ledger, planId)
  })
}

/** Checks the seal on every read. `digest` is the one that the caller was shown. Retention has masked an expired plan, which is closed. */
export function loadPlan (ledger: Ledger, planId: string, digest?: string): PlanRecord {
  const record = storedPlan(ledger, planId)
  if (idOf(record.digest) !== planId || (record.status !== 'expired' && digestOf(record.plan) !== record.digest)) {
    throw new Refusal('plan_altered', `${planId} has been altered since it was sealed. Plan again.`)
  }
  if ((digest ?? record.digest) !== record.digest) {
    throw new Refusal('plan_altered', `That is not the digest under which ${planId} was sealed.`)
  }
  return record
}

/** Unchecked, so never to be acted on. */
export function storedPlan (ledger: Ledger, planId: string): PlanRecord {
  const row = ledger.get<Row & { plan: string, outcome: string | null }>(
    'SELECT * FROM plans JOIN sealed_plans USING (id) LEFT JOIN plan_outcomes USING (id) WHERE id = ?', planId)
  if (!row) throw new Refusal('not_found', 'There is no plan with that id. "isaiah plan list" shows them.')
  const [plan, approval, outcome] = [row.plan, row.approval, row.outcome].map(json => JSON.parse(json ?? 'null'))
  return { planId, digest: row.digest, status: statusOf(ledger, row), plan, approval, outcome }
}

export interface PlanFilter { status?: PlanStatus, runId?: string, incidentId?: string, limit?: number }

/** Newest first. */
export function listPlans (ledger: Ledger, { status, runId, incidentId, limit = 100 }: PlanFilter = {}): PlanSummary[] {
  const stored = status === 'planned' ? ['planned', 'approved'] : status && [status]
  const filters = Object.entries({ status: stored, runId: runId && [runId], incidentId: incidentId && [incidentId] })
    .flatMap(([column, values]) => values ? [{ sql: `${column} IN (${values.map(() => '?').join()})`, values }] : [])
  return ledger.all<Row & Pick<PlanSummary, 'verification'>>(
    `SELECT plans.*, verification FROM plans LEFT JOIN plan_outcomes USING (id)
     WHERE ${filters.map(({ sql }) => sql).join(' AND ') || 1} ORDER BY position DESC LIMIT ?`,
    ...filters.flatMap(({ values }) => values), limit
  ).map((row): PlanSummary =>
    ({ planId: row.id, status: statusOf(ledger, row), ...JSON.parse(row.summary), verification: row.verification }))
    .filter(summary => summary.status === (status ?? summary.status))
}

export function setStatus (ledger: Ledger, planId: string, status: PlanStatus): void {
  ledger.run('UPDATE plans SET status = ? WHERE id = ?', status, planId)
}

export const storedStatus = (ledger: Ledger, planId: string): PlanStatus | undefined =>
  ledger.get<Pick<Row, 'status'>>('SELECT status FROM plans WHERE id = ?', planId)?.status

export function saveApproval (ledger: Ledger, planId: string, approval: Approval): void {
  ledger.run('UPDATE plans SET status = ?, approval = ? WHERE id = ?', 'approved', JSON.stringify(approval), planId)
}

export function saveOutcome (ledger: Ledger, planId: string, outcome: Outcome): void {
  ledger.run('INSERT OR REPLACE INTO plan_outcomes VALUES (?, ?, ?)', planId, outcome.verification?.state ?? null, JSON.stringify(outcome))
}

/** A watched plan is looked at again by the background job. */
export function setWatched (ledger: Ledger, planId: string, watched: boolean): void {
  ledger.run('UPDATE plans SET nextLookMs = ? WHERE id = ?', watched ? 0 : null, planId)
}

export function putOffLook (ledger: Ledger, planId: string, delayMs: number): void {
  ledger.run('UPDATE plans SET nextLookMs = ? WHERE id = ? AND nextLookMs IS NOT NULL', ledger.clock.now() + Math.round(delayMs), planId)
}

export const plansDue = (ledger: Ledger): string[] =>
  ledger.all<Pick<Row, 'id'>>('SELECT id FROM plans WHERE nextLookMs <= ? ORDER BY nextLookMs', ledger.clock.now()).map(row => row.id)

/** Plans that may quote a message or hold an approver's note, and that nobody is waiting for. */
export const plansOfDataBefore = (ledger: Ledger, time: string): string[] => ledger.all<Pick<Row, 'id'>>(
  `SELECT id FROM plans
   WHERE (holdsData = 1 OR approval IS NOT NULL) AND plannedAt < ? AND status NOT IN ('applying', 'review', 'expired')`, time
).map(row => row.id)

export function replaceWithMasked (ledger: Ledger, { planId, plan, approval, outcome }: PlanRecord): void {
  ledger.run('UPDATE plans SET status = \'expired\', holdsData = 0, nextLookMs = NULL, approval = ? WHERE id = ?', JSON.stringify(approval),
    planId)
  ledger.run('UPDATE sealed_plans SET plan = ? WHERE id = ?', JSON.stringify(plan), planId)
  if (outcome) saveOutcome(ledger, planId, outcome)
}

/** Audited events are kept for ever: `data` holds codes, counts and names of items only. */
export function auditPlan (ledger: Ledger, planId: string, what: string, actor: string, data: Record<string, unknown> = {}): void {
  appendEvent(ledger, { type: `plan.${what}`, subject: planId, actor, data, audited: true })
}

/** Why an approval no longer counts. A clock that was set back must not lengthen its life. */
export function lapseOf (ledger: Ledger, { epoch, approvedAt, expiresAt }: Approval): 'approval_void' | 'approval_expired' | undefined {
  if (epoch !== ledger.epoch()) return 'approval_void'
  const now = ledger.clock.now()
  return now >= Date.parse(expiresAt) || now < Date.parse(approvedAt) - 1000 ? 'approval_expired' : undefined
}

function statusOf (ledger: Ledger, { status, approval }: Row): PlanStatus {
  const given: Approval | null = status === 'approved' ? JSON.parse(approval ?? 'null') : null
  return given && lapseOf(ledger, given) ? 'planned' : status
}
