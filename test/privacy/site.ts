// A hospital whose every free place holds a marker, under a service that has only default settings for privacy.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { receiptProbe, writerOf } from '../../fixtures/demo/production.ts'
import { fieldsMessage } from '../../fixtures/sandbox/bodies.ts'
import { productionClass, ruleClass } from '../../fixtures/sandbox/classes.ts'
import { virtualClock } from '../../fixtures/sandbox/clock.ts'
import { startSandbox } from '../../fixtures/sandbox/sandbox.ts'
import { enrolOperator } from '../../harness/access/operators.ts'
import { appendEvent } from '../../harness/ledger/events.ts'
import { invoke } from '../../harness/operation.ts'
import { OPERATIONS } from '../../harness/operations.ts'
import { openService } from '../../harness/service.ts'
import { startDueWork } from '../../harness/triage/work.ts'
import { temporaryHome } from '../support/home.ts'
import { approver } from '../support/service.ts'

/** The word says where it was planted, so a leak names its source. Its early vowel tells it from a token cut by a page's end. */
const MARKER = /(?<![a-z\d-])(?:zq(?=[a-z]{0,3}[aeiou])[a-z]{3,}|99170\d{3}(?![a-z\d]))|s3cret/gi

/** Each marker with what stands around it. Tokens and signatures are random letters, and are set aside first. */
export function markersIn (value: unknown): string[] {
  const written = (typeof value === 'string' ? value : JSON.stringify(value) ?? '')
    .replace(/‹[b-df-hj-np-tv-z]{13}›|"(?:signature|publicKey)":"[\w-]+"|"key":"(?:[A-Z\d]{5}-?){4}"/g, '…').replace(/\\[rn]/g, ' ')
  return [...written.matchAll(MARKER)].map(({ index }) => written.slice(Math.max(0, index - 70), index + 30))
}

export const PASSPHRASE = 's3cretPassphrase of the lead'
export const TICKET = 'Mrs Zqticket rang about M1'
export const NOTE = 'Spoke to Zqnote on 99170009'

const admission = (id: string, patient: string, ward = 'Zqward') => [
  `MSH|^~\\&|PAS|NORTH|HUB|HQ|20261120080000||ADT^A08^ADT_A01|${id}|P|2.5`,
  'EVN|A08|20261120080000',
  `PID|1||${patient}^^^NORTH^MR||Zqfamily^Zqgiven||19700101|F|||1 Zqstreet^^Zqtown||99170002`,
  `PV1|1|I|${ward}`,
  'OBX|1|TX|NOTE||Seen by Zqobservation||||||F\r'
].join('\r')

const operation = (name: string, host: string, more = {}) => ({
  name, className: 'EnsLib.HL7.Operation.TCPOperation', host: { FailureTimeout: 0, ...more }, adapter: { IPAddress: `${host}.sandbox.test`, Port: 6600 }
})

const DOCUMENTS = [
  ruleClass('Site.Rule', [{
    name: 'By patient',
    clauses: [
      { when: 'HL7.{PID:3.1}="99170020"', send: [{ target: 'To_Trial' }] },
      { when: 'HL7.{MSH:10}="M4"', send: [{ target: 'To_Lab', transform: 'Site.Broken' }] },
      { when: 'Lookup("Wards",HL7.{PV1:3.1})!=""', send: [{ target: 'To_Lab' }] }
    ]
  }]),
  productionClass('Site.Production', [
    {
      name: 'From_PAS',
      className: 'EnsLib.HL7.Service.TCPService',
      host: { TargetConfigNames: 'Router', MessageSchemaCategory: '2.5', SearchTableClass: 'EnsLib.HL7.SearchTable', AckMode: 'App' }
    },
    { name: 'From_Files', className: 'EnsLib.HL7.Service.FileService', host: { TargetConfigNames: 'Router', MessageSchemaCategory: '2.5' } },
    { name: 'From_Shop', className: 'Site.OrderService', host: { TargetConfigNames: 'To_Billing' } },
    { name: 'Router', className: 'EnsLib.HL7.MsgRouter.RoutingEngine', host: { BusinessRuleName: 'Site.Rule', Validation: '' } },
    operation('To_Lab', 'lab', { ArchiveIO: 1, AlertOnError: 1, Query: 'SELECT 1 FROM Stay WHERE Name = \'Zqsetting\' AND Mrn = 99170003' }),
    operation('To_Trial', 'trial'),
    {
      name: 'To_Billing',
      className: 'EnsLib.REST.GenericOperation',
      host: { FailureTimeout: 0, Password: 's3cretSetting', Contact: 'Zqcontact' },
      adapter: { HTTPServer: 'billing.sandbox.test', HTTPPort: 8080, URL: '/bills?patient=99170004&token=s3cretUrl' }
    }
  ])
]

