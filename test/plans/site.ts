// A small site on the sandbox with a real connection to it, as its owner would set one up.
import { once } from 'node:events'
import { createServer, request as forward } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { receiptProbe, writerOf } from '../../fixtures/demo/production.ts'
import { productionClass, ruleClass } from '../../fixtures/sandbox/classes.ts'
import { virtualClock } from '../../fixtures/sandbox/clock.ts'
import { startSandbox } from '../../fixtures/sandbox/sandbox.ts'
import { issueKey } from '../../harness/access/keys.ts'
import { enrolOperator } from '../../harness/access/operators.ts'
import { appendEvent } from '../../harness/ledger/events.ts'
import { applyPlan } from '../../harness/plans/apply.ts'
import { approveByKey } from '../../harness/plans/approve.ts'
import { createPlan } from '../../harness/plans/create.ts'
import { testService } from '../support/service.ts'

export const PASSPHRASE = 'a passphrase for the tests only'
export const RULE = 'Site.Rule'

export const admission = (id, { patient = `P${id}`, facility = 'NORTH', sex = 'F', tail = '' } = {}) =>
  `MSH|^~\\&|PAS|${facility}|HUB|HQ|20261120080000||ADT^A08^ADT_A01|${id}|P|2.5\rEVN|A08|20261120080000\r` +
  `PID|1||${patient}^^^NORTH^MR||TESTER^SYNTHETIC||19700101|${sex}\rPV1|1|I\r${tail}`

export const ruleFor = facility => ruleClass(RULE, [
  { name: 'Lab', clauses: [{ when: `HL7.{MSH:4}="${facility}"`, send: [{ target: 'To_Lab' }], returns: false }] },
  { name: 'Ward', clauses: [{ when: 'Lookup("Wards",HL7.{MSH:4})="1"', send: [{ target: 'To_Ward' }] }] }
])

export async function deploySite (sandbox, { defaults = [], adapter = {} } = {}) {
  const [lab, ward] = await Promise.all(['lab', 'ward'].map(name => sandbox.destination({ name, protocol: 'mllp', address: `${name}.sandbox.test:6600` })))
  const operation = (name, host) => ({
    name,
    className: 'EnsLib.HL7.Operation.TCPOperation',
    host: { FailureTimeout: 0 },
    adapter: { IPAddress: `${host}.sandbox.test`, Port: 6600, ...adapter }
  })
  const namespace = sandbox.deploy({
    namespace: 'SITE',
    defaults,
    lookups: { Wards: { BOTH: '1', SHUT: '0' } },
    transforms: { 'Site.Copy': message => structuredClone(message) },
    documents: [ruleFor('NORTH'), productionClass('Site.Production', [
      {
        name: 'From_PAS',
        className: 'EnsLib.HL7.Service.TCPService',
        host: { TargetConfigNames: 'Router', MessageSchemaCategory: '2.5', SearchTableClass: 'EnsLib.HL7.SearchTable' }
      },
      { name: 'Router', className: 'EnsLib.HL7.MsgRouter.RoutingEngine', host: { BusinessRuleName: RULE, Validation: '' } },
      operation('To_Lab', 'lab'),
      operation('To_Ward', 'ward')
    ])]
  })
  const requestTo = (sessionId, target = 'To_Lab') =>
    namespace.rows('SELECT ID FROM "Ens.MessageHeader" WHERE SessionId = ? AND TargetConfigName = ? AND Type = 1', sessionId, target)[0]?.ID
  /** Sends one message, with the lab behaving so for that one only. Gives its request to the lab. */
  async function send (id, behaviour = { kind: 'accept' } as unknown, options = {}) {
    lab.behave(behaviour)
    const sessionId = namespace.submit('From_PAS', admission(id, options))
    await sandbox.settle()
    lab.behave({ kind: 'accept' })
    return { sessionId, headerId: requestTo(sessionId) }
  }
  /** Sends one message while the lab's port is closed, so that it fails and has surely not arrived. */
  async function lose (id, options = {}) {
    await lab.close()
    const sent = await send(id, undefined, options)
    await lab.open()
    return sent
  }
  const held = (id, destination = lab) => destination.arrivals(id).filter(({ outcome }) => outcome === 'held').length
  return { namespace, lab, ward, send, lose, held, requestTo }
}

export async function openSite (t, { probe = true, doctor = true, defaults = [], connection = (_: unknown) => ({}) } = {}) {
  const sandbox = await startSandbox({ clock: virtualClock('2026-11-20T08:00:00Z') })
  t.teardown(() => sandbox.stop())
  const site = await deploySite(sandbox, { defaults })
  const proxy = await startProxy(t, sandbox.url)
  const settings = {
    server: { ...sandbox.server('SITE'), url: proxy.url },
    writer: writerOf(sandbox, 'SITE'),
    probes: probe ? [receiptProbe('To_Lab', site.lab), receiptProbe('To_Ward', site.ward)] : [],
    ...await connection(sandbox)
  }
  const clock = { now: () => sandbox.clock.now(), sleep: async (ms, signal) => { signal?.throwIfAborted(); await sandbox.advance(ms) } }
  const { service, home, call } = await testService(t, { config: { connections: { site: settings } }, clock })
  const doctorSays = (type, instance = sandbox.instance) =>
    appendEvent(service.ledger, { type, subject: 'site', actor: 'owner', data: { instance, namespace: 'SITE' }, audited: true })
  if (doctor) doctorSays('doctor.passed')
  let enrolled
  async function keyFor (planId) {
    await (enrolled ??= enrolOperator(service, { name: 'lead', passphrase: PASSPHRASE }))
    return (await issueKey(service, { operator: 'lead', passphrase: PASSPHRASE, planId })).key
  }
  const plan = change => createPlan(service, { change, actor: 'planner' })
  const approve = async ({ planId }, accept = []) => approveByKey(service, { planId, operator: 'lead', key: await keyFor(planId), accept })
  const apply = ({ planId }) => applyPlan(service, planId, { actor: 'lead' })
  const carryOut = async (record, accept = []) => await apply(await approve(await record, accept))
  return { ...site, sandbox, proxy, service, home, call, doctorSays, keyFor, plan, approve, apply, carryOut }
}

export const isWrite = ({ method, url, body }) => method === 'PUT' || url.endsWith('/action/compile') || /Module_Run|"query":"(INSERT|UPDATE|DELETE)/.test(body)

/**
 * Stands between isaiah and the sandbox. `meddle(request, pass)` may answer for the server: `pass` forwards the request and gives its
 * answer, and an answer of null cuts the connection.
 */
export async function startProxy (t, target) {
  const proxy = { url: '', writes: [], meddle: (_request, pass) => pass() }
  const server = createServer({ noDelay: true, keepAliveTimeout: 600_000 }, async (incoming, response) => {
    const [body] = await buffer(incoming).then(bytes => [String(bytes)], () => [])
    if (body === undefined) return
    const { method, url, headers } = incoming
    const request = { method, url, body }
    const pass = async () => {
      if (isWrite(request)) proxy.writes.push(request)
      const [reply] = await once(forward(target + url, { method, headers }).end(body), 'response')
      const { 'content-length': _, ...rest } = reply.headers
      return { status: reply.statusCode, headers: rest, body: String(await buffer(reply)) }
    }
    const [{ value: answer }] = await Promise.allSettled([proxy.meddle(request, pass)]) as Array<{ value? }>
    if (answer) response.writeHead(answer.status, answer.headers).end(answer.body)
    else response.destroy()
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => { server.close(); server.closeAllConnections() })
  proxy.url = `http://127.0.0.1:${server.address().port}`
  return proxy
}
