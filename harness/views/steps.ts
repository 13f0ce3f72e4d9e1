import { CAUSES } from '../../verifier/causes.ts'
import type { Ledger } from '../ledger/ledger.ts'
import type { PlanRecord } from '../plans/plan.ts'
import { listPlans, storedPlan } from '../plans/store.ts'
import type { Run } from '../runs/run.ts'
import { loadRun } from '../runs/store.ts'
import type { Service } from '../service.ts'
import { showIncident } from '../triage/inbox.ts'
import type { Step } from '../triage/incident.ts'
import { incidentsOfSession, runsOfSession } from './store.ts'

export interface TraceStep extends Step { incidentId?: string }

/** The runs, decisions, reviews and changes that concern one session. */
export function stepsOf (service: Service, connection: string, sessionId: number, headerIds: Set<number>): TraceStep[] {
  const { ledger } = service
  const runIds = runsOfSession(ledger, connection, sessionId)
  const plans = runIds.flatMap(runId => listPlans(ledger, { runId })).filter(plan => plan.incidentId === null)
  const ofIncidents = incidentsOfSession(ledger, connection, sessionId)
    .flatMap(incidentId => showIncident(service, incidentId, { limit: 1 }).steps.map(step => ({ ...step, incidentId })))
    .filter(({ stage, planId }) => ['decision', 'review', 'resend'].includes(stage) && (!planId || concerns(ledger, planId, headerIds)))
  return [
    ...runIds.map(runId => runStep(loadRun(ledger, runId))),
    ...plans.flatMap(({ planId }) => planSteps(storedPlan(ledger, planId))),
    ...ofIncidents
  ].sort((a, b) => a.time.localeCompare(b.time))
}

/** An incident's plan may be about its other messages. */
function concerns (ledger: Ledger, planId: string, headerIds: Set<number>): boolean {
  const { change } = storedPlan(ledger, planId).plan
  return !('headers' in change) || change.headers.some(id => headerIds.has(id))
}

function runStep ({ runId, startedAt, investigator, status, verdict, finding }: Run): TraceStep {
  const found = `${finding ? CAUSES[finding.cause].title : 'No finding'}: ${verdict}`
  return { time: startedAt, stage: 'run', actor: investigator, summary: status === 'finished' ? found : `Status: ${status}`, runId }
}

function planSteps ({ planId, plan, approval, outcome }: PlanRecord): TraceStep[] {
  const steps: Array<TraceStep | null> = [
    approval && { time: approval.approvedAt, stage: 'review', actor: approval.by, summary: `Approved: ${plan.summary}`, planId },
    outcome && { time: outcome.startedAt, stage: 'headers' in plan.change ? 'resend' : 'end', actor: outcome.appliedBy, summary: outcome.message, planId }
  ]
  return steps.filter(step => step !== null)
}
