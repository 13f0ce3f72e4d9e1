import { mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import t from 'tap'
import { productionClass } from '../../fixtures/sandbox/classes.ts'
import { virtualClock } from '../../fixtures/sandbox/clock.ts'
import { withSetting } from '../../fixtures/sandbox/production-text.ts'
import { parseDefinitions } from '../../production/model/definitions/parse.ts'
import { temporaryHome } from '../support/home.ts'
import { adt, idsAt, site, START } from './site.ts'

const seed = 20261120

t.test('a setting that is written is read back, and no other item changes', async t => {
  const text = productionClass('Site.Production', ['A', 'B'].map(name => ({ name, className: 'Site.Operation', host: { Kept: '1' } })))
  const itemsOf = classText => parseDefinitions(classText, 'Site.Production.cls').productions[0].items
  const value = fc.string({ unit: fc.constantFrom(...'a1<>&"\'$/é', '</Item>', '$&') })
  t.doesNotThrow(() => fc.assert(fc.property(fc.constantFrom('Kept', 'New'), value, value, (name, first, second) => {
    const [a, b] = itemsOf(withSetting(withSetting(text, 'A', undefined, name, first), 'A', undefined, name, second))
    const written = a.settings.filter(setting => setting.name === name)
    return written.length === 1 && written[0].value === second && JSON.stringify(b) === JSON.stringify(itemsOf(text)[1])
  }), { seed }))
})

t.test('wherever a restart falls, every message arrives, in order, and only the one in hand may arrive twice', async t => {
  const ids = ['M1', 'M2', 'M3', 'M4']
  const home = temporaryHome()
  await t.resolves(fc.assert(fc.asyncProperty(fc.integer({ min: 0, max: 60 }), async stopAfterMs => {
    const directory = mkdtempSync(join(home, 'run-'))
    const first = await site(t, { directory })
    first.lab.behave({ kind: 'accept', afterMs: 6 })
    for (const id of ids) first.namespace.submit('In', adt(id))
    await first.sandbox.advance(stopAfterMs)
    await first.sandbox.stop()
    const second = await site(t, { directory, clock: virtualClock(Date.parse(START) + 1000) })
    await second.sandbox.settle()
    const arrived = idsAt(second.lab)
    return String([...new Set(arrived)]) === String(ids) && arrived.length <= ids.length + 1 && second.headers().length === 2 * ids.length
  }), { seed, numRuns: 15 }))
})
