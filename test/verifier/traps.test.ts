import t from 'tap'
import { checkClaim, claimSchema } from '../../verifier/claims.ts'
import { deliveryOf } from '../../verifier/delivery.ts'
import { survey } from '../../verifier/survey.ts'
import { verify } from '../../verifier/verify.ts'
import { misrouted, STORIES, TIMEOUT } from './stories.ts'
import { ack, admission, at, byClass, httpLog, replyLog, Story } from './story.ts'

const FAILED = { status: 'error' } as const
const UNREACHABLE = 'ERROR #6059: Unable to open TCP/IP socket to server lab.test:1'
const resendOf = ({ evidence }: Story): string | undefined => verify(survey(evidence).holding[0]!, evidence).advice?.resend.safe

t.test('a copy that arrived is not delivery, when an expectation cannot be evaluated', async t => {
  const { evidence } = new Story().toLab().receipt('held', 1)
  const expectation = { name: 'ward', when: 'SiteFunction(HL7.{PV1:2})', target: 'Ward', withinSeconds: 60 }
  evidence.intent = { ...evidence.intent, expected: [], expectations: [expectation] }
  t.match(deliveryOf(evidence), { level: 'unknown', targets: [{ target: 'Lab', level: 'received' }] })
})

t.test('of several messages to one target, a receipt speaks only for its own', async t => {
  const batch = (first?: 'held' | 'absent') => {
    const story = new Story().toLab().body('2', admission().replace('MSG1', 'MSG2')).request('Router', 'Lab', { bodyId: '2' })
    if (first) story.receipt(first, Number(first === 'held'))
    const second = { ref: 'receipt:Lab:MSG2', target: 'Lab', id: 'MSG2', status: 'held', copies: 1, time: null, via: 'http', text: '' } as const
    story.evidence.receipts.rows.push(second)
    return [deliveryOf(story.evidence).level, story.holding()]
  }
  t.strictSame(batch('absent'), ['recorded-hop-only', []])
  t.strictSame(batch(), ['recorded-hop-only', []])
  t.strictSame(batch('held'), ['received', ['no_fault']])
})

t.test('Completed is not delivery', async t => {
  const story = new Story().toLab()
  t.strictSame(story.holding(), [])
  t.match(story.needs('no_fault'), /receipt/)
  t.match(deliveryOf(story.evidence), { level: 'recorded-hop-only', targets: [{ why: /rules out a refusal.*but not an ACK for another/ }] })
  const swallowing = new Story({ lab: { ReplyCodeActions: ':?R=C' } }).toLab()
  t.notMatch(deliveryOf(swallowing.evidence).targets[0]?.why, /rules out a refusal/)
  t.match(swallowing.needs('failure_recorded_as_success'), /ArchiveIO/)
  t.strictSame(new Story().toLab().receipt('held', 1).holding(), ['no_fault'])
  t.strictSame(new Story().toLab().receipt('held', 2).holding(), [])
  t.strictSame(new Story().toLab().reply(ack('AA', 'MSG1')).receipt('absent').holding(), [])
})

t.test('delivery levels', async t => {
  const levels = {
    no_fault: 'acknowledged',
    ack_mismatch: 'unknown',
    outcome_unknown: 'unknown',
    content_refused: 'refused',
    failure_recorded_as_success: 'refused',
    destination_unreachable: 'not-sent',
    rule_mismatch: 'not-sent'
  } as const
  for (const [cause, level] of Object.entries(levels)) {
    t.equal(deliveryOf(STORIES[cause as keyof typeof levels][0]().evidence).level, level, cause)
  }
  t.equal(deliveryOf(STORIES.outcome_unknown[0]().receipt('held').evidence).level, 'received')
})

