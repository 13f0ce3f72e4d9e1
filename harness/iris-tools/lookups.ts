import { z } from 'zod'
import { parseDefinitions } from '../../production/model/definitions/parse.ts'
import { escapeXml } from '../../production/model/definitions/xml.ts'
import { InputError } from '../../production/model/input-error.ts'
import { count, guardedText } from '../../production/read/cells.ts'
import { redactSecrets } from '../access/secrets.ts'
import { readTable } from '../plans/lookup-step.ts'
import { Refusal } from '../refusal.ts'
import { planFor } from './planning.ts'
import { LOOKUP_TABLES } from './statements.ts'
import { defineTool, name, note, on, onServer, required, type ToolContext } from './tool.ts'

export const lookupManage = defineTool({
  name: 'iris_lookup_manage',
  description: 'Read lookup tables. Keys are exact and case-sensitive. set and delete change nothing: they return a plan, with its replay.',
  effect: 'records',
  input: onServer({
    action: z.enum(['get', 'list_keys', 'list_tables', 'set', 'delete']),
    table: name.optional(),
    key: z.string().max(255).optional(),
    value: z.string().optional(),
    note: note.optional().describe('Why. A plan needs it')
  }),
  needs: input => input.action === 'set' || input.action === 'delete'
    ? on(input, 'plan', { writes: true })
    : on(input, 'productions', { data: input.action !== 'list_tables' }),
  async run ({ action, ...given }, context) {
    if (action === 'list_tables') {
      const rows = await (await context.atelier()).query(LOOKUP_TABLES.sql)
      return { tables: rows.map(row => ({ table: guardedText(row.LookupName), entries: count(row.Entries) })) }
    }
    const table = required(given.table, 'table')
    if (action === 'list_keys') return { table, keys: (await entriesOf(context, table)).map(([key]) => key) }
    const key = required(given.key, 'key')
    if (action === 'set') return await planFor(context, { kind: 'set-lookup', table, key, value: required(given.value, 'value') })
    if (action === 'delete') return await planFor(context, { kind: 'delete-lookup', table, key })
    const [entry] = await entriesOf(context, table, key)
    return { table, found: entry !== undefined, entry: entry ?? null }
  }
})

export const lookupTransfer = defineTool({
  name: 'iris_lookup_transfer',
  description: 'Export a lookup table as XML. import changes nothing: it returns a plan that adds and updates entries.',
  effect: 'records',
  input: onServer({
    action: z.enum(['export', 'import']),
    table: name,
    xml: z.string().max(8_000_000).optional(),
    replace: z.boolean().default(false).describe('Also remove the entries that the XML lacks'),
    note: note.optional().describe('Why. A plan needs it')
  }),
  needs: input => input.action === 'import' ? on(input, 'plan', { writes: true }) : on(input, 'productions', { data: true }),
  async run ({ action, table, xml, replace }, context) {
    if (action === 'export') {
      const lines = (await entriesOf(context, table))
        .map(([key, value]) => `<entry table="${escapeXml(table)}" key="${escapeXml(key)}">${escapeXml(value)}</entry>`)
      return { table, xml: ['<lookupTable>', ...lines, '</lookupTable>'].join('\n') }
    }
    const { lookups } = parseDefinitions(required(xml, 'xml'), 'xml')
    const found = lookups.find(each => each.name === table)
    if (!found) {
      throw new InputError(`The XML holds no entries of ${table}. It holds: ${lookups.map(each => each.name).join(', ') || 'no table'}.`)
    }
    return await planFor(context, { kind: 'import-lookup', table, entries: found.entries.map(([key, value]) => ({ key, value })), replace })
  }
})

/** Masked here, while they still have the shape of a lookup table, by which masking knows one that was declared plain. */
async function entriesOf ({ source, service, revealed }: ToolContext, table: string, only?: string): Promise<Array<[string, string]>> {
  const held = await readTable(await source(), table)
  if (held.size === 0) throw new Refusal('not_found', `The lookup table ${table} has no entries. list_tables shows those that have.`)
  const lookup = { ref: `lookup:${table}`, name: table, entries: [...held].filter(([key]) => key === (only ?? key)) }
  return (revealed ? redactSecrets(lookup) : service.mask(lookup)).entries
}
