import { parse } from 'csv-parse/sync'
import { InputError } from '../../production/model/input-error.ts'
import { columnKey } from '../../production/read/exports/table-file.ts'
import { readText } from '../../production/read/routing/files.ts'

const DELIMITERS = ['\t', ';', ',']

/** A receiver's list of ids: one a line, or a named column of a table. A wrong id would be reported as never sent, so doubt is an error. */
export function readIds (file: string, column?: string): string[] {
  const text = readText(file)
  const tables = DELIMITERS.map(delimiter => {
    try {
      return parse(text, { delimiter, relax_quotes: true, relax_column_count: true, record_delimiter: ['\r\n', '\n', '\r'] })
        .map(cells => cells.map(cell => cell.trim()))
    } catch (error) {
      throw new InputError(`${file}: a quote is never closed.`, { cause: error })
    }
  })
  const ids = (column === undefined ? onlyColumn(file, tables) : namedColumn(file, tables, column)).filter(id => id !== '')
  if (ids.some(id => /^\d[.,]\d+E\+\d+$/i.test(id))) {
    throw new InputError(`${file}: a spreadsheet has rounded long numbers to the form 1.23E+11. Save the column as text.`)
  }
  return ids
}

function onlyColumn (file: string, tables: string[][][]): string[] {
  const filled = tables.map(rows => rows.map(cells => cells.filter(cell => cell !== '')))
  if (filled.flat().some(cells => cells.length > 1)) throw new InputError(`${file} has several columns. Name the one that holds the ids with --column.`)
  const ids = filled.map(rows => rows.flat()).reduce((best, each) => each.join('').length < best.join('').length ? each : best)
  const first = ids.findIndex(id => /^[^\s\d]*\d\S*$/.test(id))
  // Lines above the first id are a title or a heading.
  return ids.slice(Math.max(first, 0))
}

function namedColumn (file: string, tables: string[][][], column: string): string[] {
  const isHeading = (cell: string): boolean => columnKey(cell) === columnKey(column)
  const [best] = tables.map(rows => rows.slice(rows.findIndex(cells => cells.some(isHeading))))
    .filter(([heading]) => heading?.some(isHeading))
    .sort((a, b) => (b[0]?.length ?? 0) - (a[0]?.length ?? 0))
  if (!best) throw new InputError(`${file} has no column headed ${column}.`)
  const position = best[0]?.findIndex(isHeading) ?? 0
  return best.map(cells => cells[position] ?? '').filter(cell => !isHeading(cell))
}
