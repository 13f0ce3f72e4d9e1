// SIGKILL in the middle of each kind of work that reads. Writes are killed in test/plans.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import t from 'tap'
import { checkAudit } from '../../harness/access/audit.ts'
import { sendOperation } from '../../harness/chat/operations.ts'
import { listChats, viewOf } from '../../harness/chat/store.ts'
import { systemClock } from '../../harness/clock.ts'
import { backUp, restore } from '../../harness/ledger/backup.ts'
import { investigateOperation } from '../../harness/runs/operations.ts'
import { listRuns } from '../../harness/runs/store.ts'
import { giveGrantOperation, traceOperation } from '../../harness/runs/trace-operations.ts'
import { capture } from '../../production/read/exports/capture.ts'
import { fakeOllama, until } from '../chat/site.ts'
import { csv, exportsOf, folderOf, investigateFolder, newFolder } from '../exports/folder.ts'
import { isaiah, temporaryHome } from '../support/home.ts'
import { testService } from '../support/service.ts'
import { holdCall, started, troubledSite } from './site.ts'

t.jobs = 3
const VERIFIED = { verdict: 'verified', finding: { cause: 'content_refused' } }
const ABANDONED = { status: 'failed', verdict: 'inconclusive', halt: { reason: 'abandoned' } }
const entriesOf = folder => existsSync(folder) ? readdirSync(folder) : []

for (const [command, operation] of [['investigate', investigateOperation], ['trace', traceOperation]]) {
  t.test(`${command}: the run says that it was abandoned, and the next one verifies`, async t => {
    const { home, service, gateway, call, sessionId: session, lab } = await troubledSite(t)
    await call(giveGrantOperation, { session })
    const runs = () => listRuns(service.ledger, { limit: 10 })
    const arrivals = lab.arrivals()
    const victim = started(t, home, [command, '--session', String(session)])
    await holdCall(gateway, () => runs().length > 0)
    t.match(runs(), [{ status: 'running' }])
    await victim.stop()
    t.match(runs(), [ABANDONED])
    const again = await call(operation, { session })
    t.equal((again.run ?? again).verdict, 'verified')
    t.same(lab.arrivals(), arrivals)
    t.match(await checkAudit(service), { intact: true })
  })
}

t.test('capture: no folder appears, and the next capture removes what was written', async t => {
  const { home, gateway, source, sessionId } = await troubledSite(t)
  const parent = newFolder()
  const victim = started(t, home, ['capture', join(parent, 'first')])
  await holdCall(gateway, () => entriesOf(parent).some(entry => entriesOf(join(parent, entry)).length > 0))
  await victim.stop()
  t.match(entriesOf(parent), [/^\./])
  await capture(source, join(parent, 'second'), { sessionIds: [sessionId] })
  t.same(entriesOf(parent), ['second'])
  t.same((await investigateFolder(join(parent, 'second'), sessionId)).causes, ['content_refused'])
})

t.test('import of exports: an interrupt or a kill leaves no half-built copy in use, and a spoilt one is built again', async t => {
  const { home, site, sessionId } = await troubledSite(t)
  const files = exportsOf(site, rows => csv(rows))
  const [row] = site.rows('SELECT * FROM "EnsLib_HL7.Message"')
  const folder = folderOf({ ...files, 'more.csv': csv(Array.from({ length: 20_000 }, (_, index) => ({ ...row, ID: 1000 + index }))) })
  const cacheDirectory = join(home, 'exports')
  for (const [signal, left] of [['SIGINT', 0], ['SIGKILL', 1]]) {
    const victim = started(t, home, ['investigate', '--from', folder, '--session', String(sessionId)])
    await until(() => entriesOf(cacheDirectory).length > 0)
    t.not((await victim.stop(signal)).code, 0)
    t.same(entriesOf(cacheDirectory).map(entry => entry.split('-')[0]), Array(left).fill('building'), signal)
  }
  t.same((await investigateFolder(folder, sessionId, { cacheDirectory })).causes, ['content_refused'])
  const [copy, ...others] = entriesOf(cacheDirectory)
  t.same(others, [])
  writeFileSync(join(cacheDirectory, copy), readFileSync(join(cacheDirectory, copy)).subarray(0, 5000))
  t.same((await investigateFolder(folder, sessionId, { cacheDirectory })).causes, ['content_refused'])
})

t.test('replay: nothing is sent, and it can be run again', async t => {
  const { home, gateway, site, lab } = await troubledSite(t)
  const [rule, arrivals] = [site.document('Site.Rule.cls'), lab.arrivals()]
  const candidate = join(folderOf({ 'rule.cls': rule.replace('&quot;I&quot;', '&quot;O&quot;') }), 'rule.cls')
  const words = ['replay', '--candidate', candidate, '--json']
  const victim = started(t, home, words)
  await holdCall(gateway, ({ sql }) => sql.includes('RawContent'))
  await victim.stop()
  t.match((await isaiah(home, words)).json, { total: 3, changed: 3 })
  t.same([site.document('Site.Rule.cls'), lab.arrivals()], [rule, arrivals])
})

t.test('backup: half a backup is never restored, and the home is unharmed', async t => {
  const { home, service, call, sessionId } = await troubledSite(t)
  const { run } = await call(investigateOperation, { session: sessionId })
  service.ledger.run('INSERT INTO run_evidence VALUES (?, hex(zeroblob(30000000)))', 'ballast')
  const [half, whole] = [newFolder(), newFolder()]
  const victim = started(t, home, ['backup', half])
  // Without a pause, since the copy takes only moments.
  while (!existsSync(join(half, 'ledger.sqlite')) && victim.child.exitCode === null) await setImmediate()
  t.match(await victim.stop(), { signal: 'SIGKILL' })
  const restoring = { home: temporaryHome(), clock: systemClock, actor: 'owner', askApprover: null }
  await t.rejects(restore({ ...restoring, directory: half }), /not a finished backup/)
  await backUp(service, whole, 'owner')
  await restore({ ...restoring, directory: whole })
  t.match((await isaiah(restoring.home, ['run', 'show', run.runId, '--json'])).json, VERIFIED)
})

t.test('chat: the question is kept, the turn says that it was abandoned, and the chat goes on', async t => {
  const asked = Promise.withResolvers()
  const ollama = await fakeOllama(t, async (_body, say) => {
    say('Hello.')
    if (ollama.requests.length === 1) await new Promise(() => asked.resolve())
  })
  delete process.env.OLLAMA_HOST
  const model = { name: 'first', url: ollama.url, local: true }
  const { home, service, call } = await testService(t, { config: { model }, model: undefined })
  const victim = started(t, home, ['ask', 'Is anything wrong'])
  await asked.promise
  await victim.stop()
  const { owner } = service.ledger.get('SELECT owner FROM chats')
  const [chat] = listChats(service.ledger, owner, 1)
  t.match(viewOf(service.ledger, chat), { running: false, entries: [{ kind: 'user', text: 'Is anything wrong' }, { code: 'abandoned' }] })
  const { entries } = await call(sendOperation, { chatId: chat.chatId, text: 'And now' }, { name: owner, role: 'approver', via: 'command' })
  t.match(entries.find(entry => entry.kind === 'reply'), { text: 'Hello.' })
})
