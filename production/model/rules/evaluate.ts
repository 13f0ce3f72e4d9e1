import type { LookupTable } from '../definitions/types.ts'
import { isMasked, quote } from '../sensitive.ts'
import { type Expression, tryExpression } from './expression.ts'
import { checkLength, PURE_FUNCTIONS } from './functions.ts'
import { compileProperty } from './properties.ts'
import type { Context, Evaluate, Scope } from './scope.ts'
import { formatTime } from './time-formats.ts'
import { calculate, compareNumbers, flag, isTrue, RuleError, toNumber, Undecidable, unknown, type Unknown, type Value } from './values.ts'

type Apply = (values: string[], scope: Scope) => Value

const OUTSIDE_STATE = ['schedule', 'infile', 'notinfile', 'infilecolumn']
const TABLE_FUNCTIONS = ['lookup', 'exists']

const OPERATORS: Record<string, (left: string, right: string) => string> = {
  '=': (left, right) => flag(left === right),
  '!=': (left, right) => flag(left !== right),
  '<': (left, right) => flag(compareNumbers(left, right) < 0),
  '>': (left, right) => flag(compareNumbers(left, right) > 0),
  '<=': (left, right) => flag(compareNumbers(left, right) <= 0),
  '>=': (left, right) => flag(compareNumbers(left, right) >= 0),
  '[': (left, right) => flag(left.includes(right)),
  '&': concatenate,
  _: concatenate
}

/** Compiles the text of an expression. One that cannot be read is unknown for every message. The result throws only `RuleError`. */
export function compileExpression (text: string, context: Context): Evaluate {
  return compileWhole(text, context, value => value)
}

/** As `compileExpression`, but a known result is always `1` or `0`. */
export function compileTest (text: string, context: Context): Evaluate {
  return compileWhole(text, context, value => flag(isTrue(value)))
}

export const readsTable = (name: string): boolean => TABLE_FUNCTIONS.includes(name.toLowerCase())

export const isBuiltIn = (name: string): boolean =>
  PURE_FUNCTIONS.has(name.toLowerCase()) || [...OUTSIDE_STATE, ...TABLE_FUNCTIONS, 'if', 'currentdatetime', 'rule'].includes(name.toLowerCase())

function compileWhole (text: string, context: Context, finish: (value: string) => string): Evaluate {
  const expression = tryExpression(text)
  if (expression.kind === 'broken') return constant(unknown(`An expression cannot be read: ${expression.problem}`))
  const evaluate = compile(expression, text, context)
  return scope => decided(evaluate, scope, finish)
}

function decided (evaluate: Evaluate, scope: Scope, finish: (value: string) => string): Value {
  try {
    const value = evaluate(scope)
    return typeof value === 'string' ? finish(value) : value
  } catch (error) {
    if (error instanceof Undecidable) return unknown(error.message)
    throw error
  }
}

const constant = (value: Value): Evaluate => () => value

const isHidden = (text: string) => isMasked(text) || text.includes('\uFFFD')

const truthOf = (value: string) => flag(isTrue(value))

const joined = (first: Unknown | undefined, second: Unknown): Unknown => first ? { doubts: [...first.doubts, ...second.doubts] } : second

function compile (node: Expression, text: string, context: Context): Evaluate {
  const operands = 'operands' in node ? node.operands.map(operand => compile(operand, text, context)) : []
  switch (node.kind) {
    case 'string': return constant(isHidden(node.value) ? unknown('A value in the rule is masked, or was not saved as UTF-8') : node.value)
    case 'number': return constant(decided(constant(node.value), {} as Scope, toNumber))
    case 'property': return shown(node.path, compileProperty(node.path, context))
    case 'logic': return logic(node.operator === '||' ? '1' : '0', operands)
    case 'ambiguous': return constant(unknown('A comparison is mixed with arithmetic or concatenation without brackets, so its order is unclear'))
    case 'call': {
      const call = compileCall(node, operands, context)
      // An infix test's result is plain from the values beside it.
      return node.start === node.operands[0]?.start ? call : shown(text.slice(node.start, node.end), call)
    }
    case 'unary': {
      const { operator } = node
      return applied(operands, operator === '!' ? ([value]) => flag(!isTrue(value!)) : ([value]) => calculate(operator, '0', value!))
    }
    case 'binary': {
      const [first, second] = operands as [Evaluate, Evaluate]
      const operate = OPERATORS[node.operator] ?? ((left, right) => calculate(node.operator, left, right))
      return scope => {
        const left = first(scope)
        const right = second(scope)
        if (typeof right !== 'string') return joined(typeof left === 'string' ? undefined : left, right)
        return typeof left === 'string' ? operate(left, right) : left
      }
    }
  }
}

