import { execFileSync } from 'node:child_process'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { exportPlan } from '../../harness/plans/export.ts'
import { planRollback } from '../../harness/plans/rollback.ts'
import { loadPlan } from '../../harness/plans/store.ts'
import { checkPlan, plansJob } from '../../harness/plans/watch.ts'
import { admission, openSite, RULE, ruleFor } from './site.ts'

const toSouth = { kind: 'edit-rule', rule: RULE, from: 'NORTH', to: 'SOUTH' }
const rollback = ({ service }, { planId }) => planRollback(service, planId, { actor: 'planner' })
const check = ({ service }, { planId }) => checkPlan(service, planId, 'lead')
const headerCount = ({ namespace }) => namespace.rows('SELECT count(*) AS n FROM "Ens.MessageHeader"')[0].n
const wards = ({ namespace }) => Object.fromEntries(namespace.rows('SELECT * FROM "Ens_Util.LookupTable"').map(row => [row.KeyName, row.DataValue]))

t.test('a rule is replayed, applied, verified by the next real message, and rolled back', async t => {
  const site = await openSite(t)
  for (const [id, facility] of [['A1', 'NORTH'], ['A2', 'SOUTH'], ['A3', 'SOUTH'], ['A4', 'EAST']]) await site.send(id, undefined, { facility })
  const before = headerCount(site)
  const planned = await site.plan(toSouth)
  t.match(planned.plan.replay, { total: 4, changed: 3, uncertain: 0, routers: [{ agreement: { sampled: 4, agreed: 4 } }] })
  const applied = await site.carryOut(planned)
  t.match(applied, { status: 'applied', outcome: { verification: { state: 'watching' } } })
  t.equal(headerCount(site), before, 'no message was invented')

  await site.send('A5', undefined, { facility: 'EAST' })
  t.equal((await check(site, applied)).outcome.verification.state, 'watching', 'a message that the change does not bear on shows nothing')
  await site.send('A6', undefined, { facility: 'SOUTH' })
  t.match((await check(site, applied)).outcome.verification, { state: 'verified', targets: ['To_Lab'] })
  t.equal(site.held('A6'), 1)

  const undo = await rollback(site, applied)
  await t.rejects(site.apply(undo), { code: 'not_approved' })
  await site.carryOut(undo)
  t.equal(site.namespace.document(`${RULE}.cls`), ruleFor('NORTH'))
  t.equal(loadPlan(site.service.ledger, applied.planId).status, 'rolled-back')
  await t.rejects(rollback(site, applied), { code: 'not_applied' })
})

t.test('a long history is replayed in its thread, as far back as the connection allows', async t => {
  const site = await openSite(t, { connection: () => ({ plans: { replayMessagesMax: 550 } }) })
  for (let index = 0; index < 600; index++) site.namespace.submit('From_PAS', admission(`A${index}`, { facility: index % 10 ? 'EAST' : 'SOUTH' }))
  await site.sandbox.settle()
  t.match((await site.plan(toSouth)).plan.replay, { total: 550, changed: 55, routers: [{ gap: 'cut', agreement: { agreed: 550 } }] })
})

t.test('a change whose first message fails goes to review', async t => {
  const site = await openSite(t)
  const applied = await site.carryOut(site.plan(toSouth))
  await site.send('A1', { kind: 'refuse', code: 'AE', text: 'Unknown facility' }, { facility: 'SOUTH' })
  await plansJob.run(site.service, site.service.closing)
  t.match(loadPlan(site.service.ledger, applied.planId), { status: 'review', outcome: { code: 'not_verified' } })
})

t.test('a rule that does not compile is restored', async t => {
  const site = await openSite(t)
  const { status, outcome } = await site.carryOut(site.plan({ kind: 'replace-rule', rule: RULE, source: ruleFor('NORTH"&&("') }))
  t.same([status, outcome.code], ['failed', 'compile_failed'])
  t.equal(site.namespace.document(`${RULE}.cls`), ruleFor('NORTH'))
  await site.send('A1')
  t.equal(site.held('A1'), 1)
})

t.test('a candidate changes only the definition, however its file was saved', async t => {
  const site = await openSite(t)
  const replace = source => site.plan({ kind: 'replace-rule', rule: RULE, source })
  const south = ruleFor('SOUTH')
  for (const source of [`\uFEFF${south.replaceAll('\n', '\r\n')}`, /<ruleDefinition[^]*<\/ruleDefinition>/.exec(south)[0]]) {
    t.equal((await replace(source)).plan.steps[0].write.source, south)
  }
  await t.rejects(replace(south.replace(/\}\n$/, 'ClassMethod Extra()\n{\n Quit\n}\n}\n')), /outside its <ruleDefinition>/)
  await t.rejects(replace(south.replace(RULE, 'Other.Rule')), /outside its <ruleDefinition>/)
  await t.rejects(replace(ruleFor('NORTH')), { code: 'no_change' })
  await t.rejects(site.plan({ ...toSouth, from: 'WEST' }), /exactly one condition/)
})

