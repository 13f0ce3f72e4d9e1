import { deployErp } from '../../fixtures/demo/erp.ts'
import { deployHospital } from '../../fixtures/demo/hospital.ts'
import { deployOrders } from '../../fixtures/demo/orders.ts'
import { writerOf } from '../../fixtures/demo/production.ts'
import { productionClass } from '../../fixtures/sandbox/classes.ts'
import { virtualClock } from '../../fixtures/sandbox/clock.ts'
import { startSandbox } from '../../fixtures/sandbox/sandbox.ts'
import { ALL_TOOLS } from '../../harness/edges/mcp/tools.ts'
import { callTool } from '../../harness/iris-tools/call.ts'
import { startGateway } from '../read/gateway.ts'
import { testService } from '../support/service.ts'

export const OPEN = { development: true, dataPolicy: 'allow' }
export const note = 'Asked for in the ticket'

const DEPLOY = { orders: deployOrders, hospital: deployHospital, erp: deployErp, code: deployCode }

/** One production behind a gateway that notes every request. `ask` gives a tool's result, or else its error. */
export async function site (t, which, tools = {}, { role = 'approver', overrides = {}, ...visiting } = {}) {
  const sandbox = await startSandbox({ clock: virtualClock(Date.now() - 3_600_000) })
  t.teardown(() => sandbox.stop())
  const production = await DEPLOY[which](sandbox)
  await production.seed()
  const { connection } = production
  const gateway = await startGateway(t, connection.server.url)
  const connections = { 'demo-site': { ...connection, ...overrides, server: { ...connection.server, url: gateway.url }, tools } }
  const opened = await testService(t, { demo: { connections, examples: [], play: async () => [] } })
  const visit = { service: opened.service, caller: { name: 'engineer', role, via: 'MCP' }, sessionId: 'session-1', ...visiting }
  async function ask (name, input = {}) {
    const answer = await callTool(visit, ALL_TOOLS, name, input)
    return answer.ok ? answer.result : answer.error
  }
  const sent = (method, path) => gateway.calls.filter(call => call.method === method && call.url.includes(path))
  return { ...opened, ...production, sandbox, gateway, visit, ask, sent }
}

export const classOf = (declaration, ...members) => `Class ${declaration}\n{\n\n${members.join('\n\n')}\n\n}\n`
export const methodOf = (signature, body = 'Quit 1') => `Method ${signature}\n{\n    ${body}\n}`

export const CODE_PRODUCTION = productionClass('Site.Production', [
  { name: 'To_Lab', className: 'Site.Lab', host: { RetryInterval: 9 }, adapter: { HTTPServer: 'lab.sandbox.test', Password: 'hunter-two' } }
])

async function deployCode (sandbox) {
  const map = '<MapItems>\n  <MapItem MessageType="Site.Order">\n    <Method>OnOrder</Method>\n  </MapItem>\n</MapItems>'
  const namespace = sandbox.deploy({
    namespace: 'CODE',
    documents: [
      CODE_PRODUCTION,
      classOf('Site.Base Extends Ens.BusinessOperation', methodOf('Send(text As %String) As %Status')),
      classOf('Site.Middle Extends (Base, %XML.Adaptor)', 'Parameter ADAPTER = "EnsLib.HTTP.OutboundAdapter";'),
      classOf('Site.Lab Extends Site.Middle', '/// Where results go.\nProperty Ward As %String;', methodOf('Send(text As %String) As %Status', 'Write "a.c"'),
        `XData MessageMap\n{\n${map}\n}`),
      classOf('Other.Mailer Extends %RegisteredObject', methodOf('Send()', 'Write "abc"')),
      classOf('Site.Stored Extends %Persistent', 'Storage Default\n{\n<Type>%Storage.Persistent</Type>\n}'),
      classOf('Checks.Good Extends %UnitTest.TestCase', methodOf('TestOne()'), methodOf('TestTwo()')),
      classOf('Checks.Bad Extends %UnitTest.TestCase', methodOf('TestSum()')),
      classOf('Checks.Helper', methodOf('Make()')),
      classOf('Slow.Endless Extends %UnitTest.TestCase', methodOf('TestWait()')),
      classOf('Slow.Unwritten Extends %UnitTest.TestCase', methodOf('TestLater()'))
    ],
    messageClasses: { 'Site.Order': ['OrderId'] },
    tests: {
      'Checks.Good.TestOne': () => {},
      'Checks.Good.TestTwo': () => {},
      'Checks.Bad.TestSum': () => { throw new Error('AssertEquals: 1+1 == 3') },
      'Slow.Endless.TestWait': () => new Promise(() => {})
    }
  })
  return { namespace, connection: { server: sandbox.server('CODE'), writer: writerOf(sandbox, 'CODE') }, seed: async () => {} }
}
