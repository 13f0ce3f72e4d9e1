import { InputError } from '../input-error.ts'

const DEPTH_MAX = 200
const CHARACTERS_MAX = 200_000

/** `start` and `end` are offsets in the expression's text. */
export type Expression = { start: number, end: number } & (
  | { kind: 'string' | 'number', value: string }
  | { kind: 'property', path: string }
  | { kind: 'call', name: string, operands: Expression[] }
  | { kind: 'unary' | 'binary', operator: string, operands: Expression[] }
  | { kind: 'logic', operator: '&&' | '||', operands: Expression[] }
  /** A comparison and arithmetic or concatenation, mixed with no brackets. IRIS's documented order is not the usual one here. */
  | { kind: 'ambiguous', operands: Expression[] }
)

/** Loosest first. Comparisons, and functions written between their arguments, bind tighter than all of these. */
const LEVELS = [/\|\|/y, /&&/y, /&(?!&)|_/y, /[+-]/y, /[*/]/y]
const LOGIC_LEVELS = 2
const COMPARISON = /!=|<=|>=|[=<>[]/y
const NAME = /[%\p{L}][\p{L}\d]*/uy
const NUMBER = /(?:\d+\.?\d*|\.\d+)(?:[Ee][+-]?\d+)?/y
const CLOSERS: Record<string, string> = { '{': '}', '[': ']', '(': ')', '<': '>' }

/** Parses the rule language. The error names the column. */
export function parseExpression (text: string): Expression {
  if (text.length > CHARACTERS_MAX) throw new InputError(`the expression is longer than the limit of ${CHARACTERS_MAX} characters`)
  return new Parser(text).whole()
}

/** The expression, or why it cannot be read. */
export function tryExpression (text: string): Expression | { kind: 'broken', problem: string } {
  try {
    return parseExpression(text)
  } catch (error) {
    if (error instanceof InputError) return { kind: 'broken', problem: error.message }
    throw error
  }
}

export const nodesOf = (expression: Expression): Expression[] =>
  [expression, ...'operands' in expression ? expression.operands.flatMap(nodesOf) : []]

class Parser {
  readonly #text: string
  /** Comparisons that no bracket encloses yet. */
  readonly #bare = new Set<Expression>()
  #at = 0
  #depth = 0

  constructor (text: string) { this.#text = text }

  whole (): Expression {
    const expression = this.#level(0)
    if (this.#skipSpace() < this.#text.length) throw this.#error('expected an operator')
    return expression
  }

  #level (level: number): Expression {
    const pattern = LEVELS[level]
    if (!pattern) return this.#comparison()
    const [start, depth] = [this.#skipSpace(), this.#depth]
    let left = this.#level(level + 1)
    let chain: Expression[] | undefined
    for (let operator; (operator = this.#take(pattern));) {
      if (level >= LOGIC_LEVELS) this.#descend()
      const right = this.#level(level + 1)
      const span = { start, end: this.#at }
      if (level < LOGIC_LEVELS) {
        (chain ??= [left]).push(right)
        left = { ...span, kind: 'logic', operator: operator as '&&' | '||', operands: chain }
      } else if (this.#bare.has(left) || this.#bare.has(right)) left = { ...span, kind: 'ambiguous', operands: [left, right] }
      else left = { ...span, kind: 'binary', operator, operands: [left, right] }
    }
    this.#depth = depth
    return left
  }

  #comparison (): Expression {
    const [start, depth] = [this.#skipSpace(), this.#depth]
    // The documented order reads `-a<b` as `-(a<b)`.
    const signed = /^[+-]\s*[^\s\d.]/.test(this.#text.slice(start, start + 40))
    let left = this.#operand()
    for (;;) {
      const operator = this.#take(COMPARISON)
      const name = operator ? undefined : this.#take(NAME)
      if (!operator && !name) break
      this.#descend()
      const parts = { operands: [left, this.#operand()], start, end: this.#at }
      if (signed) left = { ...parts, kind: 'ambiguous' }
      else left = operator ? { ...parts, kind: 'binary', operator } : { ...parts, kind: 'call', name: name! }
      this.#bare.add(left)
    }
    this.#depth = depth
    return left
  }

  #operand (): Expression {
    this.#descend()
    const expression = this.#term(this.#skipSpace())
    this.#depth--
    return expression
  }

  #term (start: number): Expression {
    const operator = this.#take(/[!+-]/y)
    if (operator) return { kind: 'unary', operator, operands: [this.#operand()], start, end: this.#at }
    if (this.#take(/\(/y)) {
      const inner = this.#level(0)
      if (!this.#take(/\)/y)) throw this.#error('expected )')
      this.#bare.delete(inner)
      return inner
    }
    if (this.#text[start] === '"') return { kind: 'string', value: this.#string(), start, end: this.#at }
    const number = this.#take(NUMBER)
    if (number) return { kind: 'number', value: number, start, end: this.#at }
    const variable = this.#take(/@/y)
    const name = this.#take(NAME)
    if (!name) throw this.#error('expected a value')
    if (!variable && this.#take(/\(/y)) return { kind: 'call', name, operands: this.#arguments(), start, end: this.#at }
    while (this.#text[this.#at] === '.') this.#member()
    return { kind: 'property', path: this.#text.slice(start, this.#at), start, end: this.#at }
  }

  #arguments (): Expression[] {
    const operands: Expression[] = []
    if (this.#take(/\)/y)) return operands
    do {
      const start = this.#skipSpace()
      const omitted = this.#text[start] === ',' || this.#text[start] === ')'
      operands.push(omitted ? { kind: 'string', value: '', start, end: start } : this.#level(0))
    } while (this.#take(/,/y))
    if (!this.#take(/\)/y)) throw this.#error('expected , or )')
    return operands
  }

  /** `.Name`, `.Name(...)`, or a virtual path in any of its four kinds of bracket. */
  #member (): void {
    this.#at++
    if (!CLOSERS[this.#text[this.#at] ?? '']) {
      if (!this.#take(NAME)) throw this.#error('expected a property name or a path')
      if (this.#text[this.#at] !== '(') return
    }
    const opener = this.#text[this.#at]!
    let open = 0
    do {
      const character = this.#text[this.#at]
      if (character === undefined) throw this.#error(`expected ${CLOSERS[opener]}`)
      if (character === '"') this.#string()
      else {
        open += character === opener ? 1 : character === CLOSERS[opener] ? -1 : 0
        this.#at++
      }
    } while (open > 0)
  }

  #string (): string {
    const start = this.#at
    do {
      const close = this.#text.indexOf('"', this.#at + 1)
      if (close < 0) throw this.#error('this string never ends')
      this.#at = close + 1
    } while (this.#text[this.#at] === '"')
    return this.#text.slice(start + 1, this.#at - 1).replaceAll('""', '"')
  }

  /** Moves on only when the pattern matches, so that a node never ends in white space. */
  #take (pattern: RegExp): string | undefined {
    const before = this.#at
    pattern.lastIndex = this.#skipSpace()
    const found = pattern.exec(this.#text)?.[0]
    this.#at = found ? pattern.lastIndex : before
    return found
  }

  #skipSpace (): number {
    while (/\s/.test(this.#text[this.#at] ?? '')) this.#at++
    return this.#at
  }

  #descend (): void {
    if (++this.#depth > DEPTH_MAX) throw this.#error(`nested deeper than the limit of ${DEPTH_MAX} levels`)
  }

  #error (problem: string): InputError {
    return new InputError(`${problem} at column ${this.#skipSpace() + 1}`)
  }
}
