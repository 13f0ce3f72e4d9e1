import type { DatabaseSync } from 'node:sqlite'
import { InputError } from '../../model/input-error.ts'
import { withHl7Text } from './hl7-bodies.ts'
import { rowReader, type Spelling, type Value } from './cells.ts'
import { receiptRows } from './receipts.ts'
import { HL7_MESSAGES, positionOf, RECEIPTS, type Shape } from './shapes.ts'
import type { TableFile } from './table-file.ts'

/** One file's rows in a scratch table of their own, until the whole folder has shown how to read their times and whose bodies they are. */
export interface Staged {
  file: string
  shape: Shape
  /** The scratch table. Its columns are the shape's. */
  name: string
  rows: number
  lacking: string[]
  spelling: Spelling
}

export const quoted = (identifier: string): string => `"${identifier.replaceAll('"', '""')}"`

export const columnList = (shape: Shape): string => Object.keys(shape.columns).map(quoted).join(', ')

export const ofShape = (files: Staged[], shape: Shape): Staged[] => files.filter(each => each.shape.table === shape.table)

export async function stage (
  db: DatabaseSync, table: TableFile, shape: Shape, options: { number: number, escaped: boolean, onBytes (bytes: number): void }
): Promise<Staged> {
  const name = `scratch.file${options.number}`
  const columns = Object.keys(shape.columns)
  const { read, spelling } = rowReader(table, shape, options.escaped && !table.portal)
  const twice = table.columns.find((column, position) => column in shape.columns && table.columns.indexOf(column) !== position)
  if (twice) throw new InputError(`${table.file} has two columns named ${twice}. Export one table a file, without joins.`)
  let rows = 0
  if (shape === RECEIPTS) {
    const insert = db.prepare('INSERT INTO export_receipts VALUES (?, ?, ?, ?, ?, ?)')
    for await (const { destination, key, id, status, time } of receiptRows(table, options.onBytes)) {
      insert.run(destination, key, id, status, time, options.number)
      rows++
    }
  } else {
    db.exec(`CREATE TABLE ${name} (${columnList(shape)})`)
    const insert = db.prepare(`INSERT INTO ${name} VALUES (${columns.map(() => '?').join(', ')})`)
    const finish = shape === HL7_MESSAGES ? withHl7Text : (values: Value[]) => values
    for await (const row of table.rows(options.onBytes)) {
      insert.run(...finish(read(row)))
      rows++
    }
  }
  const lacking = columns.filter(column => positionOf(shape, column, table.columns) === -1)
  return { file: table.file, shape, name, rows, spelling, lacking }
}

/** Statements run once, with their rows typed by the caller. */
export const all = <T>(db: DatabaseSync, sql: string, ...parameters: Value[]): T[] => db.prepare(sql).all(...parameters) as T[]

export const column = <T>(db: DatabaseSync, sql: string, ...parameters: Value[]): T[] =>
  db.prepare(sql).all(...parameters).map(row => Object.values(row)[0] as T)
