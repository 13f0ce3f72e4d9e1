import type { Window } from '../../model/evidence.ts'
import { InputError } from '../../model/input-error.ts'
import { quote } from '../../model/sensitive.ts'
import { ABSENT, receiptStatus, together, unknown, type Answer } from '../probes/status.ts'
import { rowReader, unescapeCell } from './cells.ts'
import { positionOf, RECEIPTS } from './shapes.ts'
import { openTable, type TableFile } from './table-file.ts'
import { MINUTE_MS, parseTime, timeIfCertain, wallToUtc } from './times.ts'

/** `status` is null when the table has no such column. `key` is what a spreadsheet may have made of the id. */
export interface ReceiptRow { destination: string, id: string, key: string, status: string | null, time: string }

interface Question { timeZone?: string, sent?: Window }

/** No zone is further from UTC. */
const OFFSET_MS_MAX = 14 * 60 * MINUTE_MS

/** What a receipts table says of one id. */
export async function readReceiptsTable (file: string, id: string, question: Question & { destination: string }): Promise<Answer> {
  const table = await openTable(file, columns => RECEIPTS.marks.every(name => positionOf(RECEIPTS, name, columns) !== -1))
  if (!table) throw new InputError(`${file} is not a receipts table. It needs the columns destination, id, status and time.`)
  const [destination, key] = [question.destination.toLowerCase(), receiptKey(id)]
  const matches: ReceiptRow[] = []
  const times = new Set<string>()
  for await (const row of receiptRows(table)) {
    if (row.destination !== destination) continue
    times.add(row.time)
    if (row.key === key) matches.push(row)
  }
  return times.size > 0 ? answerFrom(matches, id, question, () => times) : unknown(`The table has no row for ${question.destination}.`)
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

/** `rows` are the destination's rows that have the id's key, and `times` those of all its rows. */
export function answerFrom (rows: ReceiptRow[], id: string, question: Question, times: () => Iterable<string>): Answer {
  const exact = rows.filter(row => row.id === id)
  if (exact.length === 0 && rows[0]) return unknown(`The table has ${quote(rows[0].id)}, which may be this id after a spreadsheet changed it.`)
  if (exact.length === 0) {
    return spans(times(), question) ? ABSENT : unknown('The table lacks the id, but is not known to span the time when it was sent.')
  }
  return together(exact.map(({ status: word, time }) => {
    const status = word === null ? 'held' : receiptStatus(word)
    return { status, copies: null, time: timeIfCertain(time, question.timeZone), text: word ?? '' }
  }))
}

/** A table saved before the message was sent lacks it too. So it needs a row from before and one from after, however they are read. */
function spans (times: Iterable<string>, { sent, timeZone }: Question): boolean {
  let [before, after] = [false, false]
  for (const text of sent ? times : []) {
    const time = parseTime(text)
    const readings = [time?.dayFirstMs ?? NaN, time?.monthFirstMs ?? NaN].filter(ms => !Number.isNaN(ms))
      .map(ms => time?.zoned || timeZone === undefined ? ms : Date.parse(wallToUtc(ms, timeZone) ?? ''))
    if (readings.length === 0) continue
    const doubtMs = (time?.zoned || timeZone !== undefined ? 0 : OFFSET_MS_MAX) + (time?.hasSeconds ? 0 : MINUTE_MS)
    before ||= Math.max(...readings) + doubtMs < Date.parse(sent?.from ?? '')
    after ||= Math.min(...readings) - doubtMs > Date.parse(sent?.to ?? '')
    if (before && after) return true
  }
  return false
}
