import { productionClass, ruleClass } from '../../fixtures/sandbox/classes.ts'
import { virtualClock } from '../../fixtures/sandbox/clock.ts'
import { startSandbox } from '../../fixtures/sandbox/sandbox.ts'
import { noIntent } from '../../production/model/evidence.ts'
import { gather } from '../../production/read/gather.ts'
import { connect } from '../../production/read/iris.ts'
import { openProbes } from '../../production/read/probes/index.ts'

export const START = '2026-11-20T08:00:00.000Z'

export const admission = (id, { patient = `P${id}`, kind = 'I', more = '' } = {}) =>
  `MSH|^~\\&|PAS|HOSP|IRIS|HOSP|20261120080000||ADT^A01|${id}|P|2.5\rEVN|A01|20261120080000\r` +
  `PID|1||${patient}^^^HOSP^MR||Synthetica^Testperson||19700101|F\rPV1|1|${kind}\r${more}`

export const intent = {
  ...noIntent(),
  expectations: [
    { name: 'Admissions reach the laboratory', source: 'From_PAS', target: 'To_Lab', withinSeconds: 300 },
    { name: 'Orders reach the ERP', source: 'From_Shop', target: 'To_ERP', withinSeconds: 300 }
  ],
  messageKinds: [{ className: 'Site.Order', idField: 'OrderId', keyFields: [] }]
}

export const order = (OrderId, Note = '') => ({ className: 'Site.Order', content: { kind: 'fields', fields: { OrderId, Note } } })

/** A small production on the sandbox, in a zone that is not UTC, and a connection to it. */
export async function startSite (t, { indexed = true, ...options } = {}) {
  const sandbox = await startSandbox({ clock: virtualClock(START), timeZone: 'Europe/Rome', ...options })
  const lab = await sandbox.destination({ name: 'lab', protocol: 'mllp', address: 'lab.sandbox.test:6600' })
  const erp = await sandbox.destination({ name: 'erp', protocol: 'http', address: 'erp.sandbox.test:8080', idField: 'OrderId' })
  const service = { TargetConfigNames: 'Router', MessageSchemaCategory: '2.5', SearchTableClass: indexed ? 'EnsLib.HL7.SearchTable' : '' }
  const site = sandbox.deploy({
    namespace: 'SITE',
    messageClasses: { 'Site.Order': ['OrderId', 'Note'] },
    documents: [
      productionClass('Site.Production', [
        { name: 'From_PAS', className: 'EnsLib.HL7.Service.TCPService', host: service },
        { name: 'Router', className: 'EnsLib.HL7.MsgRouter.RoutingEngine', host: { BusinessRuleName: 'Site.Rule' } },
        { name: 'To_Lab', className: 'EnsLib.HL7.Operation.TCPOperation', adapter: { IPAddress: 'lab.sandbox.test', Port: 6600 } },
        { name: 'From_Shop', className: 'Site.OrderService', host: { TargetConfigNames: 'To_ERP' } },
        { name: 'To_ERP', className: 'Site.OrderOperation', adapter: { HTTPServer: 'erp.sandbox.test', HTTPPort: 8080, URL: '/orders' } }
      ]),
      ruleClass('Site.Rule', [{ name: 'Inpatients', clauses: [{ when: 'HL7.{PV1:2}="I"', send: [{ target: 'To_Lab' }] }] }])
    ]
  })
  const server = sandbox.server('SITE')
  const source = connect(server)
  const probeSettings = [{ kind: 'http', target: 'To_Lab', url: lab.receiptUrl }, { kind: 'http', target: 'To_ERP', url: erp.receiptUrl }]
  const probes = openProbes(probeSettings)
  t.teardown(async () => {
    await Promise.all([source.close(), probes.close()])
    await sandbox.stop()
  })
  const reading = { intent, receipts: probes.receipts, pause: sandbox.advance }
  return {
    sandbox,
    site,
    lab,
    erp,
    server,
    source,
    reading,
    connection: { server, probes: probeSettings, expectations: intent.expectations, messageKinds: intent.messageKinds },
    evidence: sessionId => gather(source, { sessionId, id: null, window: null }, reading),
    /** Lets the production handle one message, and some time pass. */
    async send (message, limitMs = 60_000) {
      const sessionId = site.submit(typeof message === 'string' ? 'From_PAS' : 'From_Shop', message)
      await sandbox.settle(limitMs)
      await sandbox.advance(1234)
      return sessionId
    }
  }
}

/** By the cause that each injects. It returns the session that suffers. */
export const FAULTS = {
  no_fault: ({ send }) => send(admission('M1')),
  rule_mismatch: ({ send }) => send(admission('M1', { kind: 'O' })),
  content_refused ({ send, lab }) {
    lab.behave({ kind: 'refuse', code: 'AE', text: 'Unknown patient Synthetica, "ward 7"; see the list' })
    return send(admission('M1'))
  },
  async destination_unreachable ({ send, lab }) {
    await lab.close()
    return await send(admission('M1'))
  },
  destination_busy ({ send, erp }) {
    erp.behave({ kind: 'refuse', code: 503, retryAfter: '30' })
    return send(order('0042', '=1+1'))
  },
  item_disabled ({ send, site }) {
    site.enable('To_Lab', false)
    return send(admission('M1'))
  },
  async job_hung ({ send, site, sandbox }) {
    site.breakJobs('To_Lab', 'hung')
    await send(admission('M0'))
    const sessionId = await send(admission('M1'))
    await sandbox.advance(1_800_000)
    return sessionId
  },
  async sender_duplicate ({ send }) {
    await send(admission('M1'))
    return await send(admission('M1'))
  }
}

/** Healthy traffic, then the fault. */
export async function startIncident (t, cause, options = {}) {
  const started = await startSite(t, options)
  for (const message of [admission('H1'), order('H2'), admission('H3')]) await started.send(message)
  return { ...started, sessionId: await FAULTS[cause](started) }
}
