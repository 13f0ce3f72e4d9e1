import t from 'tap'
import { checkAudit } from '../../harness/access/audit.ts'
import { digestOf } from '../../harness/digest.ts'
import { readEvents } from '../../harness/ledger/events.ts'
import { approveByKey, approveByPolicy, withdrawPlan } from '../../harness/plans/approve.ts'
import { checkWriter } from '../../harness/plans/doctor.ts'
import { applyOperation, approveOperation, createOperation } from '../../harness/plans/operations.ts'
import { loadPlan } from '../../harness/plans/store.ts'
import { expirePlans } from '../../harness/plans/watch.ts'
import { readEvidence } from '../../harness/productions.ts'
import { approver, viewer } from '../support/service.ts'
import { openSite, startProxy } from './site.ts'

const restart = { kind: 'restart-item', item: 'To_Lab' }
const answering = (pattern, change) => async (request, pass) => {
  const answer = await pass()
  return pattern.test(request.url + request.body) ? { ...answer, body: change(answer.body) } : answer
}
const asBackup = answering(/ProductionStatus/, body => body.replace('"StatusEnum":1', '"StatusEnum":-1'))

t.test('an approval lasts five minutes, is consumed once, and dies with a restore', async t => {
  const site = await openSite(t)
  const planned = await site.plan(restart)
  await t.rejects(site.apply(planned), { code: 'not_approved' })
  await site.approve(planned)
  await site.sandbox.advance(300_000)
  await t.rejects(site.apply(planned), { code: 'approval_expired' })
  await site.approve(planned)
  site.service.ledger.renewEpoch()
  await t.rejects(site.apply(planned), { code: 'approval_void' })
  t.same(site.proxy.writes, [])

  await site.approve(planned)
  await site.sandbox.advance(299_000)
  const { outcome } = await site.apply(planned)
  t.same((await site.apply(planned)).outcome, outcome)
  await t.rejects(site.approve(planned), { code: 'plan_closed' })
  t.equal(site.proxy.writes.length, 1)
  t.same(readEvents(site.service.ledger, { subject: planned.planId }).map(({ type }) => type).filter(type => type.startsWith('plan.')).slice(-4),
    ['plan.approved', 'plan.write_claimed', 'plan.write_done', 'plan.applied'])
  t.equal((await checkAudit(site.service)).intact, true)
})

t.test('a plan edited in the ledger is refused, with its digest recomputed or not', async t => {
  const site = await openSite(t)
  const { ledger } = site.service
  const approved = await site.approve(await site.plan(restart))
  const altered = JSON.stringify(approved.plan).replaceAll('To_Lab', 'To_Ward')
  ledger.run('UPDATE sealed_plans SET plan = ?', altered)
  await t.rejects(site.apply(approved), { code: 'plan_altered' })
  ledger.run('UPDATE plans SET digest = ?', digestOf(JSON.parse(altered)))
  await t.rejects(site.apply(approved), { code: 'plan_altered' })
  t.same(site.proxy.writes, [])
})

t.test('no viewer, model or policy changes a production, and a withdrawn plan stays withdrawn', async t => {
  const site = await openSite(t)
  const { planId } = await site.plan(restart)
  const offer = { planId, operator: 'lead', key: await site.keyFor(planId) }
  for (const caller of [viewer, { ...approver, via: 'MCP' }, { ...approver, via: 'chat' }]) {
    await t.rejects(site.call(approveOperation, offer, caller), { code: 'forbidden' })
    await t.rejects(site.call(applyOperation, { planId }, caller), { code: 'forbidden' })
  }
  t.throws(() => approveByPolicy(site.service, { planId, policy: 'any' }), { code: 'person_needed' })
  await site.call(approveOperation, offer)
  withdrawPlan(site.service, planId, 'lead')
  await t.rejects(site.apply({ planId }), { code: 'plan_closed' })
  t.same(site.proxy.writes, [])
})

