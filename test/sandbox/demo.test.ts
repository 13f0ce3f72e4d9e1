import t from 'tap'
import { busyHospital } from '../../fixtures/demo/busy-hospital.ts'
import { deployDemo } from '../../fixtures/demo/demo.ts'
import { deployErp, movement, order } from '../../fixtures/demo/erp.ts'
import { deployOrders } from '../../fixtures/demo/orders.ts'
import { virtualClock } from '../../fixtures/sandbox/clock.ts'
import { startSandbox } from '../../fixtures/sandbox/sandbox.ts'
import { readEvidence } from '../../harness/productions.ts'
import { readError } from '../../production/model/errors.ts'
import { findMessages } from '../../production/read/find.ts'
import { toSqlite } from '../../production/read/sqlite-dialect.ts'
import { selectHeaders } from '../../production/read/statements.ts'
import { survey } from '../../verifier/survey.ts'
import { testService } from '../support/service.ts'
import { idsAt, START } from './site.ts'

async function started (t) {
  const sandbox = await startSandbox({ clock: virtualClock(START) })
  t.teardown(() => sandbox.stop())
  return sandbox
}

/** The first finding for an id, read through the real connector and probes. */
async function findingFor (t, sandbox, connection) {
  const { service } = await testService(t, { demo: { connections: { 'demo-one': connection }, examples: [] } })
  const production = await service.productions.open()
  const window = { from: new Date(sandbox.clock.now() - 8 * 86_400_000).toISOString(), to: new Date(sandbox.clock.now()).toISOString() }
  return async id => {
    const [{ search }] = await findMessages(production.source, [id], { kinds: production.intent().messageKinds, window })
    return survey(await readEvidence(production, { sessionId: search.sessionIds[0], id, window: null }, { reader: 'verifier' })).holding[0]
  }
}

const RENAMED = {
  namespace: 'PARCELS',
  classPrefix: 'Depot.Parcels',
  service: 'Counter',
  router: 'Sorter',
  express: 'Air Freight',
  standard: 'Road',
  idField: 'ParcelNo',
  priorityField: 'Tier',
  urgent: 'GOLD',
  wrongPredicate: 'Gold',
  mismatchId: 'K-881',
  fallbackId: 'K-902'
}

for (const given of [{}, RENAMED]) {
  t.test(`the two misdeliveries in ${given.namespace ?? 'the demo'} show their injected causes`, async t => {
    const sandbox = await started(t)
    const { names, seed, connection, express, standard } = await deployOrders(sandbox, given)
    await seed()
    const outcomes = (destination, id) => destination.arrivals(id).map(({ outcome }) => outcome)
    t.strictSame([outcomes(express, names.mismatchId), outcomes(standard, names.mismatchId)], [[], ['held']])
    t.strictSame([outcomes(express, names.fallbackId), outcomes(standard, names.fallbackId)], [['ignored'], ['held']])
    const finding = await findingFor(t, sandbox, connection)
    t.has(await finding(names.mismatchId), { cause: 'rule_mismatch', proposal: { from: names.wrongPredicate, to: names.urgent } })
    t.has(await finding(names.fallbackId), { cause: 'downstream_fallback', subject: { item: names.express } })
  })
}

t.test('each of the hospital\'s examples shows its injected cause, and the trace has its two sessions', async t => {
  const sandbox = await started(t)
  const demo = await deployDemo(sandbox)
  await demo.seed()
  const finding = await findingFor(t, sandbox, demo.connections['demo-hospital'])
  const causes = {}
  for (const { id } of demo.examples.filter(each => each.connection === 'demo-hospital')) causes[id] = (await finding(id))?.cause
  t.strictSame(causes, {
    ORD4470: 'no_fault',
    ORD4471: 'lookup_miss',
    ORD4472: 'content_refused',
    ORD4473: 'destination_unreachable',
    ADT2004: 'outcome_unknown',
    ADT2005: 'failure_recorded_as_success',
    ADT2006: 'no_rule_applied',
    ADT2007: 'schema_mismatch',
    ADT2008: 'sender_duplicate'
  })
  const traced = sandbox.namespace('TRACE').rows('SELECT SessionId FROM "Ens.MessageHeader" WHERE TargetConfigName = ? AND Status = 9', 'To_Clinic')
  t.strictSame(traced.map(row => row.SessionId), [2, 4])
  t.ok(sandbox.clock.now() - Date.parse(START) < 40 * 60_000, 'the history fits in the time that openDemo allows it')
})

