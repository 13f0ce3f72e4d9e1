import { once } from 'node:events'
import { get } from 'node:http'
import t from 'tap'
import { exportAudit } from '../../harness/access/audit.ts'
import { signInToken } from '../../harness/access/sign-in.ts'
import { systemClock } from '../../harness/clock.ts'
import { buildApp } from '../../harness/edges/http/app.ts'
import { ALL_TOOLS } from '../../harness/edges/mcp/tools.ts'
import { callTool } from '../../harness/iris-tools/call.ts'
import { newestEventId } from '../../harness/ledger/events.ts'
import { scriptedModel } from '../support/scripted-model.ts'
import { markedSite, markersIn, NOTE, TICKET, workThrough } from './site.ts'

const logged: string[] = []
const write = process.stderr.write.bind(process.stderr)
process.stderr.write = ((line, ...rest) => /^\{"level"/.test(line) ? Boolean(logged.push(line)) : write(line, ...rest)) as any

const site = await markedSite(t, { logLevel: 'trace' })
const { service, sessions, call, reveal, answers } = site
const { runIds, traceId } = await workThrough(site)
const { incidents } = await call('incidents.list')
const { plans } = await call('plans.list')
const clean = (t, what: string, value: unknown) => t.strictSame([...new Set(markersIn(value))].slice(0, 6), [], what)

t.test('the markers were planted, and whoever asks to see them does', async t => {
  const seen = JSON.stringify(await Promise.all(Object.values(runIds).flatMap(runId => ['runs.show', 'runs.evidence'].map(name => reveal(name, { runId })))))
  for (const marker of ['family', 'ack', 'error', 'reply', 'ticket', 'setting', 'default', 'entry', 'file', 'witness']) t.match(seen, `Zq${marker}`)
  t.notMatch(seen, 's3cret', 'but nobody sees a secret')
  t.match((await reveal('runs.show', { runId: runIds.misrouted })).finding.proposal, { from: '99170020', to: '99170021' })
  t.ok(incidents.length >= 5 && plans.length >= 4)
})

t.test('the API, proofs and reports', async t => {
  for (const runId of Object.values(runIds)) {
    for (const name of ['runs.show', 'runs.evidence', 'run.export', 'run.report']) await call(name, { runId })
    await call('run.report', { runId, format: 'html' })
    for (const name of ['views.swimlane', 'views.route']) await call(name, { place: { runId } })
  }
  await call('run.report', { runId: traceId })
  for (const { incidentId } of incidents) await call('incidents.show', { incidentId })
  for (const { planId } of plans) await call('plans.show', { planId })
  await call('messages.find', { values: ['99170001', '99170099'] })
  await call('views.rule', { connection: 'site', rule: 'Site.Rule' })
  for (const name of ['runs.list', 'incidents.handover', 'incidents.summary', 'views.map', 'watch.status', 'status.show']) await call(name)
  for (const [name, some] of Map.groupBy(answers, ([name]) => name)) clean(t, name, some)
})

t.test('skills, even when revealed', async t => {
  const listed = await reveal('skills.list', { all: true })
  const skills = listed.skills ?? listed
  t.ok(skills.length >= 3)
  clean(t, 'exported', await Promise.all(skills.map(({ revision }) => reveal('skills.export', { revision }))))
  clean(t, 'stored', service.ledger.all('SELECT * FROM skill_revisions'))
})

t.test('an MCP client', async t => {
  const visit = { service, caller: { name: 'assistant', role: 'approver', via: 'MCP' }, sessionId: 'session-1' } as const
  const calls: Array<[string, object]> = [
    ...Object.values(sessions).flatMap(session => ['investigate', 'read_evidence'].map(name => [name, { session }] as [string, object])),
    ...Object.values(sessions).map(id => ['iris_message_body', { message_id: id }] as [string, object]),
    ...incidents.map(({ incidentId }) => ['show_incident', { incidentId }]),
    ...plans.map(({ planId }) => ['show_plan', { planId }]),
    ...['To_Lab', 'To_Billing'].map(item => ['iris_production_item', { action: 'get_settings', item }] as [string, object]),
    ['find_messages', { value: 'M1' }],
    ['trace_session', { session: sessions.refused }],
    ['list_incidents', {}],
    ['replay_change', { change: { kind: 'delete-lookup', table: 'Wards', key: 'Zqward' } }],
    ['iris_interop_query', { what: 'logs' }],
    ['iris_interop_query', { what: 'messages', body_select: ['PID:5', 'Payer'] }],
    ['iris_lookup_transfer', { action: 'export', table: 'Wards' }],
    ['iris_business_rule_info', { action: 'get', rule_name: 'Site.Rule' }],
    ['iris_doc', { names: ['Site.Production.cls', 'Site.Rule.cls'] }],
    ['iris_search', { query: 'Setting', documents: ['Site.*.cls'] }],
    ['resolve_incident', { incidentId: incidents[0].incidentId, note: NOTE }],
    ['agent_history', {}],
    ['check_config', {}]
  ]
  for (const [name, input] of calls) {
    const answer = await callTool(visit, ALL_TOOLS, name, input)
    t.ok(answer.ok, `${name} answers`, answer)
    clean(t, name, answer)
  }
})

/** It calls a few of the tools that it is offered, those it has used least first, and then names a cause. */
function curiousModel (remote: boolean) {
  const inputs = {
    read_log: { item: 'To_Lab' },
    read_rule: { item: 'Router' },
    read_field: { field: 'PID:5' },
    read_settings: { item: 'To_Lab' },
    find_messages: { id: 'M1' },
    investigate: { id: 'M3' },
    propose_resend: { target: 'To_Lab' }
  }
  const used = new Map<string, number>()
  const leastUsed = (a, b) => (used.get(a.name) ?? 0) - (used.get(b.name) ?? 0)
  return scriptedModel([({ tools = [], messages }) => {
    const made = messages.flatMap(message => message.calls?.map(({ name }) => name) ?? [])
    const next = tools.filter(() => made.length < 4).toSorted(leastUsed).find(({ name, parameters }) => !made.includes(name) && !/hand|transfer|specialist/.test(name) &&
      (name in inputs || !parameters.required?.length))
    if (next) used.set(next.name, (used.get(next.name) ?? 0) + 1)
    if (next) return [next.name, inputs[next.name] ?? {}]
    const offered = tools.map(({ name }) => name)
    return offered.includes('submit_finding') ? ['submit_finding', { cause: 'rule_mismatch' }] : offered.includes('choose') ? ['choose', { choice: 'A' }] : 'Done.'
  }], { remote, windowTokens: 100_000 })
}

async function shownTo (model, runs: Array<[string, string]>) {
  Object.assign(service, { modelName: model.name, model: async () => model })
  for (const [name, runId] of runs) {
    if (name in sessions) await reveal('runs.investigate', { session: sessions[name], ticket: TICKET })
    await reveal('chat.send', { runId, text: 'What became of Zqchat, 99170014?' })
  }
  await reveal('chat.send', { text: 'Is anything open for Zqchat?' })
  return model.requests
}

t.test('a remote model: investigating, tracing, chatting and in triage', async t => {
  const model = curiousModel(true)
  await shownTo(model, Object.entries(runIds))
  await reveal('runs.trace', { session: sessions.refused })
  const before = model.requests.length
  await site.refuseBill('99170018', { kind: 'refuse', code: 418, text: 'Zqtriage cannot be billed' })
  await site.watch(40)
  t.ok(before > 20 && model.requests.length > before, 'each of them asked it')
  const called = new Set(model.requests.flatMap(({ messages }) => messages.filter(({ role }) => role === 'tool').map(({ name }) => name)))
  t.strictSame(['read_log', 'read_rule', 'read_field', 'read_settings', 'settings', 'event_log'].filter(name => !called.has(name)), [])
  clean(t, 'requests', model.requests)
  t.not(markersIn(await shownTo(curiousModel(false), [['refused', runIds.refused]])).length, 0, 'a local one sees them as they are')
})

t.test('no model is shown a key that was pasted into a ticket', async t => {
  const model = curiousModel(false)
  Object.assign(service, { model: async () => model })
  await reveal('runs.investigate', { session: sessions.refused, ticket: 'Use ABCDE-FGHJK-MNPQR-23456 for it' })
  t.match(JSON.stringify(model.requests), 'Use ‹redacted› for it')
})

t.test('notifications, the audit, metrics, the event stream and the log', async t => {
  const app = await buildApp({ ...service, clock: { ...service.clock, sleep: systemClock.sleep } })
  const url = await app.listen({ host: '127.0.0.1', port: 0 })
  t.teardown(() => app.close())
  const headers = { authorization: `Bearer ${signInToken(service.home)}` }
  const post = (path, payload) => app.inject({ method: 'POST', url: path, headers: { ...headers, 'content-type': 'application/json' }, payload })
  await post('/api/runs/investigate?Zqquery', { session: sessions.refused, model: false })
  await post('/api/Zqaddress', {})
  await post('/api/runs/show', '{"runId": Zqbroken')
  await post('/api/runs/show', { runId: 'Zqmistaken' })
  await post('/sign-in', { name: 'Zqstranger', passphrase: 's3cretGuess' })
  service.detach(Promise.reject(new Error('The reply was “Zqfault 99170015”, from https://user:s3cretLink@example.test')))

  const [stream] = await once(get(`${url}/api/events`, { headers: { ...headers, 'last-event-id': '1' } }), 'response')
  let events = ''
  for await (const piece of stream) if ((events += piece).includes(`id: ${newestEventId(service.ledger)}\n`)) break
  const outlets = {
    notifications: [site.notifications, /To_Lab/],
    audit: [await Array.fromAsync(exportAudit(service)), /plan\.approved/],
    metrics: [(await app.inject({ url: '/api/metrics', headers })).body, /run\.started/],
    events: [events, /incident\./],
    log: [logged, /Background work failed/]
  }
  for (const [name, [written, expected]] of Object.entries(outlets)) {
    t.match(String(written), expected, `there is something in the ${name}`)
    clean(t, name, String(written))
  }
})
