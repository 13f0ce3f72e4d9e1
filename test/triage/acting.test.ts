import t from 'tap'
import { movement, MOVEMENT_CLASS, order } from '../../fixtures/demo/erp.ts'
import { refusal } from '../../fixtures/demo/erp-systems.ts'
import { issueDemoKey } from '../../harness/access/keys.ts'
import { ModelFault } from '../../harness/agent/model.ts'
import { loadPlan } from '../../harness/plans/store.ts'
import { investigateOperation } from '../../harness/runs/operations.ts'
import { invoke } from '../../harness/operation.ts'
import { expireIncidents } from '../../harness/triage/retention.ts'
import { scriptedModel } from '../support/scripted-model.ts'
import { approver, viewer } from '../support/service.ts'
import { erpRig, heldAt } from './rig.ts'

async function busyFor (rig, ids, behaviour: any = refusal(503, {})) {
  rig.warehouse.behave(behaviour)
  for (const id of ids) rig.send(movement(id))
  await rig.run(2)
  rig.warehouse.behave({ kind: 'accept' })
}

t.test('by default nothing runs by itself; a key covers only the messages that were sealed', async t => {
  const rig = await erpRig(t, { policy: { automatic: [], normalisableFields: [] } })
  rig.send(order('A-1', 'C', { Currency: 'eur' }))
  await busyFor(rig, ['S-100'])
  await rig.run(120, 60)
  t.same((await rig.incidents()).map(({ status }) => status), ['waiting', 'waiting'])
  t.same([...heldAt(rig.erp), ...heldAt(rig.warehouse)], [])

  const { incidentId } = await rig.incidentOf('S-100')
  await t.rejects(rig.call('incidents.prepare', { incidentId }, viewer), { code: 'forbidden' })
  const { planId } = await rig.call('incidents.prepare', { incidentId })
  await busyFor(rig, ['S-101'])
  await t.rejects(rig.call('incidents.approve', { incidentId, planId }), { code: 'key_required' })
  const approval = { incidentId, planId, key: issueDemoKey(rig.service, planId).key }
  t.match(await rig.call('incidents.approve', approval), { status: 'waiting', states: { delivered: 1, held: 1 } })
  await t.rejects(rig.call('incidents.approve', approval), { code: 'plan_stale' })
  await t.rejects(rig.call('incidents.reject', { incidentId }), { code: 'note_required' })
  t.match(await rig.call('incidents.reject', { incidentId, note: 'Entered by hand' }), { status: 'rejected' })
  await rig.run(60, 30)
  t.same(heldAt(rig.warehouse).map(({ id }) => id), ['S-100'])

  const other = (await rig.incidentOf('A-1')).incidentId
  for (const [field, value] of [['CustomerId', 'X'], ['Currency', 'XXX'], ['Colour', 'red']]) {
    await t.rejects(rig.approve(other, { changes: [{ field, value }], note: 'Why not' }), { code: 'policy_refused' })
  }
})

t.test('a delayed retry survives a restart, but not a restore', async t => {
  const rig = await erpRig(t)
  await busyFor(rig, ['S-100'])
  await rig.restart()
  await rig.run(20, 10)
  t.equal(heldAt(rig.warehouse, 'S-100').length, 1)
  await busyFor(rig, ['S-101'])
  rig.service.ledger.renewEpoch()
  await rig.run(20, 10)
  t.equal(heldAt(rig.warehouse, 'S-101').length, 0)
  t.match(await rig.incidentOf('S-101'), { status: 'escalated', decision: { why: /restored/ } })
})

t.test('while a destination stays down only the first message is tried, three times; then a person sends them all', async t => {
  const rig = await erpRig(t)
  await busyFor(rig, ['S-100', 'S-101', 'S-102'])
  rig.warehouse.behave(refusal(503, {}))
  await rig.run(400, 25)
  t.same(['S-100', 'S-101'].map(id => rig.warehouse.arrivals(id).length), [4, 1])
  const [incident, another] = await rig.incidents()
  t.match({ ...incident, another }, { status: 'escalated', count: 3, another: undefined })
  rig.warehouse.behave({ kind: 'accept' })
  t.match(await rig.approve(incident.incidentId, { action: 'retry', note: 'It is back' }), { status: 'resolved' })
  t.same(heldAt(rig.warehouse).map(({ id }) => id), ['S-100', 'S-101', 'S-102'])
})

