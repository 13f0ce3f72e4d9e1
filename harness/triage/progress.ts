import { timeOf } from '../clock.ts'
import type { Ledger } from '../ledger/ledger.ts'
import type { Decision, Status } from './incident.ts'
import { dropNotice, queueNotice } from './notices.ts'
import { retryDelaySeconds, ruleOn, type Rules } from './policy.ts'
import { addStep, hasObstacle, isOpen, moveMembers, statesOf, timeAfter, type Case, type Member } from './store.ts'

const ENDS: Partial<Record<Status, string>> = {
  handled: 'Handled automatically.', resolved: 'Resolved.', rejected: 'The proposal was rejected.', cleared: 'Cleared.'
}

/** Brings the status into line with the decision and the messages. Call it inside `changeCase`. */
export function advance (ledger: Ledger, incident: Case, coalesceSeconds: number): void {
  const { decision, incidentId } = incident
  if (decision === null) return
  const states = statesOf(ledger, incidentId)
  incident.count = Object.values(states).reduce((sum, count) => sum + count, 0)
  const busy = states.scheduled ?? states.sending
  const stage = busy ? 'dispatch' : states.new ? 'checks' : null
  if (stage !== incident.stage) Object.assign(incident, { stage, dueMs: stage && ledger.clock.now(), setbacks: 0, epoch: ledger.epoch() })
  if (busy) return keepOpen(ledger, incident, 'acting')
  if (states.held ?? states.new) return keepOpen(ledger, incident, decision.policy === 'approval' && !hasObstacle(ledger, incidentId) ? 'waiting' : 'escalated')
  if (incident.count === 0) return keepOpen(ledger, incident, 'escalated')
  if (incident.review) return close(ledger, incident, 'resolved')
  const ours = decision.policy === 'execute' && (states.delivered ?? states.sent)
  // More failures may yet join it, so its end is told only once the window has passed.
  close(ledger, incident, ours ? 'handled' : 'cleared', coalesceSeconds)
}

export function close (ledger: Ledger, incident: Case, status: Status, tellAfterSeconds = 0): void {
  if (!isOpen(incident)) return
  Object.assign(incident, { status, closedAt: timeOf(ledger.clock), urgent: false, stage: null, dueMs: null })
  moveMembers(ledger, incident.incidentId, ['new', 'scheduled', 'held'], 'closed', '')
  addStep(ledger, incident.incidentId, 'closed', { stage: 'end', summary: ENDS[status] ?? status })
  if (incident.announced) queueNotice(ledger, incident.incidentId, 'ended', tellAfterSeconds)
}

/** Puts one message under its incident's decision. The policy rules on the message's own values and count of resends. */
export function underDecision (ledger: Ledger, member: Member, decision: Decision, rules: Rules): Member {
  const held = (why: string): Member => ({ ...member, state: 'held', why, dueAt: null })
  if (decision.policy === 'escalate') return held('')
  // Whether a message is a copy is a fact about that message alone, so each waits for checks of its own.
  if (decision.action === 'discard') return { ...member, state: 'new' }
  const byModel = decision.patch.length > 0 && member.patch.length === 0
  const patch = decision.action === 'fix' && byModel ? decision.patch : decision.action === 'fix' ? member.patch : []
  const ruling = ruleOn({ ...decision, ...member, by: decision.investigator, patch }, rules)
  if (ruling.policy === 'escalate') return held(ruling.why)
  if (ruling.policy === 'approval' || decision.policy === 'approval') return { ...held(''), patch }
  const dueAt = timeAfter(ledger, decision.action === 'retry' ? retryDelaySeconds(member, rules) : 0)
  return { ...member, patch, state: 'scheduled', why: '', dueAt }
}

/** Stops every resend that is still to come, and hands the incident to a person. */
export function escalate (ledger: Ledger, incident: Case, why: string): void {
  if (incident.decision) incident.decision = { ...incident.decision, action: 'escalate', policy: 'escalate', why }
  moveMembers(ledger, incident.incidentId, ['new', 'scheduled'], 'held', '')
  addStep(ledger, incident.incidentId, 'escalated', { stage: 'decision', summary: `Escalated. ${why}` })
}

function keepOpen (ledger: Ledger, incident: Case, status: Status): void {
  const { incidentId, announced, kind } = incident
  if (!isOpen(incident)) dropNotice(ledger, incidentId, 'ended')
  Object.assign(incident, { status, closedAt: null, urgent: status === 'escalated' && kind !== 'run' && kind !== 'unrouted' })
  // Whoever started a run already knows of it.
  if (kind === 'run' || announced === 'escalated' || (announced === 'started' && status !== 'escalated')) return
  queueNotice(ledger, incidentId, announced === null ? 'started' : 'escalated')
  // What was acknowledged has since become worse.
  if (announced !== null) incident.acknowledgedBy = null
  incident.announced = status === 'escalated' ? 'escalated' : 'started'
}
