import t from 'tap'
import { openSession, signInToken } from '../../harness/access/sign-in.ts'
import { buildApp } from '../../harness/edges/http/app.ts'
import { readEvents } from '../../harness/ledger/events.ts'
import { OPERATIONS } from '../../harness/operations.ts'
import { testService } from '../support/service.ts'

async function api (t, options) {
  const { service, home } = await testService(t, options)
  const app = await buildApp(service)
  t.teardown(() => app.close())
  const token = signInToken(home)
  const post = (url, payload = {}, headers = {}) => app.inject({ method: 'POST', url, payload, headers: { authorization: `Bearer ${token}`, ...headers } })
  return { app, service, post, token }
}

const routeOf = operation => `/api/${operation.name.replaceAll('.', '/')}`

t.test('every operation needs a sign-in, and is described without one', async t => {
  const { app, post } = await api(t)
  const { paths } = (await app.inject('/openapi.json')).json()
  for (const operation of OPERATIONS) {
    t.equal((await post(routeOf(operation), {}, { authorization: 'Bearer wrong' })).statusCode, 401, operation.name)
    t.equal(paths[routeOf(operation)].post.summary, operation.summary)
  }
  for (const url of ['/api/events', '/api/metrics', '/%61pi/metrics']) t.equal((await app.inject(url)).statusCode, 401, url)
  t.equal((await app.inject('/health')).statusCode, 200)
})

t.test('the server refuses a viewer what needs an approver, and audits that', async t => {
  const { post, service } = await api(t)
  const authorization = `Bearer ${openSession(service.ledger, { name: 'viewer', role: 'viewer' })}`
  const guarded = OPERATIONS.filter(operation => operation.role === 'approver')
  for (const operation of guarded) t.equal((await post(routeOf(operation), {}, { authorization })).statusCode, 403, operation.name)
  t.equal(readEvents(service.ledger, {}).filter(event => event.type === 'operation.refused').length, guarded.length)
})

t.test('other hosts and other sites are refused', async t => {
  const { post } = await api(t)
  const status = async headers => (await post('/api/status/show', {}, { host: '127.0.0.1:18757', ...headers })).statusCode
  t.equal(await status({ origin: 'http://127.0.0.1:18757' }), 200)
  for (const headers of [{ host: 'rebound.example' }, { origin: 'http://other.example' }, { origin: 'http://127.0.0.1:9' }, { origin: 'null' }]) {
    t.equal(await status(headers), 403, JSON.stringify(headers))
  }
})

t.test('a session lasts from sign-in to sign-out', async t => {
  const { app, token } = await api(t)
  t.equal((await app.inject({ method: 'POST', url: '/sign-in', payload: { token: 'wrong' } })).statusCode, 401)
  const [cookie] = (await app.inject({ method: 'POST', url: '/sign-in', payload: { token } })).cookies
  t.match(cookie, { httpOnly: true, sameSite: 'Strict' })
  const post = url => app.inject({ method: 'POST', url, payload: {}, cookies: { [cookie.name]: cookie.value } })
  t.match((await post('/api/status/show')).json(), { caller: { name: 'owner' }, investigator: 'checks' })
  await post('/sign-out')
  t.equal((await post('/api/status/show')).statusCode, 401)
})

t.test('bad input, an unknown run and too many requests each say so', async t => {
  const { post } = await api(t, { config: { http: { requestsPerMinute: 2 } } })
  t.match((await post('/api/runs/list', { limit: 'many' })).json(), { error: { code: 'bad_input', message: /limit/ } })
  t.match((await post('/api/runs/show', { runId: 'run-0' })).json(), { error: { code: 'not_found' } })
  t.match((await post('/api/runs/list')).json(), { error: { code: 'too_many_requests' } })
})

t.test('serving beyond loopback needs TLS or a trusted proxy', async t => {
  await t.rejects(api(t, { config: { http: { host: '0.0.0.0' } } }), /needs http.tls/)
  await t.resolves(api(t, { config: { http: { host: '0.0.0.0', trustedProxy: '127.0.0.1' } } }))
})

t.test('metrics count requests', async t => {
  const { app, post, token } = await api(t)
  await post('/api/runs/list')
  t.match((await app.inject({ url: '/api/metrics', headers: { authorization: `Bearer ${token}` } })).body,
    'isaiah_request_seconds_count{route="/api/runs/list",status="200"} 1')
})
