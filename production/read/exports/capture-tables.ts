import { appendFileSync } from 'node:fs'
import { join } from 'node:path'
import { stringify } from 'csv-stringify/sync'
import type { Definitions } from '../../model/definitions/types.ts'
import {
  HEADER_STATUSES, HEADER_TYPES, HOST_TYPES, LOG_TYPES, type Body, type Header, type IoRow, type LogRow, type Ref, type RuleLogRow
} from '../../model/records.ts'
import { STREAM_CHARACTERS_MAX } from '../statements.ts'
import { CLASS_COLUMN } from './body-tables.ts'
import { escapeCell, type Value } from './cells.ts'
import { UNKNOWN_SIZE } from './hl7-bodies.ts'
import { DEFAULTS, HEADERS, HL7_MESSAGES, IO_LOG, LOG, LOOKUPS, RULE_LOG, type Shape } from './shapes.ts'

/** Writes records as CSV under IRIS's column names and logical values. Times name their zone, so a spreadsheet keeps them as text. */
export class TableWriter {
  readonly #directory: string
  /** By table and heading: rows of one class whose properties differ go to files of their own. */
  readonly #files = new Map<string, string>()
  readonly rows = new Map<string, number>()

  constructor (directory: string) {
    this.#directory = directory
  }

  headers (rows: Header[]): void {
    this.#shaped(HEADERS, rows.map(row => [
      row.id, row.sessionId, HEADER_TYPES.indexOf(row.type) + 1, HEADER_STATUSES.indexOf(row.status) + 1, row.source, row.target,
      HOST_TYPES.indexOf(row.sourceType), HOST_TYPES.indexOf(row.targetType), row.created, row.processed, Number(row.isError),
      row.errorText || 1, row.correspondingId, row.returnQueue, row.bodyClass, row.bodyId, row.description
    ]))
  }

  logs (rows: LogRow[]): void {
    this.#shaped(LOG, rows.map(row => [
      row.id, LOG_TYPES.indexOf(row.type) + 1, row.time, row.item, row.sessionId, row.messageId, row.job,
      row.sourceClass, row.sourceMethod, row.text
    ]))
  }

  ruleLogs (rows: RuleLogRow[]): void {
    this.#shaped(RULE_LOG, rows.map(row => [
      row.id, row.sessionId, row.time, row.ruleName, row.ruleSet, row.reason, row.returnValue, Number(row.isError),
      row.errorText, row.item, row.headerId
    ]))
  }

  io (rows: IoRow[]): void {
    this.#shaped(IO_LOG, rows.map(row => [
      row.id, row.item, row.sessionId, Number(row.inbound), row.requestId, row.received, row.responded, row.errorText || 1,
      ...[row.input, row.output].map(bodyOf).flatMap(body => [body?.bodyId ?? '', body?.bodyClass ?? ''])
    ]))
  }

  body (body: Body): void {
    if (body.kind === 'hl7') return this.#shaped(HL7_MESSAGES, [[body.id, body.docType, body.cut ? UNKNOWN_SIZE : body.text.length, body.text]])
    const columnOf = (name: string) => body.className === 'Ens.StreamContainer' && name === 'Stream' ? 'StreamGC' : name
    const fields = Object.entries(body.kind === 'text' ? { StringValue: body.text } : body.fields)
    // The reader knows a cut value by one character past its limit.
    const values = fields.map(([, value]) => body.cut && value.length >= STREAM_CHARACTERS_MAX ? `${value}…` : value)
    this.#write(body.className, ['ID', CLASS_COLUMN, ...fields.map(([name]) => columnOf(name))], [[body.id, body.className, ...values]])
  }

  settings ({ lookups, defaults }: Definitions): void {
    for (const { name, entries } of lookups) this.#shaped(LOOKUPS, entries.map(entry => [name, ...entry]))
    if (defaults) this.#shaped(DEFAULTS, defaults.map(row => [row.production, row.item, row.className, row.setting, row.value]))
  }

  #shaped ({ table, columns }: Shape, rows: Value[][]): void {
    this.#write(table, Object.keys(columns), rows)
  }

  #write (table: string, columns: string[], rows: Value[][]): void {
    const key = JSON.stringify([table, columns])
    const known = this.#files.get(key)
    const file = known ?? `${fileName(table)}${this.rows.has(table) ? `-${this.#files.size}` : ''}.csv`
    this.#files.set(key, file)
    this.rows.set(table, (this.rows.get(table) ?? 0) + rows.length)
    const text = stringify(known ? rows : [columns, ...rows], { bom: !known, quoted_match: /[\r\n\t;]/, cast: { string: escapeCell } })
    appendFileSync(join(this.#directory, file), text, { mode: 0o600 })
  }
}

/** A server's name for a thing must not choose where a file goes. */
export const fileName = (name: string): string => name.replace(/[^\p{L}\p{N}._-]|^\./gu, '_')

export function bodyOf (ref: Ref | null): { bodyClass: string, bodyId: string } | undefined {
  const [, bodyClass, bodyId] = /^body:([^:]+):(.*)$/s.exec(ref ?? '') ?? []
  return bodyClass === undefined || bodyId === undefined ? undefined : { bodyClass, bodyId }
}
