import type { MessageKind, Search, Window } from '../model/evidence.ts'
import { field as hl7Field } from '../model/hl7/message.ts'
import { InputError } from '../model/input-error.ts'
import { distinct } from '../model/plain.ts'
import { bodyRef, type Header, HL7_CLASS } from '../model/records.ts'
import { bodiesOf } from './bodies.ts'
import { withSignal } from './cancellation.ts'
import { shifted } from './cells.ts'
import { type Hit, keptSince, scanBodies } from './scan.ts'
import type { Source } from './source.ts'

export interface Match {
  sessionId: number
  /** The session's first header that survives. */
  inbound: Header
  /** Where the value stands: a field of the search table, an HL7 path or a property. */
  field: string
  /** Every header of the session. */
  hops: Header[]
  /** The HL7 acknowledgements that operations stored. `names` is the control id that one answers. */
  answers: Array<{ target: string, time: string, code: string, names: string }>
}

export interface Found {
  value: string
  /**
   * `not-sent`: every message of the window was read and none holds it. `purged`: part of the window is no longer kept.
   * `not-indexed`: no index holds it, and the scan could not cover the window.
   */
  outcome: 'found' | 'not-sent' | 'not-indexed' | 'purged'
  /** Newest first. */
  matches: Match[]
  /** There may be older matches than these. */
  more: boolean
  search: Search
}

export interface FindOptions {
  kinds: MessageKind[]
  /** Left out, the index is searched over all time, and bodies over the last day. */
  window?: Window
  /** A field of the search table, an HL7 path or a property. Left out, ids and keys. */
  field?: string
  /** How many messages a scan may read, newest first. */
  scanMax?: number
  signal?: AbortSignal
}

const VALUES_MAX = 100_000
const MATCHES_MAX = 100
const HEADERS_PER_MATCH = 200
const SCAN_MAX = 50_000
const DAY_MS = 86_400_000

/** The stock search table's fields, and the paths that they index. */
const INDEXED_PATHS = new Map([['MSHControlID', 'MSH:10'], ['PatientID', 'PID:3.1'], ['PatientName', 'PID:5'], ['PatientAcct', 'PID:18.1']])

/** Looks for whole values, never parts of one: in the search table first, then in one pass over the window's bodies. */
export async function findMessages (source: Source, values: string[], options: FindOptions): Promise<Found[]> {
  if (values.length > VALUES_MAX) throw new InputError(`At most ${VALUES_MAX} values can be looked for at once.`)
  if (values.some(value => value.trim() === '')) throw new InputError('An empty value cannot be looked for.')
  if (options.window && !(Date.parse(options.window.from) <= Date.parse(options.window.to))) throw new InputError('The window ends before it begins.')
  return values.length === 0 ? [] : await withSignal(options.signal, () => find(source, values, options))
}

async function find (source: Source, values: string[], { kinds, window: given, field, scanMax = SCAN_MAX }: FindOptions): Promise<Found[]> {
  const [now, indexed] = await Promise.all([source.now(), searchIndex(source, values, field)])
  const window = given ? { from: shifted(given.from, 0), to: shifted(given.to, 0) } : { from: shifted(now, -DAY_MS), to: now }
  const fromIndex = indexed.filter(({ header }) => !given || (header.created >= window.from && header.created <= window.to))
  const answered = new Set(fromIndex.map(hit => hit.value))
  const left = distinct(values).filter(value => !answered.has(value))
  const [scan, doubt] = left.length === 0
    ? []
    : await Promise.all([
      scanBodies(source, left, { kinds, window, field: field && (INDEXED_PATHS.get(field) ?? field), messagesMax: scanMax }),
      doubtAbout(source, window, now)
    ])
  const hits = new Map([...Map.groupBy([...fromIndex, ...scan?.hits ?? []], hit => hit.value)].map(([value, all]) =>
    [value, [...new Map(all.map(hit => [hit.header.sessionId, hit])).values()].sort((a, b) => b.header.sessionId - a.header.sessionId)]))
  const sessions = await readSessions(source, [...hits.values()].flatMap(all => all.slice(0, MATCHES_MAX)))
  const crowded = Map.groupBy(indexed, hit => hit.value)
  const gap = doubt ?? scan?.gap
  return values.map(value => {
    const all = hits.get(value) ?? []
    const matches = all.slice(0, MATCHES_MAX).map(({ header, field }) =>
      ({ sessionId: header.sessionId, field, inbound: header, hops: [header], answers: [], ...sessions.get(header.sessionId) }))
    const method = answered.has(value) ? 'index' : scan?.gap === 'denied' ? 'none' : 'scan'
    const complete = method === 'scan' && gap === undefined
    return {
      value,
      outcome: matches.length > 0 ? 'found' : complete ? 'not-sent' : gap === 'purged' ? 'purged' : 'not-indexed',
      matches,
      more: all.length > MATCHES_MAX || (method === 'index' ? distinct(crowded.get(value)?.map(hit => hit.header.bodyId) ?? []).length > MATCHES_MAX : gap === 'cut'),
      search: { ref: 'search', id: value, method, window, complete, sessionIds: matches.map(match => match.sessionId) }
    }
  })
}

async function searchIndex (source: Source, values: string[], field: string | undefined): Promise<Hit[]> {
  const name = [...INDEXED_PATHS].find(([, path]) => path === field)?.[0] ?? field
  const entries = await source.indexed(values, { fields: name === undefined ? undefined : [name], limit: MATCHES_MAX + 1 })
  const bodyIds = distinct(entries.rows.map(entry => entry.bodyId))
  const headers = await source.headers({ bodyIds, bodyClass: HL7_CLASS, limit: bodyIds.length * HEADERS_PER_MATCH })
  const carriers = Map.groupBy(headers.rows, header => header.bodyId)
  return entries.rows.flatMap(({ value, field, bodyId }) => (carriers.get(bodyId) ?? []).map(header => ({ value, field, header })))
}

/** Why a message of this window might not be in the records, although it came. */
async function doubtAbout (source: Source, window: Window, now: string): Promise<'purged' | 'unavailable' | undefined> {
  const [since, { kind }, readings] = await Promise.all([keptSince(source), source.origin(), source.readings([])])
  if (since === null || since > window.from) return 'purged'
  const behind = kind === 'exports' ? window.to > now : readings.rows.some(reading => reading.production === 'backup')
  return behind ? 'unavailable' : undefined
}

async function readSessions (source: Source, hits: Hit[]): Promise<Map<number, Pick<Match, 'inbound' | 'hops' | 'answers'>>> {
  const sessionIds = distinct(hits.map(hit => hit.header.sessionId))
  const { rows } = await source.headers({ sessionIds, limit: Math.max(10_000, sessionIds.length * HEADERS_PER_MATCH) })
  const isAnswer = (header: Header) => header.type === 'response' && header.sourceType === 'operation' && header.bodyClass === HL7_CLASS
  const replies = new Map((await bodiesOf(source, rows.filter(isAnswer))).rows.map(body => [body.ref, body]))
  return new Map([...Map.groupBy(rows, header => header.sessionId)].map(([sessionId, hops]) => [sessionId, {
    inbound: hops[0] as Header,
    hops,
    answers: hops.filter(isAnswer).flatMap(header => {
      const reply = replies.get(bodyRef(header.bodyClass, header.bodyId))
      return reply?.kind === 'hl7' ? [{ target: header.source, time: header.created, code: hl7Field(reply.text, 'MSA:1'), names: hl7Field(reply.text, 'MSA:2') }] : []
    })
  }]))
}
