import { classText, productionClass, ruleClass, type RuleText } from '../../fixtures/sandbox/classes.ts'
import { mergeDefinitions, parseDefinitions } from '../../production/model/definitions/parse.ts'
import { noIntent, type Evidence } from '../../production/model/evidence.ts'
import { bodyRef, HL7_CLASS, type Body, type Header, type HostState, type LogRow, type Receipt } from '../../production/model/records.ts'
import { survey } from '../../verifier/survey.ts'
import type { CauseId } from '../../verifier/types.ts'

export const SESSION = 100
export const at = (seconds: number): string => new Date(Date.UTC(2026, 10, 20, 8) + seconds * 1000).toISOString()

export const admission = (id = 'MSG1', patientClass = 'I', more = ''): string =>
  `MSH|^~\\&|PAS|SYNTH|IRIS|HOSP|20261120080000||ADT^A01|${id}|P|2.5\rEVN|A01\rPID|1||SYN77||Synthetic^Patient${more}\rPV1|1|${patientClass}\r`

export const ack = (code: string, id: string, text = ''): string => `MSH|^~\\&|LAB|SIM|IRIS|HOSP|20261120||ACK|A1|P|2.5\rMSA|${code}|${id}|${text}\r`

/** What an HL7 operation logs about a reply. */
export const replyLog = (code: string, action: string, id = 'MSG1', text = ''): string =>
  `${action === 'W' ? 'Warning on' : 'ERROR <Ens>ErrGeneral: Quitting with error on'} HL7 Message body 1@EnsLib.HL7.Message / 1 because ` +
  `response 2@EnsLib.HL7.Message / 2 MSA code '${code}' matched ReplyCodeActions 1 : ':?E=${action}', ` +
  `resulting in Action code ${action} : ${ack(code, id, text)}`

export const httpLog = (status: number, body = ''): string =>
  `ERROR <Ens>ErrHTTPStatus: Received non-OK status ${status} from remote HTTP server: 'HTTP/1.1 ${status} No' : ${body}`

export const byClass = (value: string, transform?: string): RuleText[] => [{
  name: 'class',
  clauses: [{ when: `HL7.{PV1:2}="${value}"`, send: [{ target: 'Lab', ...(transform && { transform }) }] }, { send: [{ target: 'Ward' }] }]
}]

type Settings = Record<string, string>
interface Setup { rules?: RuleText[], lab?: Settings, ward?: Settings, labEnabled?: boolean, assigns?: string[] }

/** Records written by hand, for a production in which `In` sends to `Router`, and that to `Lab` or `Ward`. Intent names `Lab`. */
export class Story {
  evidence: Evidence
  private lastId = SESSION - 1

  constructor ({ rules = byClass('I'), lab = {}, ward = {}, labEnabled = true, assigns = [] }: Setup = {}) {
    const operation = 'EnsLib.HL7.Operation.TCPOperation'
    const classes = [ruleClass('Site.Rule', rules), productionClass('Site.Production', [
      { name: 'In', className: 'EnsLib.HL7.Service.TCPService', host: { TargetConfigNames: 'Router' } },
      { name: 'Router', className: 'EnsLib.HL7.MsgRouter.RoutingEngine', host: { BusinessRuleName: 'Site.Rule', Validation: '' } },
      { name: 'Lab', className: operation, enabled: labEnabled, adapter: { IPAddress: 'lab.test', Port: '1', ...lab } },
      { name: 'Ward', className: operation, adapter: { IPAddress: 'ward.test', Port: '2', ...ward } }
    ]), classText('Site.Map Extends Ens.DataTransformDTL', 'DTL', [
      `<transform sourceClass='${HL7_CLASS}' targetClass='${HL7_CLASS}' create='copy'>`, ...assigns, '</transform>'
    ])]
    const records = (): Evidence['related'] => ({ headers: { rows: [] }, logs: { rows: [] }, bodies: { rows: [] } })
    this.evidence = {
      version: 1,
      origin: { kind: 'exports', instance: 'test', namespace: 'TEST', production: 'Site.Production', utcOffsetMinutes: 0 },
      gatheredAt: at(600),
      scope: { sessionId: SESSION, id: null, window: null },
      intent: { ...noIntent(), expected: ['Lab'] },
      session: { ...records(), ruleLogs: { rows: [] }, io: { rows: [] } },
      related: records(),
      nearby: { window: { from: at(-600), to: at(600) }, headers: { rows: [] }, logs: { rows: [] } },
      search: null,
      definitions: { ...mergeDefinitions(...classes.map(text => parseDefinitions(text, 'test.cls'))), defaults: [] },
      readings: { rows: [] },
      receipts: { rows: [] },
      oldest: { headers: at(-9000), logs: at(-9000), ruleLogs: at(-9000) }
    }
  }

