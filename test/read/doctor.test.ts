import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { runDoctor } from '../../harness/doctor/doctor.ts'
import { readEvents } from '../../harness/ledger/events.ts'
import { csv, exportsOf, folderOf, newFolder } from '../exports/folder.ts'
import { isaiah, temporaryHome } from '../support/home.ts'
import { testService } from '../support/service.ts'
import { listening, refuseSql, startGateway } from './gateway.ts'
import { admission, startIncident } from './site.ts'

process.setMaxListeners(50)
const started = await startIncident(t, 'content_refused')
await started.send(admission('L1', { more: `NTE|1||${'x'.repeat(12_000)}\r` }))

async function doctor (t, server = {}, { connection = {}, config = {}, ...options } = {}) {
  const site = { ...started.connection, ...connection, server: { ...started.server, ...server } }
  const { service, call } = await testService(t, { config: { ...config, connections: { site } }, ...options })
  const report = await call(runDoctor, {}, undefined, { reveal: false })
  const checks = Object.fromEntries(report.sections.flatMap(section => section.checks).map(check => [check.name, check]))
  return { ...report, checks, passes: readEvents(service.ledger, { subject: 'site' }).filter(event => event.type === 'doctor.passed') }
}

async function through (t, behaviour, options = {}) {
  const gateway = Object.assign(await startGateway(t, started.sandbox.url), behaviour)
  return { gateway, ...await doctor(t, { url: gateway.url }, options) }
}

t.test('a sound server passes by reads alone, and the pass is recorded', async t => {
  const { passed, checks, passes, sections, gateway } = await through(t, {})
  t.ok(passed)
  for (const name of ['Ledger', 'Login', 'Production', 'Text', 'Empty values', 'Long HL7 messages', 'Probe of To_Lab']) {
    t.equal(checks[name].status, 'ok', name)
  }
  t.notMatch(checks.Statements.detail, /denied|SQLCODE/, 'every read runs, however slowly')
  t.match(passes, [{ subject: 'site', data: { instance: started.sandbox.instance, namespace: 'SITE' }, hash: String }])
  t.strictSame(gateway.calls.filter(({ method, sql }) => !['GET', 'HEAD'].includes(method) && !/^(EXPLAIN )?SELECT /.test(sql)), [])
  t.notOk(gateway.calls.some(({ sql }) => /Password/i.test(sql)))
  t.notMatch(JSON.stringify(sections), new RegExp(`Synthetica|PM1|${started.server.password}`))
})

t.test('each refusal is explained, and records no pass', async t => {
  const explanations = { 404: /IIS .* map \/api/, 401: /refused the login/, 403: /%Development:USE/, 503: /licence/ }
  for (const [status, detail] of Object.entries(explanations)) {
    const { passed, checks, passes } = await through(t, { intercept: (_, response) => response.writeHead(Number(status)).end('Synthetica') })
    t.match(checks.Login, { status: 'failed', detail })
    t.strictSame([passed, passes, JSON.stringify(checks).includes('Synthetica')], [false, [], false])
  }
  t.match((await doctor(t, { namespace: 'TYPO' })).checks.Namespace, { status: 'failed', detail: /can enter: SITE/ })
  t.match((await doctor(t, { timeZone: 'Asia/Tokyo' })).checks.Clock, { status: 'failed' })
  t.match((await doctor(t, { production: 'Site.Typo' })).checks.Production, { status: 'failed' })
})

t.test('an old API version is explained, and used', async t => {
  const { passed, checks, gateway } = await through(t, { rewrite: (_, { result: { content } }) => content?.api && (content.api = 2) })
  t.match([passed, checks['API version']], [true, { status: 'warning', detail: /Version 2 is old/ }])
  t.ok(gateway.calls.filter(call => call.sql).every(call => call.url.includes('/v2/')))
})

