import { planOf } from '../../fixtures/generator/generate.ts'
import type { Model } from '../../harness/agent/model.ts'
import type { ScopedRevision, SkillTrial } from '../../harness/knowledge/skills/learning.ts'
import { anywhere, inScope, situationOf } from '../../harness/knowledge/skills/signs.ts'
import type { Arm, Effect, Revision } from '../../harness/knowledge/skills/skill.ts'
import { readEvidence } from '../../harness/productions.ts'
import { Refusal } from '../../harness/refusal.ts'
import { giveGrant } from '../../harness/runs/grants.ts'
import { traceGranted } from '../../harness/runs/trace.ts'
import { InputError } from '../../production/model/input-error.ts'
import type { CauseId } from '../../verifier/types.ts'
import { openBench, openCase, type OpenCase } from './bench.ts'
import { evaluate, seedsFrom } from './evaluate.ts'
import { runs } from './investigators.ts'
import { isMiss, type Result } from './score.ts'

export interface SkillEvaluation {
  model: Model
  seed: number
  cases: number
  cause?: CauseId[]
  decidable?: boolean
  resultsFile?: string
  signal?: AbortSignal
  progress? (line: string): void
}

export interface SkillMeasurement extends Omit<Effect, 'measuredAt'> {
  seeds: number[]
  /** How many cases the checks investigator got right, with no model. */
  checksCorrect: number
}

/** Seeds looked at in a row, with none in scope, before the search ends: every variant of every cause, several times. */
const BARREN_SEEDS_MAX = 2000
/** Building a case takes time, so a variant of another cause is dropped when this many of its cases, and no other, were out of scope. */
const LOOKS_PER_VARIANT = 2

/**
 * Runs the agent on generated cases in a skill's scope, without it and with it. Generated productions have names of their own, so
 * names are left out of the scope. Cases of every cause are looked at: one that merely looks alike is where a skill could hurt.
 */
export async function evaluateSkill (revision: Revision, evaluation: SkillEvaluation): Promise<SkillMeasurement> {
  if (!revision.procedure) throw new InputError(`${revision.revision} has no scope, so no run loads it and there is nothing to measure.`)
  const skill = { ...revision, procedure: anywhere(revision.procedure) }
  const { model, seed } = evaluation
  const seeds = await seedsInScope(skill, evaluation)
  if (seeds.length === 0) throw new Refusal('no_cases', 'No generated case has the signs of this skill, so its effect cannot be measured.')
  const arm = async (name: string, model: Model | null, trial: SkillTrial): Promise<Arm> => skill.procedure.task === 'trace'
    ? await traced(name, seeds, { model, skill: trial }, evaluation)
    : await investigated(name, seeds, { model, skill: trial }, evaluation)
  const checksCorrect = (await arm('checks', null, false)).correct
  const without = await arm(`agent ${model.name}`, model, false)
  const guided = await arm(`agent ${model.name} with ${skill.revision}`, model, skill)
  return { model: model.name, cases: seeds.length, seed, without, with: guided, seeds, checksCorrect }
}

async function seedsInScope ({ procedure }: ScopedRevision, evaluation: SkillEvaluation): Promise<number[]> {
  const { cases, cause: causes, decidable, signal, progress } = evaluation
  await using service = openBench()
  const seeds: number[] = []
  const looksLeft = new Map<object, number>()
  for (let next = evaluation.seed, barren = 0; seeds.length < cases && barren < BARREN_SEEDS_MAX; barren++) {
    signal?.throwIfAborted()
    const [seed = next] = seedsFrom(next, 1, { causes, decidable })
    next = seed + 1
    const { cause, variant } = planOf(seed)
    const looks = looksLeft.get(variant) ?? (procedure.task === 'trace' || procedure.causes.includes(cause) ? Infinity : LOOKS_PER_VARIANT)
    if (looks === 0) continue
    await using opened = await openCase(service, seed)
    const { production, question: { scope, statements } } = opened
    const fits = procedure.task === 'trace'
      ? lastRequestOf(opened) !== null
      : inScope(procedure, situationOf(await readEvidence(production, scope, { reader: 'investigator', statements, signal })))
    looksLeft.set(variant, fits ? Infinity : looks - 1)
    if (fits) {
      seeds.push(seed)
      barren = 0
    }
    progress?.(`Seed ${seed}: ${seeds.length} of ${cases} cases in scope found`)
  }
  return seeds
}

interface Options { model: Model | null, skill: SkillTrial }

async function investigated (name: string, seeds: number[], options: Options, evaluation: SkillEvaluation): Promise<Arm> {
  const { resultsFile, signal, progress } = evaluation
  const onResult = (_result: Result, done: number): void => progress?.(`${name}: ${done} of ${seeds.length}`)
  const results = await evaluate({ seeds, investigators: [runs(name, () => options)], resultsFile, signal, onResult })
  return totalOf(results.map(each =>
    ({ correct: Number(!isMiss(each)), tokens: each.promptTokens + each.completionTokens, requests: each.requests })))
}

async function traced (name: string, seeds: number[], options: Options, { signal, progress }: SkillEvaluation): Promise<Arm> {
  await using service = openBench()
  const results: Arm[] = []
  for (const seed of seeds) {
    await using opened = await openCase(service, seed)
    const grant = await giveGrant(service, opened.production, { session: opened.question.scope.sessionId ?? 0 }, 'eval')
    const { status, halt, trace, usage } = await traceGranted(service, opened.production, grant, { ...options, actor: 'eval', signal })
    if (status !== 'finished') throw new Error(`Seed ${seed}, ${name}: ${halt?.message}`)
    const last = lastRequestOf(opened)
    const correct = Number(trace?.cited?.header === `header:${last?.id}` && trace.cited.target === last?.target)
    results.push({ correct, tokens: usage.promptTokens + usage.completionTokens, requests: usage.modelRequests })
    progress?.(`${name}: ${results.length} of ${seeds.length}`)
  }
  return totalOf(results)
}

/** The truth for a trace, from the sandbox's own table. Null when the session's first header is not there to be granted. */
function lastRequestOf ({ sandbox, connection, question }: OpenCase): { id: number, target: string } | null {
  const session = question.scope.sessionId ?? 0
  const rows = sandbox.namespace(connection.server.namespace).rows(
    'SELECT ID AS id, TargetConfigName AS target FROM "Ens.MessageHeader" WHERE SessionId = ? AND Type = 1 ORDER BY ID', session
  ) as Array<{ id: number, target: string }>
  return rows[0]?.id === session ? rows.findLast(row => row.target !== 'Ens.Alert') ?? null : null
}

const totalOf = (results: Arm[]): Arm => results.reduce(
  (sum, each) => ({ correct: sum.correct + each.correct, tokens: sum.tokens + each.tokens, requests: sum.requests + each.requests }),
  { correct: 0, tokens: 0, requests: 0 })