  /** The inbound message and, unless `returnValue` is null, the router's rule log. */
  routed (reason: string, returnValue: string | null, text = admission()): this {
    this.body('1', text).request('In', 'Router', { targetType: 'process' })
    const common = { ref: 'rulelog:1', id: 1, sessionId: SESSION, time: at(0), ruleName: 'Site.Rule', ruleSet: '', isError: false, errorText: '' }
    if (returnValue !== null) this.evidence.session.ruleLogs.rows.push({ ...common, reason, returnValue, item: 'Router', headerId: SESSION })
    return this
  }

  toLab (header: Partial<Header> = {}): this {
    return this.routed('rule#1(class):when#1', 'send:Lab:').request('Router', 'Lab', header)
  }

  /** No message was found, in a complete search. */
  missing (id = 'MSG1'): this {
    const { window } = this.evidence.nearby
    this.evidence.scope = { sessionId: null, id, window }
    this.evidence.search = { ref: 'search', id, method: 'scan', window, complete: true, sessionIds: [] }
    return this
  }

  request (source: string, target: string, header: Partial<Header> = {}, into: 'session' | 'related' | 'nearby' = 'session'): this {
    const id = header.id ?? ++this.lastId
    this.evidence[into].headers.rows.push({
      ref: `header:${id}`,
      id,
      sessionId: SESSION,
      type: 'request',
      status: 'completed',
      source,
      target,
      sourceType: 'unknown',
      targetType: 'operation',
      created: at(0),
      processed: at(1),
      isError: false,
      errorText: '',
      correspondingId: null,
      returnQueue: '',
      bodyClass: HL7_CLASS,
      bodyId: '1',
      description: '',
      ...header
    })
    return this
  }

  body (id: string, text: string, into: 'session' | 'related' = 'session', cut = false): this {
    const body: Body = { kind: 'hl7', docType: '2.5:ADT_A01', text, ref: bodyRef(HL7_CLASS, id), className: HL7_CLASS, id, cut }
    this.evidence[into].bodies.rows.push(body)
    return this
  }

  /** Another session's inbound message. */
  other (sessionId: number, text: string, cut = false): this {
    return this.body(`${sessionId}`, text, 'related', cut)
      .request('In', 'Router', { id: sessionId, sessionId, bodyId: `${sessionId}`, created: at(5), targetType: 'process' }, 'related')
  }

  reply (text: string): this {
    return this.body('reply', text).request('Lab', 'Router', { type: 'response', correspondingId: SESSION + 1, bodyId: 'reply', created: at(1) })
  }

  log (item: string, text: string, row: Partial<LogRow> = {}): this {
    const { session, nearby } = this.evidence
    const id = session.logs.rows.length + nearby.logs.rows.length + 1
    const whole: LogRow = {
      ref: `log:${id}`, id, type: 'error', time: at(1), item, sessionId: SESSION, messageId: null, job: '1', sourceClass: '', sourceMethod: '', text, ...row
    }
    const { rows } = whole.sessionId === SESSION ? session.logs : nearby.logs
    rows.push(whole)
    return this
  }

  receipt (status: Receipt['status'], copies: number | null = null): this {
    this.evidence.receipts.rows.push({ ref: 'receipt:Lab:MSG1', target: 'Lab', id: 'MSG1', status, copies, time: null, via: 'http', text: '' })
    return this
  }

  reading (seconds: number, state: Partial<HostState> = {}): this {
    const { rows } = this.evidence.readings
    const host: HostState = {
      item: 'Lab', type: 'operation', status: 'OK', adapterState: '', lastActivity: at(0), completed: 5, queued: 1, queueHead: [], jobs: [], ...state
    }
    rows.push({ ref: `reading:${rows.length + 1}`, time: at(seconds), production: 'running', hosts: [host] })
    return this
  }

  with (change: (evidence: Evidence) => unknown): this {
    change(this.evidence)
    return this
  }

  holding (): CauseId[] {
    return survey(this.evidence).holding.map(finding => finding.cause)
  }

  /** What would settle a cause that is open. Undefined when it is not open. */
  needs (cause: CauseId): string | undefined {
    return survey(this.evidence).open.find(open => open.cause === cause)?.needs.join(' ')
  }
}
