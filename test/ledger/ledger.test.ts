import { statSync, writeFileSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { systemClock } from '../../harness/clock.ts'
import { appendEvent, readEvents } from '../../harness/ledger/events.ts'
import { isLeased, takeLease } from '../../harness/ledger/leases.ts'
import { Ledger } from '../../harness/ledger/ledger.ts'
import { SCHEMAS } from '../../harness/schemas.ts'
import { isaiah, temporaryHome } from '../support/home.ts'

const newFile = () => join(temporaryHome(), 'ledger.sqlite')
const notes = (...later) => [{ name: 'notes', migrations: ['CREATE TABLE notes (text TEXT)', ...later] }]

t.test('migrations keep what was stored, and a newer ledger is refused untouched', async t => {
  const file = newFile()
  new Ledger(file, notes(), systemClock).run('INSERT INTO notes VALUES (?)', 'kept')
  const upgraded = new Ledger(file, notes('ALTER TABLE notes ADD COLUMN author TEXT'), systemClock)
  t.throws(() => new Ledger(file, notes(), systemClock), /a newer isaiah wrote it/)
  t.same(upgraded.all('SELECT * FROM notes'), [{ text: 'kept', author: null }])
  t.equal(statSync(file).mode & 0o077, 0)
})

t.test('a migration that fails changes nothing', async t => {
  const file = newFile()
  const ledger = new Ledger(file, notes(), systemClock)
  t.throws(() => new Ledger(file, notes('DROP TABLE notes', 'NONSENSE'), systemClock), /Cannot open the ledger/)
  t.same(ledger.all('SELECT * FROM notes'), [])
})

t.test('a file that is no ledger gets a clear error, and is left as it was', async t => {
  const file = newFile()
  writeFileSync(file, 'not a database '.repeat(100))
  t.throws(() => new Ledger(file, SCHEMAS, systemClock), /Cannot use the ledger .*isaiah restore/)
  t.equal(readFileSync(file, 'utf8'), 'not a database '.repeat(100))
})

t.test('a transaction is whole or absent, and events never change', async t => {
  const ledger = new Ledger(newFile(), SCHEMAS, systemClock)
  const event = { type: 'test.happened', subject: 'x', actor: 'test', audited: true }
  t.throws(() => ledger.transaction(() => { appendEvent(ledger, event); throw new Error('midway') }), /midway/)
  t.throws(() => ledger.transaction(async () => appendEvent(ledger, event)), /must not await/)
  t.same(readEvents(ledger, {}), [])
  appendEvent(ledger, event)
  t.throws(() => ledger.run('UPDATE events SET actor = ?', 'other'), /append-only/)
  t.throws(() => ledger.run('DELETE FROM events'), /kept/)
})

t.test('a lease has one holder, and ends when it is let go or not renewed', async t => {
  let now = 0
  const file = newFile()
  const [first, second] = [1, 2].map(() => new Ledger(file, SCHEMAS, { ...systemClock, now: () => now }))
  const lease = takeLease(first, 'work')
  t.same([takeLease(first, 'work'), takeLease(second, 'work')], [null, null])
  lease[Symbol.dispose]()
  t.ok(takeLease(second, 'work'))
  now += 3_600_000
  t.equal(isLeased(first, 'work'), true, 'setting the clock takes it from nobody')
  first.run('UPDATE leases SET expires = expires - 30000')
  t.equal(isLeased(first, 'work'), false)
})

t.test('commands that make one new home at the same moment all succeed', async t => {
  const home = temporaryHome()
  const results = await Promise.all([1, 2, 3, 4].map(() => isaiah(home, ['run', 'list', '--json'])))
  t.same(results.map(({ code, stderr }) => [code, stderr]), Array(4).fill([0, '']))
})
