import { hash } from 'node:crypto'
import type { Ledger, Schema } from './ledger.ts'

/** A folder of exports that someone has brought. It stands in for a connection, so that a run's records can be read again. */
export interface Folder { name: string, directory: string, timeZone: string | null, dateOrder: 'day-first' | 'month-first' | null }

export const foldersSchema: Schema = {
  name: 'folders',
  migrations: ['CREATE TABLE folders (name TEXT PRIMARY KEY, directory TEXT NOT NULL, timeZone TEXT, dateOrder TEXT) STRICT']
}

/** Returns the folder's connection name. Never call it with a path that came over the network. */
export function addFolder (ledger: Ledger, directory: string, timeZone: string | null = null, dateOrder: Folder['dateOrder'] = null): string {
  const name = `exports-${hash('sha256', directory).slice(0, 8)}`
  ledger.run('INSERT OR REPLACE INTO folders VALUES (?, ?, ?, ?)', name, directory, timeZone, dateOrder)
  return name
}

export const folderNamed = (ledger: Ledger, name: string): Folder | undefined => ledger.get('SELECT * FROM folders WHERE name = ?', name)