t.test('an assumption that does not hold is reported', async t => {
  const answering = (pattern, content) => ({
    intercept: ({ sql }, response) => pattern.test(sql) && response.end(JSON.stringify({ status: { summary: '' }, result: { content } }))
  })
  const plan = Plan => answering(/^EXPLAIN/, [{ Plan }])
  const cases = [
    ['Empty values', 'failed', answering(/NoNumber/, [{ NoNumber: -1 }])],
    ['Text', 'failed', answering(/Sample/, [{ Sample: '~{"a": 1.0, "b": "?"}\r' }])],
    ['Statements', 'failed', { intercept: ({ sql }, response) => sql.includes('Ens_Util.Log') && refuseSql(response, -99, 'Synthetica') }],
    ['Credentials', 'warning', answering(/Credentials/, [{ Total: 3 }])],
    ['Settings', 'warning', answering(/Ens_Config\.Item/, [{ Name: 'To_Lab', Enabled: false }])],
    ['Query plans', 'warning', plan('Read master map Ens.MessageHeader.IDKEY, looping on ID.')],
    ['Query plans', 'ok', plan('Read index map Ens.MessageHeader.SessionId, using the given SessionId, and looping on ID.')]
  ]
  for (const [name, status, behaviour] of cases) {
    const { checks, passes } = await through(t, behaviour)
    t.strictSame([checks[name].status, passes.length], [status, status === 'failed' ? 0 : 1], name)
    t.notMatch(JSON.stringify(checks), 'Synthetica')
  }
})

t.test('mistakes in the configuration are reported', async t => {
  const url = await listening(t, (_, response) => response.end('{"status":"held"}'))
  const connection = { probes: [{ kind: 'http', target: 'To_Lab', url: `${url}/{id}` }], expectations: [{ name: 'x', target: 'To_Lba' }] }
  const { checks } = await doctor(t, {}, { connection })
  t.match(checks, { 'Probe of To_Lab': { status: 'failed' }, Expectations: { status: 'warning', detail: /To_Lba/ } })
  const { passed, passes } = await doctor(t, {}, { connection: { writer: { username: 'writer', password: 'wrong' } } })
  t.strictSame([passed, passes], [false, []], 'a write account that does not work stops the pass')
})

t.test('TLS with a private authority, under a path prefix', async t => {
  const directory = newFolder()
  const [key, caFile] = ['key.pem', 'cert.pem'].map(name => join(directory, name))
  execFileSync('openssl', ['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', key, '-out', caFile,
    '-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1'], { stdio: 'ignore' })
  const tls = { key: readFileSync(key), cert: readFileSync(caFile) }
  const { url, calls } = await startGateway(t, started.sandbox.url, { prefix: '/prod', tls })
  t.match((await doctor(t, { url })).checks.Login, { status: 'failed', detail: /not trusted.*caFile/ })
  t.strictSame(calls, [], 'no password was sent')
  t.ok((await doctor(t, { url, caFile })).passed)
  t.match((await doctor(t, { url: url.replace('/prod', ''), caFile })).checks.Login.detail, /prefix/)
})

t.test('the model, its digest and its window', async t => {
  delete process.env.OLLAMA_HOST
  const url = await listening(t, (request, response) => response.end(JSON.stringify(request.url === '/api/tags'
    ? { models: [{ name: 'small:latest', digest: 'a'.repeat(64) }] }
    : { model_info: { 'llama.context_length': 2048 } })))
  const pinned = digest => doctor(t, {}, { model: 'small', config: { model: { name: 'small', url, digest } } })
  t.match((await pinned('a'.repeat(12))).checks, { Digest: { status: 'ok', detail: /as pinned/ }, Window: { status: 'warning', detail: /2048/ } })
  const { passed, checks, passes } = await pinned('b'.repeat(12))
  t.match([passed, checks.Model, passes.length], [false, { status: 'failed', detail: /not the pinned/ }, 1])
})

t.test('the command', async t => {
  const home = temporaryHome({ connections: { site: started.connection } })
  t.match(await isaiah(home, ['doctor']), { code: 0, stdout: /Passed\./ })
  t.match(await isaiah(home, ['doctor', '--namespace', 'TYPO']), { code: 1, stdout: /FAILED +Namespace/ })
  const directory = folderOf({ 'headers.csv': exportsOf(started.site, rows => csv(rows))['headers.csv'] })
  t.match(await isaiah(home, ['doctor', '--from', directory]), { code: 0, stdout: /Ens_Util\.Log +Missing\. SELECT/ })
})
