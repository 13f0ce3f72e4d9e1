import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { URI } from 'otpauth'
import t from 'tap'
import { issueDemoKey, issueKey, spendKey } from '../../harness/access/keys.ts'
import { keyIssue, operatorRemove, operatorSet } from '../../harness/access/operations.ts'
import { enrolOperator, listOperators, signInByName } from '../../harness/access/operators.ts'
import { identify, openSession } from '../../harness/access/sign-in.ts'
import { openSite } from '../plans/site.ts'
import { isaiah, temporaryHome } from '../support/home.ts'
import { approver, testService, viewer } from '../support/service.ts'

const MINUTE_MS = 60_000
const lead = { name: 'lead', passphrase: 'the passphrase of the lead' }
const clerk = { name: 'clerk', passphrase: 'the passphrase of the clerk' }

async function site (t) {
  const time = { nowMs: Date.parse('2026-11-20T08:00:00Z') }
  const opened = await testService(t, { clock: { now: () => time.nowMs, sleep: async () => {} } })
  const { service } = opened
  const { authenticatorUri } = await enrolOperator(service, { ...lead, authenticator: true })
  const app = URI.parse(authenticatorUri!) as any
  const issue = async (planId = 'plan-1') => (await issueKey(service, { operator: 'lead', passphrase: lead.passphrase, planId })).key
  function spend (key: string, offer = {}) {
    const spending = spendKey(service, { operator: 'lead', planId: 'plan-1', key, ...offer })
    return spending.kind === 'spent' ? 'spent' : spending.code
  }
  return { ...opened, time, app, issue, spend, code: (offsetMs = 0) => app.generate({ timestamp: time.nowMs + offsetMs }) }
}

t.test('operators sign in by name, as viewer or approver', async t => {
  const { service, call, spend } = await site(t)
  await t.rejects(call(operatorSet, clerk), { code: 'approver_needed' })
  await t.rejects(call(operatorSet, { ...clerk, approver: lead }, viewer), { code: 'forbidden' })
  await call(operatorSet, { ...clerk, approver: lead })
  t.same(await signInByName(service, 'LEAD', lead.passphrase), { name: 'lead', role: 'approver' })
  t.same(await signInByName(service, 'clerk', clerk.passphrase), { name: 'clerk', role: 'viewer' })
  for (const name of ['lead', 'nobody']) await t.rejects(signInByName(service, name, clerk.passphrase), { code: 'wrong_passphrase' })
  await t.rejects(issueKey(service, { operator: 'clerk', passphrase: clerk.passphrase, planId: 'plan-1' }), { code: 'not_an_approver' })
  t.equal(spend('123456', { operator: 'clerk' }), 'not_an_approver')
  await t.rejects(call(operatorSet, { name: 'clerk', role: 'approver', approver: clerk }), { code: 'approver_needed' })
  await t.rejects(call(operatorRemove, { name: 'lead', approver: lead }), { code: 'last_approver' })
  await t.rejects(call(operatorSet, { ...lead, passphrase: 'short', approver: lead }), /at least 12/)
  await t.rejects(call(operatorSet, { ...lead, name: 'Policy', approver: lead }), /is not demo, owner, policy/)
  t.same(listOperators(service).map(({ name, role }) => `${name} ${role}`), ['clerk viewer', 'lead approver'])
})

t.test('a key works once, for one plan, for ten minutes', async t => {
  const { issue, spend, time } = await site(t)
  const [key, late] = [await issue(), await issue()]
  t.same([spend(''), spend(key, { planId: 'plan-2' }), spend(` ${key.toLowerCase()}\n`), spend(key)], ['key_required', 'key_other_plan', 'spent', 'key_spent'])
  time.nowMs += 10 * MINUTE_MS
  t.equal(spend(late), 'key_expired')
  time.nowMs -= 60 * MINUTE_MS
  t.equal(spend(late), 'key_expired', 'nor does setting the clock back revive it')
})

t.test('each time step of an authenticator is spent once', async t => {
  const { spend, code, time } = await site(t)
  t.same([spend(code(-90_000)), spend(code()), spend(code(), { planId: 'plan-2' }), spend(code(-30_000))], ['key_wrong', 'spent', 'key_spent', 'key_spent'])
  time.nowMs += 30_000
  t.equal(spend(code()), 'spent')
})

t.test('keys are stored as hashes, seeds encrypted, and passphrases not at all', async t => {
  const { service, home, issue, spend, app } = await site(t)
  const key = await issue()
  spend(key)
  await t.rejects(signInByName(service, lead.passphrase, 'typed into the wrong box'))
  const files = readdirSync(home, { recursive: true, withFileTypes: true }).filter(entry => entry.isFile())
  const stored = Buffer.concat(files.map(({ parentPath, name }) => readFileSync(join(parentPath, name))))
  t.ok(stored.includes('key.spent'))
  const seed = Buffer.from(app.secret.bytes)
  for (const secret of [key, key.replaceAll('-', ''), lead.passphrase, app.secret.base32, seed, seed.toString('hex')]) t.notOk(stored.includes(secret))
})

