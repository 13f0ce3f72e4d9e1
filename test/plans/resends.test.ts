import t from 'tap'
import { receiptProbe } from '../../fixtures/demo/production.ts'
import { classText } from '../../fixtures/sandbox/classes.ts'
import { approveByPolicy, resolvePlan, withdrawPlan } from '../../harness/plans/approve.ts'
import { showOperation } from '../../harness/plans/operations.ts'
import { planRollback } from '../../harness/plans/rollback.ts'
import { listPlans } from '../../harness/plans/store.ts'
import { checkPlan } from '../../harness/plans/watch.ts'
import { field } from '../../production/model/hl7/message.ts'
import { viewer } from '../support/service.ts'
import { admission, isWrite, openSite, ruleFor } from './site.ts'

const resend = (...sent) => ({ kind: 'resend', headers: sent.map(({ headerId }) => headerId) })
const byPolicy = ({ service }, { planId }) => approveByPolicy(service, { planId, policy: 'retry' })
const risksOf = async (site, change) => (await site.plan(change)).plan.risks
/** Records that no message has reached yet. */
const BEHIND = { name: 'behind', protocol: 'mllp', address: 'behind.sandbox.test:6600' }
const REFUSE = { kind: 'refuse', code: 'AE', text: 'Bad sex code' }

t.test('a lost message is resent by policy, once, and confirmed by its receipt', async t => {
  const site = await openSite(t)
  const lost = await site.lose('A1')
  const [first, second] = [byPolicy(site, await site.plan(resend(lost))), byPolicy(site, await site.plan(resend(lost)))]
  const answers = await Promise.allSettled([site.apply(first), site.apply(first), site.apply(second)])
  t.equal(site.held('A1'), 1)
  const applied = answers.flatMap(({ value }) => value?.status === 'applied' ? [value] : [])
  t.equal(new Set(applied.map(({ planId }) => planId)).size, 1)
  t.match(applied[0].outcome, { steps: [{ state: 'done', delivery: 'received' }], verification: { state: 'verified' } })
  t.same(await risksOf(site, resend(lost)), ['duplicate', 'already-resent'])
})

t.test('with no probe and no stored acknowledgement a resend is unconfirmed, not delivered', async t => {
  const site = await openSite(t, { probe: false })
  const { outcome } = await site.carryOut(site.plan(resend(await site.lose('A1'))))
  t.match(outcome, { result: 'applied', steps: [{ delivery: 'recorded-hop-only' }], verification: { state: 'unconfirmed' } })
})

t.test('after a timeout only a probe that shows absence clears it', async t => {
  const [probed, blind] = [await openSite(t), await openSite(t, { probe: false })]
  const dropped = await probed.send('A1', { kind: 'stall', keeps: false })
  t.same(await risksOf(probed, resend(dropped)), [])
  t.same(await risksOf(probed, resend(await probed.send('A2', { kind: 'stall', keeps: true }))), ['duplicate', 'unknown-outcome'])
  probed.lab.answerLookups(false)
  t.same(await risksOf(probed, resend(dropped)), ['unknown-outcome'])

  const planned = await blind.plan(resend(await blind.send('A1', { kind: 'stall', keeps: false })))
  t.throws(() => byPolicy(blind, planned), { code: 'risk_not_accepted' })
  await t.rejects(blind.approve(planned, ['duplicate']), { code: 'risk_not_accepted' })
  t.equal(blind.held('A1'), 0)
  t.same((await blind.carryOut(planned, ['unknown-outcome'])).approval.accepted, ['unknown-outcome'])
  t.equal(blind.held('A1'), 1)
})

t.test('a probe that lacks the old id does not clear a copy that went out under a new one', async t => {
  const site = await openSite(t)
  const lost = await site.lose('A1')
  await site.carryOut(site.plan({ ...resend(lost), kind: 'edit-and-resend', patch: [{ field: 'MSH:10', value: 'A9' }] }), ['id-changed'])
  t.same([site.held('A1'), site.held('A9')], [0, 1])
  t.same(await risksOf(site, resend(lost)), ['duplicate', 'already-resent'])
})

