import { localTime } from '../cells.ts'

export type DateOrder = 'day-first' | 'month-first'

/** A time as a file spells it. Milliseconds count as if its clock were UTC; a reading that is no date is NaN. */
export interface Spelled {
  monthFirstMs: number
  dayFirstMs: number
  /** It names its offset, so it is UTC already. */
  zoned: boolean
  hasSeconds: boolean
  fraction: string
}

export const MINUTE_MS = 60_000
const DAY_MS = 86_400_000
const SPREADSHEET_EPOCH_MS = Date.UTC(1899, 11, 30)
const TIME_CHARACTERS_MAX = 100
const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec']
const TIME = /^(.{6,32}?)(?:T|,?\s+(?:at )?)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?\s*(?:([ap])\.?m\.?)?\s*(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?$/i

/** Null when the text is no date with a time of day. */
export function parseTime (text: string): Spelled | null {
  if (text.length > TIME_CHARACTERS_MAX) return null
  if (/^[3-7]\d{4}[.,]\d+$/.test(text)) {
    const ms = SPREADSHEET_EPOCH_MS + Math.round(Number(text.replace(',', '.')) * DAY_MS)
    return { monthFirstMs: ms, dayFirstMs: ms, zoned: false, hasSeconds: text.length > 10, fraction: '' }
  }
  const [, dateText, hours, minutes, seconds, fraction = '', half, zone] = TIME.exec(text) ?? []
  const date = dateText === undefined ? null : parseDate(dateText)
  if (!date || Number(hours) > (half ? 12 : 23) || Number(minutes) > 59 || Number(seconds) > 59) return null
  const hour = half ? Number(hours) % 12 + (half.toLowerCase() === 'p' ? 12 : 0) : Number(hours)
  const sinceMidnightMs = (hour * 60 + Number(minutes) - offsetMinutes(zone)) * MINUTE_MS +
    Number(seconds ?? 0) * 1000 + Number(fraction.padEnd(3, '0').slice(0, 3))
  const [monthFirstMs, dayFirstMs] = [date.monthFirstMs + sinceMidnightMs, date.dayFirstMs + sinceMidnightMs]
  if (Number.isNaN(monthFirstMs) && Number.isNaN(dayFirstMs)) return null
  return { monthFirstMs, dayFirstMs, zoned: zone !== undefined, hasSeconds: seconds !== undefined, fraction }
}

/** A wall-clock time in UTC, by a zone's name or an offset in minutes. */
export const wallToUtc = (wallMs: number, zone: string | number): string | null => localTime(new Date(wallMs).toISOString(), zone)

/** For a time that nothing depends on: null wherever its date or its zone is in doubt. */
export function timeIfCertain (text: string, zone: string | number | undefined): string | null {
  const time = parseTime(text)
  const [ms, other] = new Set([time?.monthFirstMs ?? NaN, time?.dayFirstMs ?? NaN].filter(each => !Number.isNaN(each)))
  const known = time?.zoned ? 0 : zone
  return ms === undefined || other !== undefined || known === undefined ? null : wallToUtc(ms, known)
}

export const logicalMs = (time: string): number => Date.parse(`${time.replace(' ', 'T')}Z`)

function parseDate (text: string): Pick<Spelled, 'monthFirstMs' | 'dayFirstMs'> | null {
  const plain = (ms: number) => ({ monthFirstMs: ms, dayFirstMs: ms })
  const yearFirst = /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$/.exec(text) ?? /^(\d{4})(\d\d)(\d\d)$/.exec(text)
  if (yearFirst) return plain(dateMs(Number(yearFirst[1]), Number(yearFirst[2]), Number(yearFirst[3])))
  const [, first, separator, second, year] = /^(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)$/.exec(text) ?? []
  if (year !== undefined) {
    const dayFirstMs = dateMs(Number(year), Number(second), Number(first))
    // No locale writes the month first with dots.
    return separator === '.' ? plain(dayFirstMs) : { monthFirstMs: dateMs(Number(year), Number(first), Number(second)), dayFirstMs }
  }
  const month = (text.toLowerCase().match(/[a-z]{3,}/g) ?? []).map(word => MONTHS.indexOf(word.slice(0, 3))).find(index => index >= 0)
  const [a, b, ...rest] = (text.match(/\d+/g) ?? []).map(Number)
  if (month === undefined || a === undefined || b === undefined || rest.length > 0) return null
  return plain(a > 31 ? dateMs(a, month + 1, b) : dateMs(b, month + 1, a))
}

function dateMs (year: number, month: number, day: number): number {
  const ms = Date.UTC(year < 100 ? year + 2000 : year, month - 1, day)
  return month >= 1 && month <= 12 && new Date(ms).getUTCDate() === day ? ms : NaN
}

function offsetMinutes (zone: string | undefined): number {
  const [, sign, hours, minutes = 0] = /^([+-])(\d\d):?(\d\d)?$/.exec(zone ?? '') ?? []
  return sign === undefined ? 0 : Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes))
}
