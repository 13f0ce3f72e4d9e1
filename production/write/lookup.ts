import type { Atelier } from '../read/atelier.ts'
import { guardedText } from '../read/cells.ts'
import type { Statement } from '../read/database.ts'
import { selectLookup } from '../read/statements.ts'
import type { EntryWrite, LookupWrite, WriteResult } from './types.ts'

/** Each statement names the value that it replaces, so a newer one is never overwritten. IRIS gives no row count: reading back decides. */
export async function writeLookup (atelier: Atelier, write: LookupWrite): Promise<WriteResult> {
  for (const entry of write.entries) {
    const { sql, parameters } = statementFor(write.table, entry)
    await atelier.query(sql, parameters)
  }
  return await settleLookup(atelier, write)
}

export async function settleLookup (atelier: Atelier, { table, entries }: LookupWrite): Promise<WriteResult> {
  const { sql, parameters } = selectLookup(table)
  const held = new Map((await atelier.query(sql, parameters)).map(row => [guardedText(row.KeyName), guardedText(row.DataValue)]))
  const made = entries.filter(({ key, after }) => (held.get(key) ?? null) === after).length
  if (made === entries.length) return { kind: 'done' }
  return {
    kind: 'unknown',
    code: made > 0 ? 'partly_made' : 'not_seen',
    message: `${made} of the ${entries.length} entries of ${table} are as planned.`
  }
}

function statementFor (table: string, { key, before, after }: EntryWrite): Statement {
  if (before === null) {
    return {
      sql: 'INSERT INTO Ens_Util.LookupTable (TableName, KeyName, DataValue) VALUES (?, ?, ?)', parameters: [table, key, after ?? '']
    }
  }
  // IRIS may hold an empty value as NULL, which equals nothing.
  const where = `WHERE TableName = ? AND %EXACT(KeyName) = ? AND (%EXACT(DataValue) = ?${before === '' ? ' OR DataValue IS NULL' : ''})`
  return after === null
    ? { sql: `DELETE FROM Ens_Util.LookupTable ${where}`, parameters: [table, key, before] }
    : { sql: `UPDATE Ens_Util.LookupTable SET DataValue = ? ${where}`, parameters: [after, table, key, before] }
}
