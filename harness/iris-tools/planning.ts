import type { Change } from '../plans/change.ts'
import { createOperation } from '../plans/operations.ts'
import type { PlanRecord } from '../plans/plan.ts'
import { failed } from '../plans/resend-checks.ts'
import { trialLines } from '../plans/trial-lines.ts'
import { loadRun } from '../runs/store.ts'
import type { ToolContext } from './tool.ts'

/** All that a tool ever does about a change to a production. */
export async function planFor (context: ToolContext, change: Change | undefined, runId?: string): Promise<object> {
  return planView(await context.call(createOperation, { connection: context.connection, change, runId }), context)
}

export function planView (record: PlanRecord, context: ToolContext): object {
  const { planId, status, outcome, plan: { connection, summary, steps, risks, obstacles, undo, replay } } = record
  const hidden = hiddenEdit(record, context)
  return {
    planId,
    status,
    connection,
    summary,
    next: nextStep(record),
    risks,
    obstacles,
    undo: undo.why,
    replay: replay && trialLines(replay),
    outcome: outcome && { result: outcome.result, message: outcome.message, verification: outcome.verification },
    steps: steps.map(({ title, differences, checks }) => ({ title, differences: hidden ?? differences, failedChecks: failed(checks) }))
  }
}

/** A run's edit takes its value from the message. Where that value is masked the edit is shown, and not the diff that spells it. */
function hiddenEdit ({ plan: { change, runId } }: PlanRecord, { service, revealed }: ToolContext): Change[] | undefined {
  if (revealed || runId === null || change.kind !== 'edit-rule') return undefined
  const masked = service.mask({ proposal: change, proposedFrom: loadRun(service.ledger, runId).proposedFrom }).proposal
  return masked.to === change.to ? undefined : [masked]
}

function nextStep ({ planId, status, plan: { incidentId, risks, obstacles, connection } }: PlanRecord): string | null {
  if (status !== 'planned') return null
  const unchanged = 'Nothing has been changed.'
  if (obstacles.length > 0) return `${unchanged} It cannot be applied while its obstacles stand. Tell the person.`
  if (incidentId === null) {
    return `${unchanged} A person runs "isaiah approve ${planId}", then "isaiah apply ${planId}", or uses the console.`
  }
  if (risks.length > 0) return `${unchanged} Only a person can accept its risks, on the incident's page in the console.`
  const command = `isaiah key ${planId}${connection.startsWith('demo-') ? ' --demo' : ''}`
  return `${unchanged} Show the person this plan. If they agree, they run "${command}" and give you the key for approve_incident.`
}
