import { planOf } from '../../fixtures/generator/generate.ts'
import type { CauseId } from '../../verifier/types.ts'
import { openBench, openCase } from './bench.ts'
import type { Investigator } from './investigators.ts'
import { openResults } from './results-file.ts'
import { score, type Result } from './score.ts'

export interface Evaluation {
  seeds: number[]
  investigators: Investigator[]
  /** Each result is added to it as it comes, and those that it holds already are not run again. */
  resultsFile?: string
  signal?: AbortSignal
  onResult? (result: Result, done: number, total: number): void
}

/** Each investigator gets the case built afresh, since reading a production lets its time pass. */
export async function evaluate ({ seeds, investigators, resultsFile, signal, onResult }: Evaluation): Promise<Result[]> {
  const kept = resultsFile === undefined ? undefined : openResults(resultsFile)
  await using service = openBench()
  const results: Result[] = []
  for (const investigator of investigators) {
    for (const seed of seeds) {
      signal?.throwIfAborted()
      const earlier = kept?.find(investigator.name, seed)
      if (earlier) {
        results.push(earlier)
        continue
      }
      await using opened = await openCase(service, seed)
      const startMs = performance.now()
      const answer = await investigator.answer(opened, signal)
      const result = score(investigator.name, opened, answer, Math.round(performance.now() - startMs) / 1000)
      kept?.add(result)
      results.push(result)
      onResult?.(result, results.length, seeds.length * investigators.length)
    }
  }
  return results
}

/** The first `count` seeds from `first` on whose cases are of these causes (default: any), and decidable if so asked. */
export function seedsFrom (first: number, count: number, only: { causes?: CauseId[], decidable?: boolean } = {}): number[] {
  const seeds: number[] = []
  for (let seed = first; seeds.length < count; seed++) {
    const { cause, variant } = planOf(seed)
    if ((!only.causes?.length || only.causes.includes(cause)) && !(only.decidable && variant.undecidable)) seeds.push(seed)
  }
  return seeds
}
