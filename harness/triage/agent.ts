import { quote } from '../../production/model/sensitive.ts'
import { Budget, RUN_LIMITS } from '../agent/budget.ts'
import { runLoop } from '../agent/loop.ts'
import { forIncident } from '../agent/recording.ts'
import { appendEvent } from '../ledger/events.ts'
import type { Ledger } from '../ledger/ledger.ts'
import { messageOf } from '../refusal.ts'
import { loadEvidence } from '../runs/store.ts'
import type { Service } from '../service.ts'
import { triage, type Submission } from './agent-task.ts'
import { triageTools } from './agent-tools.ts'
import { decisionOf, settle } from './decide.ts'
import { ACTIONS, type Decision } from './incident.ts'
import { ruleOn, type Rules } from './policy.ts'
import { propose, type Proposal } from './propose.ts'
import { addStep, changeCase, isOpen, loadCase, membersOf, readMark, saveMark, type Member } from './store.ts'

const LIMITS = { ...RUN_LIMITS, modelRequests: 8, seconds: 120 }

/** The agent stage, for what checks left open. Whatever goes wrong with the model, the incident is escalated with what checks found. */
export async function decideByAgent (service: Service, incidentId: string, rules: Rules, signal: AbortSignal): Promise<void> {
  const { ledger } = service
  const incident = loadCase(ledger, incidentId)
  const [first] = membersOf(ledger, incidentId, { limit: 1 })
  const evidence = loadEvidence(ledger, incident.runId ?? '')
  const proposal = propose(evidence, incident, first?.headerId ?? null, rules)
  const byChecks = decisionOf(proposal, first, rules)
  const without = (why: string): void => settle(service, incidentId, { ...byChecks, why }, rules)

  // Nobody has been told of it yet, so it does not wait long for a turn.
  if (ledger.clock.now() - Date.parse(incident.openedAt) > rules.coalesceSeconds * 1000) return without('The agent had no turn for it in time.')
  const freeMs = takeTurn(ledger, incident.connection, rules.agentRunsPerMinute)
  if (freeMs !== null) return changeCase(ledger, incidentId, current => { if (isOpen(current)) current.dueMs = freeMs })

  using budget = new Budget(LIMITS, signal)
  const record = (type: string, data: Record<string, unknown>): void => appendEvent(ledger, { type: `incident.${type}`, subject: incidentId, actor: 'agent', data })
  try {
    const configured = await service.model()
    if (!configured || !first) return without('No model is configured.')
    const model = forIncident(configured, () => `${evidence.origin.production} ${first.key ?? first.originalId} triage`)
    const task = triage(triageTools(service, incident, evidence), proposal, model.tools)
    const stop = await runLoop(task, { model, budget, mask: service.mask, record })
    if (signal.aborted) return
    changeCase(ledger, incidentId, current => { current.usage = budget.usage })
    const summary = stop.kind === 'done' ? `${model.name} proposed ${quote(stop.result.action)}.` : `${model.name} gave no decision. ${stop.message}`
    addStep(ledger, incidentId, 'agent_ended', { stage: 'run', summary }, 'agent')
    if (stop.kind === 'halted') return without(`The agent gave no decision. ${stop.message}`)
    settle(service, incidentId, { ...byChecks, ...judged(stop.result, proposal, first, rules), model: model.name }, rules)
  } catch (error) {
    if (!signal.aborted) without(`The model is unavailable: ${messageOf(error)}`)
  }
}

/** Nothing that only the agent says is verified, so the most that it can bring about is a proposal for a person. */
function judged (submission: Submission, { cause, reason }: Proposal, { resends, waitSeconds }: Member, rules: Rules): Partial<Decision> {
  const ruling = cause === 'content_refused' && submission.action === 'retry'
    ? { policy: 'escalate' as const, why: 'The destination refused the content, and would refuse it again.' }
    : ruleOn({ ...submission, by: 'agent', verified: false, resends, waitSeconds }, rules)
  const action = ruling.policy === 'escalate' ? 'escalate' : ACTIONS.find(known => known === submission.action)
  return {
    ...ruling,
    action,
    patch: action === 'fix' ? submission.patch : [],
    confidence: submission.confidence,
    verified: false,
    investigator: 'agent',
    reason: `${reason} The model's reading, which nothing has verified: ${quote(submission.reason, 240)}`
  }
}

/** Null when a run may start now, which is then counted; else the time at which one may. */
function takeTurn (ledger: Ledger, connection: string, runsPerMinute: number): number | null {
  return ledger.transaction(() => {
    const nowMs = ledger.clock.now()
    const recent = (readMark<number[]>(ledger, `agent:${connection}`) ?? []).filter(atMs => atMs > nowMs - 60_000)
    if (recent.length >= runsPerMinute) return (recent[0] ?? nowMs) + 60_000
    saveMark(ledger, `agent:${connection}`, [...recent, nowMs])
    return null
  })
}
