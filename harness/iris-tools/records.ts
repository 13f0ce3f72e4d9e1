import { z } from 'zod'
import { valueOf } from '../../production/model/identity.ts'
import { InputError } from '../../production/model/input-error.ts'
import { bodyRef, HEADER_STATUSES, LOG_TYPES, type Body, type Header } from '../../production/model/records.ts'
import { bodiesOf } from '../../production/read/bodies.ts'
import { count, text } from '../../production/read/cells.ts'
import { readSessionHeaders, spanOf } from '../../production/read/session.ts'
import { Refusal } from '../refusal.ts'
import { QUEUES } from './statements.ts'
import { className, defineTool, limitOf, name, on, onServer, type ToolContext } from './tool.ts'

const BODIES_SEARCHED_MAX = 2000
const CONDITION = /\s*([\p{L}\p{N}_.:()]+)\s*=\s*(?:'((?:[^']|'')*)'|(-?[\d.]+))\s*(?:AND\b|$)/giuy

const id = z.union([z.int().min(0), z.string().regex(/^\d{1,15}$/, 'expected a whole number').transform(Number)])
const words = (text: string): string[] => text.split(',').map(word => word.trim()).filter(Boolean)
const among = <const Word extends string>(known: readonly Word[]) =>
  z.string().max(200).transform(text => words(text.toLowerCase())).pipe(z.array(z.enum(known)).min(1))

const query = onServer({
  what: z.enum(['logs', 'queues', 'messages']),
  component: name.optional().describe('logs, queues: an item'),
  item_name: name.optional().describe('The same as component'),
  log_type: among(LOG_TYPES).prefault('error,warning,alert,assert').describe(`Some of ${LOG_TYPES.join(',')}`),
  source: name.optional(),
  target: name.optional(),
  status: among(HEADER_STATUSES).optional().describe('messages: such as error,suspended. completed does not mean delivered'),
  message_class: className.optional(),
  class_name: className.optional().describe('The same as message_class'),
  body_class: className.optional().describe('The same as message_class'),
  body_where: z.string().max(2000).optional().describe('Only Field = \'value\', joined by AND. It is not SQL'),
  body_select: z.union([z.array(name).max(20), z.string().max(2000).transform(words)]).optional().describe('Properties or HL7 paths'),
  session_id: id.optional(),
  since_id: id.optional().describe('Rows after this id, oldest first. Otherwise the newest come first'),
  limit: limitOf(50)
})

export const interopQuery = defineTool({
  name: 'iris_interop_query',
  description: 'Read the event log, the queues or message headers. With a gap, rows may be missing.',
  effect: 'reads',
  input: query,
  needs: input => on(input, 'productions', { data: input.what === 'logs' || (input.body_where ?? input.body_select) !== undefined }),
  async run (input, context) {
    if (input.what !== 'queues') return await (input.what === 'logs' ? logs : messages)(input, context)
    const only = input.component ?? input.item_name
    const queues = (await (await context.atelier()).query(QUEUES.sql)).map(row => ({ item: text(row.Name), count: count(row.Count) }))
    return { queues: queues.filter(({ item }) => item === (only ?? item)).sort((a, b) => b.count - a.count) }
  }
})

export const messageBody = defineTool({
  name: 'iris_message_body',
  description: 'The body of a message, by the id of its header. Patient data is masked unless the connection allows it.',
  effect: 'reads',
  input: onServer({
    message_id: id,
    max_bytes: z.int().min(1).max(1_048_576).default(65_536),
    acknowledge_phi: z.boolean().default(false).describe('Needed where the connection allows patient data. It unmasks nothing by itself')
  }),
  needs: input => on(input, 'productions', { data: true }),
  async run ({ message_id: id, max_bytes: bytesMax, acknowledge_phi: acknowledged }, context) {
    if (context.revealed && !acknowledged) throw new Refusal('PHI_ACK_REQUIRED', 'This body would come unmasked. Pass acknowledge_phi.')
    const source = await context.source()
    const { rows: [header], gap: unread } = await source.headers({ ids: [id], limit: 1 })
    if (!header) {
      throw new Refusal('not_found',
        unread ? `The headers cannot be read (${unread}).` : `There is no header ${id}. It may have been purged.`)
    }
    const { rows: [body], gap } = await bodiesOf(source, [header])
    // Masked before it is cut: the masks of a value's growing starts would give it away letter by letter.
    const shown = body && shortened(context.revealed ? body : context.service.mask(body), bytesMax)
    return { header, body: shown ?? null, gap, masked: !context.revealed }
  }
})