function shown (expression: string, evaluate: Evaluate): Evaluate {
  return scope => {
    const value = evaluate(scope)
    if (scope.seen && !scope.seen.some(seen => seen.expression === expression)) {
      scope.seen.push({ expression, value: typeof value === 'string' ? value : null })
    }
    return value
  }
}

/** One operand equal to `deciding` settles the whole, even after an unknown one. */
function logic (deciding: string, operands: Evaluate[]): Evaluate {
  const otherwise = flag(deciding === '0')
  return scope => {
    let open: Unknown | undefined
    for (const operand of operands) {
      let value
      try {
        value = decided(operand, scope, truthOf)
      } catch (error) {
        if (open && error instanceof RuleError) return joined(open, unknown(`The rule may fail with ${error.message}`))
        throw error
      }
      if (value === deciding) return deciding
      if (typeof value !== 'string') open = joined(open, value)
    }
    return open ?? otherwise
  }
}

function applied (operands: Evaluate[], apply: Apply): Evaluate {
  return scope => {
    const values: string[] = []
    let open: Unknown | undefined
    for (const operand of operands) {
      const value = operand(scope)
      if (typeof value === 'string') values.push(value)
      else open = joined(open, value)
    }
    return open ?? apply(values, scope)
  }
}

function compileCall (node: Expression & { kind: 'call' }, operands: Evaluate[], context: Context): Evaluate {
  const name = node.name.toLowerCase()
  const pure = PURE_FUNCTIONS.get(name)
  const omitted = node.operands.map(operand => operand.start === operand.end)
  if (pure && omitted.includes(true)) return applied(operands, values => pure(...values.map((each, at) => omitted[at] ? undefined : each)))
  if (pure) return applied(operands, values => pure(...values))
  if (readsTable(name)) return applied(operands, tableFunction(name, context.definitions.lookups, node.operands[0]?.kind === 'string'))
  if (name === 'if') return choice(operands)
  if (name === 'currentdatetime') {
    const noClock = unknown('CurrentDateTime needs the server\'s time, which is not known')
    return applied(operands, ([format = ''], { message }) => message.localTime ? formatTime(message.localTime, format) : noClock)
  }
  const { callRule } = context
  if (name === 'rule' && callRule && operands.length === 1) return applied(operands, ([rule], scope) => callRule(rule!, scope))
  return constant(unknown(isBuiltIn(name)
    ? `${node.name} depends on the state of the server`
    : `${node.name} is not a built-in function, and a site's own may do anything`))
}

/** Both branches are evaluated, but only the one chosen has to be known. */
function choice (operands: Evaluate[]): Evaluate {
  return scope => {
    const [condition = '', yes = '', no = ''] = operands.map(operand => operand(scope))
    if (typeof condition === 'string') return isTrue(condition) ? yes : no
    return yes === no ? yes : condition
  }
}

const indexes = new WeakMap<LookupTable, { values: Map<string, string>, masked: boolean }>()

/** A table's name that is not `literal` may come from the message. */
function tableFunction (name: string, tables: LookupTable[], literal: boolean): Apply {
  const byName = new Map(tables.map(table => [table.name, table]))
  return ([tableName = '', key = '', fallback = '', mode = '0']) => {
    if (key === '' && (name === 'exists' || toNumber(mode) !== '2')) return name === 'exists' ? '0' : toNumber(mode) === '3' ? fallback : ''
    const table = byName.get(tableName)
    if (!table) return unknown(`The lookup table ${literal ? tableName : quote(tableName)} was not given`)
    if (!indexes.has(table)) indexes.set(table, { values: new Map(table.entries), masked: table.entries.some(([each]) => isHidden(each)) })
    const { values, masked } = indexes.get(table)!
    const value = key === '' ? undefined : values.get(key)
    if (value === undefined ? masked : name === 'lookup' && isHidden(value)) {
      return unknown(`The lookup table ${table.name} is masked, or was not saved as UTF-8`)
    }
    if (name === 'exists') return flag(value !== undefined)
    return value ?? (values.size > 0 || ['1', '3'].includes(toNumber(mode)) ? fallback : '')
  }
}

function concatenate (left: string, right: string): string {
  checkLength(left.length + right.length)
  return left + right
}
