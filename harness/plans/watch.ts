import { readRule } from '../../production/write/rule.ts'
import type { Write } from '../../production/write/types.ts'
import type { Job } from '../background.ts'
import { takeLease } from '../ledger/leases.ts'
import type { Production } from '../productions.ts'
import { messageOf } from '../refusal.ts'
import type { Service } from '../service.ts'
import { openReview, type Applying } from './dispatch.ts'
import type { PlanRecord, PlanStatus } from './plan.ts'
import { reconcile } from './reconcile.ts'
import { openSession, requireSameOrigin } from './server.ts'
import { isLasting, sideShown } from './steps.ts'
import {
  auditPlan, loadPlan, planLease, plansDue, plansOfDataBefore, putOffLook, replaceWithMasked, saveOutcome, setStatus, setWatched,
  storedPlan, storedStatus
} from './store.ts'
import { lookAgain } from './verification.ts'

const DAY_MS = 86_400_000
/** How long a deployment or a reversion is looked for unasked. */
const NOTICE_MS = 90 * DAY_MS
const VERIFY_CHANGE_MS = 7 * DAY_MS
const VERIFY_RESEND_MS = 3_600_000
/** Each look reads the production, so the older a plan is, the less often it gets one. */
const LOOKS_PER_AGE = 20
const LOOK_GAP_MS_MAX = 3_600_000

export const plansJob: Job = {
  name: 'plans',
  everyMs: 15_000,
  async run (service, signal) {
    for (const planId of plansDue(service.ledger)) {
      if (signal.aborted) return
      try {
        const { plan: { connection, plannedAt }, status } = storedPlan(service.ledger, planId)
        // The demo and the site share a ledger, and each looks after its own plans.
        if (!service.productions.names().includes(connection) && !connection.startsWith('exports-')) continue
        const ageMs = status === 'applying' ? 0 : service.clock.now() - Date.parse(plannedAt)
        putOffLook(service.ledger, planId, Math.min(ageMs / LOOKS_PER_AGE, LOOK_GAP_MS_MAX))
        await checkPlan(service, planId, 'service')
      } catch (error) {
        service.log.warn({ planId, message: messageOf(error) }, 'A plan could not be checked, and will be again')
      }
    }
  }
}

/** Brings a plan up to date with the production: reconciles it after a crash, goes on verifying it, notices it deployed or reverted. */
export async function checkPlan (service: Service, planId: string, actor: string): Promise<PlanRecord> {
  const { ledger } = service
  using lease = takeLease(ledger, planLease(planId))
  const record = loadPlan(ledger, planId)
  if (!lease) return record
  // The server may be able to say now what it could not when the plan went to review.
  const inDoubt = record.status === 'review' && record.outcome?.steps.some(({ state }) => state === 'unknown')
  if (inDoubt) {
    await service.productions.open(record.plan.connection)
    ledger.transaction(() => {
      if (storedStatus(ledger, planId) === 'review') setStatus(ledger, planId, 'applying')
      setWatched(ledger, planId, true)
    })
  }
  if (storedStatus(ledger, planId) === 'applying') await reconcile(service, record, actor)
  else if (['planned', 'approved', 'exported', 'deployed', 'applied', 'reverted'].includes(record.status)) {
    const production = await service.productions.open(record.plan.connection)
    requireSameOrigin(record.plan.origin, await production.verifierSource.origin())
    const inForce = await notice(service, production, record, actor)
    if (record.outcome?.verification?.state === 'watching') {
      await verifyLater({ service, production, record, outcome: record.outcome, actor }, inForce)
    }
  }
  return loadPlan(ledger, planId)
}

/** Says whether the plan's change is in force. */
async function notice (
  { ledger, clock }: Service, production: Production, { planId, plan, status }: PlanRecord, actor: string
): Promise<boolean> {
  const { write } = plan.steps[0]!
  if (!isLasting(write)) return true
  const stored = storedStatus(ledger, planId)
  const side = await sideShown(production.verifierSource, write)
  const was = status === 'applied' || status === 'deployed'
  const next: PlanStatus | undefined = was ? (side === 'before' ? 'reverted' : undefined) : side === 'after' ? 'deployed' : undefined
  const confirmed = next !== undefined && await isRunning(production, write)
  ledger.transaction(() => {
    if (confirmed && storedStatus(ledger, planId) === stored) {
      setStatus(ledger, planId, next)
      setWatched(ledger, planId, next === 'deployed')
      auditPlan(ledger, planId, next, actor, { connection: plan.connection, incidentId: plan.incidentId, runId: plan.runId })
    } else if (clock.now() - Date.parse(plan.plannedAt) > NOTICE_MS) setWatched(ledger, planId, false)
  })
  return side === 'after'
}

/** A class that is saved and not compiled has not been deployed, and a mirror's backup may be behind. */
async function isRunning ({ connection, verifierSource }: Production, write: Write): Promise<boolean> {
  if (!connection) return true
  if ((await verifierSource.readings([])).rows[0]?.production === 'backup') return false
  if (write.kind !== 'rule') return true
  await using session = await openSession(connection, 'reader')
  return (await readRule(session.atelier, write.rule))?.compiled === true
}

async function verifyLater (applying: Applying, inForce: boolean): Promise<void> {
  const { service: { ledger, clock }, record: { planId, plan }, outcome, actor } = applying
  const { write } = plan.steps[0]!
  if (inForce) await lookAgain(applying)
  const verification = outcome.verification!
  const waitedMs = clock.now() - Date.parse(outcome.startedAt)
  if (verification.state === 'watching') {
    if (!inForce) Object.assign(verification, { state: 'unconfirmed', why: 'It was changed again before a message had shown it working.' })
    else if (write.kind === 'message' && waitedMs > VERIFY_RESEND_MS) verification.state = 'failed'
    else if (waitedMs > VERIFY_CHANGE_MS) {
      Object.assign(verification, {
        state: 'unconfirmed', why: 'In seven days no message has shown it working.'
      })
    }
  }
  if (verification.state === 'failed') Object.assign(outcome, { result: 'review', code: 'not_verified', message: verification.why })
  ledger.transaction(() => {
    saveOutcome(ledger, planId, outcome)
    if (verification.state === 'watching') return
    if (!isLasting(write) || verification.state === 'failed') setWatched(ledger, planId, false)
    if (verification.state !== 'failed') return auditPlan(ledger, planId, verification.state, actor)
    setStatus(ledger, planId, 'review')
    openReview(applying)
  })
}

/** A plan that may quote a message stays readable no longer than a run's evidence. Its digest stays in the audit. */
export function expirePlans ({ ledger, mask, clock, config: { retention: { days } } }: Service): void {
  if (days === null) return
  for (const planId of plansOfDataBefore(ledger, new Date(clock.now() - days * DAY_MS).toISOString())) {
    ledger.transaction(() => {
      const record = storedPlan(ledger, planId)
      replaceWithMasked(ledger, mask(record))
      auditPlan(ledger, planId, 'expired', 'service', { status: record.status })
    })
  }
}
