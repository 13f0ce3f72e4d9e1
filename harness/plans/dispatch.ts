import { valueOf } from '../../production/model/identity.ts'
import { bodiesOf } from '../../production/read/bodies.ts'
import type { MessageWrite, Write, WriteResult } from '../../production/write/types.ts'
import { timeOf } from '../clock.ts'
import type { Production } from '../productions.ts'
import { Refusal } from '../refusal.ts'
import type { Service } from '../service.ts'
import { usernameOf } from './credential-step.ts'
import { STATUS_AFTER } from './message-steps.ts'
import type { Outcome, PlanRecord, StepOutcome } from './plan.ts'
import { isLasting, sideShown } from './steps.ts'
import { auditPlan, saveOutcome, setStatus, setWatched, storedPlan, storedStatus } from './store.ts'

/** A plan whose lease this process holds. `outcome` is changed in place, and saved at each step. */
export interface Applying { service: Service, production: Production, record: PlanRecord, outcome: Outcome, actor: string }

export interface Stop { code: string, message: string }

/** Names one step to the server. */
export const ownerOf = (planId: string, index: number): string => `${planId}/${index}`

export function recordStep (
  { service: { ledger }, record: { planId }, outcome, actor }: Applying, index: number, news: Partial<StepOutcome>
): void {
  const step = Object.assign(outcome.steps[index]!, news)
  ledger.transaction(() => {
    if (storedStatus(ledger, planId) !== 'applying') throw new Refusal('taken_over', `Another process has reconciled ${planId}.`)
    saveOutcome(ledger, planId, outcome)
    auditPlan(ledger, planId, `write_${step.state}`, actor, { step: index, code: step.code, headerId: step.headerId })
  }, { durable: step.state === 'claimed' })
}

/** Records what the server said of a write. "Done" counts only when the read-only account sees it too. */
export async function readBack (applying: Applying, index: number, answer: WriteResult): Promise<WriteResult> {
  const { production, record } = applying
  const { write } = record.plan.steps[index]!
  const seen = answer.kind !== 'done' || await isShown(production, write, answer.headerId)
  const result: WriteResult = seen
    ? answer
    : { kind: 'unknown', code: 'not_read_back', message: 'The server said that it was done, and its records do not show it.' }
  const headerId = answer.kind === 'done'
    ? answer.headerId ?? (write.kind === 'message' && write.action === 'resubmit' ? write.headerId : null)
    : null
  recordStep(applying, index, result.kind === 'done'
    ? { state: 'done', code: null, message: 'Made and read back.', headerId }
    : { state: result.kind, code: result.code, message: result.message, headerId })
  return result
}

/**
 * Ends an apply. Whatever is in doubt, or approved and left undone, goes to a person; so does a failure that nobody was waiting to
 * hear of.
 */
export function conclude (applying: Applying, stop: Stop | undefined, { unattended = false } = {}): void {
  const { service: { ledger, clock }, record: { planId, plan }, outcome, actor } = applying
  for (const step of outcome.steps) {
    if (step.state === 'claimed') Object.assign(step, { state: 'unknown', code: stop?.code, message: stop?.message })
  }
  const made = outcome.steps.filter(({ state }) => state === 'done').length
  const whole = made === outcome.steps.length
  const untouched = made === 0 && !outcome.steps.some(({ state }) => state === 'unknown')
  outcome.verification = whole
    ? outcome.verification ?? { state: 'watching', why: 'It has not been verified yet.', targets: [], evidence: [] }
    : null
  const doubt = whole ? doubtAbout(applying, unattended) : stop
  const result = whole && !doubt ? 'applied' : untouched && !unattended ? 'failed' : 'review'
  const count = outcome.steps.length > 1 && !whole ? ` ${made} of its ${outcome.steps.length} steps were made, and no more will be.` : ''
  const message = doubt ? doubt.message + count : `${outcome.steps.length > 1 ? `All ${made} steps were` : 'It was'} made and read back.`
  Object.assign(outcome, { result, code: doubt?.code ?? null, message, finishedAt: timeOf(clock) })
  ledger.transaction(() => {
    if (storedStatus(ledger, planId) !== 'applying') return
    saveOutcome(ledger, planId, outcome)
    setStatus(ledger, planId, result)
    setWatched(ledger, planId, result === 'applied' && (outcome.verification?.state === 'watching' || isLasting(plan.steps[0]!.write)))
    if (result === 'review') openReview(applying)
    else auditPlan(ledger, planId, result, actor, { code: outcome.code, verification: outcome.verification?.state ?? null })
    if (whole && plan.rollbackOf !== null) markRolledBack(applying, plan.rollbackOf)
  })
}

function markRolledBack ({ service: { ledger }, record, actor }: Applying, planId: string): void {
  const { outcome } = storedPlan(ledger, planId)
  if (outcome?.verification?.state === 'watching') {
    Object.assign(outcome.verification, { state: 'unconfirmed', why: 'It was rolled back before a message had shown it working.' })
    saveOutcome(ledger, planId, outcome)
  }
  if (storedStatus(ledger, planId) !== 'expired') setStatus(ledger, planId, 'rolled-back')
  setWatched(ledger, planId, false)
  auditPlan(ledger, planId, 'rolled_back', actor, { by: record.planId })
}

export function openReview ({ service: { ledger }, record: { planId, plan }, outcome, actor }: Omit<Applying, 'production'>): void {
  const { connection, incidentId, runId, change } = plan
  auditPlan(ledger, planId, 'review', actor, {
    connection, incidentId, runId, headers: 'headers' in change ? change.headers : [], code: outcome.code
  })
}

/** A resend that the destination plainly refused is an answer for whoever applied it. Any other failure needs a look. */
function doubtAbout ({ outcome: { verification, steps }, record }: Applying, unattended: boolean): Stop | undefined {
  if (verification?.state !== 'failed') return undefined
  const answered = record.plan.steps[0]?.write.kind === 'message' && steps.every(({ delivery }) => delivery !== 'unknown')
  return answered && !unattended ? undefined : { code: 'not_verified', message: verification.why }
}

async function isShown (production: Production, write: Write, newId: number | undefined): Promise<boolean> {
  if (write.kind === 'credential') return await usernameOf(production, write.id) === write.username
  return write.kind === 'message'
    ? await messageShows(production, write, newId)
    : await sideShown(production.verifierSource, write) === 'after'
}

async function messageShows ({ verifierSource: source }: Production, write: MessageWrite, newId: number | undefined): Promise<boolean> {
  const [header] = (await source.headers({ ids: [newId ?? write.headerId], limit: 1 })).rows
  if (!header) return false
  if (write.action === 'resubmit') return header.description.startsWith('Resubmitted')
  if (write.action !== 'resend') return header.status === STATUS_AFTER[write.action]
  if (!new RegExp(`^Resent ${write.headerId}\\b`).test(header.description) || header.target !== write.target) return false
  const [body] = write.patch.length > 0 ? (await bodiesOf(source, [header])).rows : []
  // A field beyond the end of a cut body cannot be seen from here.
  return write.patch.every(({ field, after }) => body !== undefined && (body.cut || valueOf(body, field) === after))
}
