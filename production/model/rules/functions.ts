/** The functions of `Ens.Util.FunctionSet` whose result depends on their arguments alone. */
import { CHARACTER_CLASSES, like, matchesPattern, matchesRegex } from './patterns.ts'
import { convertDateTime } from './time-formats.ts'
import { compareNumbers, flag, isTrue, round, RuleError, toInteger, toNumber, Undecidable } from './values.ts'

/** The longest string that IRIS can hold. */
const STRING_CHARACTERS_MAX = 3_641_144

/** An argument that the rule leaves out is undefined. */
type PureFunction = (...values: Array<string | undefined>) => string

type Test = (value: string, other: string, third?: string, fourth?: string) => boolean

const TESTS: Array<[name: string, opposite: string, test: Test]> = [
  ['contains', 'doesnotcontain', (value, part) => value.includes(part)],
  ['startswith', 'doesnotstartwith', (value, start) => value.startsWith(start)],
  ['in', 'notin', isIn],
  ['like', 'notlike', like],
  ['matches', 'doesnotmatch', matchesPattern],
  ['intersectslist', 'doesnotintersectlist', (value, items, valueSeparator, itemSeparator) => {
    const wanted = new Set(listOf(items, itemSeparator || '><'))
    return listOf(value, valueSeparator || '><').some(item => wanted.has(item))
  }]
]

/** By name in lower case, since rules may write them in any. */
export const PURE_FUNCTIONS = new Map<string, PureFunction>([
  ...TESTS.flatMap(([name, opposite, test]): Array<[string, PureFunction]> => [
    [name, (value = '', other = '', third, fourth) => flag(test(value, other, third, fourth))],
    [opposite, (value = '', other = '', third, fourth) => flag(!test(value, other, third, fourth))]
  ]),
  ...Object.entries<PureFunction>({
    regexmatch: (value = '', pattern = '') => flag(matchesRegex(value, pattern)),
    not: (value = '') => flag(!isTrue(value)),
    length: (value = '', delimiter) => String(delimiter === undefined ? value.length : delimiter === '' ? 0 : value.split(delimiter).length),
    piece: (value = '', delimiter = ',', from = '1', to = from) =>
      delimiter === '' ? '' : value.split(delimiter).slice(Math.max(toInteger(from), 1) - 1, endOf(to)).join(delimiter),
    substring: (value = '', from = '', to) => value.slice(Math.max(toInteger(from), 1) - 1, to ? endOf(to) : undefined),
    pad (value = '', width = '', character = ' ') {
      const length = toInteger(width)
      checkLength(Math.abs(length))
      return length < 0 ? value.padStart(-length, character.charAt(0)) : value.padEnd(length, character.charAt(0))
    },
    replacestr: replace,
    replace,
    translate: (value = '', from = '', to = '') => value.replace(/[^]/g, character => {
      const position = from.indexOf(character)
      return position < 0 ? character : to.charAt(position)
    }),
    strip,
    toupper: (value = '') => changeCase(value, text => text.toUpperCase()),
    tolower: (value = '') => changeCase(value, text => text.toLowerCase()),
    min: (...values) => extreme(values, -1),
    max: (...values) => extreme(values, 1),
    round: (value = '', places = '') => round(value, toInteger(places)),
    convertdatetime: (value = '', from = '', to = '') => convertDateTime(value, from, to)
  })
])

export function checkLength (characters: number): void {
  if (characters > STRING_CHARACTERS_MAX) throw new RuleError('<MAXSTRING>')
}

function endOf (position: string): number {
  if (position.startsWith('*')) throw new Undecidable('A position counted from the end, with *, is not documented for rules')
  return Math.max(toInteger(position), 0)
}

/** A list may end in `,,X` to make X its separator, or in `,,<>` to say that each item is wrapped. */
function isIn (value: string, items: string): boolean {
  const marker = items.includes(',,') ? /,,([^,\p{L}\d]{1,2})$/u.exec(items) : null
  if (!marker) return `,${items},`.includes(`,${value},`)
  const [list, separator] = [items.slice(0, marker.index), marker[1]!]
  return separator.length === 1 ? list.split(separator).includes(value) : list.includes(separator[0] + value + separator[1])
}

function listOf (text: string, separator: string): string[] {
  const wrapped = separator.length === 2 && text.startsWith(separator[1]!) && text.endsWith(separator[0]!)
  return text === '' ? [] : (wrapped ? text.slice(1, -1) : text).split(separator)
}

function replace (value = '', find = '', replacement = ''): string {
  if (find === '') return value
  const pieces = value.split(find)
  checkLength(value.length + (pieces.length - 1) * (replacement.length - find.length))
  return pieces.join(replacement)
}

/** IRIS maps one character to one, so `ß` stays. */
function changeCase (value: string, change: (text: string) => string): string {
  if (!/[^ -~]/.test(value)) return change(value)
  return value.replace(/[^]/g, character => change(character).length === 1 ? change(character) : character)
}

function extreme (values: Array<string | undefined>, sign: number): string {
  if (values.length === 0 || values.some(value => !value)) throw new Undecidable('Whether Min and Max count an empty value is not documented')
  return values.map(value => toNumber(value!)).reduce((best, value) => compareNumbers(value, best) === sign ? value : best)
}

/** `$ZSTRIP`. */
function strip (value = '', action = '<>W', remove = '', keep = ''): string {
  const [, where = '', masks = ''] = /^([*<>=]+)((?:'?[EAPCNLUW])*)$/.exec(action.toUpperCase()) ?? []
  if (!where) throw new Undecidable('Strip is given an action that is not documented')
  const classOf = (codes: string[]) =>
    new RegExp(`[${codes.map(code => code === 'E' ? '\\s\\S' : code === 'W' ? ' \\t\\xa0' : CHARACTER_CLASSES[code]).join('')}]`, 'u')
  const [stripped, spared] = [classOf(masks.match(/(?<!')\w/g) ?? []), classOf(masks.match(/(?<=')\w/g) ?? [])]
  const goes = (character: string) =>
    !keep.includes(character) && (remove.includes(character) || (stripped.test(character) && !spared.test(character)))
  if (where.includes('*')) return value.replace(/[^]/g, character => goes(character) ? '' : character)
  let [start, end] = [0, value.length]
  if (where.includes('<')) while (start < end && goes(value[start]!)) start++
  if (where.includes('>')) while (start < end && goes(value[end - 1]!)) end--
  const trimmed = value.slice(start, end)
  return where.includes('=') ? trimmed.replace(/([^])\1+/g, (run, character: string) => goes(character) ? character : run) : trimmed
}