t.test('a destination whose records lag clears no completed copy, its own or its sender\'s', async t => {
  const site = await openSite(t, { connection: async sandbox => ({ probes: [receiptProbe('To_Lab', await sandbox.destination(BEHIND))] }) })
  const lost = await site.lose('A1')
  t.same(await risksOf(site, resend(lost)), [])
  await site.send('A1')
  t.equal(site.held('A1'), 1)
  t.ok((await risksOf(site, resend(lost))).includes('duplicate'))
  t.same(await risksOf(site, resend(await site.send('A2'))), ['duplicate'])
})

t.test('each risk is named by the records that show it', async t => {
  const site = await openSite(t, { probe: false })
  t.same(await risksOf(site, resend(await site.send('D1'))), ['duplicate'])

  const sentAgain = await site.lose('T1')
  await site.send('T1')
  t.same(await risksOf(site, resend(sentAgain)), ['duplicate', 'overwrite'], 'its sender sent it again')

  const older = await site.lose('O1', { patient: 'P7' })
  await site.send('O2', undefined, { patient: 'P7' })
  t.same(await risksOf(site, resend(older)), ['overwrite'])

  const [first, second] = [await site.lose('E1', { patient: 'P8' }), await site.lose('E2', { patient: 'P8' })]
  t.same(await risksOf(site, resend(second)), ['out-of-order'])
  t.same(await risksOf(site, resend(second, first)), [])
  await site.send('E3', { kind: 'stall', keeps: true }, { patient: 'P8' })
  t.same(await risksOf(site, resend(first)), ['overwrite'], 'a later one may have landed')

  const refused = await site.send('R1', REFUSE)
  t.same(await risksOf(site, resend(refused)), ['cause-remains'])
  t.same(await risksOf(site, { ...resend(refused), kind: 'edit-and-resend', patch: [{ field: 'MSH:10', value: 'R9' }] }), ['id-changed'])

  site.namespace.setLookup('Wards', 'NORTH', '1')
  const both = await site.lose('B1')
  t.same(await risksOf(site, resend(both)), [])
  t.same(await risksOf(site, resend({ headerId: both.sessionId })), ['duplicate', 'reaches-others'], 'at the router it reaches the ward again')
  t.same(await risksOf(site, { ...resend(both), target: 'To_Ward' }), ['duplicate', 'reaches-others'])

  await site.sandbox.advance(5 * 3_600_000)
  t.same(await risksOf(site, resend(both)), ['too-old'])

  site.namespace.breakJobs('To_Lab', 'hung')
  t.same(await risksOf(site, resend(await site.send('Q1'))), ['in-flight'])
  t.same(site.proxy.writes, [])
})

t.test('after a transformation is repaired, only a resend to the router is clean', async t => {
  const site = await openSite(t)
  const transform = classText('Site.Copy Extends Ens.DataTransformDTL', 'DTL', ['<transform create="copy"></transform>'])
  site.namespace.edit(transform)
  site.namespace.edit(ruleFor('NORTH').replace('transform=""', 'transform="Site.Copy"'))
  const lost = await site.lose('A1')
  t.same(await risksOf(site, resend(lost)), [])
  await site.sandbox.advance(1000)
  site.namespace.edit(transform)
  t.same(await risksOf(site, resend(lost)), ['skips-repair'])
  t.equal((await site.carryOut(site.plan(resend({ headerId: lost.sessionId })))).outcome.verification.state, 'verified')
  t.equal(site.held('A1'), 1)
})

t.test('the checks run again at dispatch, and accepting one later message accepts no other', async t => {
  const site = await openSite(t)
  const lost = await site.lose('A1', { patient: 'P7' })
  const clean = await site.approve(await site.plan(resend(lost)))
  await site.send('A2', undefined, { patient: 'P7' })
  await t.rejects(site.apply(clean), { code: 'risk_not_accepted' })
  const accepted = await site.approve(await site.plan(resend(lost)), ['overwrite'])
  await site.send('A3', undefined, { patient: 'P7' })
  await t.rejects(site.apply(accepted), { code: 'risk_not_accepted' })
  t.equal(site.held('A1'), 0)
})

t.test('a resend from the Portal just before the write is caught inside the server', async t => {
  const site = await openSite(t)
  const lost = await site.lose('A1')
  site.proxy.meddle = (request, pass) => {
    if (isWrite(request)) site.namespace.resend(lost.headerId)
    return pass()
  }
  t.match(await site.carryOut(site.plan(resend(lost))), { status: 'failed', outcome: { code: 'plan_stale' } })
  await site.sandbox.settle()
  t.equal(site.held('A1'), 1)
})

