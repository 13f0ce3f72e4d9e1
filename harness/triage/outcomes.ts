import { isUnfinished } from '../../production/model/records.ts'
import { timeOf } from '../clock.ts'
import type { Ledger } from '../ledger/ledger.ts'
import { applyPlan } from '../plans/apply.ts'
import type { Outcome, PlanRecord } from '../plans/plan.ts'
import { Refusal } from '../refusal.ts'
import type { Service } from '../service.ts'
import { connectionOf } from './connections.ts'
import { advance, escalate } from './progress.ts'
import { addStep, changeCase, counted, isOpen, membersOf, saveMember, TRIAGE, type Case, type Member } from './store.ts'
import { hasFailed } from './watch/round.ts'
import { Rechecks } from './watch/store.ts'

type Change = Partial<Pick<Member, 'state' | 'why' | 'dueAt' | 'planId' | 'resends'>>

/**
 * Applies the plan that these messages wait for, and reads what became of each. Applying again only gives the stored outcome, so
 * this is also how work is taken up after a crash. False while one is still on its way.
 */
export async function followPlan (service: Service, incident: Case, sending: Member[], signal: AbortSignal): Promise<boolean> {
  const { ledger } = service
  const { coalesceSeconds } = connectionOf(service, incident.connection).connection.policy
  const planId = sending[0]?.planId ?? ''
  const members = sending.filter(member => member.planId === planId)
  let record: PlanRecord
  try {
    record = await applyPlan(service, planId, { actor: TRIAGE, signal })
  } catch (error) {
    if (!(error instanceof Refusal)) throw error
    unapplied(ledger, incident, members, error)
    return true
  }
  const { outcome, plan: { change } } = record
  if (!outcome || outcome.result === 'applying') return false
  const changes = await Promise.all(members.map(async member =>
    await endOf(service, member, record, outcome, signal)))
  ledger.transaction(() => {
    const ended = members.flatMap((member, index) => {
      const end = changes[index]
      return end && updateMember(ledger, member, end) ? [{ ...member, ...end }] : []
    })
    for (const [state, group] of Map.groupBy(ended, member => member.state)) {
      const which = group.length === 1 ? `Message ${group[0]?.originalId}` : `Each of ${counted(group.length, 'message')}`
      const how = state === 'delivered' || state === 'sent' ? `${change.kind === 'edit-and-resend' ? 'corrected and ' : ''}resent` : state
      addStep(ledger, incident.incidentId, state, { stage: 'resend', summary: `${which} was ${how}. ${group[0]?.why}`.trim(), planId })
    }
    if (ended.length === 0) return
    changeCase(ledger, incident.incidentId, current => {
      if (!isOpen(current)) return
      const unconfirmed = ended.some(({ state }) => state === 'held') && record.approval?.via === 'policy'
      if (unconfirmed) escalate(ledger, current, 'A resend could not be confirmed, so no more are made.')
      advance(ledger, current, coalesceSeconds)
    })
  })
  return changes.every(Boolean)
}

/** Changes a message unless the watcher or a person has changed it since it was read. */
export function updateMember (ledger: Ledger, member: Member, change: Change): boolean {
  return ledger.transaction(() => {
    const [current] = membersOf(ledger, member.incidentId, { afterId: member.originalId - 1, limit: 1 })
    const same = current?.state === member.state && current.headerId === member.headerId && current.planId === member.planId
    if (same) saveMember(ledger, { ...current, ...change })
    return same
  })
}

async function endOf (
  service: Service, member: Member, { plan, approval }: PlanRecord, outcome: Outcome, signal: AbortSignal
): Promise<Change | null> {
  const step = outcome.steps[plan.steps.findIndex(({ write }) => write.kind === 'message' && write.headerId === member.headerId)]
  const resent = { resends: member.resends + 1 }
  // Surely not made, as when the process died between the claim and the write. It still counts, so that this cannot go on for ever.
  if (step?.state === 'refused' && approval?.via === 'policy') return { ...resent, state: 'scheduled', why: step.message, dueAt: timeOf(service.clock) }
  if (step?.state !== 'done') return { state: 'held', why: step?.message || outcome.message }
  if (plan.change.kind === 'discard') return { state: 'discarded', why: '' }
  const delivered = { ...resent, state: 'delivered' as const, why: 'The destination\'s own records hold it.' }
  if (step.delivery === 'received') return delivered
  if (step.delivery === 'acknowledged') return { ...delivered, why: 'The destination acknowledged it.' }

  const production = await service.productions.open(member.connection)
  const [header] = (await production.source.headers({ ids: [step.headerId ?? 0], limit: 1 })).rows
  if (!header) return { ...resent, state: 'held', why: 'The resend is not in the records.' }
  if (isUnfinished(header)) return null
  if (hasFailed(header)) {
    if (service.config.connections[member.connection]?.watch.enabled !== true) return { ...resent, state: 'held', why: 'The resend failed too.' }
    // The watcher files it like any failure, and that moves this message on.
    new Rechecks(service.ledger, member.connection).suspect(header.sessionId, header.processed ?? timeOf(service.clock))
    return null
  }
  const sent = { from: header.created, to: header.processed ?? header.created }
  const [receipt] = member.key === null ? [] : (await production.receipts([header.target], member.key, signal, sent)).rows
  if (receipt?.status === 'held') return delivered
  if (header.status !== 'completed' || step.delivery === 'refused' || receipt?.status === 'rejected') {
    return { ...resent, state: 'held', why: `The resend ended as ${header.status}, and the destination did not take it.` }
  }
  if (receipt?.status === 'absent') return { ...resent, state: 'held', why: 'The resend completed, but the destination does not hold it.' }
  return { ...resent, state: 'sent', why: 'It completed, but no acknowledgement or receipt names it.' }
}

/** A refusal comes before the claim, so nothing was written. */
function unapplied (ledger: Ledger, { incidentId, decision }: Case, members: Member[], refusal: Refusal): void {
  const replan = decision?.policy === 'execute' && ['approval_expired', 'not_approved'].includes(refusal.code) && members.length === 1
  changeCase(ledger, incidentId, incident => {
    for (const member of members) {
      updateMember(ledger, member, replan && incident.review === null ? { state: 'scheduled', dueAt: timeOf(ledger.clock) } : { state: 'held', why: refusal.message })
    }
    addStep(ledger, incidentId, 'not_applied', { stage: 'resend', summary: `The plan was not applied. ${refusal.message}`, planId: members[0]?.planId ?? undefined })
    if (['read_only', 'doctor_needed'].includes(refusal.code)) escalate(ledger, incident, refusal.message)
  })
}
