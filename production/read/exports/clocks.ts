import type { DatabaseSync } from 'node:sqlite'
import { InputError } from '../../model/input-error.ts'
import { HEADERS } from './shapes.ts'
import { all, ofShape, type Staged } from './staging.ts'
import { MINUTE_MS, parseTime, wallToUtc, type DateOrder } from './times.ts'

/** How to read one file's times. `zone` is a zone's name, or the minutes by which the file's clock is ahead of UTC. */
export interface Clock { order: DateOrder, zone: string | number }

export interface Clocks {
  byFile: Map<Staged, Clock>
  /** The server's own clock, where it is known. */
  server: string | number | undefined
}

export interface ClockOptions { timeZone?: string, dateOrder?: DateOrder }

const QUARTER_MS = 15 * MINUTE_MS
const OFFSET_MS_MAX = 14 * 60 * MINUTE_MS
const TOGETHER_MS = 2000
const NEAR_MS = 3 * 24 * 60 * MINUTE_MS
const SESSIONS_SAMPLED = 500
const ASK_FOR_ZONE = 'Give the server\'s zone, as in --time-zone Europe/Rome.'

export function readTime (text: string, { order, zone }: Clock): number {
  const time = parseTime(text)
  const ms = (order === 'day-first' ? time?.dayFirstMs : time?.monthFirstMs) ?? NaN
  if (time?.zoned) return ms
  return typeof zone === 'number' ? ms - zone * MINUTE_MS : Date.parse(wallToUtc(ms, zone) ?? '')
}

/**
 * Logical mode writes UTC; display and ODBC modes write the server's wall clock, and neither says which. A file's spelling suggests its
 * clock, and its rows are then held against the headers of their own sessions, which were written at the same moments.
 */
export function settleClocks (db: DatabaseSync, timed: Staged[], options: ClockOptions, notes: string[]): Clocks {
  const files = timed.filter(file => file.rows > 0)
  const headerFiles = ofShape(files, HEADERS)
  const base = headerFiles.every(isLocal)
  const anchors = headerFiles.filter(file => (isLocal(file) ?? false) === base)
  const local = (file: Staged): boolean => isLocal(file) ?? base
  const byFile = new Map(files.map(file => [file, { order: orderOf(file, files, options), zone: local(file) ? options.timeZone ?? 0 : 0 }]))
  const clockOf = (file: Staged): Clock => byFile.get(file) ?? { order: 'month-first', zone: 0 }
  const others = files.filter(file => !anchors.includes(file) && file.spelling.unzoned)
  if (others.length > 0) for (const { name } of anchors) db.exec(`CREATE INDEX ${name}_session ON ${name.split('.')[1]} (SessionId)`)
  const lead = (file: Staged): number | undefined => leadMinutes(db, file, anchors, clockOf)

  if (options.timeZone !== undefined) {
    for (const file of others.filter(each => (lead(each) ?? 0) !== 0)) {
      clockOf(file).zone = local(file) ? 0 : options.timeZone
      if (lead(file) !== 0) {
        throw new InputError(`The times in ${file.file} do not agree with the headers' when the server's zone is ${options.timeZone}. ${ASK_FOR_ZONE}`)
      }
    }
    return { byFile, server: options.timeZone }
  }

  const leads = new Map([...others, ...files.filter(file => base && !file.spelling.unzoned)].map(file => [file, lead(file)]))
  const witness = [...leads].find(([file, minutes]) => minutes !== undefined && (minutes !== 0 || local(file) !== base))?.[1]
  const server = witness === undefined ? undefined : (base ? 0 - witness : witness)
  const baseZone = base ? server ?? 0 : 0
  for (const file of files) {
    const minutes = leads.get(file)
    if (minutes === undefined && server === undefined && local(file) !== base) {
      const [localFile, utcFile] = base ? [anchors[0], file] : [file, anchors[0]]
      throw new InputError(`${localFile?.file} seems to hold the server's local times and ${utcFile?.file ?? 'another file'} UTC, ` +
        `and their rows do not prove the difference. ${ASK_FOR_ZONE}`)
    }
    clockOf(file).zone = minutes === undefined ? (local(file) ? server ?? 0 : 0) : baseZone + minutes
  }
  if (base && server === undefined) notes.push(`Times are the server's own, though they are shown as UTC. ${ASK_FOR_ZONE}`)
  return { byFile, server }
}

