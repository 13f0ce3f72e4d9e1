import { randomBytes } from 'node:crypto'
import { z } from 'zod'
import { Refusal } from '../refusal.ts'
import type { Service } from '../service.ts'
import { defineTool, limitOf, type Visit } from './tool.ts'

export const ANSWER_CHARACTERS_MAX = 24_000
const KEPT_MAX = 20
const KEPT_MS = 60 * 60_000

interface Kept { id: string, sessionId: string, field: string, rows: unknown[], keptMs: number }

/** In memory only, and as they were masked. */
const keptBy = new WeakMap<Service, Kept[]>()

/** Shortens the longest list or text of a long answer, says so, and keeps the whole of it for `iris_get_log`. */
export function cutShort (visit: Visit, result: Record<string, unknown>): Record<string, unknown> {
  if (sizeOf(result) <= ANSWER_CHARACTERS_MAX) return result
  const [field = '', value] = Object.entries(result).filter(([, each]) => typeof each === 'string' || Array.isArray(each))
    .sort(([, a], [, b]) => sizeOf(b) - sizeOf(a))[0] ?? []
  const rows = typeof value === 'string' ? value.split('\n') : value as unknown[] | undefined ?? []
  const shown = fitting(rows)
  if (shown.length === rows.length) return result
  const { service, sessionId } = visit
  const id = `log-${randomBytes(6).toString('hex')}`
  keptBy.set(service, [{ id, sessionId, field, rows, keptMs: service.clock.now() }, ...current(service)].slice(0, KEPT_MAX))
  const start = typeof value === 'string' ? shown.join('\n') : shown
  return { truncated: true, log_id: id, total: rows.length, next_offset: shown.length, ...result, [field]: start }
}

export const getLog = defineTool({
  name: 'iris_get_log',
  description: 'The rest of an answer that was truncated, by its log_id. Without id, the answers that are kept.',
  effect: 'reads',
  plain: true,
  input: z.strictObject({ id: z.string().max(100).optional(), limit: limitOf(1000, 10_000), offset: z.int().min(0).default(0) }),
  run ({ id, limit, offset }, { service, visit }) {
    const own = current(service).filter(each => each.sessionId === visit.sessionId)
    if (id === undefined) return { logs: own.map(({ id, field, rows }) => ({ id, field, total: rows.length })) }
    const kept = own.find(each => each.id === id)
    if (!kept) throw new Refusal('not_found', `That answer is not kept. The last ${KEPT_MAX} are, for an hour. Make the call again.`)
    const rows = fitting(kept.rows.slice(offset, offset + limit))
    const next = offset + rows.length
    return { field: kept.field, total: kept.rows.length, next_offset: next < kept.rows.length ? next : null, rows }
  }
})

const current = (service: Service): Kept[] => (keptBy.get(service) ?? []).filter(({ keptMs }) => service.clock.now() - keptMs < KEPT_MS)

const sizeOf = (value: unknown): number => JSON.stringify(value).length

/** Never less than one row, so that paging always moves on. */
function fitting (rows: unknown[]): unknown[] {
  let characters = 0
  const over = rows.findIndex(row => (characters += sizeOf(row) + 1) > ANSWER_CHARACTERS_MAX)
  return over === -1 ? rows : rows.slice(0, Math.max(over, 1))
}
