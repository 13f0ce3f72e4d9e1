import { readFile } from 'node:fs/promises'
import { DatabaseSync } from 'node:sqlite'
import { tzOffset } from '@date-fns/tz'
import { parseDefinitions } from '../../model/definitions/parse.ts'
import type { Definitions } from '../../model/definitions/types.ts'
import { InputError } from '../../model/input-error.ts'
import { HOST_TYPES } from '../../model/records.ts'
import { hostType } from '../../model/settings.ts'
import { utcTime } from '../cells.ts'
import { RECORD_INDEXES, RECORD_TABLES } from '../record-tables.ts'
import { loadBodyTables } from './body-tables.ts'
import type { Contents, LoadRequest } from './cache.ts'
import { settleClocks } from './clocks.ts'
import { loadDefinitions, looksLikeDefinitions, type DefinitionFile } from './documents.ts'
import { isManifest, parseManifest, type Manifest } from './manifest.ts'
import { mergeRecords } from './merge.ts'
import { missingTables } from './missing.ts'
import { HEADERS, holdsBodies, LOG, shapeOf, TIMED, type Shape } from './shapes.ts'
import { readSnapshots } from './snapshots.ts'
import { column, ofShape, stage, type Staged } from './staging.ts'
import { endsOf, openTable, type TableFile } from './table-file.ts'

interface Sorted { manifest: Manifest | null, documents: DefinitionFile[], tables: Array<{ table: TableFile, shape: Shape }> }

const DOCUMENT_BYTES_MAX = 100 * 1024 * 1024
const EXPORT_TABLES = `
CREATE TABLE export_contents (json TEXT);
CREATE TABLE export_documents (name TEXT PRIMARY KEY, text TEXT);
CREATE TABLE export_receipts (destination TEXT, key TEXT, id TEXT, status TEXT, time TEXT, file INTEGER);
CREATE TABLE export_runs (name TEXT, firstId INTEGER, lastId INTEGER, fromMs INTEGER, toMs INTEGER);
`

/** Reads every file of a folder once, into a new database. */
export async function loadFolder (request: LoadRequest, report: (line: string) => void): Promise<void> {
  const notes: string[] = []
  const { manifest, documents, tables } = await sortFiles(request.files, notes)
  if (!tables.some(({ shape }) => shape === HEADERS)) {
    const sql = missingTables({ present: [], classes: [], definitions: null })[0]?.sql
    throw new InputError([`${request.directory} holds no export of ${HEADERS.table}. Export it in Logical mode with: ${sql}`, ...notes].join('\n'))
  }
  using db = new DatabaseSync(request.database)
  db.prepare('ATTACH ? AS scratch').run(request.scratch)
  // The file is thrown away unless the load ends well, so it needs no journal.
  for (const schema of ['main', 'scratch']) db.exec(`PRAGMA ${schema}.page_size = 16384; PRAGMA ${schema}.journal_mode = OFF`)
  db.exec(`PRAGMA scratch.synchronous = OFF; PRAGMA cache_size = -32000; BEGIN; ${RECORD_TABLES} ${EXPORT_TABLES}`)

  const onBytes = progressOf(request.files.reduce((sum, { bytes }) => sum + bytes, 0), report)
  const files: Staged[] = []
  for (const [number, { table, shape }] of tables.entries()) {
    files.push(await stage(db, table, shape, { number, escaped: manifest !== null, onBytes }))
  }
  if (ofShape(files, HEADERS).every(file => file.rows === 0)) {
    throw new InputError(`The export of ${HEADERS.table} has no rows. Export it again, for the time of the incident.`)
  }
  const timed = TIMED.flatMap(shape => ofShape(files, shape))
  const clocks = settleClocks(db, timed, request, notes)
  onBytes(Infinity)
  const present = mergeRecords(db, files, clocks, notes)
  db.exec(`${RECORD_INDEXES} CREATE INDEX export_receipt ON export_receipts (destination, key); CREATE INDEX export_run ON export_runs (name, fromMs)`)
  const loadedClasses = loadBodyTables(db, files.filter(file => holdsBodies(file.shape)), notes)
  const definitions = loadDefinitions(db, documents, files, manifest, notes)
  if (ofShape(files, HEADERS).some(file => file.lacking.some(name => name.endsWith('BusinessType')))) fillHostTypes(db, definitions)

  const newest = manifest?.capturedAt ?? newestTime(db)
  const readings = manifest?.readings ?? readSnapshots(db, files, { server: clocks.server, now: newest }, notes)
  const now = [newest, ...readings.rows.map(reading => reading.time)].sort().at(-1) ?? newest
  // A capture has every body that it meant to take.
  const classes = manifest ? [] : column<string>(db, 'SELECT DISTINCT MessageBodyClassName FROM "Ens.MessageHeader"').filter(Boolean)
  const utcOffsetMinutes = typeof clocks.server === 'string' ? tzOffset(clocks.server, new Date(now)) : clocks.server ?? null
  const production = definitions.productions[0]?.name ?? ''
  const oneSession = column(db, 'SELECT DISTINCT SessionId FROM "Ens.MessageHeader" LIMIT 2').length < 2
  if (!manifest && !oneSession && column(db, 'SELECT 1 FROM export_runs WHERE name = ? LIMIT 2', HEADERS.table).length > 1) {
    notes.push('Some header ids are missing, so a session near them is not known to be whole. Export headers by time only, or one session.')
  }
  const contents: Contents = {
    origin: { instance: 'exports', namespace: '', production, utcOffsetMinutes, ...manifest?.origin, kind: 'exports' },
    now,
    definitions,
    readings,
    notes: [...notes, ...lossesOf(timed)],
    manifest,
    missing: missingTables({
      present: [...present, ...loadedClasses, ...(readings.rows.length > 0 ? ['hosts'] : [])], classes, definitions
    }),
    rows: Object.fromEntries(TIMED.map(({ table }) => [table, column<number>(db, `SELECT count(*) FROM "${table}"`)[0] ?? 0])),
    oneSession,
    wholeMinutes: timed.some(file => file.rows > 0 && !file.spelling.seconds),
    cappedLog: ofShape(files, LOG).some(file => file.rows === PORTAL_LOG_ROWS_MAX)
  }
  dropAbsentTables(db, [...present, ...loadedClasses])
  db.prepare('INSERT INTO export_contents VALUES (?)').run(JSON.stringify(contents))
  db.exec('COMMIT')
}

