import type { SchemaDefinition } from '../../production/model/definitions/types.ts'
import { outline } from '../../production/model/hl7/outline.ts'
import type { Body, Content, Header, LogRow, Ref } from '../../production/model/records.ts'
import { bodiesOf } from '../../production/read/bodies.ts'
import { readLogsOf } from '../../production/read/session.ts'
import { recordAt } from '../../verifier/records.ts'
import { bodyOf, requestInHand } from '../../verifier/session.ts'
import { Refusal } from '../refusal.ts'
import { loadEvidence } from '../runs/store.ts'
import type { Service } from '../service.ts'
import type { Place } from './place.ts'
import { HEADERS_MAX } from './swimlane.ts'

/** A field is `{ field, value }` with a numeric path, so that masking treats it as it does in the message. */
export interface Segment { name: string, path: string | null, fields: Array<{ field: string, name: string, value: string }> }

export interface RecordView {
  ref: Ref
  record: object
  /** Set when the record is a header. */
  header: Header | null
  /** The record itself, or the one that its header names. */
  body: Body | null
  segments: Segment[]
  /** What the receiving item logged while it held this request. */
  logs: LogRow[]
}

export async function recordView (service: Service, place: Place, ref: Ref): Promise<RecordView> {
  if (!('runId' in place)) return await liveHeader(service, place, ref)
  const evidence = loadEvidence(service.ledger, place.runId)
  // A receipt is asked for by its target alone, because the rest of its reference may be patient data.
  const record = recordAt(evidence, ref) ?? evidence.receipts.rows.find(row => ref === `receipt:${row.target}`)
  if (!record) throw new Refusal('not_found', 'The records that the verifier read last do not hold this one.')
  const header = ref.startsWith('header:') ? record as Header : null
  const body = (ref.startsWith('body:') ? record as Body : header && bodyOf(evidence, header)) ?? null
  const logs = header ? logsInHand(header, evidence.session.headers.rows, evidence.session.logs.rows) : []
  return { ref, record, header, body, segments: body ? segmentsOf(body, evidence.definitions.schemas) : [], logs }
}

export function segmentsOf (content: Content, schemas: SchemaDefinition[]): Segment[] {
  return content.kind !== 'hl7'
    ? []
    : outline(content, schemas).map(({ name: segment, path, fields }) => ({
      name: segment,
      path,
      fields: fields.map(({ number, name, value }) => ({ field: segment === '' ? '' : `${segment}:${number}`, name, value }))
    }))
}

async function liveHeader ({ productions }: Service, place: Extract<Place, { session: number }>, ref: Ref): Promise<RecordView> {
  const { source } = await productions.open(place.connection)
  const headers = (await source.headers({ sessionIds: [place.session], limit: HEADERS_MAX })).rows
  const header = headers.find(each => each.ref === ref)
  if (!header) throw new Refusal('not_found', `Session ${place.session} holds no such message.`)
  const [bodies, logs] = await Promise.all([bodiesOf(source, [header]), source.now().then(now => readLogsOf(source, [header], now))])
  const body = bodies.rows[0] ?? null
  // A custom schema is named by the service that took the message in.
  const items = [...new Set([headers[0]!.source, header.source, header.target])]
  const segments = body?.kind === 'hl7' ? segmentsOf(body, (await source.definitions(items)).schemas) : []
  return { ref, record: header, header, body, segments, logs: logsInHand(header, headers, logs.rows) }
}

function logsInHand (header: Header, headers: Header[], logs: LogRow[]): LogRow[] {
  const requests = headers.filter(each => each.type === 'request' && each.target === header.target)
  return logs.filter(row => requestInHand(requests, row)?.id === header.id)
}
