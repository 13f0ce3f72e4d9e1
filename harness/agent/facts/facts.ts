import type { Evidence } from '../../../production/model/evidence.ts'
import type { Fact } from './fact.ts'
import { hopFacts } from './hops.ts'
import { intakeFacts } from './intake.ts'
import { queueFacts } from './queues.ts'
import { routingFacts } from './routing.ts'
import { surroundingFacts } from './surroundings.ts'
import { transformFacts } from './transforms.ts'

const FACTS_MAX = 24

/** The evidence as a model is shown it, in the order of the message's path. What is left out is said, never dropped silently. */
export function factsOf (evidence: Evidence): Fact[] {
  const all = [intakeFacts, routingFacts, transformFacts, queueFacts, hopFacts, surroundingFacts].flatMap(facts => facts(evidence))
  const facts = [...new Map(all.map(each => [each.text, each])).values()]
  if (facts.length <= FACTS_MAX) return facts
  const isQuiet = (each: Fact): number => Number(each.stages.every(stage => stage === 'done'))
  const kept = new Set(facts.toSorted((a, b) => isQuiet(a) - isQuiet(b)).slice(0, FACTS_MAX))
  return [...facts.filter(each => kept.has(each)), { text: `${facts.length - FACTS_MAX} more facts are not shown.`, refs: [], stages: [], about: {} }]
}
