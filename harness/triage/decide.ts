import type { Evidence, Scope } from '../../production/model/evidence.ts'
import { timeOf } from '../clock.ts'
import { runbooksFor } from '../knowledge/library.ts'
import type { Ledger } from '../ledger/ledger.ts'
import { readEvidence } from '../productions.ts'
import { messageOf } from '../refusal.ts'
import { investigate } from '../runs/investigate.ts'
import { loadEvidence } from '../runs/store.ts'
import type { Service } from '../service.ts'
import type { Decision, IncidentKind, Precedent } from './incident.ts'
import { escalation, openCase } from './intake.ts'
import { ruleOn, type Rules } from './policy.ts'
import { advance, close, underDecision } from './progress.ts'
import { propose, senderAdviceFor, type Proposal } from './propose.ts'
import {
  addStep, casesLike, changeCase, isOpen, loadCase, membersOf, removeMember, saveCase, saveMember, TRIAGE, type Case, type Member
} from './store.ts'

const SETBACKS_MAX = 2
const SETBACK_MS = 10_000
const PRECEDENTS_MAX = 3
const COPIES_PER_TURN = 20

/** For what has no message to investigate. */
const NEXT_STEPS: Partial<Record<IncidentKind, string>> = {
  alert: 'The production raised this alert itself. Read the item\'s event log around that time.',
  'intake-error': 'The service logged an error outside any session, so something that was sent may never have become a message. Ask its sender.',
  webhook: 'It was reported from outside, and names no message.',
  'queue-ageing': 'Look at the message at the head of the queue, and at whether the item is enabled and connected. Do not resend what is queued.',
  silent: 'Ask the other end whether it is sending, and check that the item is enabled and listening.',
  stopped: 'No message moves until the production runs. Find out why it stopped before starting it.',
  'no-contact': 'Run "isaiah doctor". Once contact is back, watching carries on from where it stopped.'
}

/** The checks stage: investigates an incident's first message with no model, and decides unless the agent should look. */
export async function decideByChecks (service: Service, incidentId: string, rules: Rules, signal: AbortSignal): Promise<void> {
  const { ledger } = service
  const incident = loadCase(ledger, incidentId)
  const [first] = membersOf(ledger, incidentId, { limit: 1 })
  try {
    if (incident.decision) return await checkCopies(service, incident, rules, signal)
    if (!first && incident.key === null) return settle(service, incidentId, escalation(NEXT_STEPS[incident.kind] ?? ''), rules)
    const production = await service.productions.open(incident.connection)
    const scope = first ? scopeOf(first) : { sessionId: null, id: incident.key, window: null }
    const run = await investigate(service, production, { scope }, { model: null, actor: TRIAGE, signal })
    if (run.status !== 'finished') throw new Error(run.halt?.message)
    const proposal = propose(loadEvidence(ledger, run.runId), incident, first?.headerId ?? null, rules)
    const forAgent = proposal.open && proposal.hop !== undefined && ['failed', 'suspended'].includes(incident.kind) &&
      service.modelName !== null && rules.agentRunsPerMinute > 0
    const harmless = incident.kind === 'unrouted' && proposal.cause === 'filtered'
    ledger.transaction(() => {
      changeCase(ledger, incidentId, current => {
        Object.assign(current, { runId: run.runId, cause: proposal.cause })
        const summary = proposal.cause ? `Checks verified the cause ${proposal.cause}.` : 'Checks proved no cause.'
        addStep(ledger, incidentId, 'investigated', { stage: 'run', summary, runId: run.runId })
        if (forAgent && isOpen(current)) Object.assign(current, { stage: 'agent', dueMs: ledger.clock.now() })
        if (harmless && current.count === 1) close(ledger, current, 'cleared')
      })
      if (!forAgent) settle(service, incidentId, decisionOf(proposal, first, rules), rules)
    })
  } catch (error) {
    if (signal.aborted) return
    const setbacks = changeCase(ledger, incidentId, current => {
      if (isOpen(current)) current.dueMs = ledger.clock.now() + SETBACK_MS
      return ++current.setbacks
    })
    if (setbacks > SETBACKS_MAX) settle(service, incidentId, escalation(`It could not be investigated: ${messageOf(error)}`), rules)
  }
}

