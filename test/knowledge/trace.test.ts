import t from 'tap'
import { deployHospital } from '../../fixtures/demo/hospital.ts'
import { deployTrace } from '../../fixtures/demo/trace.ts'
import { systemClock } from '../../harness/clock.ts'
import { readEvents } from '../../harness/ledger/events.ts'
import { investigateOperation, runEvidenceOperation, showRunOperation } from '../../harness/runs/operations.ts'
import { giveGrantOperation, listGrantsOperation, revokeGrantOperation, traceOperation } from '../../harness/runs/trace-operations.ts'
import { trace } from '../../harness/runs/trace.ts'
import { hopLines } from '../../standalone/commands/trace-lines.ts'
import { scriptedModel } from '../support/scripted-model.ts'
import { approver, testService, viewer } from '../support/service.ts'
import { localServer, newSandbox, seededDemo } from './support.ts'

const demo = await seededDemo(t)
const cite = (header, target) => ['cite_last_hop', { header, target }]
const byAgent = (service, script, asked = { session: 2 }) => trace(service, asked, { model: scriptedModel(script), actor: 'test' })
const headersOf = (namespace, session) => demo.sandbox.namespace(namespace)
  .rows('SELECT ID, TargetConfigName FROM "Ens.MessageHeader" WHERE SessionId = ? AND Type = 1 ORDER BY ID', session)

t.test('session 2 passes as a recorded hop, and nothing of session 4 is read', async t => {
  const { call } = await testService(t, { demo })
  const run = await call(traceOperation, { session: 2 }, viewer)
  const last = headersOf('TRACE', 2).at(-1)
  t.match(run, { verdict: 'verified', delivery: 'recorded-hop-only', trace: { cited: { header: `header:${last.ID}`, target: last.TargetConfigName } } })
  const evidence = JSON.stringify(await call(runEvidenceOperation, { runId: run.runId }))
  t.match(evidence, 'REF-501')
  t.notMatch(evidence, /REF-502|"sessionId":4/)
  t.same((await call(showRunOperation, { runId: run.runId })).trace, run.trace)
})

t.test('a session with no grant is refused before the server is asked anything, and the refusal is audited', async t => {
  const server = await localServer(t, (_request, response) => response.end())
  const connections = { 'demo-trace': { server: { ...demo.connections['demo-trace'].server, url: server.url } } }
  const { call, service } = await testService(t, { demo: { ...demo, connections } })
  await t.rejects(call(traceOperation, { session: 4 }), { code: 'not_granted' })
  t.same(server.requests, [])
  t.match(readEvents(service.ledger, { subject: 'session-4' }), [{ type: 'operation.refused', data: { code: 'not_granted' }, hash: /./ }])
})

t.test('the agent\'s citation is judged by the second read', async t => {
  const { service } = await testService(t, { demo })
  t.match(await byAgent(service, [cite('header:3', 'To_Clinic')]), { investigator: 'agent', verdict: 'verified' })
  for (const wrong of [cite('header:2', 'Referral_Router'), cite('header:3', 'Referral_Router')]) {
    t.match(await byAgent(service, [wrong]), { verdict: 'rejected', skillProposal: null, learningReview: { status: 'none' } })
  }
  const outside = await byAgent(service, [cite('header:5', 'To_Clinic')])
  t.match(outside, { verdict: 'inconclusive', halt: { reason: 'malformed' }, trace: { cited: null } })
})

t.test('a session that moves on between the reads is inconclusive', async t => {
  const sandbox = await newSandbox(t)
  const referrals = await deployTrace(sandbox)
  await referrals.seed()
  const { service, call } = await testService(t, { config: { connections: { site: referrals.connection } } })
  await call(giveGrantOperation, { session: 2 })
  const run = await byAgent(service, [() => {
    referrals.namespace.resend(3)
    return cite('header:3', 'To_Clinic')
  }])
  t.match(run, { verdict: 'inconclusive', checks: [{ outcome: 'holds' }, { outcome: 'unknown', detail: /moved on/ }] })
})

