import type { Evidence } from '../../../production/model/evidence.ts'
import { isUnfinished } from '../../../production/model/records.ts'
import type { RuleTrace } from '../../../production/model/rules/types.ts'
import { quote } from '../../../production/model/sensitive.ts'
import { findItem } from '../../../production/model/settings.ts'
import { isTrouble } from '../../../verifier/answer.ts'
import { lookUpsInRule } from '../../../verifier/causes/lookup-miss.ts'
import { missedBy, routingsOf, type Routing } from '../../../verifier/routings.ts'
import { sessionOf } from '../../../verifier/session.ts'
import { errorInWords, isFromSending } from './errors.ts'
import { fact, type Fact } from './fact.ts'
import { lookUpFact } from './transforms.ts'

/** What each router chose, and for a choice that nobody wanted, the values that its rule saw. */
export function routingFacts (evidence: Evidence): Fact[] {
  const { intended } = sessionOf(evidence)
  return [
    ...intended.targets.length > 0 ? [fact(`It was meant for ${intended.targets.join(' and ')}.`, ['intent'])] : [],
    ...routingsOf(evidence).filter(routing => routing.ruleLog ?? !isUnfinished(routing.header))
      .flatMap(routing => factsOf(routing, evidence))
  ]
}

function factsOf (routing: Routing, evidence: Evidence): Fact[] {
  const { item, header, chosen, ruleLog, rule, logs } = routing
  const refs = [header.ref, ...ruleLog ? [ruleLog.ref] : [], ...rule ? [rule.ref] : []]
  // A router that awaits an operation repeats that operation's error, which is told with the hop.
  const errors = logs.filter(row => isTrouble(row) && !isFromSending(row.error)).map(row =>
    fact(`Router ${item} logged ${errorInWords(row.error)}.`, [header.ref, row.ref], ['routing', 'transform'], { item }))
  const strangers = evidence.definitions.productions.length === 0 ? [] : chosen.filter(target => !findItem(evidence.definitions, target))
  const undispatched = logs.flatMap(({ error }) => error.codes.includes('ErrBusinessDispatchNameNotRegistered') ? error.target ?? [] : [])
  const unknown = [...new Set([...strangers, ...undispatched])].map(target =>
    fact(`Its rule names the target ${target}, and the production has no item of that name.`, refs, ['routing'], { item, target }))
  const missed = missedBy(evidence, routing)
  if (errors.length > 0 || unknown.length > 0) return [...errors, ...unknown]
  if (chosen.length > 0 && missed.length === 0) return [fact(`Router ${item} chose ${chosen.join(' and ')}.`, refs)]
  const lookUps = lookUpsInRule(evidence, routing).flatMap(({ table, key }) => lookUpFact(table, key, refs, evidence))
  const choice = chosen.length > 0 ? `chose ${chosen.join(' and ')}, not ${missed.join(' or ')}` : 'sent it nowhere'
  return [fact(`Router ${item} ${choice}.`, refs, ['routing'], { item, rule: routing.ruleName }), ...ruleFacts(routing, missed, refs), ...lookUps]
}

function ruleFacts ({ item, ruleName, evaluation }: Routing, missed: string[], refs: string[]): Fact[] {
  const rules = evaluation?.trace.filter(rule => !rule.disabled) ?? []
  const said = (text: string): Fact => fact(text, refs, ['routing'], { item, rule: ruleName })
  const entered = rules.filter(rule => rule.constraints.every(constraint => constraint.holds !== false))
  if (rules.length > 0 && entered.length === 0) {
    const failed = rules.flatMap(rule => rule.constraints.filter(constraint => constraint.holds === false)).slice(0, 1)
    const shown = failed.map(({ name, value, wanted }) => `${name} is ${quote(value ?? '')}, not ${quote(wanted, 60)}`).join('; ')
    return [said(`The constraints of every rule failed, so no condition was tried: ${shown}.`)]
  }
  const clauses = entered.flatMap(rule => rule.clauses)
  const stops = clauses.filter(clause => clause.holds && clause.returns && clause.targets.length === 0)
    .map(clause => said(`A clause that returns without sending matched: ${conditionOf(clause)}.`))
  const misses = clauses.filter(clause =>
    clause.holds === false && (missed.length === 0 || clause.targets.some(target => missed.includes(target))))
  const takes = misses.length > 0 ? [] : clauses.filter(clause => clause.holds && clause.condition !== null && clause.targets.length > 0)
  return [
    ...stops,
    ...[...stops.length > 0 ? [] : misses, ...takes].slice(0, 3).map(clause => ({
      ...said(`The rule's condition for ${clause.targets.join(' and ') || 'stopping'} was ${clause.holds}: ${conditionOf(clause)}.`),
      compared: clause.holds ? [] : comparedIn(clause)
    }))
  ]
}

type Clause = RuleTrace['clauses'][number]

function conditionOf ({ condition, values }: Clause): string {
  const seen = values.map(({ value }) => value === null ? 'an unknown value' : quote(value, 60))
  return `${condition ?? 'otherwise'}${seen.length > 0 ? `, and the message has ${seen.join(', ')}` : ''}`
}

function comparedIn ({ condition, values }: Clause): NonNullable<Fact['compared']> {
  const literals = [...(condition ?? '').matchAll(/"((?:[^"]|"")*)"/g)].map(match => (match[1] ?? '').replaceAll('""', '"'))
  const seen = values.flatMap(({ value }) => value === null || literals.includes(value) ? [] : [value])
  return literals.filter(literal => !values.some(({ value }) => value === literal))
    .flatMap(literal => seen.map(value => ({ literal, value })))
}
