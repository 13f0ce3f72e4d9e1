import t from 'tap'
import { order } from '../../fixtures/demo/erp.ts'
import { ruleClass } from '../../fixtures/sandbox/classes.ts'
import { adt, site } from '../sandbox/site.ts'
import { erpRig, rigOver } from './rig.ts'

async function hl7Rig (t, options = {}, settings = {}) {
  const built = await site(t, options)
  return Object.assign(rigOver(t, built.sandbox, { server: built.sandbox.server('SITE'), ...settings }), built)
}
const seen = async rig => (await rig.incidents()).map(({ kind, item, status, count }) => `${kind} ${item} ${status} ${count}`)

t.test('a header that fails long after the cursor passed it is found, once, across a restart', async t => {
  const rig = await hl7Rig(t)
  rig.namespace.enable('Lab', false)
  await rig.send('M1')
  await rig.run(10, 5)
  await rig.restart()
  t.same(await seen(rig), [])
  rig.lab.behave({ kind: 'refuse', code: 'AE', text: 'Unknown patient' })
  rig.namespace.enable('Lab', true)
  await rig.run(180, 60)
  t.same(await seen(rig), ['suspended Lab escalated 1'])
})

t.test('a header that changes with no log row is found by the sweep, and one committed late in its gap', async t => {
  const rig = await hl7Rig(t)
  for (const id of ['M1', 'M2', 'M3']) await rig.send(id)
  await rig.call('interfaces.set', { item: 'Router', limits: [{ allowUnrouted: true }] })
  const [first, second] = rig.headers().filter(row => row.TargetConfigName === 'Lab').map(row => row.ID)
  rig.namespace.rows('UPDATE "Ens.MessageHeader" SET ID = -ID, SessionId = -SessionId, Status = 8 WHERE ID = ?', second)
  await rig.run(20, 10)
  t.same(await seen(rig), [])
  rig.namespace.rows('UPDATE "Ens.MessageHeader" SET ID = -ID, SessionId = -SessionId WHERE ID < 0')
  await rig.run(5, 5)
  t.same(await seen(rig), ['failed Lab escalated 1'])
  rig.namespace.suspend(first)
  await rig.run(70, 35)
  t.same(await seen(rig), ['failed Lab escalated 1', 'suspended Lab escalated 1'])
})

t.test('faults whose replies mask alike stay apart, and one fault over many patients stays together', async t => {
  const rig = await hl7Rig(t)
  rig.lab.behave(({ id }) => ({ kind: 'refuse', code: 'AE', text: `${id}: code 71${id.at(-1)}4 is required` }))
  for (const [patient, id] of ['MA1', 'MB1', 'MC2', 'MD1'].entries()) rig.namespace.submit('In', adt(id, patient))
  await rig.run(10, 5)
  t.same((await rig.incidents()).map(({ messages }) => messages.map(({ key }) => key)), [['MA1', 'MB1', 'MD1'], ['MC2']])
})

t.test('a rejection marked Completed is found; one that a retry cured is not', async t => {
  const rig = await hl7Rig(t, { operation: { ReplyCodeActions: ':?E=W,:?R=RF' } })
  rig.lab.behave(({ id }, lab) => id === 'M2' && lab.arrivals(id).length > 0 ? { kind: 'accept' } : { kind: 'refuse', code: id === 'M1' ? 'AE' : 'AR' })
  for (const id of ['M1', 'M2']) await rig.send(id)
  await rig.run(10, 5)
  t.same(rig.statuses('Lab'), ['completed', 'completed'])
  t.match(await rig.incidents(), { length: 1, 0: { kind: 'rejected-but-completed', key: 'M1', count: 1, cause: 'failure_recorded_as_success' } })
})

t.test('an unrouted message is found; a filtered one, or one at a router that may drop some, is not', async t => {
  const rig = await hl7Rig(t)
  rig.namespace.edit(ruleClass('Site.Rule', [{ name: 'Some', clauses: [{ when: 'HL7.{MSH:10}="DROP"', send: [] }] }]))
  for (const id of ['DROP', 'LOST']) await rig.send(id)
  await rig.run(20, 10)
  await rig.call('interfaces.set', { item: 'Router', limits: [{ allowUnrouted: true }] })
  await rig.send('MEANT')
  await rig.run(20, 10)
  t.match(await rig.incidents(), { length: 1, 0: { kind: 'unrouted', item: 'Router', key: 'LOST', count: 1 } })
})

t.test('what a service could not take in is found', async t => {
  const rig = await hl7Rig(t)
  rig.namespace.transmit('In', '\vnot a message\x1c\r')
  rig.namespace.transmit('In', '\vnor is this\x1c\r')
  rig.namespace.dropFile('In', 'empty.hl7', '')
  await rig.run(5, 5)
  t.match(await rig.incidents(), { length: 2, 0: { kind: 'intake-error', title: /discarded data/ }, 1: { title: /could not take/ } })
})

t.test('an alert of the site\'s own is an incident; one for a blip that native retries covered is not, nor is a trial', async t => {
  const rig = await hl7Rig(t, { operation: { AlertOnError: 1 } })
  await rig.lab.close()
  const sessionId = await rig.send('M1', 6000)
  await rig.run(1, 1)
  await rig.lab.open()
  rig.namespace.tryCandidate(sessionId, ruleClass('Site.Rule', [{ name: 'None', clauses: [{ when: '0', send: [{ target: 'Web' }] }] }]))
  await rig.run(30, 10)
  t.ok(rig.logs('alert').length > 0)
  t.same(await seen(rig), [])
  rig.namespace.rows('UPDATE "Ens_Util.Log" SET ID = ID + 1000, Text = \'QueueCountAlert: 100 are waiting\', SessionId = NULL WHERE Type = 6')
  await rig.run(5, 5)
  t.same(await seen(rig), ['alert Lab escalated 0'])
})

