/** ObjectScript's values: everything is a string, and a number is a string in canonical form. */
import { createRequire } from 'node:module'
import type { Decimal } from 'decimal.js'

/** A value that cannot be known, and the reasons. */
export interface Unknown { doubts: string[] }

export type Value = string | Unknown

export const unknown = (doubt: string): Unknown => ({ doubts: [doubt] })

/** IRIS would raise this error, and the rule would fail. */
export class RuleError extends Error {}

/** Thrown from deep inside an operation whose result on IRIS cannot be told. It becomes an `Unknown`. */
export class Undecidable extends Error {}

const WHOLE = /^(?:0|-?[1-9]\d{0,14})$/
const PREFIX = /^([+-]*)(\d*)(?:\.(\d*))?(?:[Ee]([+-]?\d+))?/
const MANTISSA_MAX = '9223372036854775807'
const MAGNITUDE_MAX = 120

export const flag = (holds: boolean): string => holds ? '1' : '0'

export const isTrue = (value: string): boolean => value === '1' || (value !== '0' && toNumber(value) !== '0')

/** The longest numeric prefix in canonical form, or 0. */
export function toNumber (value: string): string {
  if (WHOLE.test(value)) return value
  const [, signs = '', whole = '', fraction = '', exponent = '0'] = PREFIX.exec(value)!
  const all = whole + fraction
  const first = all.search(/[1-9]/)
  if (first < 0) return '0'
  let point = whole.length - first + Number(exponent)
  if (Math.abs(point) > MAGNITUDE_MAX) throw new Undecidable('A value reads as a number beyond the range of decimal arithmetic')
  let digits = all.slice(first, first + 20)
  // IRIS keeps the digits in a 64-bit integer: 19 of them where they fit, else 18.
  const kept = digits.slice(0, 19) > MANTISSA_MAX ? 18 : 19
  if (digits.length > kept) {
    digits = String(BigInt(digits.slice(0, kept)) + (digits[kept]! >= '5' ? 1n : 0n))
    point += digits.length - kept
  }
  digits = digits.replace(/0+$/, '')
  const size = point <= 0 ? `.${'0'.repeat(-point)}${digits}` : digits.slice(0, point).padEnd(point, '0') + digits.slice(point).replace(/^./, '.$&')
  return signs.split('-').length % 2 === 0 ? `-${size}` : size
}

export const toInteger = (value: string): number => Math.trunc(Number(toNumber(value)))

export function compareNumbers (left: string, right: string): number {
  const [a, b] = [toNumber(left), toNumber(right)]
  // Doubles keep the order of decimals, and only lose it in a tie.
  return a === b ? 0 : Math.sign(Number(a) - Number(b)) || decimal(a).comparedTo(b)
}

export function calculate (operator: string, left: string, right: string): string {
  const [a, b] = [toNumber(left), toNumber(right)]
  if (operator === '/' && b === '0') throw new RuleError('<DIVIDE>')
  if (operator !== '/' && WHOLE.test(a) && WHOLE.test(b)) {
    const result = operator === '+' ? Number(a) + Number(b) : operator === '-' ? Number(a) - Number(b) : Number(a) * Number(b)
    if (Number.isSafeInteger(result)) return String(result)
  }
  const method = operator === '+' ? 'plus' : operator === '-' ? 'minus' : operator === '*' ? 'times' : 'dividedBy'
  return toNumber(decimal(a)[method](b).toExponential())
}

/** Half away from zero. */
export function round (value: string, places: number): string {
  if (places < 0) throw new Undecidable('Round with a negative number of places is not documented')
  return toNumber(decimal(toNumber(value)).toDecimalPlaces(Math.min(places, 2 * MAGNITUDE_MAX)).toExponential())
}

let Exact: typeof Decimal | undefined

/** Loaded on first use: few rules do arithmetic, and every command would pay for it at start. */
function decimal (value: string): Decimal {
  Exact ??= (createRequire(import.meta.url)('decimal.js') as typeof Decimal).clone({ precision: 40 })
  return new Exact(value)
}
