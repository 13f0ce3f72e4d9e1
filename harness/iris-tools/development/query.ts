import { z } from 'zod'
import { InputError } from '../../../production/model/input-error.ts'
import { count, text } from '../../../production/read/cells.ts'
import { tableName } from '../classes.ts'
import { defineTool, inline, limitOf, note, on, onServer, required } from '../tool.ts'

const READS = /^(?:\s|\(|--[^\n]*\n|\/\*(?:[^*]|\*(?!\/))*\*\/)*(?:SELECT|WITH)\b/i

export const query = defineTool({
  name: 'iris_query',
  description: 'Run SQL, only on a development connection. read, count and explain use the read-only account. IRIS does not count the rows of a write.',
  effect: 'changes',
  input: onServer({
    query: z.string().min(1).max(100_000).optional(),
    parameters: z.array(z.union([z.string(), z.number()])).max(200).default([]),
    mode: z.enum(['read', 'count', 'explain', 'write']).default('read'),
    table: tableName.optional().describe('count: in place of a query'),
    limit: limitOf(100, 10_000),
    max_rows_affected: z.never('IRIS gives no row count here, so no cap could be kept. Count the rows first').optional(),
    force: z.literal(false, 'no gate can be forced').optional(),
    note: note.optional().describe('Why. A write needs it'),
    inline
  }),
  needs: input => on(input, 'query', { development: true, writes: input.mode === 'write' }),
  async run ({ query: given, parameters, mode, table, limit }, context) {
    const sql = mode === 'count' && table !== undefined
      ? `SELECT 1 AS One FROM ${table}`
      : required(given, 'query').trim()
        .replace(/;$/, '')
    if (mode === 'write') {
      await (await context.atelier('writer')).query(sql, parameters)
      return { executed: true }
    }
    // A courtesy only: a SELECT can call anything. What holds is the account's lack of rights.
    if (!READS.test(sql)) throw new InputError(`Mode ${mode} takes a SELECT. Other statements need mode write.`)
    const atelier = await context.atelier()
    if (mode === 'explain') return { plan: (await atelier.query(`EXPLAIN ${sql}`, parameters)).map(row => text(row.Plan)).join('\n') }
    if (mode === 'count') {
      return { count: count((await atelier.query(`SELECT COUNT(*) AS RowTotal FROM (${sql}\n)`, parameters))[0]?.RowTotal) }
    }
    const rows = await atelier.query(sql, parameters, { query: { max: limit + 1 } })
    return { cut: rows.length > limit, rows: rows.slice(0, limit) }
  }
})
