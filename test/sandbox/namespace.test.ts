import t from 'tap'
import { hl7Message } from '../../fixtures/sandbox/bodies.ts'
import { virtualClock } from '../../fixtures/sandbox/clock.ts'
import { framed } from '../../fixtures/sandbox/mllp.ts'
import { readError } from '../../production/model/errors.ts'
import { field, withField } from '../../production/model/hl7/message.ts'
import { temporaryHome } from '../support/home.ts'
import { adt, idsAt, ruleTo, site } from './site.ts'

t.test('a message is routed by the rule, and the rule log says so', async t => {
  const { namespace, send, headers, lab } = await site(t)
  t.equal(await send('M1'), 1)
  t.has(headers(), [{ SourceConfigName: 'In', Status: 9, SessionId: 1 }, { TargetConfigName: 'Lab', Status: 9, SessionId: 1, MessageBodyId: '1' }])
  t.has(namespace.rows('SELECT * FROM "Ens_Rule.Log"'), [{ Reason: 'rule#1(All):when#1', ReturnValue: 'send:Lab:', CurrentHeaderId: 1 }])
  t.equal(lab.arrivals()[0].text, adt('M1'))
})

t.test('an edit routes the next message; one that does not compile leaves the old rule in force', async t => {
  const { namespace, send, web } = await site(t)
  namespace.edit(ruleTo('Web'))
  t.equal(namespace.document('Site.Rule.cls'), ruleTo('Web'))
  t.throws(() => namespace.edit(ruleTo('Lab', undefined, '(1=')), { message: /^Site\.Rule: / })
  await send('M1')
  t.strictSame(idsAt(web), ['M1'])
})

t.test('a rule that names no item ends the router in error', async t => {
  const { namespace, send, statuses, logs } = await site(t)
  namespace.edit(ruleTo('Gone'))
  await send('M1')
  t.strictSame([statuses('Router'), readError(logs('error')[0]).target], [['error'], 'Gone'])
})

t.test('a transformation reads lookups as they are now, and what it throws is logged', async t => {
  const Map = (message, { lookup }) => {
    if (field(message.content.text, 'MSH:10') === 'BAD') throw new Error('<UNDEFINED>Transform+1^Map.1')
    return hl7Message(withField(message.content.text, 'PV1:3.1', lookup('Wards', 'WARD4')))
  }
  const { namespace, send, lab, logs, statuses } = await site(t, { deployment: { transforms: { 'Site.Map': Map }, lookups: { Wards: { WARD4: 'W4' } } } })
  namespace.edit(ruleTo('Lab', 'Site.Map'))
  await send('M1')
  namespace.setLookup('Wards', 'WARD4', null)
  await send('M2')
  await send('BAD')
  t.strictSame(lab.arrivals().map(({ text }) => field(text, 'PV1:3.1')), ['W4', ''])
  t.has(readError(logs('error')[0]), { transform: 'Site.Map', systemError: 'UNDEFINED' })
  t.equal(statuses('Router').at(-1), 'completed')
})

t.test('in a pool, a slow message is overtaken', async t => {
  const Slow = (message, { spend }) => { spend(message.content.text.includes('|M1|') ? 900 : 0); return message }
  const { sandbox, namespace, lab } = await site(t, { deployment: { transforms: { Slow } } })
  namespace.edit(ruleTo('Lab', 'Slow'))
  namespace.setSetting('Router', 'PoolSize', '2')
  for (const id of ['M1', 'M2']) namespace.submit('In', adt(id))
  await sandbox.settle()
  t.strictSame(idsAt(lab), ['M2', 'M1'])
})

t.test('an invalid message goes to the bad message handler only', async t => {
  const { sandbox, namespace, lab, web } = await site(t, { router: { BadMessageHandler: 'Web' } })
  namespace.submit('In', adt('M1').replace(/PID.*\r/, ''))
  await sandbox.settle()
  t.strictSame([idsAt(lab), idsAt(web)], [[], ['M1']])
})

t.test('services read by their framing, and a file up to its first broken message', async t => {
  const { namespace, logs } = await site(t, { service: { Framing: 'MLLP' } })
  t.equal(namespace.transmit('In', framed(adt('M1')) + framed(adt('M2'))).length, 2)
  t.strictSame(namespace.transmit('In', adt('M3')), [])
  t.match(logs('warning'), [/^Discarding received non-HL7 data/])
  t.equal(namespace.dropFile('In', 'a.hl7', `${adt('M4')}MSH|^~\\&|PAS\r${adt('M6')}`).length, 1)
  t.match(logs('error'), [/ErrMapRequired.*a\.hl7/])
})

t.test('a setting waits for the update', async t => {
  const { namespace, send, lab, web } = await site(t)
  namespace.setSetting('In', 'TargetConfigNames', 'Web', { update: false })
  t.ok(namespace.needsUpdate())
  await send('M1')
  namespace.update()
  await send('M2')
  t.strictSame([idsAt(lab), idsAt(web), namespace.needsUpdate()], [['M1'], ['M2'], false])
})

t.test('a disabled item keeps its queue', async t => {
  const { sandbox, namespace, send, statuses } = await site(t)
  namespace.enable('Lab', false)
  t.throws(() => namespace.enable('Lab', false), { message: /already disabled/ })
  await send('M1')
  t.strictSame(statuses('Lab'), ['queued'])
  t.throws(() => namespace.resend(2), { message: /'Lab' is not running/ })
  namespace.enable('Lab', true)
  await sandbox.settle()
  t.strictSame(statuses('Lab'), ['completed'])
})

