import type { Truth } from '../../fixtures/generator/types.ts'
import { readEvidence } from '../../harness/productions.ts'
import type { Question } from '../../harness/runs/investigate.ts'
import type { Evidence } from '../../production/model/evidence.ts'
import type { Check } from '../../verifier/types.ts'
import { verify } from '../../verifier/verify.ts'
import { openBench, openCase } from './bench.ts'
import type { Answer, Investigator } from './investigators.ts'
import { describe, score, type Result } from './score.ts'

/** One case in full: the truth, the records, and what each investigator made of them. */
export interface Detail {
  seed: number
  variant: string
  twists: string[]
  truth: Truth
  question: Question
  evidence: Evidence
  /** The verifier's checks of each injected cause, whether or not anyone named it. */
  ofInjected: Array<{ finding: string, checks: Check[] }>
  answers: Array<{ result: Result } & Pick<Answer, 'attempts' | 'alsoHolds' | 'open'>>
}

export async function detailOf (seed: number, investigators: Investigator[], signal?: AbortSignal): Promise<Detail> {
  await using service = openBench()
  const answers: Detail['answers'] = []
  for (const investigator of investigators) {
    await using opened = await openCase(service, seed)
    const startMs = performance.now()
    const answer = await investigator.answer(opened, signal)
    const { attempts, alsoHolds, open } = answer
    answers.push({ result: score(investigator.name, opened, answer, (performance.now() - startMs) / 1000), attempts, alsoHolds, open })
  }
  await using opened = await openCase(service, seed)
  const { variant, twists, truth, question, production } = opened
  const evidence = await readEvidence(production, question.scope, { reader: 'verifier', statements: question.statements, signal })
  const ofInjected = truth.injected.map(fault => {
    const { checks } = verify({ ...fault, cites: [], proposal: { kind: 'review' } }, evidence)
    // The last is the check of the citations, and none were given.
    return { finding: describe(fault), checks: checks.slice(0, -1).filter(check => check.about !== 'proposal') }
  })
  return { seed, variant, twists, truth, question, evidence, ofInjected, answers }
}
