import { closeSync, openSync, readdirSync, readFileSync, writeFileSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import t from 'tap'
import { checkAudit } from '../../harness/access/audit.ts'
import { startBackground } from '../../harness/background.ts'
import { systemClock } from '../../harness/clock.ts'
import { backUp, restore } from '../../harness/ledger/backup.ts'
import { takeLease } from '../../harness/ledger/leases.ts'
import { openService } from '../../harness/service.ts'
import { until } from '../chat/site.ts'
import { newFolder } from '../exports/folder.ts'
import { openSite } from '../plans/site.ts'
import { isaiah, temporaryHome } from '../support/home.ts'
import { testService } from '../support/service.ts'
import { apiOf, started, troubledSite } from './site.ts'

/** No file may grow past 128 KiB. */
const SMALL_FILES = ['sh', '-c', 'ulimit -f 256; exec "$@"', 'sh']

/** Takes the write lock as another program would, and shortens the wait for it. Gives the way to let go. */
function lock ({ home, ledger }) {
  ledger.db.exec('PRAGMA busy_timeout = 1')
  const other = new DatabaseSync(join(home, 'ledger.sqlite'))
  other.exec('BEGIN IMMEDIATE')
  return () => other.close()
}

t.test('a full disk is named by the API and by /health, and work goes on when there is room', async t => {
  const { service, sessionId: session } = await troubledSite(t)
  const { app, post } = await apiOf(t, service)
  const { run: earlier } = await post('runs/investigate', { session })
  service.ledger.db.exec('PRAGMA max_page_count = 1')
  t.match(await post('runs/investigate', { session }), { status: 503, error: { code: 'ledger_unwritable', message: /disk is full.*Make room/ } })
  t.match(await post('runs/show', { runId: earlier.runId }), { verdict: 'verified' })
  t.throws(() => service.ledger.run('INSERT INTO run_evidence VALUES (?, hex(zeroblob(100000)))', 'more'), { code: 'ledger_unwritable' })
  t.same((await app.inject('/health')).json(), { status: 'ledger_unwritable' })
  service.ledger.db.exec('PRAGMA max_page_count = 1000000')
  t.match(await post('runs/investigate', { session }), { run: { verdict: 'verified' } })
  t.equal((await app.inject('/health')).statusCode, 200)
  t.notMatch(JSON.stringify(await post('runs/list')), /running/)
})

t.test('a command that can write no more says so, and harms nothing', { skip: process.platform === 'win32' }, async t => {
  const { home, service, sessionId } = await troubledSite(t)
  const words = ['investigate', '--session', String(sessionId), '--json']
  const limited = await started(t, home, words, { before: SMALL_FILES }).ended
  t.match(limited, { code: 1, stdout: /"code": "ledger_unwritable"/, stderr: /Make room/ })
  t.match((await isaiah(home, words)).json, { verdict: 'verified' })
  t.match(await checkAudit(service), { intact: true })
})

t.test('a backup that runs out of room says so, and leaves nothing', { skip: process.platform === 'win32' }, async t => {
  const [home, directory] = [temporaryHome(), newFolder()]
  await openService({ home, model: false }).close()
  const limited = await started(t, home, ['backup', directory], { before: SMALL_FILES }).ended
  t.match(limited, { code: 1, stderr: /Could not back up .* has room/ })
  t.same(readdirSync(directory), [])
})

t.test('a locked ledger refuses what writes, and answers what reads', async t => {
  const { service, sessionId: session } = await troubledSite(t)
  const { app, post } = await apiOf(t, service)
  const unlock = lock(service)
  t.match(await post('runs/investigate', { session }), { status: 503, error: { code: 'ledger_locked' } })
  t.equal((await post('runs/list')).status, 200)
  t.equal((await app.inject('/health')).statusCode, 503)
  unlock()
  t.match(await post('runs/investigate', { session }), { run: { verdict: 'verified' } })
  t.same(service.ledger.get('PRAGMA busy_timeout'), { timeout: 10_000 })
})

t.test('a job that could not give its lease back runs again, and its failure is logged once', async t => {
  const { service } = await testService(t)
  const logged = t.capture(service.log, 'error')
  let [turns, sleeps, unlock] = [0, 0, null]
  const clock = { ...systemClock, sleep: (ms, signal) => { if (++sleeps === 5) unlock(); return systemClock.sleep(ms, signal) } }
  startBackground({ ...service, clock }, [{ name: 'job', everyMs: 1, run () { if (++turns === 1) unlock = lock(service) } }])
  await until(() => sleeps > 6)
  t.ok(turns > 1)
  t.match(logged().map(({ args }) => args[0]), [{ message: /write lock/ }])
  t.ok(takeLease(service.ledger, 'other'))
})

for (const moment of ['before', 'after']) {
  t.test(`a ledger that is locked ${moment} a resend leaves one copy at the destination`, async t => {
    const site = await openSite(t)
    const { headerId } = await site.lose('A1')
    const approved = await site.approve(await site.plan({ kind: 'resend', headers: [headerId] }))
    let unlock
    site.proxy.meddle = (request, pass) => {
      if (moment === 'before' || request.body.includes('Module_Run')) unlock ??= lock(site.service)
      return pass()
    }
    await t.rejects(site.apply(approved), { code: 'ledger_locked' })
    await site.sandbox.settle()
    t.equal(site.held('A1'), moment === 'before' ? 0 : 1)
    unlock()
    t.match(await site.apply(approved), { outcome: { result: 'applied' } })
    await site.sandbox.settle()
    t.equal(site.held('A1'), 1)
  })
}

t.test('a damaged page is named, is left as it is, and a restore mends it', async t => {
  const [home, directory] = [temporaryHome(), newFolder()]
  const file = join(home, 'ledger.sqlite')
  const service = openService({ home, model: false })
  await backUp(service, directory, 'owner')
  const { offset } = service.ledger.get(
    "SELECT (rootpage - 1) * page_size AS offset FROM sqlite_schema, pragma_page_size WHERE name = 'runs'")
  await service.close()
  const descriptor = openSync(file, 'r+')
  writeSync(descriptor, 'damage'.repeat(100), offset)
  closeSync(descriptor)
  const damaged = readFileSync(file)

  t.match(await isaiah(home, ['run', 'list', '--json']), { code: 1, stdout: /ledger_damaged/, stderr: /isaiah restore/ })
  const { setAside } = await restore({ home, directory, clock: systemClock, actor: 'owner', askApprover: null })
  t.ok(readFileSync(join(setAside, 'ledger.sqlite')).equals(damaged))
  t.match(await isaiah(home, ['run', 'list', '--json']), { code: 0 })
})

t.test('a damaged secret or certificate is named, and an empty token signs nobody in', async t => {
  const { home, service } = await testService(t)
  const file = join(home, 'secrets', 'sign-in.json')
  for (const text of ['', '{"version":1,"secret":"abc', '{"version":1,"secret":""}']) {
    writeFileSync(file, text)
    await t.rejects(apiOf(t, service), /sign-in\.json is damaged/)
  }
  service.config.http.tls = { certificateFile: file, keyFile: file }
  await t.rejects(apiOf(t, service), /http\.tls needs a PEM certificate/)
})
