import t from 'tap'
import { order } from '../../fixtures/demo/erp.ts'
import { deployOrders } from '../../fixtures/demo/orders.ts'
import { playOut } from '../../harness/triage/play-out.ts'
import { erpRig, heldAt, newSandbox, rigOver } from './rig.ts'
import { ENDS } from './scenarios.ts'

async function play (rig, script) {
  const sessionIds = (await rig.play(script)).map(({ sessionId }) => sessionId)
  await rig.run(90)
  const ends = await playOut(rig.service, 'demo-site', sessionIds, { signal: rig.service.closing, progress () {} })
  return ends.map(({ key, action, policy }) => `${key} ${action} ${policy}`).sort()
}

t.test('the full demo, a review of it, and the follow-up', async t => {
  const rig = await erpRig(t)
  const { erp, warehouse } = rig
  const sent = (destination, id) => heldAt(destination, id).map(({ text }) => JSON.parse(text))
  t.same(await play(rig, 'full'), ENDS.full.toSorted())
  t.same(heldAt(erp).map(({ id }) => id).sort(), ['SO-1001', 'SO-1002', 'SO-1004', 'SO-1007', 'SO-1008'], 'each once, and nothing that waits')
  t.same(heldAt(warehouse).map(({ id }) => id).sort(), ['SKU-100', 'SKU-101', 'SKU-102'])
  t.match([...sent(erp, 'SO-1004'), ...sent(warehouse, 'SKU-101')], [{ Currency: /^EUR$/, Amount: '310.50' }, { Warehouse: 'MIL01' }])

  const secondsBetween = (a, b) => (Date.parse(b.time) - Date.parse(a.time)) / 1000
  t.equal(warehouse.arrivals('SKU-102').length, 2)
  t.ok(secondsBetween(...warehouse.arrivals('SKU-102')) >= 30, 'no earlier than Retry-After')
  t.ok(secondsBetween(heldAt(erp, 'SO-1002')[0], heldAt(erp, 'SO-1007')[0]) >= 4.9, 'staggered, in their order')
  t.match(await rig.incidentOf('SO-1007'), { key: 'SO-1002', count: 2, status: 'handled' })
  t.match(await rig.call('incidents.summary'), { open: 5, waitingForMe: 5, escalated: 3, handledAutomatically: 4, modelRuns: 0, modelRunsSaved: 10 })

  const { incidentId } = await rig.incidentOf('SO-1003')
  const changes = [{ field: 'ShipDate', value: '2026-11-23' }]
  await t.rejects(rig.approve(incidentId, { changes, note: ' ' }), { code: 'note_required' })
  const reviewed = await rig.approve(incidentId, { changes, note: 'The 21st is a Saturday' })
  t.match(reviewed, { status: 'resolved', review: { outcome: 'approved-with-changes' }, messages: [{ state: 'delivered', patch: [{ after: '2026-11-23' }] }] })
  t.same([...new Set(reviewed.steps.map(({ stage }) => stage))], ['failure', 'run', 'decision', 'review', 'resend', 'end'])
  t.match(sent(erp, 'SO-1003'), [{ ShipDate: '2026-11-23' }])
  t.match(await rig.approve((await rig.incidentOf('SO-1001')).incidentId), { status: 'resolved', states: { discarded: 1 } })
  const token = await rig.incidentOf('SO-1005')
  await rig.call('incidents.resolve', { incidentId: token.incidentId, note: 'Asked for a new token' })

  t.same(await play(rig, 'follow-up'), ENDS['follow-up'])
  t.match((await rig.incidentOf('SO-1103')).decision, {
    patch: [{ after: '2026-11-27' }], precedents: [{ incidentId, note: 'The 21st is a Saturday' }], senderAdvice: /write ShipDate like/
  })
  t.match((await rig.incidentOf('SO-1105')).decision.precedents, [{ incidentId: token.incidentId }])
})

t.test('the quick demo; a resend that nobody reviewed is not cited', async t => {
  const rig = await erpRig(t)
  t.same(await play(rig, 'quick'), ENDS.quick.toSorted())
  await rig.run(200, 50)
  rig.send(order('SO-2', 'C-2', { Currency: 'EURO' }))
  await rig.run(6)
  t.match(await rig.incidents({ query: 'Currency' }), [{ key: 'SO-1004' }, { key: 'SO-2', status: 'handled', decision: { precedents: { length: 0 } } }])
})

t.test('watching finds both misdeliveries, and retries neither', async t => {
  const sandbox = await newSandbox()
  t.teardown(() => sandbox.stop())
  const orders = await deployOrders(sandbox)
  await orders.seed()
  const before = orders.express.arrivals().length
  const rig = rigOver(t, sandbox, { ...orders.connection, policy: { automatic: ['retry'] } })
  await rig.run(400, 50)
  t.same((await rig.incidents()).map(({ key, kind, cause, status }) => [key, kind, cause, status]).sort(), [
    ['R17', 'missed-expectation', 'rule_mismatch', 'escalated'], ['R29', 'failed', 'downstream_fallback', 'escalated']
  ])
  t.equal(orders.express.arrivals().length, before)
})