export async function markedSite (t, { config = {}, logLevel = 'silent', model = false as any } = {}) {
  const sandbox = await startSandbox({ clock: virtualClock('2026-11-20T08:00:00Z') })
  const [lab, , billing] = await Promise.all([
    ...['lab', 'trial'].map(name => sandbox.destination({ name, protocol: 'mllp', address: `${name}.sandbox.test:6600` })),
    sandbox.destination({ name: 'billing', protocol: 'http', address: 'billing.sandbox.test:8080', idField: 'BillId' })
  ])
  const namespace = sandbox.deploy({
    namespace: 'SITE',
    documents: DOCUMENTS,
    lookups: { Wards: { Zqward: 'Zqentry' } },
    defaults: [{ production: '*', item: 'To_Lab', className: '*', setting: 'Signature', value: 'Zqdefault' }],
    messageClasses: { 'Site.Bill': ['BillId', 'Payer', 'Currency'] },
    transforms: { 'Site.Broken': () => { throw new Error('<UNDEFINED>Transform+3^Site.Broken.1 *name("Zqerror",99170005)') } }
  })
  const notifications: string[] = []
  const hook = createServer(async (request, response) => { notifications.push(await text(request)); response.end() }).listen(0, '127.0.0.1')
  await once(hook, 'listening')
  const site = {
    server: sandbox.server('SITE'),
    writer: writerOf(sandbox, 'SITE'),
    probes: [receiptProbe('To_Lab', lab), receiptProbe('To_Billing', billing)],
    messageKinds: [{ className: 'Site.Bill', idField: 'BillId' }],
    expectations: [{ name: 'The trial', when: 'HL7.{MSH:10}="M2"', target: 'To_Trial', withinSeconds: 10 }]
  }
  const webhooks = [{ name: 'chat', url: `http://127.0.0.1:${(hook.address() as any).port}/` }]
  const home = temporaryHome({ connections: { site }, notifications: { webhooks }, ...config })
  const time = { skippedMs: 0 }
  const clock = { now: () => sandbox.clock.now() + time.skippedMs, sleep: (ms: number) => sandbox.advance(ms) }
  const service = openService({ home, clock, model, logLevel })
  t.teardown(async () => {
    if (service.ledger.db.isOpen) await service.close()
    hook.close().closeAllConnections()
    await sandbox.stop()
  })
  appendEvent(service.ledger, { type: 'doctor.passed', subject: 'site', actor: 'owner', data: { instance: sandbox.instance, namespace: 'SITE' }, audited: true })
  await enrolOperator(service, { name: 'lead', passphrase: PASSPHRASE })

  /** Everything that an operation answered without being asked to reveal. */
  const answers: Array<[string, unknown]> = []
  const named = (name: string) => OPERATIONS.find(each => each.name === name) as any
  const reveal = (name: string, input = {}): Promise<any> => invoke(service, approver, named(name), input, { reveal: true })
  async function call (name: string, input = {}): Promise<any> {
    const answer = await invoke(service, approver, named(name), input)
    answers.push([name, answer])
    return answer
  }
  async function watch (seconds: number) {
    for (let passed = 0; passed < seconds; passed += 20) {
      await sandbox.advance(20_000)
      for (let turn = 0; turn < 3; turn++) await Promise.all(startDueWork(service))
    }
  }
  const send = async (service: string, message) => {
    const sessionId = namespace.submit(service, message)
    await sandbox.settle()
    return sessionId!
  }

  await watch(20)
  lab.behave({ kind: 'refuse', code: 'AE', text: 'Patient Zqack 99170006 is not registered' })
  const refused = await send('From_PAS', admission('M1', '99170001'))
  lab.behave({ kind: 'accept' })
  async function refuseBill (BillId: string, behaviour) {
    billing.behave(behaviour)
    const sessionId = await send('From_Shop', fieldsMessage('Site.Bill', { BillId, Payer: 'Zqpayer', Currency: 'Zqcurrency' }))
    billing.behave({ kind: 'accept' })
    return sessionId
  }
  const reply = { field: 'Currency', value: 'Zqcurrency', message: 'Zqreply owes 99170007', allowed: ['Zqallowed'] }
  const sessions = {
    refused,
    misrouted: await send('From_PAS', admission('M2', '99170021')),
    unlisted: await send('From_PAS', admission('M3', '99170031', 'Zqunlisted')),
    broken: await send('From_PAS', admission('M4', '99170041')),
    billed: await refuseBill('99170008', { kind: 'refuse', code: 422, text: JSON.stringify(reply) }),
    healthy: await send('From_PAS', admission('M5', '99170051'))
  }
  namespace.dropFile('From_Files', 'Zqfile_99170010.hl7', 'Zqgarbage 99170011')
  await watch(60)
  return { sandbox, namespace, service, home, time, sessions, notifications, answers, call, reveal, watch, refuseBill }
}