type Query = z.output<typeof query>

const pageOf = ({ since_id: afterId, limit }: Query) => ({ afterId, limit, newestFirst: afterId === undefined })
const one = <T>(value: T | undefined): T[] | undefined => value === undefined ? undefined : [value]

async function logs (input: Query, context: ToolContext): Promise<object> {
  const source = await context.source()
  const filter = { ...pageOf(input), items: one(input.component ?? input.item_name), types: input.log_type }
  const headers = input.session_id === undefined ? undefined : (await readSessionHeaders(source, input.session_id)).rows
  if (headers?.length === 0) throw new Refusal('not_found', `Session ${input.session_id} has no headers. They may have been purged.`)
  const window = headers && spanOf(headers, await source.now())
  const { rows, gap } = await source.logs({ ...filter, sessionIds: one(input.session_id), window })
  return { gap, logs: rows }
}

async function messages (input: Query, context: ToolContext): Promise<object> {
  const source = await context.source()
  const conditions = conditionsOf(input.body_where ?? '')
  const { rows, gap } = await source.headers({
    ...pageOf(input),
    ...conditions.length > 0 && { limit: BODIES_SEARCHED_MAX },
    sources: one(input.source),
    targets: one(input.target),
    statuses: input.status,
    sessionIds: one(input.session_id),
    bodyClass: input.message_class ?? input.class_name ?? input.body_class
  })
  if (conditions.length === 0 && !input.body_select) return { gap, messages: rows }
  const bodies = await bodiesOf(source, rows)
  const byRef = new Map(bodies.rows.map(body => [body.ref, body]))
  const read = (header: Header, field: string): string | undefined => {
    const body = byRef.get(bodyRef(header.bodyClass, header.bodyId))
    return body && valueOf(body, field)
  }
  const fitting = rows.filter(header => conditions.every(([field, value]) => read(header, field) === value))
  const mayMiss = fitting.length > input.limit || (conditions.length > 0 && bodies.rows.some(body => body.cut))
  return {
    gap: gap ?? bodies.gap ?? (mayMiss ? 'cut' : undefined),
    searched: rows.length,
    messages: fitting.slice(0, input.limit).map(header =>
      ({ ...header, selected: input.body_select?.map(field => ({ field, value: read(header, field) ?? null })) }))
  }
}

export function conditionsOf (where: string): Array<[field: string, value: string]> {
  const found = [...where.trim().matchAll(CONDITION)]
  if (found.map(([whole]) => whole).join('') !== where.trim()) {
    throw new InputError('body_where takes only Field = \'value\', joined by AND. Other SQL needs iris_query on a development connection.')
  }
  return found.map(([, field = '', quoted, number = '']) => [field, quoted?.replaceAll('\'\'', '\'') ?? number])
}

function shortened (body: Body, bytesMax: number): Body {
  let left = bytesMax
  let { cut } = body
  const start = (whole: string): string => {
    const { read, written } = new TextEncoder().encodeInto(whole, new Uint8Array(Math.min(left, Buffer.byteLength(whole))))
    left -= written
    cut ||= read < whole.length
    return whole.slice(0, read)
  }
  if (body.kind !== 'fields') return { ...body, text: start(body.text), cut }
  return { ...body, fields: Object.fromEntries(Object.entries(body.fields).map(([field, value]) => [field, start(value)])), cut }
}
