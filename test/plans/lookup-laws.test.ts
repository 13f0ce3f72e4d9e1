import fc from 'fast-check'
import t from 'tap'
import { planRollback } from '../../harness/plans/rollback.ts'
import { openSite } from './site.ts'

const key = fc.oneof(fc.constantFrom('a', 'A', 'a ', '007', '7', '__proto__', '[1]', '%', '\'--', 'Ünï'), fc.string({ minLength: 1, maxLength: 6 }))
const value = fc.oneof(fc.constantFrom('', ' ', '1.0', '1', '{"a": 1}', 'two\nlines', '<&>"'), fc.string({ unit: 'grapheme', maxLength: 6 }))
const entries = fc.uniqueArray(fc.record({ key, value: value.filter(text => !text.includes('\0')) }), { selector: entry => entry.key, maxLength: 6 })

t.test('any import leaves exactly its entries, and its rollback exactly those before it', async t => {
  const site = await openSite(t)
  const held = () => new Map(site.namespace.rows('SELECT * FROM "Ens_Util.LookupTable" WHERE TableName = ?', 'T').map(row => [row.KeyName, row.DataValue]))
  await fc.assert(fc.asyncProperty(entries, entries, fc.boolean(), async (before, given, replace) => {
    for (const name of held().keys()) site.namespace.setLookup('T', name, null)
    for (const entry of [...before, { key: 'always there', value: 'old' }]) site.namespace.setLookup('T', entry.key, entry.value)
    const was = held()
    const wanted = [...given, { key: 'always there', value: 'new' }]
    const { planId } = await site.carryOut(site.plan({ kind: 'import-lookup', table: 'T', entries: wanted, replace }))
    t.strictSame([...held()].sort(), [...new Map([...replace ? [] : was, ...wanted.map(entry => [entry.key, entry.value])])].sort())
    await site.carryOut(planRollback(site.service, planId, { actor: 'planner' }))
    t.strictSame([...held()].sort(), [...was].sort())
  }), { seed: 5, numRuns: 12 })
})