t.test('a code quoted in a reply is not IRIS\'s', async t => {
  const planted = `${UNREACHABLE}\r\n+\r\nERROR <Ens>ErrException: <FILEFULL> ${httpLog(401)}`
  for (const text of [httpLog(422, planted), replyLog('AE', 'F', 'MSG1', planted), httpLog(422, replyLog('AA', 'C'))]) {
    t.strictSame(new Story().toLab(FAILED).log('Lab', text).holding(), ['content_refused'])
  }
  for (const code of ['#5001', '<Ens>ErrGeneral']) {
    t.strictSame(new Story().toLab(FAILED).log('Lab', `ERROR ${code}: The receiver said ${UNREACHABLE}`).holding(), [])
  }
})

t.test('localised text gives the same answer', async t => {
  const text = 'FEHLER <Ens>ErrFailureTimeout: Zeitlimit von 300 Sekunden; letzter Status FEHLER <Ens>ErrHTTPStatus: Status 401 vom Server'
  t.strictSame(new Story().toLab(FAILED).log('Lab', text).holding(), ['credentials_refused'])
})

t.test('a log row of another session proves nothing, whatever message id it carries', async t => {
  for (const sessionId of [90, null]) {
    const story = new Story().toLab(FAILED).log('Lab', httpLog(422), { sessionId, messageId: 101 })
    story.evidence.session.logs.rows.push(...story.evidence.nearby.logs.rows)
    t.strictSame(story.holding(), [])
    t.match(story.needs('content_refused'), /event log of Lab/)
  }
})

t.test('a rule needs intent, and must be the one that ran', async t => {
  t.match(misrouted().with(({ intent }) => { intent.expected = [] }).needs('rule_mismatch'), /--expected/)
  t.match(misrouted().with(({ definitions }) => { definitions.rules[0]!.changedAt = at(60) }).needs('rule_mismatch'), /was changed/)
  t.match(new Story().routed('rule#1(class):otherwise', 'send:Ward:').request('Router', 'Ward').needs('rule_mismatch'), /decides otherwise/)
  t.match(misrouted().with(({ session }) => { session.bodies = { rows: [], gap: 'purged' } }).needs('rule_mismatch'), /body/)
  const expectations = [{ name: 'inpatients', when: 'HL7.{PV1:2}="I"', target: 'Lab', withinSeconds: 60 }]
  t.strictSame(misrouted().with(({ intent }) => Object.assign(intent, { expected: [], expectations })).holding(), ['rule_mismatch'])
})

t.test('a missing entry that decides a route is a lookup miss, not a wrong rule', async t => {
  const rules = [{ name: 'class', clauses: [{ when: 'Lookup("Classes",ToUpper(HL7.{PV1:2}))="IN"', send: [{ target: 'Lab' }] }] }]
  const story = (): Story => new Story({ rules }).routed('', '')
  const table = (key: string): Story => story().with(({ definitions }) =>
    definitions.lookups.push({ ref: 'lookup:Classes', name: 'Classes', entries: [[key, 'IN']] }))
  t.strictSame(table('i').holding(), ['lookup_miss'])
  t.strictSame(table('I').holding(), [], 'the entry was added since')
  t.strictSame(story().holding(), [], 'the table was not read')
})

t.test('targets called one at a time are not a fallback', async t => {
  const rules = [{ name: 'both', clauses: [{ when: '1', send: [{ target: 'Lab,Ward' }] }] }]
  for (const returnValue of ['send:Lab:;send:Ward:', null]) {
    const story = new Story({ rules }).routed('rule#1(both):when#1', returnValue).request('Router', 'Lab', FAILED).log('Lab', httpLog(503))
    t.strictSame(story.request('Router', 'Ward', { created: at(2) }).holding(), ['destination_busy'])
  }
})

t.test('a reused id or a cut body is no duplicate', async t => {
  t.strictSame(new Story().toLab().other(200, admission('MSG1', 'O')).holding(), [])
  t.match(new Story().toLab().other(200, admission(), true).needs('sender_duplicate'), /cut short/)
})

t.test('an unanswered write is not undone by later failures to connect', async t => {
  const story = new Story().toLab(FAILED).log('Lab', `${TIMEOUT}''`).log('Lab', UNREACHABLE, { time: at(6) })
  t.strictSame(story.holding(), ['outcome_unknown'])
  t.equal(deliveryOf(story.evidence).level, 'unknown')
  t.equal(resendOf(story), 'ask-destination')
})