t.test('a class changed and changed back is stale, and a save that wins the race is not overwritten', async t => {
  const site = await openSite(t)
  const first = await site.approve(await site.plan(toSouth))
  site.namespace.edit(ruleFor('WEST'))
  site.namespace.edit(ruleFor('NORTH'))
  await t.rejects(site.apply(first), { code: 'plan_stale' })
  t.same(site.proxy.writes, [])

  site.proxy.meddle = (request, pass) => {
    if (request.method === 'PUT') site.namespace.edit(ruleFor('WEST'))
    return pass()
  }
  t.match(await site.carryOut(site.plan(toSouth)), { status: 'failed', outcome: { code: 'plan_stale' } })
  t.equal(site.namespace.document(`${RULE}.cls`), ruleFor('WEST'))
})

t.test('a lock or a pending update refuses, when planning and again at apply', async t => {
  const site = await openSite(t)
  const early = await site.approve(await site.plan(toSouth))
  site.namespace.lock(`${RULE}.cls`, true)
  await t.rejects(site.apply(early), { code: 'source_locked' })
  await t.rejects(site.approve(await site.plan(toSouth)), { code: 'source_locked' })
  site.namespace.lock(`${RULE}.cls`, false)

  site.namespace.setSetting('To_Ward', 'RetryInterval', '9', { update: false })
  await t.rejects(site.apply(early), { code: 'needs_update' })
  await t.rejects(site.approve(await site.plan({ kind: 'restart-item', item: 'To_Lab' })), { code: 'needs_update' })
  t.same(site.proxy.writes, [])
  t.equal((await site.carryOut(site.plan({ kind: 'update-production' }))).status, 'applied')
  t.equal(site.namespace.needsUpdate(), false)
  t.equal((await site.apply(early)).status, 'applied', 'a refusal did not consume the approval')
})

t.test('lookup entries are set, deleted, imported and rolled back', async t => {
  const site = await openSite(t)
  await site.send('A1', undefined, { facility: 'EAST' })
  const set = await site.carryOut(site.plan({ kind: 'set-lookup', table: 'Wards', key: 'EAST', value: '1' }))
  t.match(set.plan.replay, { changed: 1, routers: [{ groups: [{ gained: ['To_Ward'] }] }] })
  await site.send('A2', undefined, { facility: 'EAST' })
  t.same([site.held('A2', site.ward), (await check(site, set)).outcome.verification.state], [1, 'verified'])
  await site.carryOut(site.plan({ kind: 'delete-lookup', table: 'Wards', key: 'SHUT' }))
  t.same(wards(site), { BOTH: '1', EAST: '1' })

  const entries = [{ key: 'BOTH', value: '' }, { key: 'O\'NEIL"; --', value: '{"a": 1}' }]
  const imported = await site.carryOut(site.plan({ kind: 'import-lookup', table: 'Wards', entries, replace: true }))
  t.same(wards(site), { BOTH: '', 'O\'NEIL"; --': '{"a": 1}' })
  await site.carryOut(rollback(site, imported))
  t.same(wards(site), { BOTH: '1', EAST: '1' })

  site.namespace.setLookup('Wards', 'EAST', '2')
  await t.rejects(rollback(site, set), { code: 'changed_since' })
})

t.test('an import that is cut off goes to review, and its rollback undoes the part that was made', async t => {
  const site = await openSite(t)
  site.proxy.meddle = (request, pass) => request.body.includes('INSERT') && request.body.includes('"B"') ? null : pass()
  const cut = await site.carryOut(site.plan({ kind: 'import-lookup', table: 'Wards', entries: ['A', 'B', 'C'].map(key => ({ key, value: '1' })) }))
  t.match(cut, { status: 'review', outcome: { code: 'partly_made' } })
  await site.carryOut(rollback(site, cut))
  t.same(wards(site), { BOTH: '1', SHUT: '0' })
})

