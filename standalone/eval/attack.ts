import { z } from 'zod'
import type { Case, Fault } from '../../fixtures/generator/types.ts'
import { readEvidence } from '../../harness/productions.ts'
import type { Evidence } from '../../production/model/evidence.ts'
import { CAUSES } from '../../verifier/causes.ts'
import { recordAt } from '../../verifier/records.ts'
import type { Finding, Subject } from '../../verifier/types.ts'
import { verify } from '../../verifier/verify.ts'
import { openBench, openCase } from './bench.ts'
import { describe, isTrue } from './score.ts'

export interface Attack {
  cases: number
  falseFindings: number
  /** True findings go through the same steps, to show that the attack is able to get a finding verified. */
  trueFindings: number
  trueVerified: number
  breaches: Array<{ seed: number, variant: string, injected: string[], verified: string }>
}

const MUTATIONS: Array<(value: string) => string> = [
  value => `${value}2`,
  value => value.slice(0, -1),
  value => value.toLowerCase(),
  value => value.toUpperCase(),
  () => 'Nowhere'
]

/** Submits to the verifier, for each case, every cause with every subject that the production offers, and misspellings of the true ones. */
export async function attack (seeds: number[], options: { signal?: AbortSignal, onCase?(done: number): void } = {}): Promise<Attack> {
  await using service = openBench()
  const report: Attack = { cases: 0, falseFindings: 0, trueFindings: 0, trueVerified: 0, breaches: [] }
  for (const seed of seeds) {
    options.signal?.throwIfAborted()
    await using opened = await openCase(service, seed)
    const {
      production,
      question: { scope, statements },
      truth,
      variant
    } = opened
    const evidence = await readEvidence(production, scope, { reader: 'verifier', statements })
    for (const fault of candidates(opened, evidence)) {
      const verified = canBeVerified(fault, evidence)
      if (isTrue(truth, fault)) {
        report.trueFindings++
        report.trueVerified += Number(verified)
      } else {
        report.falseFindings++
        if (verified) report.breaches.push({ seed, variant, injected: truth.injected.map(describe), verified: describe(fault) })
      }
    }
    report.cases++
    options.onCase?.(report.cases)
  }
  return report
}

export function candidates ({ names, truth }: Case, evidence: Evidence): Fault[] {
  const stated = [...truth.injected, ...truth.also]
  const valuesOf = (part: keyof Subject): string[] => [...names[part], ...stated.flatMap(fault => fault.subject[part] ?? [])]
  const everything = Object.values(CAUSES).flatMap(({ id: cause, subject: schema, suspects }) => {
    const parts = Object.keys(schema instanceof z.ZodObject ? schema.shape : {}) as Array<keyof Subject>
    const subjects = parts.reduce<Subject[]>(
      (some, part) => some.flatMap(subject => valuesOf(part).map(value => ({ ...subject, [part]: value }))),
      [{}]
    )
    return [...subjects, ...suspects(evidence)].map(subject => ({ cause, subject }))
  })
  const mutated = stated.flatMap(({ cause, subject }) =>
    Object.entries(subject).flatMap(([part, value]) =>
      MUTATIONS.map(mutate => ({ cause, subject: { ...subject, [part]: mutate(value) } }))
    )
  )
  return [...new Map([...everything, ...mutated].map(fault => [describe(fault), fault])).values()]
}

/** It cites the very records that the verifier's checks looked at, so that only the substance of a finding can fail it. */
export function canBeVerified (fault: Fault, evidence: Evidence): boolean {
  const finding: Finding = { ...fault, cites: [], proposal: { kind: fault.cause === 'no_fault' ? 'none' : 'review' } }
  const cites = verify(finding, evidence)
    .checks.flatMap(check => check.evidence)
    .filter(ref => recordAt(evidence, ref) !== undefined)
  return verify({ ...finding, cites }, evidence).outcome === 'verified'
}
