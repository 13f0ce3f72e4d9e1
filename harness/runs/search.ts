import { z } from 'zod'
import type { Window } from '../../production/model/evidence.ts'
import { InputError } from '../../production/model/input-error.ts'
import { findMessages, type Found } from '../../production/read/find.ts'
import type { Production } from '../productions.ts'
import type { Service } from '../service.ts'

const time = z.string().max(40)

/** Where to look for a message. */
export const searchRequest = z.strictObject({
  connection: z.string().max(100).optional().describe('Left out, every configured connection'),
  since: time.optional().describe('A UTC time, or a span such as 6h or 3d'),
  until: time.optional()
})

type Period = Pick<z.output<typeof searchRequest>, 'since' | 'until'>

const SPAN_MS = { m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 }
const isoTime = z.iso.datetime({ offset: true })

/** Looks in the stated period; with none, in the last day and then, for what that leaves unfound, in all that is kept. */
export async function search (
  production: Production, values: string[], asked: Period & { field?: string }, signal?: AbortSignal
): Promise<Found[]> {
  const { source } = production
  const options = { kinds: production.intent().messageKinds, field: asked.field, signal }
  const window = await windowOf(production, asked)
  const recent = await findMessages(source, values, { ...options, window })
  const left = recent.filter(found => found.outcome !== 'found')
  const searched = left[0]?.search.window
  const oldest = window || !searched ? null : (await source.oldest()).headers
  if (!searched || oldest === null || oldest >= searched.from) return recent
  const older = await findMessages(source, left.map(found => found.value), { ...options, window: { from: oldest, to: searched.to } })
  const better = new Map(older.filter(({ outcome }) => outcome === 'found' || outcome === 'not-sent').map(found => [found.value, found]))
  return recent.map(found => better.get(found.value) ?? found)
}

export async function productionsFor ({ productions }: Service, connection: string | undefined): Promise<Production[]> {
  const names = connection === undefined ? productions.names() : [connection]
  return await Promise.all(names.length === 0 ? [productions.open()] : names.map(name => productions.open(name)))
}

/** Spans count back from the production's own present, which for exports is their newest record. */
export async function windowOf ({ source }: Production, { since, until }: Period): Promise<Window | undefined> {
  if (since === undefined && until === undefined) return undefined
  const nowMs = Date.parse(await source.now())
  const toMs = until === undefined ? nowMs : instantOf(until, nowMs)
  const fromMs = since === undefined ? toMs - SPAN_MS.d : instantOf(since, nowMs)
  if (fromMs > toMs) throw new InputError('The period to search ends before it begins.')
  return { from: new Date(fromMs).toISOString(), to: new Date(toMs).toISOString() }
}

function instantOf (text: string, nowMs: number): number {
  const [, count, unit] = /^(\d{1,4}) ?([mhdw])$/i.exec(text.trim()) ?? []
  if (unit) return nowMs - Number(count) * SPAN_MS[unit.toLowerCase() as keyof typeof SPAN_MS]
  const [, day, clock = '00:00', seconds = ':00', zone = 'Z'] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)? ?(Z|[+-]\d\d:\d\d)?)?$/.exec(text.trim().toUpperCase()) ?? []
  const parsed = isoTime.safeParse(`${day}T${clock}${seconds}${zone}`)
  if (parsed.success) return Date.parse(parsed.data)
  throw new InputError('Write a time as 2026-11-20 09:30 (UTC) or 2026-11-20T09:30+01:00, or as a span such as 45m, 6h or 3d.')
}
