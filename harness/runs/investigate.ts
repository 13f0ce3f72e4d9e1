import { randomBytes } from 'node:crypto'
import type { Evidence, Scope } from '../../production/model/evidence.ts'
import type { Ref } from '../../production/model/records.ts'
import { unlessAborted } from '../../production/read/cancellation.ts'
import { checkClaim } from '../../verifier/claims.ts'
import { sessionOf } from '../../verifier/session.ts'
import { survey } from '../../verifier/survey.ts'
import type { Finding } from '../../verifier/types.ts'
import { verify } from '../../verifier/verify.ts'
import { Budget, RUN_LIMITS, type Limits } from '../agent/budget.ts'
import type { Guidance } from '../agent/investigator.ts'
import { runLoop } from '../agent/loop.ts'
import type { Model } from '../agent/model.ts'
import { forIncident } from '../agent/recording.ts'
import { timeOf } from '../clock.ts'
import { guidedInvestigation } from '../knowledge/skills/guidance.ts'
import { learnFrom, selectSkill, type SkillTrial } from '../knowledge/skills/learning.ts'
import { situationOf, type Situation } from '../knowledge/skills/signs.ts'
import { nothingLearned } from '../knowledge/skills/skill.ts'
import { appendEvent } from '../ledger/events.ts'
import { abortWhen, takeLease } from '../ledger/leases.ts'
import { readEvidence, type Production, type Statements } from '../productions.ts'
import { messageOf } from '../refusal.ts'
import type { Service } from '../service.ts'
import { conclude, judge, nextStep } from './conclusion.ts'
import type { Attempt, Run } from './run.ts'
import { addWorkItem, isCancelRequested, runLease, saveRun } from './store.ts'

export interface Question { scope: Scope, ticket?: string, statements?: Statements }

export interface RunOptions {
  /** Null for the checks investigator. */
  model: Model | null
  actor: string
  signal?: AbortSignal
  limits?: Partial<Limits>
  guidance?: Guidance
  skill?: SkillTrial
  /** Takes the place of investigating and concluding, for a trace. */
  work? (active: ActiveRun): Promise<void>
}

export async function investigate (service: Service, production: Production, question: Question, options: RunOptions): Promise<Run> {
  return await (await startRun(service, production, question, options)).finished
}

/** Records the run and sets it going. `finished` gives it in its last state, whatever ended it. */
export async function startRun (
  service: Service, production: Production, question: Question, options: RunOptions
): Promise<{ runId: string, finished: Promise<Run> }> {
  const { ledger } = service
  const { model, actor } = options
  const cancelled = new AbortController()
  const signals = [cancelled.signal, service.closing, ...options.signal ? [options.signal] : []]
  const budget = new Budget({ ...RUN_LIMITS, ...options.limits }, AbortSignal.any(signals))
  const origin = await unlessAborted(production.source.origin(), budget.signal)
  const run: Run = {
    runId: `run-${randomBytes(6).toString('hex')}`,
    status: 'running',
    connection: production.name,
    origin,
    scope: question.scope,
    ticket: question.ticket ?? null,
    statements: question.statements ?? {},
    investigator: model ? 'agent' : 'checks',
    model: model && { name: model.name, digest: model.digest, masked: model.remote, ...model.recording && { recording: model.recording } },
    startedBy: actor,
    startedAt: timeOf(service.clock),
    finishedAt: null,
    halt: null,
    limits: budget.limits,
    usage: budget.usage,
    missing: production.missing,
    ...nothingFound(),
    ...nothingLearned()
  }
  const active: ActiveRun = { service, production, run, budget, record: (type, data) => record(service, run, type, data) }
  const lease = ledger.transaction(() => {
    active.record('started', { investigator: run.investigator, model: model?.name ?? null })
    return takeLease(ledger, runLease(run.runId))
  })
  const watch = abortWhen(() => isCancelRequested(ledger, run.runId), cancelled)
  const finished = carryOut(active, options).finally(() => {
    clearInterval(watch)
    budget[Symbol.dispose]()
    lease?.[Symbol.dispose]()
  })
  return { runId: run.runId, finished }
}

export interface ActiveRun {
  service: Service
  production: Production
  run: Run
  budget: Budget
  /** What the verifier read last. */
  evidence?: Evidence
  /** What a skill is learned from, when it is not that evidence's. */
  situation?: Situation
  record (type: string, data?: Record<string, unknown>): void
}

