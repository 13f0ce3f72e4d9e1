import { CAUSES } from '../../verifier/causes.ts'
import type { Cause, CauseId } from '../../verifier/types.ts'
import type { Fact } from './facts/fact.ts'

const OFFERED = 4

/**
 * The few causes to offer: those of the stages that the facts speak of, nearest first by the words that their summary and
 * example share with the facts. No check is run, since that would hand the model its answer.
 */
export function shortlist (facts: Fact[], struck: CauseId[]): CauseId[] {
  const telling = facts.filter(fact => fact.stages.some(stage => stage !== 'done'))
  const words = wordsOf((telling.length > 0 ? telling : facts).map(fact => fact.text).join(' '))
  return causesOfStages(facts, struck)
    .map(id => ({ id, nearness: nearness(words, CAUSES[id]) }))
    .toSorted((a, b) => b.nearness - a.nearness)
    .slice(0, OFFERED)
    .map(({ id }) => id)
}

export function nearestFacts (facts: Fact[], cause: CauseId): Fact[] {
  return facts.toSorted((a, b) => nearness(wordsOf(b.text), CAUSES[cause]) - nearness(wordsOf(a.text), CAUSES[cause]))
}

export function causesOfStages (facts: Fact[], struck: CauseId[]): CauseId[] {
  const stages = new Set(facts.flatMap(fact => fact.stages))
  return Object.values(CAUSES).filter(cause => !struck.includes(cause.id) && cause.stages.some(stage => stages.has(stage)))
    .map(cause => cause.id)
}

/** The cosine of the two texts' word sets, a word weighing more the fewer causes use it. */
function nearness (words: Set<string>, cause: Cause): number {
  const own = [...vocabulary.get(cause) ?? []]
  const weight = (some: string[]): number => some.reduce((sum, word) => sum + rarity(word) ** 2, 0)
  return weight(own.filter(word => words.has(word))) / Math.sqrt(weight(own))
}

const wordsOf = (text: string): Set<string> =>
  new Set(text.replace(/“[^”]*”/g, ' ').toLowerCase().match(/[a-z]{2,}|\d{3}/g)?.map(word => word.slice(0, 6)))

const vocabulary = new Map(Object.values(CAUSES).map(cause => [cause, wordsOf(`${cause.summary} ${cause.example}`)]))

const rarity = (word: string): number => Math.log(vocabulary.size / [...vocabulary.values()].filter(words => words.has(word)).length)
