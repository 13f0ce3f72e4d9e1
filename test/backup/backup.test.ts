import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { URI } from 'otpauth'
import t from 'tap'
import { movement } from '../../fixtures/demo/erp.ts'
import { checkAudit } from '../../harness/access/audit.ts'
import { issueKey, spendKey } from '../../harness/access/keys.ts'
import { enrolOperator } from '../../harness/access/operators.ts'
import { identify, openSession } from '../../harness/access/sign-in.ts'
import { systemClock } from '../../harness/clock.ts'
import { backUp, restore } from '../../harness/ledger/backup.ts'
import { openService } from '../../harness/service.ts'
import { isaiah, temporaryHome } from '../support/home.ts'
import { testService } from '../support/service.ts'
import { erpRig, heldAt } from '../triage/rig.ts'

const lead = { name: 'lead', passphrase: 'the passphrase of the lead' }
const newFolder = () => join(temporaryHome(), 'backup')
const restoreTo = (home: string, directory: string, approver = lead, clock = systemClock) =>
  restore({ home, directory, clock, actor: 'owner', askApprover: async () => approver })

function store (home: string, path: string, mode = 0o644) {
  mkdirSync(dirname(join(home, path)), { recursive: true })
  writeFileSync(join(home, path), path, { mode })
}

t.test('everything that a user stored comes back, on another machine', async t => {
  const [home, elsewhere, shared, folder] = [temporaryHome({ retention: { days: 90 } }), temporaryHome(), temporaryHome(), newFolder()]
  const { runId } = (await isaiah(home, ['investigate', 'R17', '--demo', '--json'])).json
  const stored = ['agents/ward.md', 'agents/.env', 'runbooks/läb notes.md', 'recordings/a.jsonl', 'passwords/site', 'uploads/u/a.csv', 'demo/x', 'y.new']
  for (const path of stored) store(home, path)
  store(home, 'agents/server.py', 0o755)
  store(shared, 'linked.md')
  symlinkSync(shared, join(home, 'runbooks', 'shared'))
  symlinkSync(home, join(home, 'agents', 'loop'))
  const exported = async (from: string) => (await isaiah(from, ['run', 'export', runId])).json
  const before = await exported(home)
  t.match(await isaiah(home, ['backup', folder]), { code: 0, stdout: /unencrypted/ })
  t.notOk(existsSync(join(folder, 'sandbox')))

  t.match(await isaiah(elsewhere, ['restore', folder]), { code: 0, stdout: /timers are void/ })
  t.strictSame(stored.map(path => readFileSync(join(elsewhere, path), 'utf8')), stored)
  t.equal(readFileSync(join(elsewhere, 'runbooks/shared/linked.md'), 'utf8'), 'linked.md')
  t.equal(statSync(join(elsewhere, 'agents/server.py')).mode & 0o777, 0o700)
  const after = await exported(elsewhere)
  t.strictSame([after.publicKey, after.evidenceHash], [before.publicKey, before.evidenceHash], 'it signs and masks as before')
  t.match(await isaiah(elsewhere, ['audit', 'check']), { code: 0 })
})

t.test('a restore takes an approver, sets the home aside, and voids keys, codes and sessions', async t => {
  const [home, folder] = [temporaryHome(), newFolder()]
  const first = openService({ home })
  const app = URI.parse((await enrolOperator(first, { ...lead, authenticator: true })).authenticatorUri!) as any
  const { key } = await issueKey(first, { operator: 'lead', passphrase: lead.passphrase, planId: 'plan-1' })
  const [session, code] = [openSession(first.ledger, { name: 'lead', role: 'approver' }), app.generate()]
  await backUp(first, folder, 'owner')
  await t.rejects(restoreTo(home, folder), { code: 'service_running' })
  await first.close()
  store(home, 'runbooks/later.md')

  await t.rejects(restoreTo(home, folder, { ...lead, passphrase: 'a guess' }), { code: 'wrong_passphrase' })
  const { setAside } = await restoreTo(home, folder)
  t.ok(existsSync(join(setAside!, 'runbooks/later.md')))
  const second = openService({ home })
  t.teardown(() => second.close())
  t.match([key, code].map(key => spendKey(second, { operator: 'lead', planId: 'plan-1', key })), [{ code: 'key_void' }, { kind: 'refused' }])
  t.equal(identify(second.ledger, 'owner', session), undefined)
  t.match(await checkAudit(second), { intact: true })
})

t.test('a resend that was waiting in the backup is not made again', async t => {
  const rig = await erpRig(t)
  const folder = newFolder()
  rig.send(movement('SKU-102'))
  await rig.run(6)
  t.match(await rig.incidents(), [{ status: 'acting', messages: [{ state: 'scheduled' }] }])
  await backUp(rig.service, folder, 'owner')
  await rig.run(60, 10)
  t.equal(heldAt(rig.warehouse, 'SKU-102').length, 1)

  const { clock, close } = rig.service
  rig.service.close = async () => { await close(); await restoreTo(rig.home, folder, lead, clock) }
  await rig.restart()
  await rig.run(60, 10)
  t.match(JSON.stringify(await rig.incidents()), 'The ledger was restored')
  t.equal(heldAt(rig.warehouse, 'SKU-102').length, 1)
})

t.test('a damaged ledger is replaced, and a damaged backup changes nothing', async t => {
  const { service, home: own } = await testService(t)
  const [home, folder] = [temporaryHome(), newFolder()]
  await t.rejects(backUp(service, join(own, 'inside'), 'owner'), /inside the home/)
  await backUp(service, folder, 'owner')
  await t.rejects(backUp(service, folder, 'owner'), /exists already/)
  writeFileSync(join(home, 'ledger.sqlite'), 'not a database, though long enough to be taken for one')
  await restoreTo(home, folder)
  t.match(await isaiah(home, ['audit', 'check']), { code: 0 })

  const state = () => [readdirSync(home), readFileSync(join(home, 'ledger.sqlite'))]
  const before = state()
  appendFileSync(join(folder, 'ledger.sqlite'), 'x')
  await t.rejects(restoreTo(home, folder), /has changed since/)
  rmSync(join(folder, 'ledger.sqlite'))
  await t.rejects(restoreTo(home, folder), /lacks/)
  rmSync(join(folder, 'isaiah-backup.json'))
  await t.rejects(restoreTo(home, folder), /not a finished backup/)
  t.strictSame(state(), before)
})
