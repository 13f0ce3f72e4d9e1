import type { DatabaseSync } from 'node:sqlite'
import { InputError } from '../../model/input-error.ts'
import { irisTime } from '../cells.ts'
import { readTime, type Clock, type Clocks } from './clocks.ts'
import { fillSearchTable } from './hl7-bodies.ts'
import { HEADERS, HL7_MESSAGES, LOG, SEARCH, SEARCH_PROPERTIES, TIMED, type Shape } from './shapes.ts'
import { column, columnList, ofShape, type Staged } from './staging.ts'
import { logicalMs } from './times.ts'

/** The strings that a statement hands to a JavaScript function are freed only when the statement ends. */
const BATCH_ROWS = 20_000
const LOGICAL_TIME = /^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d{0,2}[1-9])?$/

/** Moves staged rows into IRIS's tables, with times in UTC, and returns the names of the tables that the folder holds. */
export function mergeRecords (db: DatabaseSync, files: Staged[], clocks: Clocks, notes: string[]): string[] {
  const present = [...TIMED, HL7_MESSAGES].filter(shape => ofShape(files, shape).length > 0)
  for (const shape of present) {
    for (const [index, file] of ofShape(files, shape).entries()) {
      const clock = clocks.byFile.get(file)
      db.function('utc', text => clock && text !== null ? logicalTime(String(text), clock) : null)
      for (let done = 0; done < file.rows; done += BATCH_ROWS) {
        const batch = { ...file, name: `(SELECT * FROM ${file.name} WHERE rowid BETWEEN ${done + 1} AND ${done + BATCH_ROWS})` }
        if (index > 0 && shape.time) refuseStrangers(db, batch)
        merge(db, batch)
      }
    }
    if (shape.time) findRuns(db, shape)
  }
  // A header without a session is the first of its own.
  db.exec('UPDATE "Ens.MessageHeader" SET SessionId = ID WHERE SessionId IS NULL')
  const [index, properties] = [ofShape(files, SEARCH), ofShape(files, SEARCH_PROPERTIES)]
  if (index.length > 0 && properties.length === 0) notes.push(`${index[0]?.file} was not used: it needs ${SEARCH_PROPERTIES.table} beside it.`)
  const indexed = index.length > 0 && properties.length > 0
  for (const { shape, name } of indexed ? [...index, ...properties] : []) {
    db.exec(`INSERT INTO "${shape.table}" (${columnList(shape)}) SELECT * FROM ${name} EXCEPT SELECT ${columnList(shape)} FROM "${shape.table}"`)
  }
  if (present.includes(HL7_MESSAGES)) fillSearchTable(db)
  return [...present, ...(indexed || present.includes(HL7_MESSAGES) ? [SEARCH, SEARCH_PROPERTIES] : [])].map(shape => shape.table)
}

/** Most large exports are in logical mode already, and every time was checked when its row was read. */
const logicalTime = (text: string, clock: Clock): string =>
  clock.zone === 0 && LOGICAL_TIME.test(text) ? text : irisTime(new Date(readTime(text, clock)).toISOString())

/** Of two copies of a row, the later state of a header and the longer text win, and each fills the columns that the other lacks. */
function merge (db: DatabaseSync, { shape, name }: Staged): void {
  const longer = (text: string): string => `length(excluded.${text}) > length(${text})`
  const wins = new Map([
    [HEADERS, 'coalesce(excluded.TimeProcessed, \'\') > coalesce(TimeProcessed, \'\') OR ' +
      '(excluded.TimeProcessed IS TimeProcessed AND excluded.Status > Status)'],
    [HL7_MESSAGES, longer('RawContent')],
    [LOG, longer('Text')]
  ]).get(shape) ?? 'false'
  const columns = Object.entries(shape.columns)
  const updates = columns.filter(([each]) => each !== 'ID')
    .map(([each]) => `${each} = iif(${wins}, coalesce(excluded.${each}, ${each}), coalesce(${each}, excluded.${each}))`)
  db.exec(`INSERT INTO "${shape.table}" (${columnList(shape)})
    SELECT ${columns.map(([each, kind]) => kind === 'time' ? `utc(${each})` : each).join(', ')} FROM ${name} WHERE true
    ON CONFLICT DO UPDATE SET ${updates.join(', ')}`)
}

/** Ids repeat from one namespace to the next, and rows of two productions must not be mixed. */
function refuseStrangers (db: DatabaseSync, { file, shape, name }: Staged): void {
  const [id] = column<number>(db, `SELECT added.ID FROM ${name} AS added JOIN "${shape.table}" AS kept ON kept.ID = added.ID
    WHERE kept.SessionId <> added.SessionId OR abs(unixepoch(kept.${shape.time}) - unixepoch(utc(added.${shape.time}))) > 60 LIMIT 1`)
  if (id === undefined) return
  throw new InputError(`${file} and another export of ${shape.table} hold different rows with the ID ${id}. ` +
    'Keep the exports of each server and namespace in a folder of their own.')
}

/** IRIS numbers rows one after another, so a run of ids without a hole was neither filtered nor purged. */
function findRuns (db: DatabaseSync, { table, time }: Shape): void {
  const insert = db.prepare('INSERT INTO export_runs VALUES (?, ?, ?, ?, ?)')
  let run: { firstId: number, lastId: number, from: string, to: string } | undefined
  const close = (): unknown => run && insert.run(table, run.firstId, run.lastId, logicalMs(run.from), logicalMs(run.to))
  for (const row of db.prepare(`SELECT ID, ${time} AS time FROM "${table}" ORDER BY ID`).iterate() as Iterable<{ ID: number, time: string }>) {
    if (run?.lastId !== row.ID - 1) {
      close()
      run = { firstId: row.ID, lastId: row.ID, from: row.time, to: row.time }
    }
    run.lastId = row.ID
    if (row.time > run.to) run.to = row.time
  }
  close()
}