/** A person's day: investigations, a learned skill, a rule's plan, an edited resend, and the inbox worked through. */
export async function workThrough ({ call, reveal, watch, sessions }) {
  const runIds = {}
  const statements = { absent: ['To_Lab'], by: 'Zqwitness', corrections: [{ field: 'PID:5.1', value: 'Zqcorrection' }] }
  for (const [name, session] of Object.entries(sessions)) {
    const more = name === 'refused' ? { ticket: TICKET, ...statements } : name === 'unlisted' ? { expected: ['To_Lab'] } : {}
    runIds[name] = (await call('runs.investigate', { session, ...more })).run.runId
  }
  runIds['absent'] = (await call('runs.investigate', { id: '99170099' })).run.runId
  await call('grants.give', { session: sessions.refused })
  const traceId = (await call('runs.trace', { session: sessions.refused })).runId

  const { planId } = await call('plans.create', { runId: runIds['misrouted'] })
  await call('plans.create', { change: { kind: 'set-lookup', table: 'Wards', key: 'Zqunlisted', value: 'Zqentry' } })
  await call('plans.create', { change: { kind: 'change-setting', item: 'To_Billing', setting: 'Contact', to: 'Zqsuccessor' } })
  const keyFor = async planId => (await call('key.issue', { planId, operator: 'lead', passphrase: PASSPHRASE })).key
  await call('plans.approve', { planId, operator: 'lead', key: await keyFor(planId), note: NOTE })
  await call('plans.apply', { planId })

  await call('incidents.report', { text: 'Zqreported phoned about 99170012' })
  await call('incidents.report', { key: '99170013' })
  const [{ incidentId }] = (await reveal('incidents.list', { item: 'To_Billing' })).incidents
  const changes = [{ field: 'Payer', value: 'Zqpatched' }]
  const prepared = await call('incidents.prepare', { incidentId, changes, note: NOTE })
  const approval = { planId: prepared.planId, acceptRisks: prepared.risks, operator: 'lead', key: await keyFor(prepared.planId) }
  await call('incidents.approve', { incidentId, ...approval, note: NOTE, wait: true })
  await watch(40)
  return { runIds: runIds as Record<string, string>, traceId }
}
