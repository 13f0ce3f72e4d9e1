import { InputError } from '../../production/model/input-error.ts'
import type { Atelier } from '../../production/read/atelier.ts'
import type { WriteResult } from '../../production/write/types.ts'
import { makeWrite } from '../../production/write/write.ts'
import { operatorNamed } from '../access/store.ts'
import { timeOf } from '../clock.ts'
import { digestOf } from '../digest.ts'
import { takeLease } from '../ledger/leases.ts'
import type { Production } from '../productions.ts'
import { messageOf, Refusal } from '../refusal.ts'
import type { Service } from '../service.ts'
import { closed } from './approve.ts'
import { awaitEnd } from './arrival.ts'
import { needsPassword } from './credential-step.ts'
import { conclude, ownerOf, readBack, recordStep, type Applying } from './dispatch.ts'
import { messageStep, sends } from './message-steps.ts'
import { obstaclesTo } from './obstacles.ts'
import type { Outcome, PlanRecord, Step } from './plan.ts'
import { reconcile, settleStep } from './reconcile.ts'
import { failed } from './resend-checks.ts'
import { openSession, requireSameOrigin, settingsOf, writable } from './server.ts'
import { stepsFor } from './steps.ts'
import { auditPlan, lapseOf, loadPlan, planLease, saveOutcome, setStatus, setWatched } from './store.ts'
import { verifyNow, verifySend } from './verification.ts'

export interface ApplyOptions {
  actor: string
  digest?: string
  /** For a plan that sets a credential. It goes to the server and nowhere else. */
  password?: string
  /** Stops it before its next write. A write that has been sent is always seen through. */
  signal?: AbortSignal
  progress? (line: string): void
}

const LEASE_POLL_MS = 50
const LAPSES = {
  approval_expired: 'The approval has expired. Approve the plan again.',
  approval_void: 'The approval was given before the ledger was restored. Approve the plan again.'
}

/**
 * Applies an approved plan at most once. Any later or concurrent call gives the stored outcome, reconciling it first if the process
 * that began it has died. A `Refusal` means that nothing was claimed or written, and the approval stands.
 */
export async function applyPlan (service: Service, planId: string, options: ApplyOptions): Promise<PlanRecord> {
  const signal = AbortSignal.any([service.closing, ...options.signal ? [options.signal] : []])
  for (;;) {
    signal.throwIfAborted()
    using lease = takeLease(service.ledger, planLease(planId))
    if (!lease) {
      await service.clock.sleep(LEASE_POLL_MS, signal)
      continue
    }
    const record = loadPlan(service.ledger, planId, options.digest)
    if (record.outcome && record.status !== 'applying') return record
    const work = record.outcome
      ? reconcile(service, record, options.actor)
      : begin(service, record, { ...options, signal: AbortSignal.any([signal, lease.lost]) })
    service.detach(Promise.allSettled([work]))
    await work
    return loadPlan(service.ledger, planId)
  }
}

async function begin (
  service: Service, record: PlanRecord, { actor, password, signal, progress }: ApplyOptions & { signal: AbortSignal }
): Promise<void> {
  const { plan, planId } = record
  requireApproval(service, record)
  if (needsPassword(plan) && !password) throw new Refusal('secret_needed', `This plan takes a password. "isaiah apply ${planId}" asks for it.`)
  const connection = writable(service, plan.connection, plan.origin)
  const production = await service.productions.open(plan.connection)
  await using session = await openSession(connection, 'writer')
  const { atelier } = session
  requireSameOrigin(plan.origin, await production.verifierSource.origin())
  requireSameOrigin(plan.origin, { ...plan.origin, instance: (await atelier.info()).id })
  const [obstacle] = await obstaclesTo(atelier, production.verifierSource, plan)
  await requireFresh(production, record, plan.steps[0]!, signal)
  if (obstacle) throw new Refusal(obstacle.code, obstacle.message)
  signal.throwIfAborted()

  const applying: Applying = { service, production, record, actor, outcome: consumeApproval(service, planId, actor) }
  let stop: { code: string, message: string } | undefined
  try {
    for (let index = 0; index < plan.steps.length && !stop; index++) {
      progress?.(`${index + 1}/${plan.steps.length} ${plan.steps[index]?.title}`)
      stop = await dispatch(applying, atelier, index, signal, password)
    }
    if (!stop) await verifyNow(applying, signal)
  } catch (error) {
    // What was verified so far says nothing of the rest.
    applying.outcome.verification = null
    stop = { code: error instanceof Refusal ? error.code : 'interrupted', message: messageOf(error) }
  }
  conclude(applying, stop)
}

