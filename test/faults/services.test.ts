// Whole services: stopped, killed, and two on one home.
import t from 'tap'
import { deployErp, movement } from '../../fixtures/demo/erp.ts'
import { refusal } from '../../fixtures/demo/erp-systems.ts'
import { startSandbox } from '../../fixtures/sandbox/sandbox.ts'
import { checkAudit } from '../../harness/access/audit.ts'
import { appendEvent } from '../../harness/ledger/events.ts'
import { listRuns } from '../../harness/runs/store.ts'
import { fakeOllama, until } from '../chat/site.ts'
import { startGateway } from '../read/gateway.ts'
import { served } from '../support/home.ts'
import { testService } from '../support/service.ts'
import { heldAt } from '../triage/rig.ts'
import { holdCall, troubledSite } from './site.ts'

t.jobs = 2

t.test('SIGTERM answers the requests in hand, refuses new ones, and exits with 0', async t => {
  const released = Promise.withResolvers()
  const ollama = await fakeOllama(t, async ({ model }, _say, response) => {
    await (model === 'first' ? released.promise : new Promise(() => {}))
    response.destroy()
  })
  const { home, service, sessionId: session } = await troubledSite(t, {
    config: { model: { url: ollama.url, windowTokens: 16_000 } }
  })
  const { url, token, child, ended } = await served(t, home, ['serve'], { OLLAMA_HOST: '' })
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' }
  const investigate = async model =>
    await (await fetch(`${url}/api/runs/investigate`, { method: 'POST', headers, body: JSON.stringify({ session, model }) })).json()
  const [finishing, endless] = ['first', 'second'].map(investigate)
  await until(() => ollama.requests.length === 2)
  child.kill('SIGTERM')
  let refused
  await until(async () => (refused = await fetch(`${url}/health`)).status === 503)
  t.match(await refused.json(), { error: { code: 'stopping' } })
  released.resolve()
  t.match(await finishing, { run: { halt: { reason: 'model_unavailable' } } }, 'it came to its own end')
  t.match(await endless, { run: { status: 'cancelled' } })
  t.same(await ended, [0, null])
  t.notMatch(JSON.stringify(listRuns(service.ledger, { limit: 50 })), /abandoned/)
})

t.test('two services on one home resend each failed message once, though the one that is watching is killed', async t => {
  const sandbox = await startSandbox()
  t.teardown(() => sandbox.stop())
  const erp = await deployErp(sandbox)
  const gateway = await startGateway(t, erp.connection.server.url)
  const site = {
    ...erp.connection,
    server: { ...erp.connection.server, url: gateway.url },
    watch: { pollSeconds: 0.5 },
    policy: { ...erp.connection.policy, retryDelaySecondsMin: 0.5, staggerSeconds: 0.1 }
  }
  const { home, service } = await testService(t, { config: { connections: { site } } })
  const { ledger } = service
  const data = { instance: sandbox.instance, namespace: site.server.namespace }
  appendEvent(ledger, { type: 'doctor.passed', subject: 'site', actor: 'owner', data, audited: true })
  const services = await Promise.all([1, 2].map(() => served(t, home, ['serve'])))

  erp.warehouse.behave(({ id }, warehouse) => warehouse.arrivals(id).length === 0 ? refusal(503, {}) : { kind: 'accept' })
  async function failOnce (ids) {
    for (const id of ids) erp.send(movement(id))
    await until(() => ids.every(id => erp.warehouse.arrivals(id).length > 0))
  }
  const delivered = () => ledger.get("SELECT count(*) AS count FROM incident_messages WHERE state = 'delivered'").count
  await failOnce(['S-100', 'S-101'])
  await until(() => delivered() === 2 && !ledger.get('SELECT 1 FROM incidents WHERE dueMs IS NOT NULL AND stage IS NOT NULL'))

  const watcher = () => ledger.get("SELECT owner FROM leases WHERE name = 'triage:watch:site'")?.owner
  let owner
  await holdCall(gateway, () => (owner = watcher()) !== undefined)
  const victim = services.find(({ child }) => child.pid === parseInt(owner))
  await failOnce(['S-102', 'S-103'])
  victim.child.kill('SIGKILL')
  await until(() => delivered() === 4)

  t.same(heldAt(erp.warehouse).map(({ id }) => id), ['S-100', 'S-101', 'S-102', 'S-103'])
  t.equal(erp.warehouse.arrivals().length, 8)
  t.match(await checkAudit(service), { intact: true })
  for (const { child } of services) child.kill()
  await Promise.all(services.map(({ ended }) => ended))
})
