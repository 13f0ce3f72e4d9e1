import { noDefinitions } from '../definitions/types.ts'
import { compileCondition } from '../rules/compile.ts'
import { isBuiltIn } from '../rules/evaluate.ts'
import { type Expression, nodesOf, tryExpression } from '../rules/expression.ts'
import { PURE_FUNCTIONS } from '../rules/functions.ts'
import { propertyKey } from '../rules/properties.ts'
import type { RoutedMessage, Truth } from '../rules/types.ts'
import { Undecidable } from '../rules/values.ts'
import { problem, type Problem } from './problem.ts'

const NOTHING_KNOWN: RoutedMessage = { content: { kind: 'text', text: '' }, className: '' }
/** With an empty second argument, these give one answer whatever the first is. */
const WHEN_EMPTY = new Map([['[', true], ['contains', true], ['startswith', true], ['doesnotcontain', false], ['doesnotstartwith', false]])

/** The condition's value for every message, or null when it depends on the message. */
export function constantValue (condition: string | null): Truth {
  if (condition === null) return true
  const expression = tryExpression(condition)
  return expression.kind === 'broken' ? null : compileCondition(condition, noDefinitions())(NOTHING_KNOWN).holds ?? byShape(expression, condition)
}

/** Faults in the text of an expression. */
export function * inspectExpression (text: string, where: string): Generator<Problem> {
  const expression = tryExpression(text)
  if (expression.kind === 'broken') {
    yield problem('bad_expression', where, `${text.slice(0, 200) || 'An empty expression'} cannot be read: ${expression.problem}.`)
    return
  }
  for (const node of nodesOf(expression)) {
    const suspect = (why: string) => problem('suspect_expression', where, `${text.slice(node.start, node.end).slice(0, 200)}: ${why}`)
    if (node.kind === 'ambiguous') yield suspect('IRIS compares before it adds or joins, and & is not "and". Add brackets, or write &&.')
    if (node.kind === 'binary' && node.operator === '&' && node.operands.every(isComparison)) yield suspect('& joins text. "And" is &&.')
    if (node.kind === 'logic' && node.operands.some(operand => operand.kind === 'string')) {
      yield suspect(`one side of ${node.operator} is a bare string, which is compared with nothing.`)
    }
    if (node.kind === 'binary' && /^[<>]/.test(node.operator) && node.operands.some(each => each.kind === 'string' && /^\p{L}/u.test(each.value))) {
      yield suspect(`${node.operator} compares numbers, and text counts as 0.`)
    }
    if (node.kind !== 'call') continue
    const [name, second] = [node.name.toLowerCase(), node.operands[1]]
    if (!isBuiltIn(name)) yield problem('not_evaluated', where, `${node.name} is not a built-in function, so routes through it are uncertain.`)
    if (second?.kind !== 'string') continue
    if (/^(not)?in$/.test(name) && /, | ,/.test(second.value)) yield suspect('the spaces beside the commas are part of the items.')
    if (/like$|match/.test(name)) yield * inspectPattern(name, second.value, where)
  }
}

function inspectPattern (name: string, pattern: string, where: string): Problem[] {
  try {
    PURE_FUNCTIONS.get(name)?.('', pattern)
    return []
  } catch (error) {
    if (error instanceof Undecidable) return [problem('suspect_expression', where, `${error.message}: ${pattern.slice(0, 200)}`)]
    throw error
  }
}

const isComparison = (node: Expression) => node.kind === 'binary' && /[=<>[]/.test(node.operator)

/** Finds `x!="A"||x!="B"`, `x="A"&&x="B"` and tests against nothing, whatever x is. */
function byShape (node: Expression, text: string): Truth {
  if (node.kind === 'number' || node.kind === 'string') return constantValue(text.slice(node.start, node.end))
  if (node.kind === 'unary' && node.operator === '!') {
    const inner = byShape(node.operands[0]!, text)
    return inner === null ? null : !inner
  }
  if (node.kind === 'call' || node.kind === 'binary') {
    const second = node.operands[1]
    const empty = !second || (second.kind === 'string' && second.value === '')
    return empty ? WHEN_EMPTY.get(node.kind === 'call' ? node.name.toLowerCase() : node.operator) ?? null : null
  }
  if (node.kind !== 'logic') return null
  const deciding = node.operator === '||'
  const flatten = (each: Expression): Expression[] => each.kind === 'logic' && each.operator === node.operator ? each.operands.flatMap(flatten) : [each]
  const operands = flatten(node)
  const values = operands.map(operand => byShape(operand, text))
  if (values.includes(deciding) || clashes(operands, deciding ? '!=' : '=')) return deciding
  return values.includes(null) ? null : !deciding
}

/** One property is tested with `operator` against two different strings, or with both operators against one. */
function clashes (operands: Expression[], operator: string): boolean {
  const tests = operands.flatMap(node => {
    if (node.kind !== 'binary' || !node.operator.endsWith('=') || /^[<>]/.test(node.operator)) return []
    const property = node.operands.find(each => each.kind === 'property')
    const literal = node.operands.find(each => each.kind === 'string')
    return property && literal && 'value' in literal ? [{ key: propertyKey(property.path), same: node.operator === operator, value: literal.value }] : []
  })
  return Map.groupBy(tests, test => test.key).values().some(group => {
    const values = new Set(group.filter(test => test.same).map(test => test.value))
    return values.size > 1 || group.some(test => !test.same && values.has(test.value))
  })
}
