import { Random } from '../../fixtures/generator/random.ts'
import { causesOfStages } from '../../harness/agent/shortlist.ts'
import type { Model } from '../../harness/agent/model.ts'
import { investigate, type RunOptions } from '../../harness/runs/investigate.ts'
import type { Run } from '../../harness/runs/run.ts'
import type { OpenCase } from './bench.ts'

export type Answer = Pick<Run, 'attempts' | 'alsoHolds' | 'open' | 'usage' | 'halt'>

export interface Investigator {
  /** Results are kept and resumed under this name, so it says which model. */
  name: string
  /** Throws when the case could not be tried at all, as when the model's server is away. */
  answer (opened: OpenCase, signal?: AbortSignal): Promise<Answer>
}

/** Investigates as the service does, with these options. */
export function runs (name: string, optionsFor: (opened: OpenCase) => Omit<RunOptions, 'actor' | 'signal'>): Investigator {
  return {
    name,
    async answer (opened, signal) {
      const run = await investigate(opened.service, opened.production, opened.question, { ...optionsFor(opened), actor: 'eval', signal })
      if (run.status !== 'finished') throw new Error(`Seed ${opened.seed}, ${name}: ${run.halt?.message}`)
      return run
    }
  }
}

export const checks = runs('checks', () => ({ model: null }))

export const agent = (model: Model): Investigator => runs(`agent ${model.name}`, () => ({ model }))

/** The agent's task, choosing blindly among all the causes of the stages that the facts speak of. */
export const randomChooser = runs('random', ({ seed }) => {
  const random = new Random(`chooser ${seed}`)
  return { model: chooser('random', options => random.pick(options)), guidance: { causes: causesOfStages } }
})

/** The agent's task, always taking what the shortlist puts first. */
export const retrieval = runs('retrieval', () => ({ model: chooser('retrieval', ([first]) => first) }))

/** Stands in for a model without reading the prompt: it sees only which answers are allowed, and states no claims. */
function chooser (name: string, choose: (options: unknown[]) => unknown): Model {
  return {
    name,
    tools: false,
    remote: false,
    windowTokens: 1_000_000,
    digest: null,
    async reply ({ format }) {
      const properties = Object.entries((format?.properties ?? {}) as Record<string, { enum?: unknown[], const?: unknown }>)
      const answer = properties.map(([property, schema]) => [property, schema.enum ? choose(schema.enum) : schema.const ?? []])
      return { text: JSON.stringify(Object.fromEntries(answer)), calls: [], cut: false, promptTokens: 0, completionTokens: 0 }
    }
  }
}
