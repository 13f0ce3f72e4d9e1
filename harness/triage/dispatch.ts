import type { Difference } from '../../production/model/identity.ts'
import { distinct } from '../../production/model/plain.ts'
import { digestOf } from '../digest.ts'
import { approveByPolicy, withdrawPlan } from '../plans/approve.ts'
import type { Change, Risk } from '../plans/change.ts'
import { createPlan } from '../plans/create.ts'
import { failed } from '../plans/resend-checks.ts'
import { messageOf, Refusal } from '../refusal.ts'
import type { Service } from '../service.ts'
import { evidenceOf } from './decide.ts'
import type { Action } from './incident.ts'
import { scheduleOf } from './interfaces.ts'
import { followPlan, updateMember } from './outcomes.ts'
import { ruleOn, type Rules } from './policy.ts'
import { advance, escalate } from './progress.ts'
import { propose } from './propose.ts'
import { addStep, changeCase, isOpen, loadCase, membersOf, TRIAGE, type Case, type Member } from './store.ts'

/** These can pass by themselves, as when a destination's look-up is down with the destination. */
const PASSING_RISKS: Risk[] = ['unknown-outcome', 'in-flight', 'cause-remains']
const SETBACKS_MAX = 5
const OUTAGE_RECHECK_MS = 30_000
/** A shorter pause is waited out here, since the next turn of the background work would overshoot it. */
const PAUSE_MS_MAX = 1000
const TURN_MS = 5000

/** Carries an incident's messages forward, one at a time in their original order: each is confirmed before the next goes. */
export async function dispatch (service: Service, incidentId: string, rules: Rules, signal: AbortSignal): Promise<void> {
  const { ledger, clock } = service
  // Then other incidents of the same item get a turn.
  for (const untilMs = clock.now() + TURN_MS; !signal.aborted;) {
    const dueMs = await nextStep(service, loadCase(ledger, incidentId), rules, signal).catch(error => {
      signal.throwIfAborted()
      return error instanceof Refusal ? handOver(service, incidentId, error.message) : setBack(service, incidentId, rules, messageOf(error))
    })
    const more = changeCase(ledger, incidentId, incident => {
      if (incident.stage === 'dispatch') incident.dueMs = Math.ceil(dueMs ?? clock.now())
      if (dueMs === null && isOpen(incident)) advance(ledger, incident, rules.coalesceSeconds)
      return incident.stage === 'dispatch'
    })
    const pauseMs = (dueMs ?? 0) - clock.now()
    if (!more || pauseMs >= PAUSE_MS_MAX || clock.now() > untilMs) return
    if (pauseMs > 0) await clock.sleep(pauseMs, signal)
  }
}

export function changeFor (action: Action, headers: number[], patch: Difference[]): Change {
  if (action === 'fix') return { kind: 'edit-and-resend', headers, patch: patch.map(({ field, after }) => ({ field, value: after })) }
  return action === 'discard' ? { kind: 'discard', headers } : { kind: 'resend', headers }
}

/** Gives the time of the step after it; null when the incident's status must be worked out again. */
async function nextStep (service: Service, incident: Case, rules: Rules, signal: AbortSignal): Promise<number | null> {
  const { ledger, clock } = service
  const { incidentId, connection, item } = incident
  const sending = membersOf(ledger, incidentId, { state: 'sending' })
  if (sending.length > 0) {
    if (!await followPlan(service, incident, sending, signal)) return clock.now() + PAUSE_MS_MAX
    return membersOf(ledger, incidentId, { state: 'scheduled', limit: 1 }).length > 0 ? clock.now() : null
  }
  const waiting = membersOf(ledger, incidentId, { state: 'scheduled', limit: rules.backlogMessages + 1 })
  const [head] = waiting
  if (!head) return null
  if (incident.epoch !== ledger.epoch()) return handOver(service, incidentId, 'The ledger was restored, so it may not know of every resend that was made.')
  if (scheduleOf(service, connection).inOutage(item, clock.now())) return clock.now() + OUTAGE_RECHECK_MS
  const gapMs = waiting.length > rules.backlogMessages ? 60_000 / rules.resendsPerMinute : rules.staggerSeconds * 1000
  const dueMs = Math.max(Date.parse(head.dueAt ?? ''), incident.sentMs + gapMs)
  return dueMs > clock.now() ? dueMs : await seal(service, incident, head, rules, signal)
}

/** Verifies this very message, asks the policy as it now stands, and has the policy approve a plan for it. */
async function seal (service: Service, incident: Case, member: Member, rules: Rules, signal: AbortSignal): Promise<number | null> {
  const { ledger, clock } = service
  const { incidentId, connection, decision } = incident
  const hold = (why: string): null => {
    // What stops several messages in a row will stop the rest, and each try is load on the server.
    if (changeCase(ledger, incidentId, current => ++current.setbacks) > SETBACKS_MAX) return handOver(service, incidentId, why)
    updateMember(ledger, member, { state: 'held', why, dueAt: null })
    addStep(ledger, incidentId, 'held', { stage: 'resend', summary: `Message ${member.originalId} is held for a person. ${why}` })
    return null
  }
  const own = propose(await evidenceOf(service, member, signal), incident, member.headerId, rules)
  if (own.action !== decision?.action || digestOf(own.patch) !== digestOf(member.patch)) return hold(own.reason)
  const ruling = ruleOn({ ...member, by: 'checks', action: own.action, confidence: decision.confidence, verified: true }, rules)
  if (ruling.policy !== 'execute') return hold(ruling.why)

  const change = changeFor(own.action, [member.headerId], member.patch)
  const { planId, plan } = await createPlan(service, { connection, change, actor: TRIAGE, incidentId, signal })
  if (plan.risks.length > 0) {
    withdrawPlan(service, planId, TRIAGE)
    const why = distinct(failed(plan.steps.flatMap(step => step.checks)).map(check => check.detail ?? check.claim)).join(' ')
    return plan.risks.every(risk => PASSING_RISKS.includes(risk)) ? setBack(service, incidentId, rules, why) : hold(why)
  }
  // One commit, so that no crash leaves an approved plan that no message is waiting for.
  changeCase(ledger, incidentId, current => {
    if (!updateMember(ledger, member, { state: 'sending', planId, dueAt: null })) return withdrawPlan(service, planId, TRIAGE)
    approveByPolicy(service, { planId, policy: `policy of ${connection}` })
    Object.assign(current, { setbacks: 0, sentMs: clock.now() })
  })
  return clock.now()
}

/** Waits ever longer for what may pass, and in the end gives the whole incident to a person. */
function setBack (service: Service, incidentId: string, rules: Rules, why: string): number | null {
  const { ledger, clock } = service
  const setbacks = changeCase(ledger, incidentId, incident => ++incident.setbacks)
  if (setbacks > SETBACKS_MAX) return handOver(service, incidentId, why, { abandon: true })
  addStep(ledger, incidentId, 'postponed', { stage: 'resend', summary: `Postponed. ${why}` })
  return clock.now() + Math.min(rules.retryDelaySecondsMax, rules.retryDelaySecondsMin * 2 ** (setbacks - 1)) * 1000
}

function handOver ({ ledger }: Service, incidentId: string, why: string, { abandon = false } = {}): null {
  changeCase(ledger, incidentId, incident => {
    for (const member of abandon ? membersOf(ledger, incidentId, { state: 'sending' }) : []) {
      updateMember(ledger, member, { state: 'held', why: `What became of ${member.planId} cannot be read.` })
    }
    if (isOpen(incident)) escalate(ledger, incident, why)
  })
  return null
}
