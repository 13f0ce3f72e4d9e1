import { InputError } from '../../model/input-error.ts'
import type { Receipt } from '../../model/records.ts'
import { quote } from '../../model/sensitive.ts'
import { rowReader, unescapeCell } from './cells.ts'
import { positionOf, RECEIPTS } from './shapes.ts'
import { openTable, type TableFile } from './table-file.ts'
import { timeIfCertain } from './times.ts'

export type Answer = Pick<Receipt, 'status' | 'copies' | 'time' | 'text'>

/** `status` is null when the table has no such column. `key` is what a spreadsheet may have made of the id. */
export interface ReceiptRow { destination: string, id: string, key: string, status: string | null, time: string }

const HELD = /^(?:held|received|accepted|acknowledged|delivered|stored|filed|processed|completed?|success(?:ful)?|ok|aa|ca|20[014])$/i
const REJECTED = /^(?:rejected|refused|failed|error|invalid|nac?k|[ac][er]|4\d\d)$/i
const ABSENT = /^(?:absent|missing|not[ _-]?(?:found|received)|404)$/i

/** What a receipts table says of one id. Null when it has no row at all for that destination. */
export async function readReceiptsTable (file: string, id: string, options: { timeZone?: string, destination?: string } = {}): Promise<Answer | null> {
  const table = await openTable(file, columns => RECEIPTS.marks.every(name => positionOf(RECEIPTS, name, columns) !== -1))
  if (!table) throw new InputError(`${file} is not a receipts table. It needs the columns destination, id, status and time.`)
  const [destination, key] = [options.destination?.toLowerCase(), receiptKey(id)]
  const matches: ReceiptRow[] = []
  let listed = false
  for await (const row of receiptRows(table)) {
    if (destination !== undefined && row.destination !== destination) continue
    listed = true
    if (row.key === key) matches.push(row)
  }
  return listed ? answerFrom(matches, id, options.timeZone) : null
}

/** Destinations come in lower case. */
export async function * receiptRows (table: TableFile, onBytes?: (bytes: number) => void): AsyncGenerator<ReceiptRow> {
  const { read } = rowReader(table, RECEIPTS, false)
  for await (const row of table.rows(onBytes)) {
    const [destination, given, status, time] = read(row) as Array<string | null>
    const id = unescapeCell(given ?? '')
    if (/^\d(?:[.,]\d+)?E\+\d+$/i.test(id)) {
      throw new InputError(`${table.file}, line ${row.line}: a spreadsheet has rounded the id to ${quote(id)}. Save the column as text.`)
    }
    yield { destination: (destination ?? '').toLowerCase(), id, key: receiptKey(id), status: status ?? null, time: time ?? '' }
  }
}

export const receiptKey = (id: string): string =>
  /^[\d\s,.']+$/.test(id) ? id.replace(/[.,]00?$/, '').replace(/\D/g, '').replace(/^0+/, '') : id.toLowerCase()

/** `rows` are the destination's rows that have the id's key. */
export function answerFrom (rows: ReceiptRow[], id: string, timeZone: string | undefined): Answer {
  const exact = rows.filter(row => row.id === id)
  const unknown = (text: string): Answer => ({ status: 'unknown', copies: null, time: null, text })
  if (exact.length === 0 && rows[0]) return unknown(`The table has ${quote(rows[0].id)}, which may be this id after a spreadsheet changed it.`)
  const present = exact.filter(row => !ABSENT.test(row.status ?? ''))
  const held = present.filter(row => row.status === null || HELD.test(row.status))
  const unclear = present.find(row => !REJECTED.test(row.status ?? ''))
  if (held[0]) return { status: 'held', copies: held.length, time: timeIfCertain(held[0].time, timeZone), text: held[0].status ?? '' }
  if (unclear) return unknown(`The status ${quote(unclear.status ?? '')} says neither received nor rejected.`)
  if (present[0]) return { status: 'rejected', copies: 0, time: timeIfCertain(present[0].time, timeZone), text: present[0].status ?? '' }
  return { status: 'absent', copies: 0, time: null, text: '' }
}
