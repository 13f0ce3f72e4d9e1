import { rm } from 'node:fs/promises'
import { DatabaseSync } from 'node:sqlite'
import { noIntent, type Intent } from '../../model/evidence.ts'
import { InputError } from '../../model/input-error.ts'
import type { Receipt } from '../../model/records.ts'
import { readerOver } from '../reader.ts'
import type { Receipts, Source } from '../source.ts'
import { sqliteQuery } from '../sqlite-dialect.ts'
import { cachedDatabase, type CacheOptions, type Contents } from './cache.ts'
import { withCoverage } from './coverage.ts'
import type { MissingTable } from './missing.ts'
import { answerFrom, receiptKey, type ReceiptRow } from './receipts.ts'

export interface Exports {
  source: Source
  receipts: Receipts
  /** What a capture carried with it; otherwise nothing. */
  intent: Intent
  missing: MissingTable[]
  /** Files that were not used, and whatever else the reader should know. `onProgress` is told these too. */
  notes: string[]
}

/** Opens a folder of exports. It is read once, and again only when its files change. Closing the source closes all. */
export async function openExports (directory: string, options: CacheOptions): Promise<Exports> {
  if (options.timeZone !== undefined) checkZone(options.timeZone)
  // A copy that a power cut or a failing disk has spoilt is built again.
  const { db, contents } = await openCopy(await cachedDatabase(directory, options))
    .catch(async () => await openCopy(await cachedDatabase(directory, options)))
  const documentNamed = db.prepare('SELECT text FROM export_documents WHERE name = ?')
  const reader = readerOver({
    origin: async () => contents.origin,
    now: async () => contents.now,
    query: sqliteQuery(db),
    definitions: async () => contents.definitions,
    readings: async () => contents.readings,
    document: async name => {
      const row = documentNamed.get(name)
      return row ? { name, text: String(row.text), revision: '' } : null
    },
    close: async () => { if (db.isOpen) db.close() }
  })
  for (const note of contents.notes) options.onProgress?.(note)
  return {
    source: withCoverage(reader, db, contents),
    receipts: receiptsIn(db, contents, options.timeZone),
    intent: { ...noIntent(), ...contents.manifest?.intent },
    missing: contents.missing,
    notes: contents.notes
  }
}

/** Removes a copy that cannot be read. */
async function openCopy (path: string): Promise<{ db: DatabaseSync, contents: Contents }> {
  const db = new DatabaseSync(path, { readOnly: true })
  try {
    return { db, contents: JSON.parse(String(db.prepare('SELECT json FROM export_contents').get()?.json)) as Contents }
  } catch (error) {
    db.close()
    await rm(path, { force: true })
    throw error
  }
}

function receiptsIn (db: DatabaseSync, { manifest }: Contents, timeZone: string | undefined): Receipts {
  const listed = db.prepare('SELECT 1 FROM export_receipts WHERE destination = ? LIMIT 1')
  // Files may overlap, and a row that two of them repeat is not a second copy of the message.
  const matching = db.prepare(`SELECT * FROM export_receipts AS row WHERE destination = ?1 AND key = ?2 AND file = (
    SELECT file FROM export_receipts WHERE destination = ?1 AND key = ?2 AND id = row.id AND status IS row.status AND time = row.time
    GROUP BY file ORDER BY count(*) DESC, file LIMIT 1)`)
  const times = db.prepare('SELECT DISTINCT time FROM export_receipts WHERE destination = ?')
  return async (targets, id, _, sent) => ({
    rows: targets.flatMap((target): Receipt[] => {
      const destination = target.toLowerCase()
      if (!listed.get(destination)) return manifest?.receipts.filter(row => row.target === target && row.id === id) ?? []
      const rows = matching.all(destination, receiptKey(id)) as unknown as ReceiptRow[]
      const answer = answerFrom(rows, id, { timeZone, sent }, () => times.all(destination).map(row => String(row.time)))
      return [{ ref: `receipt:${target}:${id}`, target, id, via: 'table', ...answer }]
    })
  })
}

function checkZone (timeZone: string): void {
  try {
    Intl.DateTimeFormat('en', { timeZone })
  } catch (cause) {
    throw new InputError(`${timeZone} is not a time zone. Give a name such as Europe/Rome, or an offset such as +01:00.`, { cause })
  }
}
