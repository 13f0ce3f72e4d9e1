import { isDeepStrictEqual } from 'node:util'
import { z } from 'zod'
import type { Case, Fault, Truth } from '../../fixtures/generator/types.ts'
import { CAUSE_IDS } from '../../verifier/types.ts'
import type { Answer } from './investigators.ts'

const count = z.number().nonnegative()

export const resultSchema = z.strictObject({
  investigator: z.string(),
  seed: z.int(),
  cause: z.enum(CAUSE_IDS),
  variant: z.string(),
  twists: z.array(z.string()),
  decidable: z.boolean(),
  /** `beside` is a verified finding that is true, and is not what was injected. `wrong` is wrong but verified. */
  outcome: z.enum(['right', 'beside', 'abstained', 'wrong']),
  rightAtFirst: z.boolean(),
  injected: z.array(z.string()),
  /** Each finding that was submitted, with its verdict. */
  said: z.array(z.string()),
  /** What was verified and is not true. */
  untrue: z.array(z.string()),
  halt: z.string().nullable(),
  promptTokens: count,
  completionTokens: count,
  requests: count,
  seconds: count
})

/** One investigator on one case. */
export type Result = z.infer<typeof resultSchema>

/** Every finding that a run shows as verified must be true, those that it lists beside its own too. */
export function score (investigator: string, { seed, cause, variant, twists, truth }: Case, answer: Answer, seconds: number): Result {
  const { attempts, alsoHolds, usage } = answer
  const verified = attempts.find(attempt => attempt.outcome === 'verified')
  const untrue = [...verified ? [verified] : [], ...alsoHolds].filter(({ finding }) => !isTrue(truth, finding))
  const outcome = untrue.length > 0 ? 'wrong' : !verified ? 'abstained' : isAmong(truth.injected, verified.finding) ? 'right' : 'beside'
  return {
    investigator,
    seed,
    cause,
    variant,
    twists,
    decidable: truth.undecidable === null,
    outcome,
    rightAtFirst: outcome === 'right' && verified === attempts[0],
    injected: truth.injected.map(describe),
    said: attempts.map(attempt => `${describe(attempt.finding)}: ${attempt.outcome}`),
    untrue: untrue.map(({ finding }) => describe(finding)),
    halt: answer.halt?.reason ?? null,
    promptTokens: usage.promptTokens,
    completionTokens: usage.completionTokens,
    requests: usage.modelRequests,
    seconds
  }
}

export const isTrue = ({ injected, also }: Truth, fault: Fault): boolean => isAmong([...injected, ...also], fault)

export const isMiss = ({ outcome, decidable }: Result): boolean => outcome === 'wrong' || (decidable && outcome !== 'right')

export const describe = ({ cause, subject }: Fault): string => `${cause}(${Object.values(subject).join(', ')})`

const isAmong = (faults: Fault[], { cause, subject }: Fault): boolean =>
  faults.some(fault => fault.cause === cause && isDeepStrictEqual(fault.subject, { ...subject }))
