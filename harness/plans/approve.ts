import { InputError } from '../../production/model/input-error.ts'
import { spendKey } from '../access/keys.ts'
import { operatorNamed } from '../access/store.ts'
import { timeOf } from '../clock.ts'
import { Refusal } from '../refusal.ts'
import type { Service } from '../service.ts'
import type { Risk } from './change.ts'
import type { Approval, PlanRecord, PlanStatus } from './plan.ts'
import { failed } from './resend-checks.ts'
import { writable } from './server.ts'
import { APPROVAL_SECONDS, auditPlan, loadPlan, saveApproval, saveOutcome, setStatus, setWatched } from './store.ts'

export interface KeyApproval {
  planId: string
  operator: string
  key: string
  /** Of the plan that the approver was shown. */
  digest?: string
  accept?: Risk[]
  note?: string
  /** At most five minutes, which is also the default. */
  lifeSeconds?: number
}

const OPEN: PlanStatus[] = ['planned', 'approved', 'exported']

/** A key is spent only when the approval is given: every other refusal comes first and leaves it usable. */
export function approveByKey (
  service: Service, { planId, operator, key, digest, accept = [], note = '', lifeSeconds }: KeyApproval
): PlanRecord {
  const { ledger } = service
  const spending = ledger.transaction(() => {
    const record = approvable(service, planId, accept, digest)
    const { plan } = record
    const planner = plan.plannedBy.replace(/ via \w+$/, '')
    if (writable(service, plan.connection, plan.origin).plans.separateApprover && planner.toLowerCase() === operator.toLowerCase()) {
      throw new Refusal('same_person', `${planner} made this plan, and on ${plan.connection} somebody else must approve it.`)
    }
    const spent = spendKey(service, { operator, planId, key, connection: plan.connection })
    if (spent.kind === 'spent') grant(service, record, { by: spent.operator, via: spent.via, accepted: plan.risks, note }, lifeSeconds)
    return spent
  }, { durable: true })
  if (spending.kind === 'refused') throw new Refusal(spending.code, spending.message)
  return loadPlan(ledger, planId)
}

/** For the harness's own triage, which names the site's policy that allows this. No operation offers it. */
export function approveByPolicy (service: Service, { planId, policy }: { planId: string, policy: string }): PlanRecord {
  const { ledger } = service
  try {
    ledger.transaction(() => {
      const record = approvable(service, planId, [])
      if (!('headers' in record.plan.change)) {
        throw new Refusal('person_needed', 'Only a person may approve a change to the production itself.')
      }
      writable(service, record.plan.connection, record.plan.origin)
      grant(service, record, { by: policy, via: 'policy', accepted: [], note: '' })
    })
  } catch (error) {
    if (error instanceof Refusal && error.code !== 'not_found') auditPlan(ledger, planId, 'refused', 'policy', { code: error.code })
    throw error
  }
  return loadPlan(ledger, planId)
}

/** Ends a plan that has not been applied. One that is being applied stops before its next message. */
export function withdrawPlan ({ ledger }: Service, planId: string, actor: string): PlanRecord {
  return ledger.transaction(() => {
    const { status } = loadPlan(ledger, planId)
    if (status !== 'applying') {
      if (!OPEN.includes(status)) throw closed(planId, status)
      setStatus(ledger, planId, 'withdrawn')
      setWatched(ledger, planId, false)
    }
    auditPlan(ledger, planId, status === 'applying' ? 'stop_requested' : 'withdrawn', actor)
    return loadPlan(ledger, planId)
  })
}

/** A person has looked at a plan in review, and says what they found or did. */
export function resolvePlan (
  { ledger, clock }: Service, { planId, actor, note }: { planId: string, actor: string, note: string }
): PlanRecord {
  if (note.trim() === '') throw new InputError('Say in a note what you found or did.')
  return ledger.transaction(() => {
    const { status, outcome } = loadPlan(ledger, planId)
    if (status !== 'review' || !outcome) throw new Refusal('not_in_review', `${planId} is ${status}, not in review.`)
    saveOutcome(ledger, planId, { ...outcome, resolution: { by: actor, note, at: timeOf(clock) } })
    setStatus(ledger, planId, 'resolved')
    auditPlan(ledger, planId, 'resolved', actor)
    return loadPlan(ledger, planId)
  })
}

/** Two people can be told apart only by their names as operators. */
export function requireNamedPlanner ({ config, ledger }: Service, connection: string, name: string): void {
  if (config.connections[connection]?.plans.separateApprover && !operatorNamed(ledger, name)) {
    throw new Refusal('planner_unnamed',
      `On ${connection} planner and approver must differ, so plan as an operator: sign in by name, or add --operator.`)
  }
}

export const closed = (planId: string, status: PlanStatus): Refusal =>
  new Refusal('plan_closed', `${planId} is ${status}. Each plan is applied at most once; make a new one.`)

function approvable ({ ledger }: Service, planId: string, accept: Risk[], digest?: string): PlanRecord {
  const record = loadPlan(ledger, planId, digest)
  const { status, plan: { obstacles: [obstacle], risks, steps } } = record
  if (!OPEN.includes(status)) throw closed(planId, status)
  if (obstacle) throw new Refusal(obstacle.code, obstacle.message)
  const open = risks.filter(risk => !accept.includes(risk))
  if (open.length === 0) return record
  const checks = failed(steps.flatMap(step => step.checks))
  const reasons = open.map(risk => `${risk}: ${checks.find(check => check.risk === risk)?.detail}`)
  throw new Refusal('risk_not_accepted', `A person must accept each of these risks by name. ${reasons.join(' ')}`)
}

function grant (
  { ledger, clock }: Service, { planId, digest }: PlanRecord, given: Pick<Approval, 'by' | 'via' | 'accepted' | 'note'>,
  lifeSeconds = APPROVAL_SECONDS
): void {
  const expiresAt = new Date(clock.now() + Math.min(lifeSeconds, APPROVAL_SECONDS) * 1000).toISOString()
  saveApproval(ledger, planId, { ...given, digest, approvedAt: timeOf(clock), expiresAt, epoch: ledger.epoch() })
  auditPlan(ledger, planId, 'approved', given.by, { digest, via: given.via, accepted: given.accepted, expiresAt })
}