t.test('a large backlog goes at its rate, in its order', async t => {
  const rig = await erpRig(t, { policy: { backlogMessages: 2, resendsPerMinute: 30, staggerSeconds: 20 } })
  const ids = ['S-104', 'S-101', 'S-103', 'S-100', 'S-102']
  await busyFor(rig, ids)
  await rig.run(16, 1)
  t.equal(heldAt(rig.warehouse).length, 3)
  await rig.run(50, 10)
  const times = heldAt(rig.warehouse).map(({ time }) => Date.parse(time) / 1000)
  t.same(heldAt(rig.warehouse).map(({ id }) => id), ids)
  t.same(times.slice(1).map((time, index) => time - times[index]! > (index < 2 ? 1.9 : 19.9)), [true, true, true, true])
})

t.test('after a 502 nothing is resent until a look-up shows it absent, and never without a probe', async t => {
  const rig = await erpRig(t)
  rig.warehouse.answerLookups(false)
  await busyFor(rig, ['S-100'], refusal(502, {}))
  await rig.run(30, 10)
  t.equal(rig.warehouse.arrivals().length, 1)
  rig.warehouse.answerLookups(true)
  await rig.run(60, 20)
  t.equal(heldAt(rig.warehouse).length, 1)

  const blind = await erpRig(t, { probes: [] })
  await busyFor(blind, ['S-100'], refusal(502, {}))
  await blind.run(60, 30)
  t.match(await blind.incidents(), [{ status: 'escalated', decision: { reason: /no probe/ } }])
  t.equal(blind.warehouse.arrivals().length, 1)
})

t.test('amid thousands of others, a message is resent unless a far later one for the same article went through', async t => {
  const rig = await erpRig(t, { expectations: [], messageKinds: [{ className: MOVEMENT_CLASS, idField: 'Sku', keyFields: ['Warehouse'] }] })
  rig.warehouse.behave(refusal(503, {}))
  for (const Warehouse of ['W-A', 'W-B']) rig.send(movement(`S-${Warehouse}`, { Warehouse }))
  await rig.sandbox.settle()
  rig.warehouse.behave({ kind: 'accept' })
  rig.namespace.enable('To_ERP', false)
  for (let index = 0; index < 600; index++) rig.send(order(`O-${index}`, 'C'))
  await rig.sandbox.advance(5000)
  rig.send(movement('S-LATER', { Warehouse: 'W-A' }))
  await rig.run(30, 10)
  t.same(heldAt(rig.warehouse).map(({ id }) => id), ['S-LATER', 'S-W-B'])
  t.match(await rig.incidentOf('S-W-A'), { status: 'escalated', messages: [{ state: 'held', why: /could undo it/ }, { state: 'delivered' }] })
})

t.test('a short id is resent although hundreds of longer ones contain it', async t => {
  const rig = await erpRig(t)
  await busyFor(rig, ['S-3'])
  for (let index = 0; index < 210; index++) rig.send(movement(`S-3${index}`))
  await rig.run(20, 10)
  t.equal(heldAt(rig.warehouse, 'S-3').length, 1)
})

t.test('closing an incident stops the rest of an approved set', async t => {
  const rig = await erpRig(t, { policy: { automatic: [] } })
  await busyFor(rig, ['S-100', 'S-200', 'S-300'])
  const { incidentId } = await rig.incidentOf('S-100')
  const { planId, count } = await rig.call('incidents.prepare', { incidentId })
  await rig.call('incidents.approve', { incidentId, planId, key: issueDemoKey(rig.service, planId).key, wait: false })
  await rig.call('incidents.resolve', { incidentId, note: 'Entered by hand' })
  await rig.run(30, 15)
  while (['approved', 'applying'].includes(loadPlan(rig.service.ledger, planId).status)) await rig.run(2)
  t.equal(count, 3)
  t.match(loadPlan(rig.service.ledger, planId).status, /^(withdrawn|review)$/)
  t.ok(heldAt(rig.warehouse).length <= 1, 'at most the one that was already on its way')
})

t.test('a message that somebody resent by hand is not resent again', async t => {
  const rig = await erpRig(t)
  await busyFor(rig, ['S-100'])
  rig.namespace.resend((await rig.incidentOf('S-100')).messages[0].headerId)
  await rig.run(30, 15)
  t.equal(heldAt(rig.warehouse).length, 1)
  t.match(await rig.incidents(), { length: 1, 0: { status: 'cleared' } })
})

