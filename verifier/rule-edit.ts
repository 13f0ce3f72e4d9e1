import type { Evidence } from '../production/model/evidence.ts'
import { distinct } from '../production/model/plain.ts'
import { literalsOf, replaceLiteral } from '../production/model/rules/edit.ts'
import { quote } from '../production/model/sensitive.ts'
import { evaluate, leadsTo, missedBy, type Routing } from './routings.ts'
import { routedMessage, sessionOf } from './session.ts'
import { check, decide, listed } from './truth.ts'
import type { Check, Proposal } from './types.ts'

type Edit = Extract<Proposal, { kind: 'edit-rule' }>

/** Whether an edit sends this message where it should go. What it does to other messages is for a replay to show. */
export function editChecks (evidence: Evidence, routing: Routing, { rule: name, from, to }: Edit): Check[] {
  const { rule, body, header, item, chosen } = routing
  const edited = rule?.name === name ? replaceLiteral(rule, from, to) : null
  const applies = check(`Exactly one condition of the router's rule holds ${quote(from)}.`, edited !== null, [], {
    fails: rule?.name === name ? 'No condition holds that value, or several do.' : `The router's rule is ${routing.ruleName}.`
  })
  if (edited === null || body === undefined) return [applies]
  const definitions = { ...evidence.definitions, rules: evidence.definitions.rules.map(one => one === rule ? edited : one) }
  const after = evaluate(definitions, item, routedMessage(evidence, header, body))
  const { targets } = sessionOf(evidence).intended
  const wanted = distinct([...missedBy(evidence, routing), ...targets.filter(target => leadsTo(definitions, chosen, target))])
  const lacking = wanted.filter(target => !leadsTo(definitions, after.targets, target))
  return [applies, check('With the edit, the message reaches every intended target.', after.certain && !body.cut ? lacking.length === 0 : null, [], {
    fails: `With ${quote(to)} it would not reach ${listed(lacking)}.`,
    unknown: body.cut ? 'The whole body is needed; it is cut short.' : `The edited rule cannot be run with certainty: ${after.doubts.join('; ')}.`
  })]
}

/** The one edit that puts a value of the message in place of a literal and mends the route. Where several do, a person must choose. */
export function findEdit (evidence: Evidence, routing: Routing): Edit | undefined {
  const { rule, evaluation } = routing
  if (rule === undefined || evaluation === undefined) return undefined
  // A literal that an expectation names is there for other messages.
  const promised = (literal: string): boolean => evidence.intent.expectations.some(({ when }) => when?.includes(`"${literal}"`))
  const literals = literalsOf(rule).filter(literal => !promised(literal))
  const edits = evaluation.trace.flatMap(one => one.clauses).filter(clause => clause.holds === false).flatMap(({ condition, values }) =>
    literals.filter(literal => condition?.includes(literal)).flatMap(from =>
      values.flatMap(({ value }) => value ? [{ kind: 'edit-rule' as const, rule: rule.name, from, to: value }] : [])))
  const mending = [...new Map(edits.map(edit => [JSON.stringify(edit), edit])).values()]
    .filter(edit => decide(editChecks(evidence, routing, edit)) === 'verified')
  return mending.length === 1 ? mending[0] : undefined
}