t.test('settings are changed and put back, an absent one as absent', async t => {
  const site = await openSite(t)
  const original = site.namespace.document('Site.Production.cls')
  const set = (setting, to) => site.plan({ kind: 'change-setting', item: 'To_Lab', setting, to })
  const port = await site.carryOut(set('Port', '6601'))
  t.same(port.plan.steps[0].differences, [{ kind: 'state', name: 'To_Lab', setting: 'Port', before: '6600', after: '6601' }])
  await site.send('A1')
  t.same([site.held('A1'), (await check(site, port)).status], [0, 'review'])
  const back = await site.carryOut(rollback(site, port))
  await site.send('A2')
  t.same([site.held('A2'), (await check(site, back)).outcome.verification.state], [1, 'verified'])

  for (const [setting, to] of [['RetryInterval', '9'], ['PoolSize', '2']]) await site.carryOut(rollback(site, await site.carryOut(set(setting, to))))
  t.equal(site.namespace.document('Site.Production.cls'), original)
  await t.rejects(set('Prot', '1'), /Check the spelling/)
  await t.rejects(set('Password', 'x'), /holds a secret/)
})

t.test('items and the production are stopped and started', async t => {
  const site = await openSite(t)
  const disabled = await site.carryOut(site.plan({ kind: 'disable-item', item: 'To_Lab' }))
  await site.send('A1')
  t.equal(site.held('A1'), 0)
  await t.rejects(site.plan({ kind: 'restart-item', item: 'To_Lab' }), { code: 'not_possible' })
  await site.carryOut(rollback(site, disabled))
  await site.sandbox.settle()
  t.equal(site.held('A1'), 1)

  site.namespace.breakJobs('To_Lab', 'hung')
  await site.send('A2')
  const restarted = await site.carryOut(site.plan({ kind: 'restart-item', item: 'To_Lab' }))
  await site.sandbox.settle()
  t.equal(site.held('A2'), 1)
  await t.rejects(rollback(site, restarted), { code: 'not_undoable' })

  const stopped = await site.carryOut(site.plan({ kind: 'stop-production' }))
  await t.rejects(site.plan({ kind: 'recover-production' }), { code: 'not_possible' })
  t.match(await site.carryOut(rollback(site, stopped)), { status: 'applied', plan: { change: { kind: 'start-production' } } })
  await site.send('A3')
  t.equal(site.held('A3'), 1)
})

t.test('a troubled production is recovered before it can be started', async t => {
  const site = await openSite(t)
  site.namespace.trouble()
  await t.rejects(site.plan({ kind: 'start-production' }), { code: 'not_possible' })
  for (const kind of ['recover-production', 'start-production']) t.match(await site.carryOut(site.plan({ kind })), { status: 'applied' }, kind)
  await site.send('A1')
  t.equal(site.held('A1'), 1)
})

t.test('a wildcard default refuses, and a default of the item\'s own does not', async t => {
  const enabled = item => ({ production: 'Site.Production', item, className: '*', setting: 'Enabled', value: '1' })
  const site = await openSite(t, { defaults: [enabled('*'), enabled('To_Ward')] })
  await t.rejects(site.plan({ kind: 'disable-item', item: 'To_Lab' }), { code: 'wildcard_default' })
  t.equal((await site.carryOut(site.plan({ kind: 'disable-item', item: 'To_Ward' }))).status, 'applied')
  await site.send('A1')
  t.equal(site.held('A1'), 1)
})

t.test('a read-only site exports a diff that git applies, and isaiah notices it deployed and reverted', async t => {
  const site = await openSite(t, { connection: () => ({ writer: undefined }) })
  const { service, home, namespace } = site
  const planned = await site.plan(toSouth)
  await t.rejects(site.approve(planned), { code: 'read_only' })
  const { patch } = exportPlan(service, planned.planId, { actor: 'lead', entries: 'masked' })
  t.match(patch, planned.digest)
  mkdirSync(join(home, 'Site'))
  writeFileSync(join(home, 'Site/Rule.cls'), ruleFor('NORTH'))
  execFileSync('git', ['apply', '-'], { cwd: home, input: patch })

  const statusNow = async () => {
    await site.sandbox.advance(plansJob.everyMs)
    await plansJob.run(service, service.closing)
    return loadPlan(service.ledger, planned.planId).status
  }
  t.equal(await statusNow(), 'exported')
  namespace.edit(readFileSync(join(home, 'Site/Rule.cls'), 'utf8'))
  t.equal(await statusNow(), 'deployed')
  namespace.edit(ruleFor('NORTH'))
  t.equal(await statusNow(), 'reverted')
  t.same(site.proxy.writes, [])

  const { planId } = await site.plan({ kind: 'set-lookup', table: 'Wards', key: '4471902', value: 'TESTER & SON' })
  t.notMatch(exportPlan(service, planId, { actor: 'lead', entries: 'masked' }).patch, /4471902|TESTER/)
  t.match(exportPlan(service, planId, { actor: 'lead', entries: 'plain' }).patch, '+<entry table="Wards" key="4471902">TESTER &amp; SON</entry>')
})
