import { productionClass, ruleClass } from '../../fixtures/sandbox/classes.ts'
import { virtualClock } from '../../fixtures/sandbox/clock.ts'
import { admission } from '../../fixtures/sandbox/hl7-samples.ts'
import { startSandbox } from '../../fixtures/sandbox/sandbox.ts'
import { HEADER_STATUSES, LOG_TYPES } from '../../production/model/records.ts'

export const START = '2026-11-20T08:00:00Z'

export const adt = (controlId: string, patient = 1) => admission({ controlId, patient, timeMs: Date.parse(START) })

export const ruleTo = (target: string, transform?: string, when = '1') =>
  ruleClass('Site.Rule', [{ name: 'All', clauses: [{ when, send: [{ target, transform }] }] }])

/** `In` feeds `Router`, whose rule sends to `Lab` (MLLP). `Web` (HTTP) waits beside it. Both operations have a destination. */
export async function site (t, { service = {}, router = {}, operation = {}, web: webSettings = {}, deployment = {}, ...options } = {}) {
  const sandbox = await startSandbox({ clock: virtualClock(START), ...options })
  t.teardown(() => sandbox.stop())
  const lab = await sandbox.destination({ name: 'lab', protocol: 'mllp', address: 'lab.sandbox.test:6600' })
  const web = await sandbox.destination({ name: 'web', protocol: 'http', address: 'web.sandbox.test:80' })
  const production = productionClass('Site.Production', [
    { name: 'In', className: 'EnsLib.HL7.Service.TCPService', host: { TargetConfigNames: 'Router', MessageSchemaCategory: '2.5', ...service } },
    { name: 'Router', className: 'EnsLib.HL7.MsgRouter.RoutingEngine', host: { BusinessRuleName: 'Site.Rule', ...router } },
    { name: 'Lab', className: 'EnsLib.HL7.Operation.TCPOperation', host: operation, adapter: { IPAddress: 'lab.sandbox.test', Port: 6600 } },
    { name: 'Web', className: 'EnsLib.HTTP.GenericOperation', host: webSettings, adapter: { HTTPServer: 'web.sandbox.test' } }
  ])
  const namespace = sandbox.deploy({ namespace: 'SITE', documents: [production, ruleTo('Lab')], ...deployment })
  const headers = () => namespace.rows('SELECT * FROM "Ens.MessageHeader" ORDER BY ID')
  return {
    sandbox,
    namespace,
    lab,
    web,
    headers,
    statuses: (target: string) => headers().filter(row => row.TargetConfigName === target).map(row => HEADER_STATUSES[row.Status - 1]),
    logs: (type: string) => namespace.rows('SELECT Text FROM "Ens_Util.Log" WHERE Type = ? ORDER BY ID', LOG_TYPES.indexOf(type) + 1).map(row => row.Text),
    async send (controlId: string, limitMs?: number) {
      const sessionId = namespace.submit('In', adt(controlId))
      await sandbox.settle(limitMs)
      return sessionId
    }
  }
}

export const idsAt = destination => destination.arrivals().map(({ id }) => id)
