import { randomUUID } from 'node:crypto'
import { z } from 'zod'
import type { Evidence } from '../../production/model/evidence.ts'
import { InputError } from '../../production/model/input-error.ts'
import type { Write } from '../../production/write/types.ts'
import { timeOf } from '../clock.ts'
import { digestOf } from '../digest.ts'
import type { Production } from '../productions.ts'
import { Refusal } from '../refusal.ts'
import type { Run } from '../runs/run.ts'
import { hasEvidence, loadEvidence, loadRun } from '../runs/store.ts'
import type { Service } from '../service.ts'
import { changeSchema, RISKS, type Change } from './change.ts'
import { capitalised } from './configuration-steps.ts'
import { obstaclesTo } from './obstacles.ts'
import type { Obstacle, Plan, PlanRecord, Step, Trial } from './plan.ts'
import { failed } from './resend-checks.ts'
import { openSession, requireSameOrigin, settingsOf, whyReadOnly } from './server.ts'
import { isLasting, stepsFor } from './steps.ts'
import { sealPlan } from './store.ts'
import { tryWrite, type TrialOptions } from './trial.ts'

/** A run alone means its proposal. With a change too, that change is tried on the run's message. */
export interface Subject { connection?: string, change?: Change, runId?: string }

export interface PlanRequest extends Subject, Pick<TrialOptions, 'signal' | 'progress'> {
  actor: string
  incidentId?: string
  rollbackOf?: string
  /** False sends no copy through the candidate on the sandbox. */
  trace?: boolean
}

interface Resolved { production: Production, origin: Plan['origin'], change: Change, run: Run | null, evidence: Evidence | null }

/** Reads, replays, checks and seals. Nothing of the production's is changed; an unsafe resend is sealed with its risks named. */
export async function createPlan (service: Service, request: PlanRequest): Promise<PlanRecord> {
  const { actor, incidentId = null, rollbackOf = null, trace = true, signal, progress } = request
  const { production, origin, change, run, evidence } = await resolve(service, request)
  const steps = await stepsFor(production, change, signal)
  const { write } = steps[0]!
  const obstacles = await obstaclesNow(service, production, { steps, origin, rollbackOf })
  const limit = settingsOf(production).replayMessagesMax
  const replay = await tryWrite(service, production, write, { evidence, limit, trace: trace && obstacles.length === 0, signal, progress })
  const failing = failed(steps.flatMap(({ checks }) => checks))
  return sealPlan(service.ledger, {
    version: 1,
    connection: production.name,
    origin,
    change,
    summary: `${rollbackOf ? `Roll back ${rollbackOf}: ` : ''}${summaryOf(change, steps)}`,
    steps,
    undo: undoOf(steps.map(step => step.write)),
    replay,
    risks: RISKS.filter(risk => failing.some(each => each.risk === risk)),
    obstacles,
    runId: run?.runId ?? null,
    incidentId,
    evidenceHash: run?.evidenceHash ?? digestOf(JSON.parse(JSON.stringify(steps))),
    rollbackOf,
    plannedBy: actor,
    plannedAt: timeOf(service.clock),
    nonce: randomUUID()
  })
}

/** Replay alone: nothing is sealed. */
export async function replayChange (service: Service, subject: Subject, options: Omit<TrialOptions, 'evidence'>): Promise<Trial> {
  const { production, change, evidence } = await resolve(service, subject)
  const routes = 'rule' in change || 'table' in change || change.kind === 'change-setting'
  const [step] = routes ? await stepsFor(production, change, options.signal) : []
  const trial = step && await tryWrite(service, production, step.write, { ...options, evidence })
  if (!trial) throw new InputError(`Only a rule, a lookup table or a setting can be replayed, and this is ${change.kind}.`)
  return trial
}

async function resolve (service: Service, { connection, change, runId }: Subject): Promise<Resolved> {
  const { ledger } = service
  const run = runId === undefined ? null : loadRun(ledger, runId)
  if (run && connection !== undefined && connection !== run.connection) {
    throw new InputError(`${runId} was made on ${run.connection}, not ${connection}.`)
  }
  const parsed = changeSchema.safeParse(change ?? proposalOf(run))
  if (!parsed.success) throw new InputError(z.prettifyError(parsed.error))
  const production = await service.productions.open(run?.connection ?? connection)
  const { kind, instance, namespace, production: name } = await production.verifierSource.origin()
  const origin = { kind, instance, namespace, production: name }
  if (run) requireSameOrigin(run.origin, origin)
  const evidence = run && hasEvidence(ledger, run.runId) ? loadEvidence(ledger, run.runId) : null
  return { production, origin, change: parsed.data, run, evidence }
}

function proposalOf (run: Run | null): Change {
  if (!run) throw new InputError('Name a run, a change, or both.')
  const proposal = run.finding?.proposal
  if (run.verdict !== 'verified') {
    throw new Refusal('not_verified', `${run.runId} verified nothing, so it proposes no change. You may give one of your own.`)
  }
  if (proposal?.kind === 'edit-rule' || proposal?.kind === 'change-setting') return proposal
  throw new Refusal('no_proposal', `${run.runId} proposes no change. ${run.advice?.next ?? ''}`.trim())
}

/** A connection that may not write is not signed in to as the writer. Its plans can be exported, and apply asks again. */
async function obstaclesNow (service: Service, production: Production, plan: Parameters<typeof obstaclesTo>[2]): Promise<Obstacle[]> {
  if (!production.connection || whyReadOnly(service, production.name, plan.origin)) return []
  await using session = await openSession(production.connection, 'writer')
  return await obstaclesTo(session.atelier, production.verifierSource, plan)
}

function summaryOf ({ kind }: Change, steps: Step[]): string {
  if (steps.length === 1) return steps[0]!.title
  const targets = new Set(steps.flatMap(({ write }) => write.kind === 'message' ? [write.target] : []))
  return `${capitalised(kind.replaceAll('-', ' '))} ${steps.length} messages for ${[...targets].join(', ')}`
}

function undoOf (writes: Write[]): Plan['undo'] {
  const write = writes[0]!
  if (isLasting(write)) {
    return { possible: true, why: 'A rollback puts the earlier state back. Messages that pass in the meantime stay where they went.' }
  }
  if (write.kind === 'production' && (write.action === 'start' || write.action === 'stop')) {
    return { possible: true, why: `A rollback ${write.action === 'start' ? 'stops' : 'starts'} it again.` }
  }
  if (writes.every(each => each.kind === 'message' && each.action === 'suspend' && each.status === 'queued')) {
    return { possible: true, why: 'A rollback resubmits them, at the end of the queue.' }
  }
  if (write.kind === 'credential') return { possible: false, why: 'isaiah never reads a password, so it cannot put one back.' }
  if (write.kind !== 'message') return { possible: false, why: 'It leaves no earlier state to go back to.' }
  const sent = write.action === 'resend' || write.action === 'resubmit'
  return {
    possible: false,
    why: sent ? 'A message that has been sent cannot be taken back.' : 'The status cannot be put back. The message can still be resent.'
  }
}
