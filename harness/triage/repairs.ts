import { valueOf } from '../../production/model/identity.ts'
import type { Body } from '../../production/model/records.ts'
import type { Policy } from './settings.ts'

/** A field that a refusal is about, and what its value could rightly be. Exactly one candidate is a repair; more is a guess. */
export interface Repair {
  field: string
  before: string
  kind: 'normalisation' | 'day-first' | 'month-first' | 'year-first' | 'ambiguous' | 'unlisted'
  candidates: string[]
}

type Lists = Pick<Policy, 'allowedValues' | 'aliases'>

const ASKS_FOR_ISO = /yyyy-mm-dd|iso[ -]?8601|rfc ?3339|\biso date/i

/** The reply only points at fields. What a value becomes is worked out from the value and the site's own lists. */
export function repairsFor (body: Body, reply: string, lists: Lists): Repair[] {
  if (body.cut) return []
  const fields = body.kind === 'fields' ? Object.keys(body.fields) : Object.keys(lists.allowedValues)
  return fields.flatMap((field): Repair[] => {
    const before = valueOf(body, field)
    if (before === undefined || !(namesField(reply, field) || (before.length >= 3 && holdsWord(reply, before)))) return []
    const allowed = listed(lists.allowedValues, field)
    if (allowed) {
      if (allowed.includes(before)) return []
      const fitting = normalisationsOf(field, before, lists)
      if (fitting.length === 0) return [{ field, before, kind: 'unlisted', candidates: allowed }]
      return [{ field, before, kind: fitting.length === 1 ? 'normalisation' : 'ambiguous', candidates: fitting }]
    }
    const readings = ASKS_FOR_ISO.test(reply) ? readingsOf(before) : []
    const [only] = readings
    if (!only || only.date === before) return []
    return [{ field, before, kind: readings.length === 1 ? only.order : 'ambiguous', candidates: readings.map(reading => reading.date) }]
  })
}

export const isCertain = ({ kind }: Repair): boolean => kind !== 'ambiguous' && kind !== 'unlisted'

/** The allowed values that differ from this one only by case or spacing, or of which it is a configured alias. */
export function normalisationsOf (field: string, value: string, { allowedValues, aliases }: Lists): string[] {
  const aliased = Object.entries(listed(aliases, field) ?? {}).filter(([alias]) => folded(alias) === folded(value))
    .map(([, meant]) => meant)
  return [...new Set(listed(allowedValues, field))].filter(allowed => aliased.includes(allowed) || folded(allowed) === folded(value))
}

/** Every distinct real date that the text can mean. A two-digit year has no reading: its century would be a guess. */
export function readingsOf (text: string): Array<{ date: string, order: 'day-first' | 'month-first' | 'year-first' }> {
  const [, a = '', , b = '', c = ''] = /^(\d{1,4})([./-])(\d{1,2})\2(\d{1,4})$/.exec(text.trim()) ?? []
  const tried = a.length === 4 ? [[a, b, c, 'year-first']] as const : [[c, b, a, 'day-first'], [c, a, b, 'month-first']] as const
  const real = tried.map(([year, month, day, order]) => ({ date: `${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}`, order }))
    .filter(({ date }) => isRealDate(date))
  return real.filter(({ date }, index) => real.findIndex(other => other.date === date) === index)
}

export function isRealDate (text: string): boolean {
  const time = /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(text) : NaN
  return !Number.isNaN(time) && new Date(time).toISOString().startsWith(text)
}

export const listed = <T>(byField: Record<string, T>, field: string): T | undefined =>
  Object.hasOwn(byField, field) ? byField[field] : undefined

/** Matches the text where it is not part of a longer word or number. */
export const asWord = (text: string, flags: string): RegExp => new RegExp(`(?<![A-Za-z0-9])${escaped(text)}(?![A-Za-z0-9])`, flags)

export const holdsWord = (text: string, word: string): boolean => text.includes(word) && asWord(word, '').test(text)

/** Only ASCII letters fold, since `ß` and `SS` are different codes. Spaces between digits stay: `1 0` is not `10`. */
const folded = (value: string): string =>
  value.trim().replace(/\s+/g, ' ').replace(/(?<!\d) | (?!\d)/g, '').replace(/[a-z]/g, letter => letter.toUpperCase())

const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')

/** `ShipDate` is also named by `ship date` and `ship_date`, and `PID:8` by `PID-8` and `PID^1^8`. */
function namesField (reply: string, field: string): boolean {
  const words = field.split(/(?<=[a-z])(?=[A-Z])|[_:]/).map(escaped)
  return new RegExp(`(?<![a-z0-9])${words.join('(?:[ _.:-]|\\^1?\\^)?')}(?![a-z0-9])`, 'i').test(reply)
}
