import { partsUnder } from '../definitions/rule.ts'
import type { Clause, Rule, RuleDefinition, Step } from '../definitions/types.ts'
import { effectiveRange } from '../rules/compile.ts'
import { constantValue } from './conditions.ts'
import { problem, type Problem } from './problem.ts'

/** A rule that returns for every message that it applies to (`condition` null), or for every one that meets a condition. */
interface Exit { rule: Rule, label: string, condition: string | null }

export const labelOf = (rule: Rule, number: number): string => `rule#${number}${rule.name && `(${rule.name})`}`

export function * inspectSets ({ name, sets }: RuleDefinition): Generator<Problem> {
  const ranges = sets.map(effectiveRange)
  for (const [index, range] of ranges.entries()) {
    const where = `${name} ruleSet#${index + 1}`
    const [begin, end] = [range?.begin ?? '', range?.end || '9']
    const earlier = ranges.slice(0, index).findIndex(other => other && other.begin <= end && begin <= (other.end || '9'))
    const other = ranges[earlier]
    if (!range || begin > end) yield problem('bad_dates', where, 'Its effective dates cannot be read, or end before they begin.')
    else if (other && other.begin <= begin && end <= (other.end || '9')) {
      yield problem('unreachable', where, `ruleSet#${earlier + 1} comes first and is in effect whenever this one is.`)
    } else if (other) yield problem('overlapping_sets', where, `Its dates overlap those of ruleSet#${earlier + 1}, and only one set runs.`)
  }
}

/** Rules and actions that an earlier `return` always keeps messages from. */
export function * inspectReach (steps: Step[], where: string): Generator<Problem> {
  let exits: Exit[] = []
  let number = 0
  let returned = false
  for (const step of steps) {
    const label = step.kind === 'rule' ? labelOf(step, ++number) : `<${step.kind}>`
    if (step.kind === 'rule' && step.disabled) continue
    if (returned) yield problem('unreachable', `${where} ${label}`, 'It comes after a return.')
    returned ||= step.kind === 'return'
    if (step.kind === 'rule' && !returned) {
      yield * inspectClauses(step, exits.filter(exit => covers(exit.rule, step)), `${where} ${label}`)
      exits.push(...exitsOf(step, label))
    }
    // After an assignment the same condition may come out differently.
    if (partsUnder([step]).some(part => 'property' in part)) exits = exits.filter(exit => exit.condition === null)
  }
}

function * inspectClauses (rule: Rule, exits: Exit[], where: string): Generator<Problem> {
  const always = exits.find(exit => exit.condition === null)
  if (always) {
    if (rule.clauses.length > 0) yield problem('unreachable', where, `${always.label} returns first for every message that it applies to.`)
    return
  }
  const tried = new Map(exits.map(exit => [exit.condition, `${exit.label} returns on the same condition first.`]))
  let taken: string | undefined
  for (const [index, { condition }] of plainClauses(rule).entries()) {
    const clause = condition === null ? 'otherwise' : `when#${index + 1}`
    const why = taken ?? tried.get(condition)
    if (why) yield problem('unreachable', `${where}:${clause}`, why)
    if (constantValue(condition)) taken ??= `${clause} is always true, and only the first true clause runs.`
    if (condition !== null) tried.set(condition, `${clause} has the same condition, and only the first true clause runs.`)
  }
}

const plainClauses = (rule: Rule): Clause[] => rule.clauses.filter(clause => 'condition' in clause)

function exitsOf (rule: Rule, label: string): Exit[] {
  const exits: Exit[] = []
  for (const { condition, steps } of plainClauses(rule)) {
    if (!steps.some(step => step.kind === 'return')) break
    exits.push({ rule, label, condition: constantValue(condition) ? null : condition })
  }
  return exits
}

/** Every message that meets the constraints of `later` meets those of `earlier`. */
const covers = (earlier: Rule, later: Rule): boolean => earlier.constraints.every(({ name, value }) => value === '' ||
  later.constraints.some(other => other.name === name && other.value !== '' && other.value.split(',').every(each => value.split(',').includes(each))))
