import { timeOf } from '../clock.ts'
import type { Ledger } from '../ledger/ledger.ts'
import { resolvePlan } from '../plans/approve.ts'
import type { PlanRecord } from '../plans/plan.ts'
import { listPlans, loadPlan } from '../plans/store.ts'
import { loadRun } from '../runs/store.ts'
import type { Service } from '../service.ts'
import { escalation, openCase, signatureOf } from './intake.ts'
import { advance, close } from './progress.ts'
import type { Sighting } from './sighting.ts'
import { addStep, casesLike, changeCase, isOpen, readMark, saveCase, saveMark, TRIAGE, type Case } from './store.ts'

const PLANS_MAX = 1000

/** Brings into the inbox what investigations and plans have left for a person, whichever process made them. */
export function collectReferrals (service: Service): void {
  collectRuns(service.ledger)
  collectPlans(service)
}

function collectRuns (ledger: Ledger): void {
  const unseen = (): Array<{ position: number, runId: string, summary: string }> =>
    ledger.all('SELECT rowid AS position, runId, summary FROM work_items WHERE rowid > ? ORDER BY rowid', readMark<number>(ledger, 'work-items') ?? 0)
  if (unseen().length === 0) return
  ledger.transaction(() => {
    for (const { position, runId, summary } of unseen()) {
      referRun(ledger, runId, summary)
      saveMark(ledger, 'work-items', position)
    }
  })
}

/** Every plan in review has an open incident: the one that it was made for, or else one of its own. */
function collectPlans (service: Service): void {
  const { ledger } = service
  const inReview = (): string[] => listPlans(ledger, { status: 'review', limit: PLANS_MAX }).map(({ planId }) => planId)
  const known = (): Record<string, string> => readMark(ledger, 'plans-in-review') ?? {}
  const stands = (incidentId: string | null | undefined): incidentId is string =>
    ledger.get('SELECT 1 FROM incidents WHERE id = ? AND closedAt IS NULL', incidentId ?? null) !== undefined
  if (inReview().join() === Object.keys(known()).join() && Object.values(known()).every(stands)) return
  ledger.transaction(() => {
    const before = known()
    const now = Object.fromEntries(inReview().flatMap(planId => {
      const record = loadPlan(ledger, planId)
      const incidentId = [before[planId], record.plan.incidentId].find(stands)
      if (incidentId !== undefined) return [[planId, incidentId]]
      if (!isOvertaken(ledger, record)) return [[planId, referPlan(ledger, record)]]
      resolvePlan(service, { planId, actor: TRIAGE, note: `Its messages were delivered in the end: see ${record.plan.incidentId}.` })
      return []
    }))
    for (const [planId, incidentId] of Object.entries(before)) {
      if (planId in now || loadPlan(ledger, planId).status === 'review') continue
      changeCase(ledger, incidentId, incident => { if (incident.kind === 'plan') close(ledger, incident, 'resolved') })
    }
    saveMark(ledger, 'plans-in-review', now)
  })
}

/** No write of the plan is in doubt, and the destination has since confirmed each of its messages. */
function isOvertaken (ledger: Ledger, { plan: { incidentId, steps }, outcome }: PlanRecord): boolean {
  if (incidentId === null || outcome?.steps.some(({ state }) => state === 'unknown')) return false
  return steps.every(({ write }) => write.kind === 'message' && ledger.get(
    'SELECT 1 FROM incident_messages WHERE incidentId = ? AND sessionId = ? AND state = \'delivered\'', incidentId, write.sessionId))
}

/** A run about a message that is already in an open incident becomes a step of that one. */
function referRun (ledger: Ledger, runId: string, next: string): void {
  const { connection, scope, finding, verdict, advice, startedBy, investigator, model, usage, finishedAt } = loadRun(ledger, runId)
  if (startedBy === TRIAGE) return
  const verified = verdict === 'verified'
  const cause = verified ? finding?.cause ?? null : null
  const sighting: Sighting = {
    kind: 'run',
    item: '',
    traits: [scope.sessionId ?? scope.id],
    title: `An investigation${scope.sessionId === null ? '' : ` of session ${scope.sessionId}`} needs a person`,
    errorText: '',
    at: finishedAt ?? timeOf(ledger.clock),
    key: scope.id
  }
  const watched = ledger.get<{ id: string }>(
    `SELECT id FROM incident_messages m JOIN incidents ON id = incidentId
     WHERE m.connection = ? AND sessionId = ? AND closedAt IS NULL`, connection, scope.sessionId)
  const decision = { ...escalation(`${advice?.happened ?? ''} ${next}`.trim()), investigator, model: model?.name ?? null }
  const incidentId = watched?.id ?? casesLike(ledger, signatureOf(connection, sighting)).find(isOpen)?.incidentId ??
    refer(ledger, connection, sighting, { runId, cause, usage, decision: { ...decision, verified, confidence: Number(verified) } })
  addStep(ledger, incidentId, 'investigated', { stage: 'run', summary: `Investigated: ${cause ?? 'no cause was proved'}.`, runId }, startedBy)
}

function referPlan (ledger: Ledger, { planId, plan, outcome }: PlanRecord): string {
  const sighting: Sighting = { kind: 'plan', item: '', traits: [planId], title: `A plan needs review: ${plan.summary}`, errorText: '', at: timeOf(ledger.clock) }
  return refer(ledger, plan.connection, sighting, { planId, runId: plan.runId, decision: escalation(outcome?.message ?? '') })
}

function refer (ledger: Ledger, connection: string, sighting: Sighting, known: Partial<Case>): string {
  const incident = { ...openCase(ledger, connection, sighting), ...known }
  advance(ledger, incident, 0)
  saveCase(ledger, incident)
  return incident.incidentId
}