export function decisionOf ({ action, reason, cause, patch }: Proposal, member: Member | undefined, rules: Rules): Decision {
  const verified = cause !== null
  const asked = { action, patch, verified, confidence: Number(verified) }
  const ruling = ruleOn({ ...asked, by: 'checks', resends: member?.resends ?? 0, waitSeconds: member?.waitSeconds ?? 0 }, rules)
  return { ...escalation(reason), ...asked, ...ruling, ...ruling.policy === 'escalate' && { action: 'escalate', patch: [] } }
}

/** Records the decision and puts every message that has come so far under it. A person who got there first prevails. */
export function settle (service: Service, incidentId: string, decided: Decision, rules: Rules): void {
  const { ledger } = service
  const { cause } = loadCase(ledger, incidentId)
  const runbooks = cause === null ? [] : runbooksFor(service, cause).slice(0, 3).map(({ title, source }) => ({ title, source }))
  changeCase(ledger, incidentId, incident => {
    if (!isOpen(incident)) return
    const recurs = casesLike(ledger, incident.signature, { limit: 2 }).length > 1
    const senderAdvice = recurs ? senderAdviceFor(cause, decided.patch) : null
    const decision = { ...decided, runbooks, senderAdvice, precedents: precedentsOf(ledger, incident) }
    Object.assign(incident, { decision, decidedAt: timeOf(ledger.clock) })
    const summary = { execute: `Will ${decision.action} automatically.`, approval: `Proposes to ${decision.action}.`, escalate: 'Escalated.' }
    addStep(ledger, incidentId, 'decided', { stage: 'decision', summary: `${summary[decision.policy]} ${decision.why}` })
    for (const member of membersOf(ledger, incidentId, { state: 'new' })) saveMember(ledger, underDecision(ledger, member, decision, rules))
    advance(ledger, incident, rules.coalesceSeconds)
  })
}

/** Only what a person reviewed is remembered, and only in their own words. */
export function precedentsOf (ledger: Ledger, { incidentId, signature }: Case): Precedent[] {
  return casesLike(ledger, signature, { reviewed: true, limit: PRECEDENTS_MAX })
    .flatMap(({ incidentId: earlier, review }) => review && earlier !== incidentId ? [{ incidentId: earlier, ...review }] : [])
}

/** Reads one message's own records afresh. That another message looked the same is no proof about this one. */
export async function evidenceOf (service: Service, member: Member, signal: AbortSignal): Promise<Evidence> {
  return await readEvidence(await service.productions.open(member.connection), scopeOf(member), { reader: 'verifier', signal })
}

const scopeOf = ({ sessionId, key }: Member): Scope => ({ sessionId, id: key, window: null })

/** A destination gives one answer for a copy and for new content under an old id. The second must never be discarded with the first. */
async function checkCopies (service: Service, incident: Case, rules: Rules, signal: AbortSignal): Promise<void> {
  const { ledger } = service
  const { incidentId, connection } = incident
  for (const member of membersOf(ledger, incidentId, { state: 'new', limit: COPIES_PER_TURN })) {
    const { action } = propose(await evidenceOf(service, member, signal), incident, member.headerId, rules)
    ledger.transaction(() => {
      if (membersOf(ledger, incidentId, { afterId: member.originalId - 1, limit: 1 })[0]?.state !== 'new') return
      if (action === 'discard') return saveMember(ledger, { ...member, state: 'held' })
      const apart = openCase(ledger, connection, { ...incident, traits: ['no copy', member.originalId], at: member.failedAt, key: member.key })
      removeMember(ledger, member)
      saveMember(ledger, { ...member, incidentId: apart.incidentId })
      saveCase(ledger, { ...apart, count: 1 })
      addStep(ledger, incidentId, 'split', { stage: 'run', summary: `Message ${member.originalId} is no proved copy: see ${apart.incidentId}.` })
    })
  }
  changeCase(ledger, incidentId, current => { if (isOpen(current)) advance(ledger, current, rules.coalesceSeconds) })
}