t.test('only a person who approves gives a grant; revoking ends it, even during a trace', async t => {
  const { service, call } = await testService(t, { demo })
  const asked = { session: 4, connection: 'demo-trace' }
  await t.rejects(call(giveGrantOperation, asked, viewer), { code: 'forbidden' })
  await t.rejects(call(giveGrantOperation, asked, { ...approver, via: 'MCP' }), { code: 'forbidden' })
  await t.rejects(call(giveGrantOperation, { ...asked, session: 5 }), { name: 'InputError', message: /belongs to session 4/ })
  await call(giveGrantOperation, asked)
  const { grantId } = await call(giveGrantOperation, asked)
  t.equal((await call(traceOperation, { session: 4 })).verdict, 'verified')
  await t.rejects(call(traceOperation, { session: 4, connection: 'demo-orders' }), { code: 'not_granted' })

  const run = await byAgent(service, [async () => {
    await call(revokeGrantOperation, { grantId })
    return cite('header:5', 'To_Clinic')
  }], asked)
  t.match(run, { status: 'failed', verdict: 'inconclusive', halt: { message: /revoked/ }, evidenceHash: null })
  await t.rejects(call(traceOperation, { session: 4 }), { code: 'not_granted', message: /revoked/ })
})

t.test('a grant expires, and the demo\'s own stays revoked', async t => {
  let aheadMs = 0
  const { call } = await testService(t, { demo, clock: { ...systemClock, now: () => Date.now() + aheadMs } })
  await call(giveGrantOperation, { session: 4, connection: 'demo-trace', hours: 1 })
  aheadMs = 3_600_001
  await t.rejects(call(traceOperation, { session: 4 }), { code: 'not_granted', message: /expired/ })
  const [seeded] = await call(listGrantsOperation, {})
  await call(revokeGrantOperation, { grantId: seeded.grantId })
  await t.rejects(call(traceOperation, { session: 2 }), { code: 'not_granted' })
})

t.test('a grant binds the instance, namespace, production and first header', async t => {
  for (const part of ['instance', 'namespace', 'production', 'firstHeader']) {
    const { service, call } = await testService(t, { demo })
    await call(listGrantsOperation, {})
    service.ledger.run(`UPDATE grants SET ${part} = 'as it was when granted'`)
    await t.rejects(call(traceOperation, { session: 2 }), { code: 'grant_mismatch' }, part)
    t.same(service.ledger.all('SELECT id FROM runs'), [])
  }
})

t.test('only a receipt gives more than a recorded hop', async t => {
  const sandbox = await newSandbox(t)
  const hospital = await deployHospital(sandbox)
  for (const { target } of hospital.connection.probes) hospital.namespace.setSetting(target, 'ArchiveIO', '1')
  await hospital.seed()
  const levels = async probes => {
    const { call } = await testService(t, { config: { connections: { site: { ...hospital.connection, probes } } } })
    const { run } = await call(investigateOperation, { id: 'ORD4470' })
    await call(giveGrantOperation, { session: run.scope.sessionId })
    return [run.delivery, (await call(traceOperation, { session: run.scope.sessionId })).delivery]
  }
  t.same(await levels([]), ['acknowledged', 'recorded-hop-only'])
  t.same(await levels(hospital.connection.probes), ['received', 'received'])
})

t.test('hops are drawn as a tree', async t => {
  const hop = (id, source, target, rest = {}) => ({ ref: `header:${id}`, id, type: 'request', source, target, status: 'completed', created: 'T', ...rest })
  const hops = [hop(1, 'In', 'Router'), hop(2, 'Router', 'A', { status: 'error' }), hop(3, 'A', 'Router', { type: 'response', isError: true, correspondingId: 2 }), hop(4, 'Router', 'B')]
  t.same(hopLines({ hops, cited: { header: 'header:4' } }), [
    'In',
    '└─> Router  header:1  T  completed',
    '    ├─> A   header:2  T  error      error response header:3',
    '    └─> B   header:4  T  completed  <- cited'
  ])
})