t.test('a set goes in its original order, paced, and stops at the first that is not confirmed', async t => {
  const site = await openSite(t, { connection: () => ({ plans: { messagesMax: 3, paceSeconds: 7 } }) })
  const lost = []
  for (const id of ['A1', 'A2', 'A3', 'A4', 'A5', 'A6']) lost.push(await site.lose(id, { patient: id < 'A4' ? 'P7' : id }))
  await t.rejects(site.plan(resend(...lost)), { code: 'too_many_messages' })
  t.equal((await site.carryOut(site.plan(resend(lost[2], lost[0], lost[1])))).outcome.verification.state, 'verified')
  const arrivals = site.lab.arrivals()
  t.same(arrivals.map(({ id }) => id), ['A1', 'A2', 'A3'])
  t.ok(Date.parse(arrivals[1].time) - Date.parse(arrivals[0].time) >= 7000)

  site.lab.behave(({ id }) => id === 'A5' ? REFUSE : { kind: 'accept' })
  const { planId, status, outcome } = await site.carryOut(site.plan(resend(...lost.slice(3))))
  t.same([status, outcome.steps.map(({ state, delivery }) => `${state} ${delivery}`)], ['review', ['done received', 'done refused', 'waiting null']])
  t.same(site.lab.arrivals('A6'), [])
  t.same(listPlans(site.service.ledger, { status: 'review' }).map(plan => plan.planId), [planId])
  t.throws(() => resolvePlan(site.service, { planId, actor: 'lead', note: ' ' }), /note/)
  t.equal(resolvePlan(site.service, { planId, actor: 'lead', note: 'The lab entered both.' }).status, 'resolved')
})

t.test('withdrawing a set stops it before its next message', async t => {
  const site = await openSite(t)
  const planned = await site.plan(resend(await site.lose('A1'), await site.lose('A2')))
  site.proxy.meddle = (request, pass) => {
    if (isWrite(request)) withdrawPlan(site.service, planned.planId, 'lead')
    return pass()
  }
  t.match(await site.carryOut(planned), { status: 'review', outcome: { code: 'withdrawn' } })
  t.same([site.held('A1'), site.held('A2')], [1, 0])
})

t.test('an edit patches a copy of the whole body, past where SQL cuts it', async t => {
  const site = await openSite(t, { connection: () => ({ plans: { protectedFields: ['PID:3'] } }) })
  const options = { sex: 'X', patient: '4471902', tail: `OBX|1|TX|DOC||${'a'.repeat(1_200_000)}\rOBX|2|TX|END||wrong\r` }
  const { headerId } = await site.send('A1', REFUSE, options)
  const edit = (...patch) => site.plan({ kind: 'edit-and-resend', headers: [headerId], patch: patch.map(([field, value]) => ({ field, value })) })
  await t.rejects(edit(['PID:3.1', 'P2']), { code: 'field_protected' })
  await t.rejects(edit(['PID:8', 'F|M']), /delimiter/)
  await t.rejects(edit(['Sex', 'F']), /numeric path/)
  await t.rejects(edit(['PID:8', 'X']), { code: 'no_change' })

  const planned = await edit(['PID:5.1', 'CORRECTED'], ['OBX(2):5', 'right'])
  t.match(planned.plan.steps[0].differences.at(-1), { field: 'OBX(2):5', before: 'wrong', after: 'right' })
  t.notMatch(JSON.stringify(await site.call(showOperation, { planId: planned.planId }, viewer, { reveal: false })), /TESTER|CORRECTED|4471902/)
  t.equal((await site.carryOut(planned)).outcome.verification.state, 'verified')
  t.ok(site.lab.arrivals('A1').at(-1).text === admission('A1', options).replace('TESTER', 'CORRECTED').replace('wrong', 'right'))
  t.equal(field(site.namespace.message(headerId).content.text, 'OBX(2):5'), 'wrong', 'the original is untouched')
})