/** Undefined when nothing in the file tells. */
function isLocal ({ spelling }: Staged): boolean | undefined {
  if (!spelling.unzoned) return false
  if (spelling.words || (spelling.padded && !spelling.unpadded)) return true
  return spelling.numbers ? false : undefined
}

function orderOf ({ spelling }: Staged, files: Staged[], { dateOrder }: ClockOptions): DateOrder {
  const { dayFirst, monthFirst, eitherWay } = spelling
  if (dayFirst && monthFirst) throw new InputError(`${dayFirst}, day first; but ${monthFirst}, month first. Write both as yyyy-mm-dd.`)
  if (dayFirst ?? monthFirst) return dayFirst ? 'day-first' : 'month-first'
  if (!eitherWay || dateOrder) return dateOrder ?? 'month-first'
  const near = (ms: number): boolean => files.some(file => Math.abs((file.spelling.certainMs ?? Infinity) - ms) < NEAR_MS)
  const [day, month] = [near(eitherWay.time.dayFirstMs), near(eitherWay.time.monthFirstMs)]
  if (day !== month) return day ? 'day-first' : 'month-first'
  const [dayElsewhere, monthElsewhere] = [files.some(file => file.spelling.dayFirst), files.some(file => file.spelling.monthFirst)]
  if (dayElsewhere !== monthElsewhere) return dayElsewhere ? 'day-first' : 'month-first'
  throw new InputError(`${eitherWay.place}, which may be day first or month first, and no other row tells. ` +
    'Add --date-order day-first or --date-order month-first.')
}

/** By how many minutes a file's times, as now read, run ahead of the headers'. Undefined unless the sessions that they share prove it. */
function leadMinutes (db: DatabaseSync, file: Staged, anchors: Staged[], clockOf: (file: Staged) => Clock): number | undefined {
  const sessions = all<{ id: number, first: number, last: number }>(db, `SELECT * FROM (
      SELECT SessionId AS id, min(rowid) AS first, max(rowid) AS last, row_number() OVER (ORDER BY SessionId) AS place, count(*) OVER () AS total
      FROM ${file.name} WHERE SessionId IN (${anchors.map(({ name }) => `SELECT SessionId FROM ${name}`).join(' UNION ALL ')}) GROUP BY SessionId
    ) WHERE (place - 1) % (total / ${SESSIONS_SAMPLED} + 1) = 0 OR place = total`)
  const togetherMs = [file, ...anchors].every(each => each.spelling.seconds) ? TOGETHER_MS : MINUTE_MS + TOGETHER_MS
  const votes = sessions.flatMap(({ id, first, last }) => {
    const timesOf = (each: Staged, sql: string): number[] =>
      all<object>(db, sql).flatMap(Object.values).filter(text => text !== null).map(text => readTime(String(text), clockOf(each)))
    const own = timesOf(file, `SELECT ${file.shape.time} FROM ${file.name} WHERE rowid IN (${first}, ${last})`)
    const moments = anchors.flatMap(each => timesOf(each, `SELECT TimeCreated, TimeProcessed FROM ${each.name} WHERE SessionId = ${id} LIMIT 200`))
    const leadsMs = new Set(own.flatMap(ms => moments.flatMap(moment => {
      const leadMs = Math.round((ms - moment) / QUARTER_MS) * QUARTER_MS + 0
      return Math.abs(ms - moment - leadMs) <= togetherMs && Math.abs(leadMs) <= OFFSET_MS_MAX ? [leadMs] : []
    })))
    // Nothing is logged for a session before it begins.
    const possible = [...leadsMs].filter(leadMs => Math.min(...own) - leadMs >= Math.min(...moments) - togetherMs)
    return possible.length === 1 ? possible : []
  })
  const [leadMs] = votes
  if (leadMs === undefined) return undefined
  if (leadMs === votes.at(-1) && votes.filter(vote => vote === leadMs).length >= votes.length * 0.9) return leadMs / MINUTE_MS
  if (typeof clockOf(file).zone === 'string' || typeof clockOf(anchors[0] ?? file).zone === 'string') return NaN
  throw new InputError(`The times in ${file.file} differ from the headers' by more than one offset, as when clocks change. ${ASK_FOR_ZONE}`)
}
