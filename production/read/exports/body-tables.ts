import { basename } from 'node:path'
import type { DatabaseSync } from 'node:sqlite'
import { HL7_CLASS } from '../../model/records.ts'
import { column, quoted, type Staged } from './staging.ts'
import { columnKey } from './table-file.ts'

/** IRIS's own name for the column that gives a row's class. */
export const CLASS_COLUMN = 'x__classname'

const STOCK_MARKS = new Map([['Ens.StringContainer', 'StringValue'], ['Ens.AlertRequest', 'AlertText'], ['Ens.StreamContainer', 'OriginalFilename']])

/** Loads each table of bodies under the class that it holds, and returns the classes loaded. It runs after the headers are indexed. */
export function loadBodyTables (db: DatabaseSync, files: Staged[], notes: string[]): string[] {
  const tables = new Map<string, string>()
  for (const file of files) {
    const { classes, sure } = classesOf(db, file)
    const [className] = classes
    if (className === undefined) {
      notes.push(`${file.file} was not used: it is no table of IRIS's, and no header names a body with one of its ids.`)
    } else if (classes.length > 1) {
      notes.push(`${file.file} was not used: its ids fit ${classes.join(' and ')}. Name the file after its class.`)
    } else {
      if (!sure) notes.push(`${file.file} was read as the bodies of ${className}, the only class that its ids fit.`)
      if (!tables.has(className)) tables.set(className, createTable(db, className, tables.size))
      copyRows(db, file, tables.get(className) ?? '')
    }
  }
  return [...tables.keys()]
}

function classesOf (db: DatabaseSync, { file, name, shape }: Staged): { classes: string[], sure: boolean } {
  const has = (wanted: string): string | undefined => Object.keys(shape.columns).find(each => columnKey(each) === columnKey(wanted))
  const classColumn = has(CLASS_COLUMN)
  const stated = classColumn ? column<string>(db, `SELECT DISTINCT ${quoted(classColumn)} FROM ${name} LIMIT 2`) : []
  // A subclass's rows list its ancestors and then itself, between tildes.
  const own = stated.length === 1 ? stated[0]?.split('~').findLast(Boolean) : undefined
  if (own && own !== HL7_CLASS) return { classes: [own], sure: true }
  const fitting = column<string>(db, `SELECT DISTINCT MessageBodyClassName FROM "Ens.MessageHeader"
    WHERE MessageBodyId IN (SELECT ID FROM ${name}) AND +MessageBodyClassName NOT IN ('', ?) ORDER BY 1`, HL7_CLASS)
  const marked = fitting.filter(className => has(STOCK_MARKS.get(className) ?? '.') !== undefined && STOCK_MARKS.has(className))
  if (marked.length === 1) return { classes: marked, sure: true }
  const candidates = fitting.filter(className => !STOCK_MARKS.has(className))
  const fileKey = columnKey(basename(file))
  for (const spell of [(className: string) => className, (className: string) => className.replace(/^.*\./, '')]) {
    const keys = candidates.map(className => ({ className, key: columnKey(spell(className)) })).filter(({ key }) => fileKey.includes(key))
    const named = keys.filter(({ key }) => !keys.some(other => other.key !== key && other.key.includes(key)))
    if (named.length === 1) return { classes: named.map(each => each.className), sure: true }
  }
  return { classes: candidates, sure: false }
}

function createTable (db: DatabaseSync, className: string, number: number): string {
  const [schema, table] = STOCK_MARKS.has(className) ? className.split('.') as [string, string] : ['Exported', `Bodies${number}`]
  const name = quoted(`${schema}.${table}`)
  if (!STOCK_MARKS.has(className)) db.exec(`CREATE TABLE ${name} (ID TEXT PRIMARY KEY)`)
  db.prepare('INSERT INTO "%Dictionary.CompiledClass" VALUES (?, \'\', ?, ?)').run(className, schema, table)
  return name
}

function copyRows (db: DatabaseSync, { name, shape }: Staged, table: string): void {
  const present = db.prepare(`SELECT * FROM ${table}`).columns().map(each => each.name.toLowerCase())
  const columns = Object.keys(shape.columns).filter(each => columnKey(each) !== columnKey(CLASS_COLUMN))
  for (const added of columns.filter(each => !present.includes(each.toLowerCase()))) db.exec(`ALTER TABLE ${table} ADD ${quoted(added)} TEXT`)
  const list = columns.map(quoted).join(', ')
  db.exec(`INSERT OR REPLACE INTO ${table} (${list}) SELECT ${list} FROM ${name}`)
}
