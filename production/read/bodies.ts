import { distinct } from '../model/plain.ts'
import { type Body, bodyRef, type Content, type Gap, HL7_CLASS, type Read } from '../model/records.ts'
import { count, guardedText, text } from './cells.ts'
import { type Query, readRows, type Row, type Statement } from './database.ts'
import { fewAtOnce, inParts, merged, readOf } from './reads.ts'
import type { Source } from './source.ts'
import {
  isIdentifier, LIST_MAX, selectClassTable, selectFields, selectHl7, selectLongFields, selectStreams, selectStrings, STREAM_CHARACTERS_MAX,
  STREAM_COLUMNS
} from './statements.ts'

/** IRIS silently cuts `RawContent` here. */
export const RAW_CONTENT_MAX = 10_000
/** Bodies that may hold a stream are read few at a time, to keep one answer small. */
const LONG_BODIES_MAX = 32
/** A header names its body's class freely, so a class that holds secrets must be refused by name. */
const FORBIDDEN_SCHEMA = /^(Ens_Config|Security|Config)$/i
const BOOKKEEPING = new Set(['BodyRowId', 'ID', 'x__classname'])

type Parsed = Content & { cut: boolean }
type BodyTable = { name: string } | { gap: Gap }

const STOCK = new Map<string, { select (ids: string[]): Statement, parse (row: Row): Parsed, rowsMax: number }>([
  [HL7_CLASS, { select: selectHl7, parse: hl7Of, rowsMax: LIST_MAX }],
  ['Ens.StringContainer', { select: selectStrings, parse: row => ({ kind: 'text', ...start(row.StringValue) }), rowsMax: LONG_BODIES_MAX }],
  ['Ens.StreamContainer', { select: selectStreams, parse: streamOf, rowsMax: LONG_BODIES_MAX }]
])

export function bodyReader (query: Query): { bodies: Source['bodies'], tableOf (className: string): Promise<BodyTable> } {
  const tables = new Map([[HL7_CLASS, 'EnsLib_HL7.Message'], ['Ens.AlertRequest', 'Ens.AlertRequest']])

  async function tableOf (className: string): Promise<BodyTable> {
    const known = tables.get(className)
    if (known !== undefined) return { name: known }
    const { rows: [row], gap } = await readRows(query, selectClassTable(className))
    const [schema, table] = [text(row?.SqlSchemaName), text(row?.SqlTableName)]
    if (!isIdentifier(schema) || !isIdentifier(table)) return { gap: gap ?? 'unavailable' }
    if (FORBIDDEN_SCHEMA.test(schema)) return { gap: 'denied' }
    tables.set(className, `${schema}.${table}`)
    return { name: `${schema}.${table}` }
  }

  async function bodies (className: string, given: string[]): Promise<Read<Body>> {
    const ids = distinct(given)
    if (ids.length === 0) return { rows: [] }
    const bodyOf = (row: Row, parsed: Parsed): Body =>
      ({ ref: bodyRef(className, text(row.BodyRowId)), className, id: text(row.BodyRowId), ...parsed })
    const stock = STOCK.get(className)
    const table = stock ? { name: '' } : await tableOf(className)
    if ('gap' in table) return { rows: [], gap: table.gap }
    const read = merged(...await fewAtOnce(inParts(ids, stock?.rowsMax ?? LIST_MAX), async part => {
      if (!stock) return await readFields(query, table.name, part, bodyOf)
      const { rows, gap } = await readRows(query, stock.select(part))
      return readOf(rows.map(row => bodyOf(row, stock.parse(row))), gap)
    }))
    return readOf(read.rows, read.gap ?? (read.rows.length < ids.length ? 'purged' : undefined))
  }

  return { bodies, tableOf }
}

/** Cells that did not arrive as their own text are asked for again: Atelier parsed them as JSON, or gave a stream's id. */
async function readFields (query: Query, table: string, ids: string[], bodyOf: (row: Row, parsed: Parsed) => Body): Promise<Read<Body>> {
  const { rows, gap } = await readRows(query, selectFields(table, ids))
  const lost = distinct(rows.flatMap(row => Object.keys(row).filter(column => isLost(row[column])))).filter(isIdentifier)
  const again = await fewAtOnce(lost.length === 0 ? [] : inParts(ids, LONG_BODIES_MAX),
    part => readRows(query, selectLongFields(table, lost, part)))
  const texts = new Map(again.flatMap(read => read.rows).map(row => [text(row.BodyRowId), row]))
  return readOf(rows.map(row => {
    const long = texts.get(text(row.BodyRowId))
    const cells = Object.entries(row).filter(([column]) => !BOOKKEEPING.has(column)).map(([column, cell]) =>
      ({ column, ...(long && lost.includes(column) ? start(long[column]) : { text: text(cell), cut: isLost(cell) }) }))
    return bodyOf(row, { kind: 'fields', fields: Object.fromEntries(cells.map(cell => [cell.column, cell.text])), cut: cells.some(cell => cell.cut) })
  }), gap)
}

const isLost = (cell: unknown): boolean =>
  typeof cell === 'string' ? /^\p{Cc}/u.test(cell) && /%(Stream|Library)\./.test(cell) : typeof cell === 'object' && cell !== null

function start (cell: unknown): { text: string, cut: boolean } {
  const whole = guardedText(cell)
  return { text: whole.slice(0, STREAM_CHARACTERS_MAX), cut: whole.length > STREAM_CHARACTERS_MAX }
}

function hl7Of (row: Row): Parsed {
  const raw = guardedText(row.RawContent)
  // `FullSize` may count one more character for each segment's end than `RawContent` holds.
  const missing = count(row.FullSize) - raw.length
  const cut = raw.length === RAW_CONTENT_MAX || (missing > 0 && missing > raw.split('\r').length + 1)
  return { kind: 'hl7', docType: text(row.DocType), text: cut || raw === '' || raw.endsWith('\r') ? raw : `${raw}\r`, cut }
}

/** As fields, because rules route on the file's name and people search by it. */
function streamOf (row: Row): Parsed {
  const stream = STREAM_COLUMNS.map(column => start(row[column])).find(each => each.text !== '') ?? { text: '', cut: false }
  return { kind: 'fields', fields: { OriginalFilename: guardedText(row.OriginalFilename), Stream: stream.text }, cut: stream.cut }
}

/** The bodies that these headers, or other records, name. */
export async function bodiesOf (source: Source, holders: Array<{ bodyClass: string, bodyId: string }>): Promise<Read<Body>> {
  const byClass = Map.groupBy(holders.filter(holder => holder.bodyClass !== '' && holder.bodyId !== ''), holder => holder.bodyClass)
  return merged(...await Promise.all([...byClass].map(([className, group]) =>
    source.bodies(className, group.map(holder => holder.bodyId)))))
}
