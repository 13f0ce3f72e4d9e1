import type { ComponentChildren, VNode } from 'preact'
import { useState } from 'preact/hooks'
import { Button } from './controls.tsx'

export type Column<Row> = [title: string, cell: (row: Row) => ComponentChildren]

interface TableProps<Row> { label: string, columns: Array<Column<Row>>, rows: Row[], keyOf? (row: Row): string | number }

const ROWS_AT_ONCE = 200

/** On a phone each row becomes a block whose cells are labelled. */
export function Table<Row> ({ label, columns, rows, keyOf }: TableProps<Row>): VNode {
  const [shown, setShown] = useState(ROWS_AT_ONCE)
  return (
    <div class='table'>
      <table aria-label={label}>
        <thead><tr>{columns.map(([title]) => <th key={title} scope='col'>{title}</th>)}</tr></thead>
        <tbody>
          {rows.slice(0, shown).map((row, index) => (
            <tr key={keyOf?.(row) ?? index}>
              {columns.map(([title, cell]) => <td key={title} data-title={title}><div>{cell(row)}</div></td>)}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > shown && <Button onClick={() => setShown(shown * 2)}>Show more ({rows.length - shown} left)</Button>}
    </div>
  )
}