t.test('an ageing queue, a silent interface and a stopped production are raised once, and clear', async t => {
  const rig = await hl7Rig(t)
  await rig.call('interfaces.set', { item: 'Lab', limits: [{ queueAgeSeconds: 60 }] })
  await rig.call('interfaces.set', { item: 'In', limits: [{ hours: { from: '08:10', to: '18:00' }, silenceSeconds: 120 }] })
  rig.namespace.enable('Lab', false)
  await rig.send('M1', 1000)
  await rig.run(660, 110)
  t.same(await seen(rig), ['queue-ageing Lab escalated 0'], 'silence counts only within its hours')
  rig.namespace.enable('Lab', true)
  await rig.run(120, 60)
  t.same(await seen(rig), ['queue-ageing Lab cleared 0', 'silent In escalated 0'])
  await rig.send('M2')
  await rig.run(5, 5)
  rig.namespace.stop()
  await rig.run(10, 5)
  t.same((await seen(rig)).slice(1), ['silent In cleared 0', 'stopped  escalated 0'])
})

t.test('a planned outage excuses a queue until it ends', async t => {
  const rig = await hl7Rig(t, {}, { watch: { queueAgeSeconds: 30 } })
  await rig.call('interfaces.set', { item: 'Lab', outages: [{ from: '2026-11-20T09:00:00+01:00', to: '2026-11-20T08:10:00Z' }] })
  rig.namespace.enable('Lab', false)
  await rig.send('M1', 1000)
  await rig.run(500, 250)
  t.same(await seen(rig), [])
  await rig.run(200, 200)
  t.same(await seen(rig), ['queue-ageing Lab escalated 0'])
})

t.test('losing contact is an incident', async t => {
  const rig = await hl7Rig(t)
  await rig.run(5, 5)
  const { source } = (await rig.service.productions.open()).watcher
  const { readings } = source
  source.readings = () => Promise.reject(new Error('It could not be reached'))
  await rig.run(40, 20)
  t.same(await seen(rig), [], 'a blip is not')
  await rig.run(60, 30)
  t.match(await rig.call('watch.status'), [{ state: 'no-contact', problem: /reached/ }])
  t.same(await seen(rig), ['no-contact  escalated 0'])
  source.readings = readings
  await rig.run(5, 5)
  t.same(await seen(rig), ['no-contact  cleared 0'])
})

t.test('expectations are suggested, accepted, watched and removed', async t => {
  const rig = await hl7Rig(t)
  for (let index = 0; index < 20; index++) await rig.send(`M${index}`)
  const [{ expectation, reached }] = await rig.call('expectations.suggest')
  t.match({ ...expectation, reached }, { source: 'In', target: 'Lab', reached: 20 })
  await t.rejects(rig.call('expectations.add', { name: 'x', target: 'Lba' }), /no item named Lba/)
  await t.rejects(rig.call('expectations.add', { name: 'x', target: 'Lab', when: 'HL7.{MSH:9=' }), { name: 'InputError' })
  await rig.call('expectations.add', expectation)
  await t.rejects(rig.call('expectations.add', expectation), { code: 'exists' })
  t.same(await rig.call('expectations.suggest'), [])
  rig.namespace.edit(ruleClass('Site.Rule', [{ name: 'All', clauses: [{ when: '1', send: [{ target: 'Web' }] }] }]))
  await rig.send('ASTRAY')
  await rig.run(200, 100)
  t.same(await seen(rig), [], 'not before its time')
  await rig.run(200, 100)
  t.match(await rig.incidents(), { length: 1, 0: { kind: 'missed-expectation', key: 'ASTRAY', count: 1, cause: 'rule_mismatch' } })
  t.same(await rig.call('expectations.remove', { name: expectation.name }), [])
})

t.test('a poll costs the same whatever the backlog, and stays within its bound while catching up', async t => {
  const rig = await erpRig(t, { expectations: [], watch: { statementsPerPollMax: 40 } })
  rig.namespace.enable('To_ERP', false)
  const costs = []
  for (const [more, hours] of [[300, 1], [600, 240]]) {
    for (let index = 0; index < more; index++) rig.send(order(`O-${hours}-${index}`, 'C'))
    await rig.sandbox.advance(hours * 3_600_000 - 10_000)
    do t.ok((await rig.poll()).statementsLastPoll <= 40); while ((await rig.call('watch.status'))[0].state === 'behind')
    await rig.sandbox.advance(5000)
    const { statementsLastPoll, rowsLastPoll } = await rig.poll()
    costs.push([statementsLastPoll, rowsLastPoll])
  }
  t.same(costs[1], costs[0])
})

t.test('the webhook says where to look, and the records say what is wrong', async t => {
  const rig = await erpRig(t, { watch: { enabled: false } })
  rig.send(order('A-1', 'C', { Channel: 'partner' }))
  const sessionId = rig.send(order('A-2', 'C'))
  await rig.sandbox.settle()
  for (const report of [{ key: 'A-1' }, { key: 'A-1' }, { sessionId }, { text: 'Nothing arrives' }]) await rig.call('incidents.report', report)
  await rig.run(2)
  t.same((await rig.incidents()).map(({ kind, cause, count }) => [kind, cause, count]),
    [['failed', 'credentials_refused', 1], ['webhook', 'no_fault', 1], ['webhook', null, 0]])
  await t.rejects(rig.call('incidents.report', {}), /Give a sessionId/)
})
