import { createReadStream } from 'node:fs'
import { open } from 'node:fs/promises'
import { pipeline } from 'node:stream'
import { CsvError, parse } from 'csv-parse'
import { parse as parseSync } from 'csv-parse/sync'
import { InputError } from '../../model/input-error.ts'
import { quote } from '../../model/sensitive.ts'

export interface Row { line: number, cells: string[] }

export interface TableFile {
  file: string
  columns: string[]
  /** Exactly as the Management Portal wrote it: no spreadsheet or other client has spelled its values anew. */
  portal: boolean
  /** Every row has one cell for each column. */
  rows (onBytes?: (bytes: number) => void): AsyncGenerator<Row>
}

interface Layout { delimiter: string, record_delimiter: string[] }
interface Heading { layout: Layout, columns: string[], cells: string[], records: number, fits: boolean }

const HEAD_BYTES = 64 * 1024
const TITLE_ROWS_MAX = 50
const ROW_BYTES_MAX = 64 * 1024 * 1024
// A bare CR ends an HL7 segment, so it ends a row only in a file whose heading it ends.
const LAYOUTS: Layout[] = [['\r\n', '\n'], ['\r']].flatMap(ends => ['\t', ',', ';', '|'].map(delimiter => ({ delimiter, record_delimiter: ends })))
const LENIENT = { relax_quotes: true, relax_column_count: true }
const ROW_COUNT = /^\(?(\d+) rows?(?:\(s\))?(?: affected| selected| returned)?\)?\.?$/i

/** Finds a delimited table's heading, below any title lines. Null when no line near the top passes `isHeading`. */
export async function openTable (file: string, isHeading: (columns: string[]) => boolean): Promise<TableFile | null> {
  const { head, tail } = await endsOf(file)
  const headings = LAYOUTS.flatMap(layout => headingOf(head, layout, isHeading) ?? [])
  const heading = headings.sort((a, b) => Number(b.fits) - Number(a.fits) || b.columns.length - a.columns.length)[0]
  if (!heading) return null
  const portal = heading.layout.delimiter === '\t' &&
    (/^--ROW\(.*\)\r?\n/.test(head.toString()) || /\n\d+ Rows\(s\) Affected[\r\n]*$/.test(tail.toString()))
  return { file, columns: heading.columns, portal, rows: onBytes => dataRows(file, heading, allRows(file, heading, portal, onBytes)) }
}

/** How column names are compared: `Session ID`, `session_id` and `SessionId` are one. */
export const columnKey = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '')

export async function endsOf (file: string): Promise<{ head: Buffer, tail: Buffer }> {
  await using handle = await open(file)
  const { size } = await handle.stat()
  const read = async (position: number, length: number): Promise<Buffer> =>
    (await handle.read(Buffer.alloc(length), 0, length, position)).buffer
  return { head: await read(0, Math.min(size, HEAD_BYTES)), tail: await read(Math.max(0, size - 64), Math.min(size, 64)) }
}

function headingOf (head: Buffer, layout: Layout, isHeading: (columns: string[]) => boolean): Heading | undefined {
  const records = parseSync(head, { ...LENIENT, ...layout, bom: true, to: TITLE_ROWS_MAX, skip_records_with_error: true })
  for (const [index, cells] of records.entries()) {
    const columns = columnsOf(cells)
    // Under the wrong line ending the whole file is one record, which must not pass for a heading with no rows.
    if (/[\n\t]|\r./s.test(cells.join()) || !isHeading(columns)) continue
    const next = records.slice(index + 1).find(record => record.some(cell => cell.trim() !== ''))
    return { layout, columns, cells, records: index + 1, fits: next === undefined || next.length >= columns.length }
  }
  return undefined
}

function columnsOf (cells: string[]): string[] {
  const names = cells.slice(0, cells.findLastIndex(cell => cell.trim() !== '') + 1).map(cell => cell.trim())
  if (!names[0]?.startsWith('--ROW(')) return names
  const declarations = names.join(',').slice('--ROW('.length, -1).replace(/\([^()]*\)/g, '').split(',')
  return declarations.map(declaration => /^\s*(?:"([^"]*)"|(\S*))/.exec(declaration)?.slice(1).join('') ?? '')
}

