import type { Clause, Definitions, ProductionDefinition, Rule, RuleDefinition, Step } from '../definitions/types.ts'
import { commaList } from '../definitions/xml.ts'
import { isKnownConstraint } from '../rules/constraints.ts'
import { readsTable } from '../rules/evaluate.ts'
import { nodesOf, tryExpression } from '../rules/expression.ts'
import { findRule } from '../settings.ts'
import { constantValue, inspectExpression } from './conditions.ts'
import { docTypesOf, inspectPath } from './paths.ts'
import { problem, type Problem } from './problem.ts'
import { nearMiss } from './production.ts'
import { inspectReach, inspectSets, labelOf } from './reach.ts'

interface Surroundings {
  definitions: Definitions
  /** The productions that the rule runs in, with the names of their items. */
  productions: Array<{ name: string, items: Set<string> }>
  /** The schema categories that services give to this rule's routers. */
  categories: string[]
  hl7: boolean
  docTypes: string[]
}

export function inspectRule (rule: RuleDefinition, definitions: Definitions): Problem[] {
  const routersIn = (production: ProductionDefinition) => production.items
    .filter(item => item.settings.some(({ name, value }) => name === 'BusinessRuleName' && value.trim() === rule.name)).map(item => item.name)
  const users = definitions.productions.filter(production => routersIn(production).length > 0)
  const productions = users.length > 0 ? users : definitions.productions.filter(production => production.name === rule.production)
  const senders = users.flatMap(production => {
    const routers = routersIn(production)
    return production.items.filter(item =>
      item.settings.some(({ name, value }) => name === 'TargetConfigNames' && commaList(value).some(target => routers.includes(target))))
  })
  const around: Surroundings = {
    definitions,
    productions: productions.map(({ name, items }) => ({ name, items: new Set(items.map(item => item.name)) })),
    categories: senders.flatMap(item => item.settings)
      .filter(({ name, value }) => name === 'MessageSchemaCategory' && /^[^,=:]+$/.test(value)).map(({ value }) => value.trim()),
    hl7: rule.context.includes('HL7'),
    docTypes: []
  }
  return [...inspectSets(rule), ...rule.sets.flatMap((set, index) =>
    [...inspectParts(set.steps, rule.sets.length > 1 ? `${rule.name} ruleSet#${index + 1}` : rule.name, around)])]
}

function * inspectParts (parts: Array<Step | Clause>, where: string, around: Surroundings): Generator<Problem> {
  yield * inspectReach(parts.filter(part => 'kind' in part), where)
  let [rules, clauses] = [0, 0]
  for (const part of parts) {
    if ('condition' in part) yield * inspectClause(part, `${where}:${part.condition === null ? 'otherwise' : `when#${++clauses}`}`, around)
    else if (part.kind === 'rule') yield * inspectOneRule(part, `${where} ${labelOf(part, ++rules)}`, around)
    else if (part.kind === 'foreach') yield * inspectParts(part.clauses, `${where} foreach`, around)
    else if (part.kind === 'send') yield * inspectNames(part.targets, 'unknown_target', where, around)
    else if ('value' in part && part.value !== '') yield * inspectReads(part.value, where, around)
    else if (part.kind === 'delegate' && !findRule(around.definitions, part.ruleName)) {
      yield problem('not_given', where, `It delegates to ${part.ruleName}, which is not among the files.`)
    }
  }
}

function * inspectOneRule (rule: Rule, where: string, around: Surroundings): Generator<Problem> {
  if (rule.disabled) return
  for (const { name, value } of rule.constraints) {
    if (name === 'source') yield * inspectNames(commaList(value), 'unknown_source', where, around)
    if (value !== '' && !isKnownConstraint(name)) yield problem('not_evaluated', where, `The constraint ${name} is not one of IRIS's own.`)
  }
  yield * inspectParts(rule.clauses, where, { ...around, docTypes: docTypesOf(rule, around.categories, around.definitions.schemas) })
}

function * inspectClause ({ condition, steps }: Clause, where: string, around: Surroundings): Generator<Problem> {
  // A bare 1 or 0 is how the rule editor says "always" and "never".
  if (condition !== null && !/^\s*[01]\s*$/.test(condition)) {
    yield * inspectReads(condition, where, around)
    const value = constantValue(condition)
    if (value !== null) yield problem(value ? 'always_true' : 'always_false', where, `${condition.slice(0, 200)} is ${value} for every message.`)
  }
  yield * inspectParts(steps, where, around)
}

function * inspectReads (text: string, where: string, { definitions, docTypes, hl7 }: Surroundings): Generator<Problem> {
  yield * inspectExpression(text, where)
  const expression = tryExpression(text)
  for (const node of expression.kind === 'broken' ? [] : nodesOf(expression)) {
    const [, object, path] = node.kind === 'property' ? /^(HL7|Document)\.([{[(].*)$/s.exec(node.path) ?? [] : []
    if (path && (hl7 || object === 'HL7')) yield * inspectPath(path, docTypes, definitions.schemas, where)
    const table = node.kind === 'call' && readsTable(node.name) ? node.operands[0] : undefined
    if (table?.kind === 'string' && !definitions.lookups.some(({ name }) => name === table.value)) {
      yield problem('not_given', where, `The lookup table ${table.value} is not among the files.`)
    }
  }
}

function inspectNames (names: string[], code: 'unknown_target' | 'unknown_source', where: string, { productions }: Surroundings): Problem[] {
  const verb = code === 'unknown_target' ? 'sends to' : 'takes messages from'
  return productions.flatMap(({ name: production, items }) => names.filter(name => !items.has(name))
    .map(name => problem(code, where, `It ${verb} ${name}, which is not in ${production}.${nearMiss(name, items)}`)))
}
