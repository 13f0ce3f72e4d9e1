import type { MessageKind, Records } from '../model/evidence.ts'
import { type Identity, identityOf } from '../model/identity.ts'
import { distinct } from '../model/plain.ts'
import { type Body, bodyRef, type Gap, type Header, HL7_CLASS, type Read } from '../model/records.ts'
import { bodiesOf } from './bodies.ts'
import { merged, readOf } from './reads.ts'
import { readLogsOf } from './session.ts'
import type { Source } from './source.ts'

/** How many headers on each side of the session have their inbound bodies searched. */
const REACH = 1000
/** A scan that stops short of this, on either side, is a gap. */
const RELEVANT_MS = 24 * 3_600_000
const SESSIONS_MAX = 20
const CANDIDATES_MAX = 200
const VALUES_MAX = 16
const HEADERS_MAX = 2000
const INDEXED_FIELDS = ['MSHControlID', 'PatientID']

/** A class that nobody declared is identified by the one field, if any, that holds the incident's id. */
export function kindsFor (body: Body | undefined, kinds: MessageKind[], id: string | null): MessageKind[] {
  if (body?.kind !== 'fields' || kinds.some(kind => kind.className === body.className)) return kinds
  const [idField, other] = Object.keys(body.fields).filter(name => body.fields[name] === id)
  return idField === undefined || other !== undefined ? kinds : [...kinds, { className: body.className, idField, keyFields: [] }]
}

/** Other sessions whose inbound message has the same id as this one, answers it, or shares one of its keys. */
export async function readRelated (
  source: Source, inbound: Header, body: Body | undefined, kinds: MessageKind[], reachMax = REACH
): Promise<Records> {
  const identity = body && identityOf(body, kinds)
  const values = distinct([identity?.id ?? [], identity?.keys.map(key => key.value) ?? []].flat())
  if (!body || !identity || values.length === 0) return withGap({ headers: { rows: [] }, logs: { rows: [] }, bodies: { rows: [] } }, 'unavailable')
  const near = await readCandidates(source, inbound, body, { values, kinds, reach: REACH })
  const candidates = near.gap === 'cut' && reachMax > REACH ? await readCandidates(source, inbound, body, { values, kinds, reach: reachMax }) : near
  const others = candidates.rows.filter(header => header.sessionId !== inbound.sessionId)
  const firstBodies = await bodiesOf(source, others)
  const closeness = new Map(firstBodies.rows.map(each => [each.ref, closenessOf(identity, identityOf(each, kinds))]))
  const rank = (header: Header): number => closeness.get(bodyRef(header.bodyClass, header.bodyId)) ?? 0
  const ranked = others.filter(header => rank(header) > 0)
    .sort((a, b) => rank(b) - rank(a) || Math.abs(a.id - inbound.id) - Math.abs(b.id - inbound.id))
  const sessionIds = distinct(ranked.map(header => header.sessionId))

  const headers = await source.headers({ sessionIds: sessionIds.slice(0, SESSIONS_MAX), limit: HEADERS_MAX })
  const named = new Set(headers.rows.map(header => bodyRef(header.bodyClass, header.bodyId)))
  const [laterBodies, logs] = await Promise.all([
    bodiesOf(source, headers.rows.filter(header => !closeness.has(bodyRef(header.bodyClass, header.bodyId)))),
    readLogsOf(source, headers.rows, null)
  ])
  const bodies = merged({ rows: firstBodies.rows.filter(each => named.has(each.ref)) }, laterBodies)
  const capped = sessionIds.length > SESSIONS_MAX || values.length > VALUES_MAX
  return withGap({ headers, logs, bodies }, candidates.gap ?? firstBodies.gap ?? (capped ? 'cut' : undefined))
}

/** The search table knows neither MSA-2 nor order numbers, so the messages close by are searched as well. */
async function readCandidates (
  source: Source, inbound: Header, body: Body, { values, kinds, reach }: { values: string[], kinds: MessageKind[], reach: number }
): Promise<Read<Header>> {
  const kind = kinds.find(each => each.className === body.className)
  const fields = kind ? [kind.idField, ...kind.keyFields] : []
  const [close, entries] = await Promise.all([
    source.mentions({
      className: body.className, fields, values: values.slice(0, VALUES_MAX), nearId: inbound.id, reach, limit: CANDIDATES_MAX
    }),
    body.className === HL7_CLASS ? source.indexed(values, { fields: INDEXED_FIELDS, limit: CANDIDATES_MAX }) : readOf([], undefined)
  ])
  const bodyIds = distinct(entries.rows.map(entry => entry.bodyId))
  const unseen = bodyIds.filter(id => id !== body.id && !close.rows.some(header => header.bodyId === id))
  const carriers = await source.headers({ bodyIds: unseen, bodyClass: HL7_CLASS, requestsOnly: true, limit: HEADERS_MAX })
  const far = readOf(carriers.rows.filter(header => header.sourceType === 'service' || header.id === header.sessionId), carriers.gap)
  const stoppedShort = [close.before, close.after]
    .some(edge => edge !== null && Math.abs(Date.parse(edge) - Date.parse(inbound.created)) < RELEVANT_MS)
  const covered = bodyIds.includes(body.id) ? entries.gap : stoppedShort ? 'cut' : undefined
  return merged(close, far, readOf<Header>([], covered))
}

/** 2 for the same id or an answer, 1 for a shared key, else 0. */
function closenessOf (own: Identity, other: Identity): number {
  if (own.id !== null && (other.id === own.id || other.answers === own.id)) return 2
  return other.keys.some(key => own.keys.some(each => each.value === key.value && subjectOf(each.field) === subjectOf(key.field))) ? 1 : 0
}

/** One patient or order number travels in different segments in different messages. */
const subjectOf = (field: string): string => field.replace(/^MRG:1/, 'PID:3').replace(/^OBR/, 'ORC')

const withGap = ({ headers, logs, bodies }: Records, gap: Gap | undefined): Records => ({
  headers: readOf(headers.rows, headers.gap ?? gap),
  logs: readOf(logs.rows, logs.gap ?? gap),
  bodies: readOf(bodies.rows, bodies.gap ?? gap)
})