/** Makes one step's write. It answers with the reason to make no more. */
async function dispatch (
  applying: Applying, atelier: Atelier, index: number, signal: AbortSignal, password?: string
): Promise<{ code: string, message: string } | undefined> {
  const { service, production, record } = applying
  const { planId, plan } = record
  const step = plan.steps[index]!
  const { write } = step
  const sending = write.kind === 'message' && sends(write)
  if (index > 0) {
    if (sending) await service.clock.sleep(settingsOf(production).paceSeconds * 1000, signal)
    await requireFresh(production, record, step, signal)
    signal.throwIfAborted()
    if (service.ledger.get('SELECT 1 FROM events WHERE subject = ? AND type = \'plan.stop_requested\'', planId)) {
      return { code: 'withdrawn', message: 'The plan was withdrawn while it was being applied.' }
    }
    recordStep(applying, index, { state: 'claimed' })
  }
  const sent = write.kind === 'credential' ? { ...write, password } : write
  const answer: WriteResult = await makeWrite(atelier, plan.origin.production, sent, ownerOf(planId, index))
    .catch(async error => await settleStep(applying, atelier, index, messageOf(error)))
  const result = await readBack(applying, index, answer)
  if (result.kind !== 'done') return result
  if (!sending) return undefined
  await awaitEnd(service, production, write.sessionId, result.headerId ?? write.headerId, signal)
  const { state, why } = await verifySend(applying, index)
  const last = index === plan.steps.length - 1
  return last || state === 'verified' || state === 'unconfirmed' ? undefined : { code: 'not_confirmed', message: why }
}

function requireApproval ({ ledger }: Service, { planId, status, digest, approval }: PlanRecord): void {
  if (!['planned', 'approved', 'exported'].includes(status)) throw closed(planId, status)
  if (approval?.digest !== digest) throw new Refusal('not_approved', `${planId} is not approved. "isaiah approve" takes a one-time key.`)
  const lapse = lapseOf(ledger, approval)
  if (lapse) throw new Refusal(lapse, LAPSES[lapse])
  if (approval.via !== 'policy' && operatorNamed(ledger, approval.by)?.role !== 'approver') {
    throw new Refusal('approval_void', `${approval.by} is no longer an approver. Approve the plan again.`)
  }
}

/** The approval is consumed and the first write claimed in one commit, which is on the disk before anything is sent. */
function consumeApproval (service: Service, planId: string, actor: string): Outcome {
  const { ledger, clock } = service
  return ledger.transaction(() => {
    const record = loadPlan(ledger, planId)
    requireApproval(service, record)
    const outcome: Outcome = {
      result: 'applying',
      code: null,
      message: '',
      steps: record.plan.steps.map((_, index) => ({
        state: index === 0 ? 'claimed' : 'waiting', code: null, message: '', headerId: null, delivery: null
      })),
      verification: null,
      appliedBy: actor,
      startedAt: timeOf(clock),
      finishedAt: null,
      afterHeaderId: null,
      resolution: null
    }
    saveOutcome(ledger, planId, outcome)
    setStatus(ledger, planId, 'applying')
    setWatched(ledger, planId, true)
    auditPlan(ledger, planId, 'write_claimed', actor, { step: 0, digest: record.digest, approvedBy: record.approval?.by })
    return outcome
  }, { durable: true })
}

/** Plans the step again. Its write must come out the same, and a resend may fail no check that its approver did not see fail. */
async function requireFresh (
  production: Production, { plan: { change, steps } }: PlanRecord, planned: Step, signal: AbortSignal
): Promise<void> {
  const stale = (why: string): Refusal =>
    new Refusal('plan_stale', `The production has changed since the plan was made. ${why} Plan again.`)
  const { write } = planned
  let fresh: Step | undefined
  try {
    const companions = steps.flatMap(step => step.write.kind === 'message' ? [step.write.sessionId] : [])
    fresh = write.kind === 'message' && 'headers' in change
      ? (await messageStep(production, change, write.headerId, { companions, signal })).step
      : (await stepsFor(production, change, signal))[0]
  } catch (error) {
    throw error instanceof InputError || error instanceof Refusal ? stale(error.message) : error
  }
  if (!fresh || digestOf(fresh.write) !== digestOf(write)) {
    throw stale(write.kind === 'message' ? `Message ${write.headerId} has been sent again or handled.` : 'What it changes has another revision, even if it reads the same.')
  }
  const seen = failed(planned.checks)
  const unseen = failed(fresh.checks).find(check => !seen.some(({ claim, outcome, evidence }) =>
    claim === check.claim && outcome === check.outcome && check.evidence.every(ref => evidence.includes(ref))))
  if (unseen) {
    throw new Refusal('risk_not_accepted', `A risk has arisen since the plan was made, so plan again. ${unseen.risk}: ${unseen.detail}`)
  }
}
