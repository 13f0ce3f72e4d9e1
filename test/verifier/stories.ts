import type { CauseId, Subject } from '../../verifier/types.ts'
import { ack, admission, at, byClass, httpLog, replyLog, Story } from './story.ts'

const FAILED = { status: 'error' } as const
const QUEUED = { status: 'queued', processed: null } as const
const LAB = { item: 'Lab' }
const ROUTER = { item: 'Router' }
const retrying = (retry: number) => ({ status: 'Retry', jobs: [{ job: '1', status: 'Retry', activeMessage: 91, retry }] })
const mapped = (assign: string, output: string): Story => new Story({ rules: byClass('I', 'Site.Map'), assigns: [assign] })
  .routed('rule#1(class):when#1', 'send:Lab:Site.Map').body('2', output).request('Router', 'Lab', { bodyId: '2' })

export const TIMEOUT = 'ERROR <Ens>ErrTCPTerminatedReadTimeoutExpired: TCP Read timeout (5) expired waiting for terminator 28, data received ='
export const misrouted = (): Story => new Story({ rules: byClass('INPATIENT') })
  .routed('rule#1(class):otherwise', 'send:Ward:').request('Router', 'Ward')

/** For each cause: records that show it, its subject, and the causes that follow from it. */
export const STORIES: Record<CauseId, [tell: () => Story, subject: Subject, also?: CauseId[]]> = {
  credentials_refused: [() => new Story().toLab(FAILED).log('Lab', httpLog(401)), LAB],
  sender_duplicate: [() => new Story().toLab().other(200, admission()), {}],
  intake_error: [() => new Story().missing('adt7.hl7').log('In', 'ERROR #5005: Cannot open file \'adt7.hl7\'', { sessionId: null }), { item: 'In' }],
  refused_after_accept: [() => new Story().toLab().other(200, ack('AE', 'MSG1')), LAB],
  failure_recorded_as_success: [
    () => new Story({ lab: { ReplyCodeActions: ':?E=W' } }).toLab().log('Lab', replyLog('AE', 'W'), { type: 'warning' }), LAB, ['content_refused']
  ],
  framing_mismatch: [() => new Story().toLab(FAILED).log('Lab', `${TIMEOUT}'${ack('AA', 'MSG1')}'`), LAB],
  code_error: [() => new Story().routed('rule#1(class):when#1', 'send:Lab:Site.Map').log('Router',
    'ERROR <Ens>ErrGeneral: Not routing to target(s) \'Lab\' because of error in Transform \'Site.Map\' : ERROR <Ens>ErrException: <UNDEFINED>x'), ROUTER],
  queue_blocked: [() => new Story().toLab(QUEUED).log('Lab', replyLog('AR', 'RF', 'MSG0'), { sessionId: 90 })
    .reading(100, retrying(20)).reading(110, retrying(22)), LAB],
  lookup_miss: [() => mapped('<assign property=\'target.{PV1:2}\' value=\'..Lookup("Classes",source.{PV1:2})\'/>', admission('MSG1', ''))
    .with(({ definitions }) => definitions.lookups.push({ ref: 'lookup:Classes', name: 'Classes', entries: [['O', 'OUT']] })), { table: 'Classes', key: 'I' }],
  outcome_unknown: [() => new Story().toLab(FAILED).log('Lab', `${TIMEOUT}''`), LAB],
  rule_mismatch: [misrouted, { item: 'Router', rule: 'Site.Rule' }],
  schema_mismatch: [() => new Story().routed('', null).log('Router',
    'ERROR <Ens>ErrGeneral: Not forwarding message 100 because of validation failure: ERROR <EnsEDI>ErrMapRequired: Missing PV1'), ROUTER],
  transform_damage: [
    () => mapped('<assign property=\'target.{PID:5}\' value=\'source.{PID:5}\'/>', admission().replace('^Patient', '^Pat')),
    { transform: 'Site.Map', field: 'PID:5' }
  ],
  job_hung: [() => new Story().toLab(QUEUED).reading(100).reading(110), LAB],
  destination_unreachable: [() => new Story().toLab(FAILED).log('Lab', 'ERROR #6059: Unable to open TCP/IP socket to server lab.test:1'), LAB],
  resource_exhausted: [() => new Story().toLab(FAILED).log('Lab', 'ERROR <Ens>ErrException: <FILEFULL>zSave+3'), {}],
  wrong_setting: [
    () => new Story().toLab().with(({ intent }) => intent.settings.push({ item: 'Lab', setting: 'Port', value: '7' })), { item: 'Lab', setting: 'Port' }
  ],
  item_disabled: [() => new Story({ labEnabled: false }).toLab(QUEUED), LAB],
  ack_mismatch: [() => new Story().toLab().reply(ack('AA', 'MSG0')), LAB],
  source_data_wrong: [() => new Story().routed('rule#1(class):otherwise', 'send:Ward:', admission('MSG1', 'O')).request('Router', 'Ward')
    .with(({ intent }) => intent.corrections.push({ field: 'PV1:2', value: 'I', by: 'admissions' })), { field: 'PV1:2' }],
  content_refused: [() => new Story().toLab({ status: 'suspended' }).log('Lab', replyLog('AE', 'S')), LAB],
  no_rule_applied: [() => new Story({ rules: byClass('I').map(rule => ({ ...rule, constraints: { docName: 'ORU_R01' } })) }).routed('', ''), ROUTER],
  filtered: [
    () => new Story({ rules: [{ name: 'drop', clauses: [{ when: 'HL7.{PV1:2}="I"' }] }, ...byClass('I')] }).routed('rule#1(drop):when#1', ''), ROUTER
  ],
  dead_connection: [() => new Story({ lab: { GetReply: '0' } }).toLab().receipt('absent')
    .log('Lab', 'ERROR <Ens>ErrOutConnectionLost: Lost TCP connection to lab.test:1', { sessionId: 110, time: at(20) }), LAB],
  out_of_order: [() => new Story().toLab({ processed: at(30) }).other(200, admission('MSG2'))
    .request('Router', 'Lab', { id: 201, sessionId: 200, processed: at(6) }, 'related'), LAB],
  duplicate_route: [
    () => new Story({ rules: [{ name: 'both', clauses: [{ when: '1', send: [{ target: 'Lab,Ward' }] }] }], ward: { IPAddress: 'lab.test', Port: '1' } })
      .routed('rule#1(both):when#1', 'send:Lab:;send:Ward:').request('Router', 'Lab').request('Router', 'Ward'), LAB
  ],
  downstream_fallback: [() => new Story().toLab(FAILED).log('Lab', httpLog(503)).request('Router', 'Ward', { created: at(2), processed: at(3) }), LAB],
  never_received: [() => new Story().missing(), {}],
  destination_busy: [() => new Story().toLab(FAILED).log('Lab', httpLog(503)), LAB],
  unknown_target: [() => new Story({ rules: [{ name: 'all', clauses: [{ when: '1', send: [{ target: 'Labb' }] }] }] })
    .routed('rule#1(all):when#1', 'send:Labb:')
    .log('Router', 'ERROR <Ens>ErrBusinessDispatchNameNotRegistered: Business dispatch name \'Labb\' is not registered to run'),
  { item: 'Router', target: 'Labb' }],
  no_fault: [() => new Story().toLab().reply(ack('AA', 'MSG1')), {}]
}