/** Leaves out what is no record: empty rows, rulers, repeated headings, and notes under the last row. */
async function * dataRows (file: string, { columns, cells: headingCells }: Heading, rows: AsyncGenerator<Row>): AsyncGenerator<Row> {
  let [count, note]: [number, Row | undefined] = [0, undefined]
  const misfit = ({ line, cells }: Row): InputError => new InputError(
    `${file}, line ${line}: the row that starts ${quote(cells.join(' '), 30)} has ${cells.length} values under ${columns.length} columns. ` +
    'Export the table again, with quotes around values that hold the delimiter or a line break.')
  for await (const row of rows) {
    const { line, cells } = row
    const first = cells.findIndex(cell => /[^\s=+-]/.test(cell))
    const last = cells.findLastIndex(cell => /\S/.test(cell))
    if (first === -1 || headingCells.every((cell, index) => cell === cells[index])) continue
    const stated = last === 0 ? ROW_COUNT.exec(cells[0]?.trim() ?? '') : null
    if (stated) {
      if (Number(stated[1]) > count) {
        throw new InputError(`${file}, line ${line}: the export counted ${stated[1]} rows, but the file holds ${count}. Export it again.`)
      }
      count = 0
    } else if (last === 0 && !/^\s*\d+\s*$/.test(cells[0] ?? '')) {
      note ??= row
    } else {
      if (note) throw misfit({ line: note.line, cells: note.cells.slice(0, 1) })
      if (cells.length < columns.length || last >= columns.length) throw misfit(row)
      count++
      yield row
    }
  }
}

async function * allRows (file: string, heading: Heading, portal: boolean, onBytes?: (bytes: number) => void): AsyncGenerator<Row> {
  const parser = parse({ ...LENIENT, ...heading.layout, raw: portal, max_record_size: ROW_BYTES_MAX })
  const decoder = new TextDecoder('utf-8', { fatal: true })
  async function * decode (chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
    for await (const chunk of chunks) {
      onBytes?.(chunk.length)
      yield decoder.decode(chunk, { stream: true })
    }
  }
  // A failure destroys the parser, so the loop below is where it is heard.
  pipeline(createReadStream(file), decode, parser, () => {})
  let [line, records] = [1, 0]
  try {
    for await (const parsed of parser as AsyncIterable<string[] | { record: string[], raw: string }>) {
      for (const cells of Array.isArray(parsed) ? [parsed] : portalRows(parsed.record, parsed.raw, heading.columns.length)) {
        if (++records > heading.records) yield { line, cells }
        line++
        for (const cell of cells) for (let at = cell.indexOf('\n'); at !== -1; at = cell.indexOf('\n', at + 1)) line++
      }
    }
  } catch (error) {
    throw explained(error, file, line)
  }
}

/** The Portal quotes only a value that holds a tab or a line feed, so any other leading quote, as in HL7's `""`, is data. */
function portalRows (record: string[], raw: string, width: number): string[][] {
  if (!raw.includes('\t"')) return [record]
  const text = raw.replace(/[\r\n]$/, '')
  const written = (needsQuotes: RegExp): string => record.map(cell => needsQuotes.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell).join('\t')
  if (text.startsWith('"') || text === written(/[\t\n]/) || text === written(/[\t\n\r"]/)) return [record]
  const verbatim = text.split(/\r?\n/).map(each => each.split('\t'))
  return verbatim.every(cells => cells.length === width) ? verbatim : [record]
}

function explained (error: unknown, file: string, line: number): unknown {
  if ((error as NodeJS.ErrnoException).code === 'ERR_ENCODING_INVALID_ENCODED_DATA') {
    return new InputError(`${file} is not UTF-8 text. Save it again as "CSV UTF-8".`, { cause: error })
  }
  if (!(error instanceof CsvError)) return error
  // The parser's own message repeats the row, which is patient data.
  const fault = error.code === 'CSV_MAX_RECORD_SIZE' ? 'a row is over 64 MB, or a quote is never closed' : 'a quote is never closed'
  return new InputError(`${file}, line ${line} or soon after: ${fault}. The file may be cut short; export it again.`)
}
