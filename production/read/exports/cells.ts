import { InputError } from '../../model/input-error.ts'
import { quote } from '../../model/sensitive.ts'
import { positionOf, type Kind, type Shape } from './shapes.ts'
import { columnKey, type Row, type TableFile } from './table-file.ts'
import { parseTime, type Spelled } from './times.ts'

export type Value = string | number | null

/** What a file's spellings reveal about its clock. It grows as rows are read. */
export interface Spelling {
  /** Enumerations came as words, as in display mode, or as numbers. */
  words: boolean
  numbers: boolean
  unzoned: boolean
  /** A fraction kept a trailing zero, or lacked one of three digits. */
  padded: boolean
  unpadded: boolean
  seconds: boolean
  /** Where the first date stands that can only be read day first, only month first, or either way. */
  dayFirst?: string
  monthFirst?: string
  eitherWay?: { place: string, time: Spelled }
  /** Some time whose date is beyond doubt. */
  certainMs?: number
}

const NULL = /^(?:NULL|\[NULL\]|<null>|\(null\)|\\N)$/
const FLAGS = new Map(Object.entries({ 0: 0, 1: 1, false: 0, true: 1, no: 0, yes: 1, f: 0, t: 1, n: 0, y: 1 }))
/** What a spreadsheet would run as a formula or turn into a number, a date or a truth value, and what would read as escaped or as NULL. */
const NEEDS_ESCAPE = /^(?:\s*[=+\-@'＝＋－＠]|[\t\r\n]|[\s$(.]*\d[\d\s.,:/%)eE+-]*$|(?:true|false|null|\[null\]|<null>|\(null\)|\\N)$)/i

/** Keeps a value text in a spreadsheet. A plain whole number that fits is left alone, since it comes back unchanged. */
export const escapeCell = (text: string): string => NEEDS_ESCAPE.test(text) && !/^(?:0|[1-9]\d{0,10})$/.test(text) ? `'${text}` : text

export const unescapeCell = (text: string): string => text.startsWith("'") && NEEDS_ESCAPE.test(text.slice(1)) ? text.slice(1) : text

/**
 * Turns a row's cells into logical values, in the order of the shape's columns; one that the file lacks is null. Times are checked
 * and left as text, because the rest of the folder decides how to read them. `escaped` is for files that `capture` wrote.
 */
export function rowReader (table: TableFile, shape: Shape, escaped: boolean): { read (row: Row): Value[], spelling: Spelling } {
  const lacking = shape.needs.filter(name => positionOf(shape, name, table.columns) === -1)
  if (lacking.length > 0) {
    throw new InputError(`${table.file} looks like ${shape.table}, but has no column ${lacking.join(', ')}. Export it again with that column.`)
  }
  const spelling: Spelling = { words: false, numbers: false, unzoned: false, padded: false, unpadded: false, seconds: false }
  const readers = Object.entries(shape.columns).map(([name, kind]) => {
    const position = positionOf(shape, name, table.columns)
    const required = name === 'ID' || name === shape.time || (typeof kind !== 'string' && shape.needs.includes(name))
    return ({ line, cells }: Row): Value => {
      const cell = cells[position]
      if (cell === undefined) return null
      const place = (): string => `${table.file}, line ${line}: ${name} is ${quote(cell, 40)}`
      const given = kind !== 'exact' && !table.portal && NULL.test(cell) ? '' : cell
      const value = valueOf(escaped ? unescapeCell(given) : given, kind, spelling, place)
      if (value === null && required) throw new InputError(`${place()}, but every row needs one. Remove the row, or export the table again.`)
      return value
    }
  })
  return { spelling, read: row => readers.map(reader => reader(row)) }
}

function valueOf (cell: string, kind: Kind, spelling: Spelling, place: () => string): Value {
  if (kind === 'text' || kind === 'exact') return cell
  if (kind === 'status') return statusOf(cell)
  const text = cell.trim()
  if (kind === 'name') return text
  if (text === '') return null
  const refuse = (fix: string): never => { throw new InputError(`${place()}, ${fix}.`) }
  const digits = digitsOf(text)
  if (kind === 'id' && !/^\d[.,]\d+E\+\d+$/i.test(text)) return digits ?? text
  if (kind === 'id' || kind === 'integer') {
    return digits === undefined ? refuse('which is not a whole number. Export it again, and keep the column as text in a spreadsheet') : Number(digits)
  }
  if (kind === 'flag') return FLAGS.get(digits ?? text.toLowerCase()) ?? refuse('which is neither true nor false. Write 1 or 0')
  if (kind === 'time') {
    observe(parseTime(text) ?? refuse('which is not a date with a time of day. Format the column as yyyy-mm-dd hh:mm:ss.000'), spelling, place)
    return text
  }
  spelling[digits === undefined ? 'words' : 'numbers'] = true
  const number = digits === undefined ? kind.indexOf(columnKey(text).replace(/^business/, '')) : Number(digits)
  return kind[number] ? number : refuse(`which is none of ${kind.filter(Boolean).join(', ')}. Export the table in Logical mode`)
}

/** A whole number has no fraction, so `1,234` and `1.234` can only be grouped digits, and `12.0` is 12. */
function digitsOf (text: string): string | undefined {
  if (/^-?\d{1,15}$/.test(text)) return text
  const grouped = /^([1-9]\d{0,2}(?:([,.'’\s])\d{3})(?:\2\d{3}){0,3})(?:[.,]00?)?$/.exec(text)?.[1]
  return grouped?.replace(/\D/g, '') ?? /^(\d{1,15})[.,]0+$/.exec(text)?.[1]
}

/** In logical mode a failed `%Status` is `0`, a space and a binary list, of which only the readable parts are of use. */
function statusOf (cell: string): string {
  if (/^(?:1(?:[.,]0+)?|OK|TRUE)?$/i.test(cell.trim())) return '1'
  return cell.startsWith('0 ') ? `ERROR ${cell.slice(2).replace(/\p{Cc}+/gu, ' ').trim()}` : cell
}

function observe (time: Spelled, spelling: Spelling, place: () => string): void {
  spelling.unzoned ||= !time.zoned
  spelling.padded ||= time.fraction.endsWith('0')
  spelling.unpadded ||= time.fraction.length < 3
  spelling.seconds ||= time.hasSeconds
  if (Number.isNaN(time.monthFirstMs)) spelling.dayFirst ??= place()
  else if (Number.isNaN(time.dayFirstMs)) spelling.monthFirst ??= place()
  else if (time.monthFirstMs === time.dayFirstMs) spelling.certainMs ??= time.dayFirstMs
  else spelling.eitherWay ??= { place: place(), time }
}
