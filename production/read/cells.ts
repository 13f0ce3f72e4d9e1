import { tzOffset } from '@date-fns/tz'

/** Atelier sends NULL as an empty string, and SQL's empty string as the NUL character. */
export function text (cell: unknown): string {
  if (typeof cell === 'string') return cell === '\0' ? '' : cell
  if (cell === null || cell === undefined) return ''
  if (typeof cell === 'boolean') return cell ? '1' : '0'
  return typeof cell === 'object' ? JSON.stringify(cell) : String(cell)
}

/** A cell that was selected behind a one-character prefix. */
export const guardedText = (cell: unknown): string => text(text(cell).slice(1))

export const count = (cell: unknown): number => Number(text(cell)) || 0

/** No id is 0, and a NULL number may arrive as one. */
export const optionalId = (cell: unknown): number | null => count(cell) || null

export const flag = (cell: unknown): boolean => text(cell) === '1'

/** The text of a guarded `%Status`; empty when it is OK. */
export function statusText (cell: unknown): string {
  const status = guardedText(cell)
  return status === '1' ? '' : status
}

const TIMESTAMP = /^(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)(?:\.(\d+))?Z?$/

export function utcTime (cell: unknown): string | null {
  const parts = TIMESTAMP.exec(text(cell))
  return parts && `${parts[1]}T${parts[2]}.${(parts[3] ?? '').padEnd(3, '0').slice(0, 3)}Z`
}

/** A server-local timestamp in UTC, by the server's zone where it is known and else by its present offset. */
export function localTime (cell: unknown, zone: string | number): string | null {
  const wall = utcTime(cell)
  if (wall === null) return null
  const less = (minutes: number) => new Date(Date.parse(wall) - minutes * 60_000)
  const offsetMinutes = typeof zone === 'number' ? zone : tzOffset(zone, less(tzOffset(zone, less(0))))
  return less(offsetMinutes).toISOString()
}

/** IRIS's logical form. It drops trailing zeros, and stored times compare as text. */
export const irisTime = (time: string): string => new Date(time).toISOString().replace('T', ' ').replace(/\.?0*Z$/, '')

export const shifted = (time: string, ms: number): string => new Date(Date.parse(time) + ms).toISOString()
