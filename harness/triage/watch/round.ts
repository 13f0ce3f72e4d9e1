import type { Intent } from '../../../production/model/evidence.ts'
import type { Header, Read } from '../../../production/model/records.ts'
import type { Source } from '../../../production/read/source.ts'
import type { Ledger } from '../../ledger/ledger.ts'
import type { Schedule } from '../interfaces.ts'
import type { Rules } from '../policy.ts'
import type { Cursor, Rechecks } from './store.ts'

/** What every part of one poll works with. */
export interface Round {
  ledger: Ledger
  connection: string
  source: Source
  /** The server's time when the poll began. */
  now: string
  cursor: Cursor
  rechecks: Rechecks
  intent: Intent
  rules: Rules
  schedule: Schedule
  /** Whether this share of the poll's statements is still unspent. Saying no marks the poll as behind. */
  mayUse (share: number): boolean
  /** Counts the rows. A table that cannot be read must not pass for a quiet one, so that throws. */
  rowsOf<T> (read: Read<T>, table: string): T[]
}

export const hasFailed = (header: Header): boolean => header.type === 'request' && (header.status === 'error' || header.status === 'suspended')