t.test('guesses at a key are limited, even inside a transaction that is rolled back', async t => {
  const { service, spend, code, time } = await site(t)
  const guess = () => t.throws(() => service.ledger.transaction(() => { throw new Error(spend('AAAAA-AAAAA-AAAAA-AAAAA')) }), /key_wrong/)
  for (let round = 0; round < 4; round++) {
    for (let count = 0; count < 5; count++) guess()
    t.equal(spend(code()), 'too_many_guesses')
    time.nowMs += 15 * MINUTE_MS
  }
  t.equal(spend(code()), 'too_many_guesses', 'twenty in a day')
  time.nowMs += 24 * 60 * MINUTE_MS
  t.equal(spend(code()), 'spent')
})

t.test('guesses at a passphrase are limited, even when they come together', async t => {
  const { service, time } = await site(t)
  const tries = await Promise.allSettled(Array.from({ length: 7 }, () => signInByName(service, 'lead', 'a wrong passphrase')))
  t.same(tries.map(({ reason }: any) => reason.code), [...Array(5).fill('wrong_passphrase'), 'too_many_guesses', 'too_many_guesses'])
  await t.rejects(signInByName(service, 'lead', lead.passphrase), /Try again in 15 minutes/)
  time.nowMs += 15 * MINUTE_MS
  await t.resolves(signInByName(service, 'lead', lead.passphrase))
})

t.test('changing an operator ends their sessions and keys', async t => {
  const { service, issue, spend } = await site(t)
  const [key, session] = [await issue(), openSession(service.ledger, { name: 'lead', role: 'approver' })]
  t.ok(identify(service.ledger, 'owner', session))
  await enrolOperator(service, { name: 'lead', authenticator: false, approver: lead })
  t.same([spend(key), identify(service.ledger, 'owner', session)], ['key_wrong', undefined])
})

t.test('no model mints a key, and the demo\'s fits only the sandbox', async t => {
  const { service, call, spend } = await site(t)
  for (const via of ['MCP', 'chat', 'service']) {
    await t.rejects(call(keyIssue, { planId: 'plan-1', operator: 'lead', passphrase: lead.passphrase }, { ...approver, via }), { code: 'forbidden' })
  }
  await t.rejects(call(keyIssue, { planId: 'plan-1' }), { code: 'forbidden' })
  const demo = { ...service, demo: {} as any }
  const { key } = issueDemoKey(demo, 'plan-1')
  t.same(['site', 'demo-erp'].map(connection => spend(key, { operator: 'demo', connection })), ['demo_operator', 'spent'])
  await t.rejects(enrolOperator(demo, { ...lead, passphrase: clerk.passphrase }), { code: 'forbidden' })
  await enrolOperator(demo, { ...clerk, role: 'approver' })
  await t.rejects(enrolOperator(service, { ...clerk, name: 'other', approver: clerk }), { code: 'wrong_passphrase' })
})

t.test('a program that can merely run isaiah cannot mint a key, and a changed instance voids one', async t => {
  const { home, plan, keyFor, proxy, approve, apply, sandbox } = await openSite(t)
  const record = await plan({ kind: 'set-lookup', table: 'Wards', key: 'EAST', value: '1' })
  await keyFor(record.planId)
  t.match(await isaiah(home, ['key', record.planId]), { code: 2, stdout: /^$/, stderr: /no terminal/ })
  t.match(await isaiah(home, ['key', record.planId, '--passphrase-stdin'], { input: 'a guess\n' }), { stdout: /^$/, stderr: /do not match/ })
  t.match(await isaiah(home, ['operator', 'add', 'robot', '--passphrase-stdin'], { input: `${clerk.passphrase}\n` }), { code: 2, stderr: /--approver/ })
  t.match(await isaiah(home, ['key', 'plan-mistyped']), { stdout: /^$/, stderr: /no plan/i })

  await approve(record)
  proxy.meddle = async (_request, pass) => {
    const answer = await pass()
    return { ...answer, body: answer.body.replaceAll(sandbox.instance, 'another-instance') }
  }
  await t.rejects(apply(record), { code: /wrong_target|doctor_needed/ })
  t.same(proxy.writes, [])
})

t.test('the operator commands', async t => {
  const home = temporaryHome()
  const run = (words: string, ...lines: string[]) => isaiah(home, ['operator', ...words.split(' '), '--passphrase-stdin'], { input: lines.join('\r\n') })
  t.match(await run('add lead --authenticator', lead.passphrase), { code: 0, stdout: /lead +approver[^]*otpauth:\/\/totp/ })
  t.match(await run('add clerk --approver lead', lead.passphrase, clerk.passphrase), { code: 0, stdout: /clerk +viewer/ })
  t.match(await run('change clerk --role approver --approver lead', lead.passphrase), { code: 0, stdout: /^clerk +approver\n$/ })
  t.match(await run('remove lead --approver clerk', clerk.passphrase), { code: 0 })
  t.same((await isaiah(home, ['operator', 'list', '--json'])).json, [{ name: 'clerk', role: 'approver', demo: false, authenticator: false }])
})