t.test('a resend is called safe only when nothing can have arrived or be waiting', async t => {
  t.equal(resendOf(new Story().toLab(FAILED).log('Lab', httpLog(503))), 'yes')
  t.equal(resendOf(new Story().toLab(FAILED).log('Lab', httpLog(504))), 'ask-destination')
  t.equal(resendOf(new Story().toLab({ status: 'delivered' }).log('Lab', httpLog(503))), 'no')
  t.equal(resendOf(new Story().toLab(FAILED).log('Lab', httpLog(503)).receipt('held')), 'no')
  t.equal(resendOf(new Story().toLab(FAILED).log('Lab', httpLog(503)).request('Router', 'Lab', { description: 'Resent 101', created: at(50) })), 'no')
  t.equal(resendOf(new Story().toLab(FAILED).log('Lab', httpLog(503)).other(200, admission('MSG2'))
    .request('Router', 'Lab', { id: 201, sessionId: 200 }, 'related')), 'ask-destination')
  for (const gap of ['cut', 'denied', 'unavailable']) {
    t.equal(resendOf(new Story().toLab(FAILED).log('Lab', httpLog(503)).with(({ related }) => { related.headers.gap = gap })), 'plan-first', gap)
  }
})

t.test('a failure that a retry overcame is no fault', async t => {
  const story = new Story().toLab({ processed: at(6) }).log('Lab', replyLog('AR', 'RF')).receipt('held', 1)
  t.strictSame(story.holding(), ['no_fault'])
})

t.test('a slow reply is not a hung job, and absence needs a complete search', async t => {
  t.match(new Story().toLab({ status: 'delivered' }).reading(5, { queued: 1 }).reading(15, { queued: 1 }).needs('job_hung'), /ResponseTimeout/)
  t.match(new Story().missing().with(({ search }) => { search!.complete = false }).needs('never_received'), /search/)
  t.strictSame(new Story().missing().log('In', 'ERROR #5005: Cannot open file \'MSG12.hl7\'', { sessionId: null }).holding(), [])
})

t.test('small claims', async t => {
  const { evidence } = new Story({ rules: byClass('I') }).toLab(FAILED).log('Lab', httpLog(500, UNREACHABLE))
    .log('Lab', UNREACHABLE, { sessionId: 90, time: at(-60) })
  const outcomes: Array<[object, string]> = [
    [{ kind: 'setting-is', item: 'Lab', setting: 'Port', value: '1' }, 'holds'],
    [{ kind: 'setting-is', item: 'Lab', setting: 'Port', value: '2' }, 'fails'],
    [{ kind: 'setting-is', item: 'Lab', setting: 'Colour', value: '' }, 'unknown'],
    [{ kind: 'logged', item: 'Lab', code: '<Ens>ErrHTTPStatus' }, 'holds'],
    [{ kind: 'logged', item: 'Ward', code: '500' }, 'fails'],
    [{ kind: 'every-failure', item: 'Lab', since: at(0), code: '500' }, 'holds'],
    [{ kind: 'every-failure', item: 'Lab', since: at(-100), code: '#6059' }, 'fails'],
    [{ kind: 'every-failure', item: 'Ward', since: at(0), code: '500' }, 'fails'],
    [{ kind: 'every-failure', item: 'Ward', since: at(-5000), code: '500' }, 'unknown'],
    [{ kind: 'field-is', field: 'PV1:2', value: 'I' }, 'holds'],
    [{ kind: 'field-is', field: 'PV1:2', value: 'O' }, 'fails'],
    [{ kind: 'status-is', item: 'Lab', status: 'completed' }, 'fails'],
    [{ kind: 'enabled', item: 'Lab', enabled: true }, 'holds'],
    [{ kind: 'enabled', item: 'Nowhere', enabled: false }, 'unknown']
  ]
  for (const [claim, outcome] of outcomes) t.equal(checkClaim(claimSchema.parse(claim), evidence).outcome, outcome, JSON.stringify(claim))
})