const PORTAL_LOG_ROWS_MAX = 50_000

async function sortFiles (files: LoadRequest['files'], notes: string[]): Promise<Sorted> {
  const sorted: Sorted = { manifest: null, documents: [], tables: [] }
  const unrecognised: string[] = []
  for (const { path, bytes } of files) {
    const head = new TextDecoder().decode((await endsOf(path)).head)
    const text = async (): Promise<string> => new TextDecoder().decode(await readFile(path))
    if (isManifest(head) && bytes <= DOCUMENT_BYTES_MAX) {
      if (sorted.manifest) throw new InputError(`${path} belongs to a second capture. Keep each capture in a folder of its own.`)
      sorted.manifest = parseManifest(await text(), path)
      continue
    }
    // A title such as "Export,ID" may pass for the heading of a table of bodies, so IRIS's own tables are looked for first.
    const known = await openTable(path, columns => [shapeOf(columns)].some(shape => shape && !holdsBodies(shape)))
    const table = known ?? (looksLikeDefinitions(head) ? null : await openTable(path, columns => shapeOf(columns) !== undefined))
    const shape = table && shapeOf(table.columns)
    if (table && shape) {
      sorted.tables.push({ table, shape })
    } else if (looksLikeDefinitions(head) && bytes <= DOCUMENT_BYTES_MAX) {
      try {
        const source = await text()
        sorted.documents.push({ file: path, text: source, definitions: parseDefinitions(source, path) })
      } catch (error) {
        if (!(error instanceof InputError)) throw error
        notes.push(`Not used: ${error.message}`)
      }
    } else unrecognised.push(path)
  }
  if (unrecognised.length > 0) {
    const more = unrecognised.length > 20 ? ` and ${unrecognised.length - 20} more` : ''
    notes.push(`Not recognised, and not used: ${unrecognised.slice(0, 20).join(', ')}${more}. Tables are read from CSV or text, with column names.`)
  }
  return sorted
}

/** A line a second, and none for a folder that loads at once. */
function progressOf (totalBytes: number, report: (line: string) => void): (bytes: number) => void {
  const megabytes = (bytes: number): string => Math.round(bytes / 1e6).toLocaleString('en')
  let [readBytes, reportedMs] = [0, performance.now()]
  return bytes => {
    readBytes += bytes
    if (performance.now() - reportedMs < 1000 && (bytes < Infinity || totalBytes < 1e7)) return
    reportedMs = performance.now()
    report(bytes === Infinity ? 'Indexing the exports' : `Reading the exports: ${megabytes(readBytes)} of ${megabytes(totalBytes)} MB`)
  }
}

function newestTime (db: DatabaseSync): string {
  const latest = [...TIMED.map(({ table, time }) => `SELECT max(${time}) FROM "${table}"`), 'SELECT max(TimeProcessed) FROM "Ens.MessageHeader"']
  return latest.flatMap(sql => utcTime(column(db, sql)[0]) ?? []).reduce((a, b) => a > b ? a : b)
}

function fillHostTypes (db: DatabaseSync, definitions: Definitions): void {
  for (const end of ['Source', 'Target']) {
    const update = db.prepare(`UPDATE "Ens.MessageHeader" SET ${end}BusinessType = ? WHERE ${end}ConfigName = ? AND ${end}BusinessType IS NULL`)
    for (const item of definitions.productions[0]?.items ?? []) update.run(HOST_TYPES.indexOf(hostType(item)), item.name)
  }
}

function lossesOf (timed: Staged[]): string[] {
  return timed.flatMap(({ file, shape, rows, spelling, lacking }) => [
    rows > 0 && !spelling.seconds && `The times in ${file} have lost their seconds, so durations may be wrong by a minute.`,
    shape === LOG && rows === PORTAL_LOG_ROWS_MAX && `${file} has exactly the 50,000 rows at which the Portal stops, so older rows are missing.`,
    rows === 0 && shape === LOG && `${file} has no rows.`,
    shape === HEADERS && lacking.length > 0 && `${file} has no column ${lacking.join(', ')}.`
  ]).filter(note => note !== false)
}

/** The reader takes an empty table to mean that nothing happened, and an absent one for a gap. */
function dropAbsentTables (db: DatabaseSync, present: string[]): void {
  const tables = column<string>(db, 'SELECT name FROM sqlite_schema WHERE type = \'table\' AND name LIKE \'Ens%\'')
  for (const table of tables.filter(name => !present.includes(name))) db.exec(`DROP TABLE "${table}"`)
}