t.test('a site can require that planner and approver differ', async t => {
  const site = await openSite(t, { connection: () => ({ plans: { separateApprover: true } }) })
  await site.keyFor('enrol')
  await t.rejects(site.call(createOperation, { change: restart }, { ...approver, name: 'owner' }), { code: 'planner_unnamed' })
  await t.rejects(site.approve(await site.call(createOperation, { change: restart }, { ...approver, name: 'LEAD' })), { code: 'same_person' })
  t.equal((await site.carryOut(site.plan(restart))).status, 'applied')
})

t.test('a connection is read-only until doctor has passed on that instance, and a refusal spends no key', async t => {
  const site = await openSite(t, { doctor: false })
  const { planId } = await site.plan(restart)
  const offer = { planId, operator: 'lead', key: await site.keyFor(planId) }
  t.throws(() => approveByKey(site.service, offer), { code: 'doctor_needed' })
  site.doctorSays('doctor.passed', 'ANOTHER')
  t.throws(() => approveByKey(site.service, offer), { code: 'doctor_needed' })
  site.doctorSays('doctor.passed')
  approveByKey(site.service, offer)
  site.doctorSays('doctor.failed')
  await t.rejects(site.apply({ planId }), { code: 'doctor_needed' })

  site.doctorSays('doctor.passed')
  site.proxy.meddle = answering(/atelier\/$/, body => body.replace(site.sandbox.instance, 'ANOTHER'))
  await t.rejects(site.apply({ planId }), { code: 'wrong_target' })
  t.same(site.proxy.writes, [])
})

t.test('doctor checks the write account and the module', async t => {
  const site = await openSite(t)
  const connection = site.service.config.connections.site
  const results = async changes => (await checkWriter({ ...connection, ...changes })).map(({ name, ok }) => `${name} ${ok}`)
  t.same(await results({}), ['write account true', 'module true'])
  t.same(await results({ writer: undefined }), [])
  t.same(await results({ writer: { username: 'READER', password: connection.server.password } }), ['write account false'])
  t.same(await results({ writer: { username: 'writer', password: 'mistyped' } }), ['write account false'])
  site.proxy.meddle = answering(/Module_Inspect/, () => JSON.stringify({ status: { summary: 'ERROR #5540: SQLCODE: -359 Message: not found' }, result: {} }))
  t.same(await results({}), ['write account true', 'module false'])
  await t.rejects(site.approve(await site.plan(restart)), { code: 'module_missing' })
})

t.test('in a mirror set reads and writes follow the primary, and a backup is never written to', async t => {
  let other
  const site = await openSite(t, { connection: async sandbox => ({ mirrors: [(other = await startProxy(t, sandbox.url)).url] }) })
  site.proxy.meddle = asBackup
  const { headerId, sessionId } = await site.lose('A1')
  t.equal((await site.carryOut(site.plan({ kind: 'resend', headers: [headerId] }))).outcome.verification.state, 'verified')
  t.same([site.proxy.writes.length, other.writes.length], [0, 1])

  site.proxy.meddle = () => null
  const approved = await site.approve(await site.plan(restart))
  other.meddle = asBackup
  await t.rejects(site.apply(approved), { code: 'mirror_backup' })
  const evidence = await readEvidence(await site.service.productions.open(), { sessionId, id: null, window: null }, { reader: 'verifier' })
  t.equal(evidence.session.headers.gap, 'unavailable')
  t.equal(other.writes.length, 1)
})

t.test('retention masks an old plan that quotes a message, and closes it', async t => {
  const site = await openSite(t)
  const { service } = site
  const { headerId } = await site.lose('A1')
  const edit = await site.plan({ kind: 'edit-and-resend', headers: [headerId], patch: [{ field: 'PID:5.1', value: 'CORRECTED' }] })
  const configuration = await site.plan(restart)
  service.config.retention.days = 30
  await site.sandbox.advance(31 * 86_400_000)
  expirePlans(service)
  t.notMatch(JSON.stringify(service.ledger.all('SELECT * FROM sealed_plans')), /TESTER|CORRECTED/)
  t.same([edit, configuration].map(({ planId }) => loadPlan(service.ledger, planId).status), ['expired', 'planned'])
  await t.rejects(site.approve(edit), { code: 'plan_closed' })
})