t.test('messages are suspended, resubmitted, aborted and discarded', async t => {
  const site = await openSite(t)
  const act = (kind, { headerId }, accept = []) => site.carryOut(site.plan({ kind, headers: [headerId] }), accept)
  const refused = await site.send('A0', REFUSE)
  t.match((await act('resubmit', refused, ['cause-remains'])).outcome, { result: 'applied', verification: { state: 'verified' } })
  t.equal(site.held('A0'), 1)
  site.lab.answerLookups(false)
  t.same(await risksOf(site, resend(refused)), ['duplicate'], 'its old refusal does not hide that it has gone through')
  site.lab.answerLookups(true)
  t.equal((await act('discard', await site.lose('A3'))).status, 'applied')

  site.namespace.enable('To_Lab', false)
  const [first, second] = [await site.send('A1'), await site.send('A2')]
  await t.rejects(act('discard', first), { code: 'not_possible' })
  const { planId } = await act('suspend', first)
  await act('abort', second)
  site.namespace.enable('To_Lab', true)
  await site.sandbox.settle()
  t.same(site.lab.arrivals().map(({ id }) => id), ['A0', 'A0'])
  await site.carryOut(planRollback(site.service, planId, { actor: 'planner' }))
  t.same([site.held('A1'), site.held('A2')], [1, 0])
})

t.test('a lost answer from the server is settled there, and a request that comes late is barred', async t => {
  const site = await openSite(t)
  site.proxy.meddle = async (request, pass) => {
    const answer = await pass()
    return isWrite(request) ? null : answer
  }
  t.equal((await site.carryOut(site.plan(resend(await site.lose('A1'))))).status, 'applied')

  let late
  site.proxy.meddle = (request, pass) => isWrite(request) ? (late = pass) && null : pass()
  const lost = await site.lose('A2')
  t.match(await site.carryOut(site.plan(resend(lost))), { status: 'failed', outcome: { code: 'never_made' } })
  site.proxy.meddle = async (request, pass) => {
    if (isWrite(request)) t.match((await late()).body, /never_made|HTTP 401/)
    return await pass()
  }
  await site.carryOut(site.plan(resend(lost)))
  t.same([site.held('A1'), site.held('A2')], [1, 1])
})

t.test('a server that goes away leaves a review, which a later check settles without writing', async t => {
  const site = await openSite(t)
  const approved = await site.approve(await site.plan(resend(await site.lose('A1'))))
  site.proxy.meddle = (_, pass) => site.proxy.writes.length > 0 ? null : pass().then(answer => site.proxy.writes.length > 0 ? null : answer)
  t.match(await site.apply(approved), { status: 'review', outcome: { steps: [{ state: 'unknown' }] } })
  site.proxy.meddle = (_, pass) => pass()
  await site.sandbox.settle()
  t.match(await checkPlan(site.service, approved.planId, 'lead'), { status: 'applied', outcome: { verification: { state: 'verified' } } })
  t.same([site.proxy.writes.length, site.held('A1')], [1, 1])
})

t.test('a resend that outlasts the wait is watched, and goes to review when it ends unanswered', async t => {
  const site = await openSite(t, { probe: false, connection: () => ({ plans: { confirmSeconds: 1 } }) })
  const lost = await site.lose('A1')
  site.lab.behave({ kind: 'stall', keeps: true })
  const { planId, outcome } = await site.carryOut(site.plan(resend(lost)))
  t.equal(outcome.verification.state, 'watching')
  await site.sandbox.settle()
  t.match(await checkPlan(site.service, planId, 'service'), { status: 'review', outcome: { steps: [{ delivery: 'unknown' }] } })
})

t.test('bad lists are refused by name', async t => {
  const site = await openSite(t)
  const lost = await site.lose('A1')
  await t.rejects(site.plan(resend({ headerId: 999 })), /no message 999/)
  await t.rejects(site.plan(resend(lost, lost)), /listed twice/)
  await t.rejects(site.plan({ ...resend(lost), target: 'To_Lob' }), /no item named To_Lob/)
  await t.rejects(site.plan(resend(lost, await site.lose('A1'))), /would make a duplicate/)
  site.namespace.enable('To_Lab', false)
  await t.rejects(site.approve(await site.plan(resend(lost))), { code: 'not_running' })
  site.namespace.purge(['bodies'])
  await t.rejects(site.plan(resend(lost)), { code: 'body_unreadable' })
})
