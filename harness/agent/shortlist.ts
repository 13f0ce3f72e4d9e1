import { CAUSES } from '../../verifier/causes.ts'
import type { Cause, CauseId } from '../../verifier/types.ts'
import type { Fact } from './facts/fact.ts'

const OFFERED = 4
const GRADES = 4

/**
 * The few causes to offer: those of the stages that the facts speak of, nearest first by the words that their example shares
 * with a fact. No check is run, since that would hand the model its answer.
 */
export function shortlist (facts: Fact[], struck: CauseId[]): CauseId[] {
  // That a hop went well says less than that something went wrong.
  const weight = (fact: Fact): number => fact.stages.every(stage => stage === 'done') ? 0.4 : 1
  const worded = facts.map(fact => ({ fact, words: wordsOf(fact.text) }))
  return causesOfStages(facts, struck)
    .map(id => ({ id, nearness: Math.max(...worded.map(({ fact, words }) => weight(fact) * nearness(fact, CAUSES[id], words))) }))
    .toSorted((a, b) => b.nearness - a.nearness)
    .slice(0, OFFERED)
    .map(({ id }) => id)
}

/** Of equally near facts the later comes first, being further along the message's path. */
export function nearestFacts (facts: Fact[], cause: CauseId): Fact[] {
  return facts.toReversed().sort((a, b) => nearness(b, CAUSES[cause]) - nearness(a, CAUSES[cause]))
}

export function causesOfStages (facts: Fact[], struck: CauseId[]): CauseId[] {
  const stages = new Set(facts.flatMap(fact => fact.stages))
  return Object.values(CAUSES).filter(cause => !struck.includes(cause.id) && cause.stages.some(stage => stages.has(stage)))
    .map(cause => cause.id)
}

/**
 * The best cosine between a fact and a sentence of the example, a word weighing more the fewer causes use it. It is rounded, so that
 * near ties keep the causes' own order, in which one stands before those that it can bring about.
 */
function nearness (fact: Fact, cause: Cause, words = wordsOf(fact.text)): number {
  if (!cause.stages.some(stage => fact.stages.includes(stage))) return 0
  const cosines = (signs.get(cause) ?? [])
    .map(sign => weightOf(sign.intersection(words)) / Math.sqrt(weightOf(sign) * weightOf(words)) || 0)
  return Math.round(Math.max(...cosines) * GRADES)
}

/** Quoted values and the site's names, which begin with a capital, say nothing of a cause. */
const wordsOf = (text: string): Set<string> =>
  new Set(text.replace(/“[^“”]*”/g, ' ').match(/(?<![\w.])(?:[a-z]{2,}|\d{3})(?!\w)/g)?.map(word => word.slice(0, 6)))

const signs = new Map(Object.values(CAUSES).map(cause => [cause, cause.example.split('. ').map(wordsOf)]))

const users = Map.groupBy(Object.values(CAUSES).flatMap(cause => [...wordsOf(cause.example)]), word => word)

const weightOf = (words: Set<string>): number =>
  words.values().reduce((sum, word) => sum + Math.log(signs.size / (users.get(word)?.length ?? signs.size)) ** 2, 0)
