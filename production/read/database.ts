import type { Definitions } from '../model/definitions/types.ts'
import type { Origin } from '../model/evidence.ts'
import type { Read, Reading } from '../model/records.ts'
import type { Document } from './source.ts'

export type Parameter = string | number
export type Row = Record<string, unknown>

/** Runs IRIS SQL. Throws `Unreadable` for a table that is missing or denied, and any other error when nothing can be read. */
export type Query = (sql: string, parameters: Parameter[]) => Promise<Row[]>

/** What a live server and a folder of exports each supply, so that one reader serves both. */
export interface RecordDatabase {
  origin (): Promise<Origin>
  now (): Promise<string>
  query: Query
  /** By document name, such as `Site.Rule.cls` or `Site.HL7`. Null when there is none or it may not be read. */
  document (name: string): Promise<Document | null>
  /** Every definition at once, where they are already parsed. Left out, they are read through `document` and `query`. */
  definitions? (): Promise<Definitions>
  /** The zone, or else the offset in minutes, of the revisions that `document` gives. */
  zone? (): string | number
  readings (items: string[]): Promise<Read<Reading>>
  close (): Promise<void>
}

/** One table or procedure cannot be read, while others may. The reader turns it into a gap. */
export class Unreadable extends Error {
  override name = 'Unreadable'
  readonly gap: 'denied' | 'unavailable'

  constructor (gap: 'denied' | 'unavailable', message: string, options?: ErrorOptions) {
    super(message, options)
    this.gap = gap
  }
}

export interface Statement { sql: string, parameters: Parameter[] }

export async function readRows (query: Query, { sql, parameters }: Statement): Promise<Read<Row>> {
  try {
    return { rows: await query(sql, parameters) }
  } catch (error) {
    if (error instanceof Unreadable) return { rows: [], gap: error.gap }
    throw error
  }
}