const failures = (erp, played) => played.flatMap(({ id, sessionId }) => erp.namespace.rows(
  `SELECT Text FROM "Ens_Util.Log" WHERE Type = 2 AND MessageId = (SELECT ID FROM "Ens.MessageHeader" WHERE SessionId = ? AND Status = 8)
   ORDER BY ID DESC LIMIT 1`, sessionId).map(({ Text }) => ({ id, ...readError(Text) })))

t.test('the full script fails as it should, over real HTTP', async t => {
  const sandbox = await started(t)
  const erp = await deployErp(sandbox)
  const played = await erp.play('full')
  await sandbox.settle()
  const failed = failures(erp, played)
  t.strictSame(failed.map(({ id, httpStatus }) => `${id} ${httpStatus}`), [
    'SO-1003 422', 'SO-1004 422', 'SO-1001 409', 'SO-1005 401', 'SO-1006 409', 'SKU-101 422', 'SKU-999 404', 'SKU-102 503', 'SO-1002 502', 'SO-1007 502'
  ])
  t.match(failed[1].reply, '"field":"Currency","value":"EURO"')
  t.equal(failed[7].retryAfter, '30')
  t.strictSame(erp.erp.arrivals('SO-1008').map(({ outcome }) => outcome), ['ignored', 'held'])
  t.equal(erp.erp.arrivals('SO-1002').length, 4, 'every 5 s for 15 s')

  await sandbox.advance(15_000)
  for (const message of [order('SO-1002', 'C-202'), order('SO-1003', 'C-203', { ShipDate: '2026-11-21' }), movement('SKU-102')]) erp.send(message)
  await sandbox.settle()
  const last = (destination, id) => destination.arrivals(id).at(-1).outcome
  t.strictSame([last(erp.erp, 'SO-1002'), last(erp.erp, 'SO-1003'), last(erp.warehouse, 'SKU-102')], ['held', 'held', 'held'])
})

t.test('no message of a script is sent twice', async t => {
  const sandbox = await started(t)
  const erp = await deployErp(sandbox)
  const quick = await erp.play('quick')
  const full = await erp.play('full')
  t.strictSame(full.filter(({ sent }) => !sent), quick.map(each => ({ ...each, sent: false })))
  t.strictSame(await erp.play('full'), full.map(each => ({ ...each, sent: false })))
  await sandbox.advance(60_000)
  const followUp = await erp.play('follow-up')
  await sandbox.settle()
  t.strictSame(failures(erp, followUp).map(({ id, httpStatus }) => `${id} ${httpStatus}`), ['SO-1103 422', 'SO-1105 401'])
})

t.test('a filled history is healthy, searchable and in step with time, and the production runs on', async t => {
  const { sandbox, namespace, connection, stays, systems } = await busyHospital({ headers: 3000 })
  t.teardown(() => sandbox.stop())
  const times = namespace.rows('SELECT TimeCreated FROM "Ens.MessageHeader" ORDER BY ID').map(row => row.TimeCreated)
  t.strictSame([times.length, stays], [3000, 299])
  t.strictSame(times, times.toSorted())
  t.ok(Date.parse(`${times.at(-1)}Z`) <= sandbox.clock.now())
  t.has(await (await findingFor(t, sandbox, connection))('FBC00000042'), { cause: 'no_fault' })
  t.equal(namespace.resend(2), 3001)
  await sandbox.settle()
  t.equal(idsAt(systems.pharmacy).length, 301)
})

t.test('after a fill, each of the reader\'s filters is served by the index that narrows it most', async t => {
  const { sandbox, namespace } = await busyHospital({ headers: 100 })
  t.teardown(() => sandbox.stop())
  const statuses = ['error', 'suspended']
  for (const [query, index] of [
    [{ statuses }, 'header_status'],
    [{ targets: ['To_Lab'] }, 'header_target'],
    [{ statuses, targets: ['To_Lab'] }, 'header_target_status'],
    [{ statuses, sources: ['From_PAS'], afterId: 5 }, 'header_source_status'],
    [{ statuses, sessionIds: [1, 3] }, 'header_session'],
    [{ bodyIds: ['1', '3'], targets: ['To_Lab'] }, 'header_body']
  ]) {
    const { sql, parameters } = selectHeaders({ ...query, limit: 100 })
    t.match(namespace.rows(`EXPLAIN QUERY PLAN ${toSqlite(sql)}`, ...parameters)[0].detail, `USING INDEX ${index} (`)
  }
})