async function carryOut (active: ActiveRun, { model, guidance, skill, work }: RunOptions): Promise<Run> {
  const { service: { ledger, clock }, production, run, budget } = active
  try {
    await (work?.(active) ?? (model ? byAgent(active, model, guidance, skill) : byChecks(active, skill)))
    if (!work && (!run.halt || !budget.ended())) {
      active.evidence ??= await read(active, 'verifier')
      Object.assign(run, await conclude(run, active.evidence, production))
    }
  } catch (error) {
    const ended = budget.ended()
    run.halt = ended ? { reason: ended, message: `The run ${ended === 'time' ? 'used up its time' : 'was cancelled'}.` } : { reason: 'fault', message: messageOf(error) }
  }
  const reason = run.halt?.reason
  run.status = reason === 'cancelled' ? 'cancelled' : reason === 'fault' || reason === 'model_unavailable' ? 'failed' : 'finished'
  run.finishedAt = timeOf(clock)
  if (run.status === 'finished' && run.verdict !== 'verified' && !work) run.branch = 'review'
  ledger.transaction(() => {
    if (run.verdict === 'verified' && active.evidence && skill === undefined) {
      learnFrom(ledger, run, active.situation ?? situationOf(active.evidence))
    }
    if (run.branch === 'review') addWorkItem(ledger, run.runId, nextStep(run))
    const data = { verdict: run.verdict, cause: run.finding?.cause ?? null, halt: reason ?? null }
    appendEvent(ledger, { type: `run.${run.status}`, subject: run.runId, actor: run.startedBy, data })
    saveRun(ledger, run, active.evidence)
  })
  return run
}

/** Checks are the verifier's own code and nothing passes through a model, so a second read would only double the load on IRIS. */
async function byChecks (active: ActiveRun, skill?: SkillTrial): Promise<void> {
  const evidence = active.evidence = await read(active, 'verifier')
  const [finding] = survey(evidence).holding
  selectSkill(active.service.ledger, active.run, () => situationOf(evidence), skill)
  if (!finding) return
  const { outcome, checks } = verify(finding, evidence)
  keep(active, { finding, outcome, checks })
}

async function byAgent (active: ActiveRun, model: Model, guidance?: Guidance, skill?: SkillTrial): Promise<void> {
  const { service, run, budget } = active
  let seen: Evidence | undefined
  const task = guidedInvestigation({
    ticket: run.ticket,
    exploring: model.tools,
    guidance,
    read: async () => (seen = await read(active, 'investigator')),
    async submit (finding: Finding, observed: Set<Ref>) {
      active.evidence = await read(active, 'verifier')
      return keep(active, judge(finding, active.evidence, observed))
    }
  }, evidence => selectSkill(service.ledger, run, () => situationOf(evidence), skill))
  const incident = (): string => `${run.origin.production} ${(seen && sessionOf(seen).identity?.id) ?? run.scope.id ?? run.scope.sessionId}`
  const stop = await runLoop(task, { model: forIncident(model, incident), budget, mask: service.mask, record: active.record })
  if (stop.kind === 'halted') {
    run.halt = { reason: stop.reason, message: stop.message }
  } else if (stop.result.claims.length > 0) {
    const evidence = active.evidence = await read(active, 'verifier')
    run.claims = stop.result.claims.map(claim => checkClaim(claim, evidence))
  }
}

async function read ({ production, run, budget }: ActiveRun, reader: 'investigator' | 'verifier'): Promise<Evidence> {
  return await readEvidence(production, run.scope, { reader, statements: run.statements, signal: budget.signal })
}

function keep (active: ActiveRun, attempt: Attempt): Attempt {
  active.run.attempts.push(attempt)
  active.record('attempt_judged', { cause: attempt.finding.cause, outcome: attempt.outcome })
  return attempt
}

function record ({ ledger }: Service, run: Run, type: string, data: Record<string, unknown> = {}): void {
  ledger.transaction(() => {
    appendEvent(ledger, { type: `run.${type}`, subject: run.runId, actor: type === 'started' ? run.startedBy : run.investigator, data })
    saveRun(ledger, run)
  })
}

function nothingFound (): Awaited<ReturnType<typeof conclude>> & Pick<Run, 'attempts' | 'claims'> {
  return {
    about: null,
    identity: null,
    verdict: 'inconclusive',
    finding: null,
    proposedFrom: [],
    checks: [],
    advice: null,
    attempts: [],
    claims: [],
    branch: null,
    deployed: null,
    delivery: 'unknown',
    deliveries: [],
    alsoHolds: [],
    ruledOut: [],
    open: [],
    evidenceHash: null
  }
}