t.test('the agent takes only what checks leave open, once for a storm, within its budget', async t => {
  const model = scriptedModel([['settings', {}], ['submit_decision', { action: 'fix', patch: [{ field: 'Currency', value: 'EUR' }], reason: 'Plural', confidence: 1 }]])
  const rig = await erpRig(t, { model, policy: { agentRunsPerMinute: 1 }, config: { prices: { currency: 'EUR', promptPerMillion: 1e5, completionPerMillion: 5e5 } } })
  for (const [index, Currency] of ['EUROS', 'EUROS', 'EUROS', 'eur', 'EURI'].entries()) rig.send(order(`A-10${index}`, 'C', { Currency }))
  await rig.run(30, 10)
  t.match(await rig.incidents(), [
    { count: 3, status: 'waiting', decision: { investigator: 'agent', action: 'fix', verified: false }, usage: { modelRequests: 2 } },
    { status: 'handled', decision: { investigator: 'checks' } },
    { status: 'triaging' }
  ])
  t.match(await rig.call('incidents.summary'), { modelRuns: 1, modelRunsSaved: 3, cost: { amount: 4 } })
  await rig.run(60, 30)
  t.match(await rig.incidentOf('EURI'), { status: 'waiting' })
  await rig.approve((await rig.incidentOf('EUROS')).incidentId)
  t.equal(heldAt(rig.erp).length, 4)
})

t.test('an unavailable model means escalation', async t => {
  const rig = await erpRig(t, { model: scriptedModel([() => { throw new ModelFault('model_unavailable', 'It is down.') }]) })
  rig.send(movement('SKU-999'))
  await rig.run(4)
  t.match(await rig.incidents(), [{ status: 'escalated', cause: 'content_refused', decision: { why: /It is down/ } }])
})

t.test('the API masks an incident\'s id, reply and patch', async t => {
  const rig = await erpRig(t, { plainFields: [] })
  rig.send(order('Zyx-1', 'C', { ShipDate: '21/11/2026' }))
  await rig.run(4)
  const { incidentId, decision } = await rig.incidentOf('Zyx-1')
  t.equal(decision.action, 'fix')
  t.notMatch(JSON.stringify(await rig.call('incidents.show', { incidentId }, viewer, { reveal: false })), /Zyx|21\/11|11-21/)
})

t.test('one inbox: a person\'s run is in it, with paging, owners, a masked hand-over and retention', async t => {
  const rig = await erpRig(t, { plainFields: [], watch: { enabled: false }, config: { retention: { days: 1 } } })
  for (const id of ['Zyx-1', 'Zyx-2', 'Zyx-3']) {
    const session = rig.send(order(id, 'C', { Currency: 'Quux' }))
    await rig.sandbox.settle()
    for (let again = 0; again < 2; again++) await invoke(rig.service, approver, investigateOperation, { session, model: false })
  }
  const first = await rig.call('incidents.list', { limit: 2 })
  t.match(first, { total: 3, incidents: [{ kind: 'run', status: 'escalated' }, {}], groups: [{ cause: 'content_refused', incidents: 3 }] })
  const { incidents: [{ incidentId }], next } = await rig.call('incidents.list', { limit: 2, before: first.next })
  t.equal(next, null)
  await rig.call('incidents.assign', { incidentId, owner: 'night shift' })
  t.same(await Promise.all([{ status: 'mine' }, { owner: 'night shift' }, { query: '%' }].map(async filter => (await rig.call('incidents.list', filter)).total)), [2, 1, 0])
  await rig.call('incidents.resolve', { incidentId, note: 'Rang Xanthippe' })
  await t.rejects(rig.call('incidents.resolve', { incidentId, note: 'Again' }), { code: 'closed' })
  const { document } = await rig.call('incidents.handover')
  t.match(document, /## Open\n\n- inc-.*\n- inc-.*\n\n## Closed\n\n- inc-.*resolved by approver/)
  t.notMatch(document, /Quux|Zyx|Xanthippe/)
  await rig.sandbox.advance(2 * 86_400_000)
  await expireIncidents(rig.service, rig.service.closing)
  const { steps, ...kept } = await rig.call('incidents.show', { incidentId })
  t.notMatch(JSON.stringify(kept), /Quux|Zyx|Xanthippe/)
})