t.test('where a system default supplies Enabled, that row is rewritten', async t => {
  const defaults = [{ production: '*', item: 'Lab', className: '*', setting: 'Enabled', value: '0' }]
  const { namespace, send, lab } = await site(t, { deployment: { defaults } })
  namespace.enable('Lab', true)
  await send('M1')
  t.strictSame([namespace.rows('SELECT SettingValue FROM "Ens_Config.DefaultSettings"'), idsAt(lab)], [[{ SettingValue: '1' }], ['M1']])
})

t.test('the reply action D disables the item and keeps the message', async t => {
  const { namespace, lab, send, statuses } = await site(t, { operation: { ReplyCodeActions: ':?E=D' } })
  lab.behave({ kind: 'refuse', code: 'AE' })
  await send('M1')
  t.strictSame(statuses('Lab'), ['queued'])
  t.match(namespace.document('Site.Production.cls'), /Name="Lab".*Enabled="false"/)
})

t.test('a hung job holds its message until the item restarts', async t => {
  const { sandbox, namespace, send, statuses, lab } = await site(t)
  namespace.breakJobs('Lab', 'hung')
  await send('M1')
  await send('M2')
  t.strictSame(statuses('Lab'), ['delivered', 'queued'])
  namespace.restartItem('Lab')
  await sandbox.settle()
  t.strictSame(idsAt(lab), ['M1', 'M2'])
})

t.test('a stopped production and a full disk take nothing in', async t => {
  const { sandbox, namespace, send, logs } = await site(t)
  namespace.stop()
  t.equal(await send('M1'), null)
  t.throws(() => namespace.stop(), { message: /ErrProductionNotRunning/ })
  namespace.start()
  t.throws(() => namespace.start(), { message: /ErrProductionAlreadyRunning/ })
  sandbox.setDiskFull(true)
  t.equal(await send('M2'), null)
  t.equal(readError(logs('error')[0]).systemError, 'FILEFULL')
  sandbox.setDiskFull(false)
  t.equal(await send('M3'), 1)
})

t.test('resend makes a new header; resubmit reuses the old one', async t => {
  const { sandbox, namespace, send, lab, headers } = await site(t)
  lab.behave({ kind: 'refuse', code: 'AE' })
  await send('M1')
  lab.behave({ kind: 'accept' })
  namespace.resend(namespace.resend(2), { message: hl7Message(adt('EDITED')) })
  await sandbox.settle()
  t.has(headers().slice(1), [{ Status: 5 }, { Description: 'Resent 2', SessionId: 1, MessageBodyId: '1', Status: 9 }, { Description: 'Resent 3,2' }])
  namespace.resubmit(2)
  await sandbox.settle()
  t.has(headers()[1], { Status: 9, Description: 'Resubmitted' })
  t.strictSame(idsAt(lab), ['M1', 'M1', 'EDITED', 'M1'])
})

for (const [action, status] of [['suspend', 'suspended'], ['abort', 'aborted'], ['discard', 'discarded']]) {
  t.test(`${action} frees a queue that one message blocks`, async t => {
    const { sandbox, namespace, send, lab, statuses } = await site(t, { operation: { FailureTimeout: -1 } })
    lab.behave(({ id }) => id === 'M1' ? { kind: 'refuse', code: 'AR' } : { kind: 'accept' })
    await send('M1', 12_000)
    await send('M2', 12_000)
    t.strictSame(statuses('Lab'), ['delivered', 'queued'])
    namespace[action](2)
    await sandbox.settle()
    t.strictSame(statuses('Lab'), [status, 'completed'])
  })
}

t.test('a candidate runs on a session of its own and changes no record', async t => {
  const { sandbox, namespace, send, headers, web } = await site(t)
  await send('M1')
  const before = headers()
  t.equal(namespace.tryCandidate(1, ruleTo('Web')), 3)
  await sandbox.settle()
  t.strictSame([headers().slice(0, 2), idsAt(web), namespace.document('Site.Rule.cls')], [before, ['M1'], ruleTo('Lab')])
})

t.test('a purge keeps unfinished sessions, and never frees an id', async t => {
  const { namespace, send, lab, headers, logs } = await site(t)
  lab.behave(({ id }) => id === 'HELD' ? { kind: 'refuse', code: 'AE' } : { kind: 'accept' })
  await send('HELD')
  await send('M2')
  namespace.purge(['headers', 'bodies', 'logs'])
  t.strictSame([headers().map(row => row.ID), logs('error'), namespace.rows('SELECT ID FROM "Ens_Rule.Log"').length], [[1, 2], [], 2])
  t.equal(await send('M3'), 5)
})

t.test('errors are localised, and their codes are not', async t => {
  const { lab, send, logs } = await site(t, { language: 'de' })
  await lab.close()
  await send('M1')
  t.match(logs('error').at(-1), /^FEHLER <Ens>ErrFailureTimeout: FailureTimeout von/)
})

t.test('state outlasts a restart, and work in hand is taken up once', async t => {
  const directory = temporaryHome()
  const first = await site(t, { directory, operation: { FailureTimeout: -1 } })
  await first.send('M1')
  await first.lab.close()
  await first.send('M2', 8000)
  await first.send('M3', 8000)
  first.namespace.edit(ruleTo('Web'))
  await first.sandbox.stop()

  const second = await site(t, { directory, clock: virtualClock('2026-11-21T08:00:00Z') })
  await second.send('M4')
  t.strictSame([idsAt(second.lab), idsAt(second.web)], [['M1', 'M2', 'M3'], ['M4']])
  t.equal(second.sandbox.instance, first.sandbox.instance)
  t.equal(second.sandbox.server('SITE').password, first.sandbox.server('SITE').password)
})
