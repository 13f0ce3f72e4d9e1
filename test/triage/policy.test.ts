import fc from 'fast-check'
import t from 'tap'
import { isWithin } from '../../harness/triage/interfaces.ts'
import { retryDelaySeconds, ruleOn, waitSecondsOf } from '../../harness/triage/policy.ts'
import { normalisationsOf, readingsOf, repairsFor } from '../../harness/triage/repairs.ts'
import { policySettings } from '../../harness/triage/settings.ts'
import { gistOf, replyOf } from '../../harness/triage/sighting.ts'
import { readError } from '../../production/model/errors.ts'

const SEED = { seed: 6, numRuns: 2000 }
const rules = {
  ...policySettings.parse({
    automatic: ['retry', 'escalate'],
    normalisableFields: ['Currency', 'Unit'],
    allowedValues: { Currency: ['EUR', 'USD'], Unit: ['mg', 'Mg', '10'], Ward: ['W1'] },
    aliases: { Currency: { EURO: 'EUR' } }
  }),
  protectedFields: ['OrderId', 'PID:3']
}
const asked = { by: 'checks', action: 'retry', patch: [], confidence: 1, verified: true, resends: 0, waitSeconds: 0 }
const fix = (field, before, after) => ({ action: 'fix', patch: [{ field, before, after }] })
const body = fields => ({ kind: 'fields', ref: 'body:A:1', className: 'A', id: '1', cut: false, fields })

for (const [name, request, policy, why] of [
  ['a verified retry', {}, 'execute', /automatic/],
  ['an alias', fix('Currency', 'EURO', 'EUR'), 'execute', /normalises/],
  ['case and spacing', fix('Currency', ' u sd', 'USD'), 'execute', /normalises/],
  ['another currency, however certain', fix('Currency', 'EURO', 'USD'), 'approval', /more than a normalisation/],
  ['a normalisation of a field that is not listed', fix('Ward', 'w1', 'W1'), 'approval', /may not be normalised/],
  ['a date', fix('Date', '21/11/2026', '2026-11-21'), 'approval', /more than a normalisation/],
  ['an unverified retry', { verified: false }, 'approval', /verified/],
  ['low confidence', { confidence: 0.69 }, 'approval', /confidence/],
  ['a proved copy', { action: 'discard' }, 'approval', /never discarded/],
  ['a discard on a hunch', { action: 'discard', verified: false }, 'escalate', /proved copy/],
  ['an unknown action', { action: 'delete' }, 'escalate', /not an action/],
  ['a confidence that is no number', { confidence: NaN }, 'escalate', /between/],
  ['a fix without a patch', { action: 'fix' }, 'escalate', /at least one field/],
  ['a retry that carries a patch', { ...fix('Currency', 'eur', 'EUR'), action: 'retry' }, 'escalate', /no other action/],
  ['a value that is not allowed', fix('Currency', 'EURO', 'XXX'), 'escalate', /not an allowed value/],
  ['an invented value', fix('Amount', '-120', '120'), 'escalate', /Nothing on record/],
  ['a date with two readings', fix('Date', '03/04/2026', '2026-04-03'), 'escalate', /two ways/],
  ['a code with two readings', fix('Unit', 'MG', 'mg'), 'escalate', /two ways/],
  ['a protected field, even from a person', { ...fix('orderid', 'A', 'B'), by: 'person' }, 'escalate', /protected/],
  ['part of a protected field', { ...fix('PID:3(2).1', 'A', 'B'), by: 'person' }, 'escalate', /protected/],
  ['a person\'s impossible date', { ...fix('Date', '21/11/2026', '2026-11-31'), by: 'person' }, 'escalate', /not a date/],
  ['a person\'s reading of a date', { ...fix('Date', '03/04/2026', '2026-04-03'), by: 'person' }, 'approval', /key/],
  ['a fourth resend', { resends: 3 }, 'escalate', /3 resends/],
  ['a wait past the longest delay', { waitSeconds: 3601 }, 'escalate', /wait of more/]
] as const) t.match(ruleOn({ ...asked, ...request }, rules), { policy, why }, name)

const requests = fc.record({
  by: fc.constantFrom('checks', 'agent', 'person'),
  action: fc.constantFrom('retry', 'fix', 'fix', 'discard', 'escalate', 'RETRY'),
  patch: fc.array(fc.record({
    field: fc.constantFrom('Currency', 'Currency', 'Unit', 'OrderId', '__proto__'),
    before: fc.constantFrom('EURO', 'eur', 'usd', 'MG', '1 0', 'EUR'),
    after: fc.constantFrom('EUR', 'USD', 'mg', '10')
  }), { maxLength: 2 }),
  confidence: fc.constantFrom(0, 0.7, 1, 2),
  verified: fc.boolean(),
  resends: fc.nat(4),
  waitSeconds: fc.constantFrom(0, 30, 9999)
})

t.test('whatever is asked, only a verified retry or a known normalisation is executed, and by default nothing is', async t => {
  const defaults = { ...policySettings.parse({}), protectedFields: [] }
  let executed = 0
  fc.assert(fc.property(requests, request => {
    if (ruleOn(request, defaults).policy === 'execute') return false
    if (ruleOn(request, rules).policy !== 'execute') return true
    executed++
    return request.verified && request.resends < 3 && ['retry', 'fix'].includes(request.action) &&
      request.patch.every(edit => ['Currency,EURO,EUR', 'Currency,eur,EUR', 'Currency,usd,USD'].includes([edit.field, edit.before, edit.after].join()))
  }), SEED)
  t.ok(executed > 5)
})

t.test('a date is repaired only when it has one reading, and then to the day that was meant', async t => {
  const days = fc.date({ min: new Date('1900-01-01'), max: new Date('2099-12-31'), noInvalidDate: true })
  fc.assert(fc.property(days, fc.boolean(), fc.constantFrom('/', '.', '-'), (date, dayFirst, mark) => {
    const meant = date.toISOString().slice(0, 10)
    const [year, month, day] = meant.split('-')
    const readings = readingsOf([...dayFirst ? [day, month] : [month, day], year].join(mark)).map(reading => reading.date)
    return readings.includes(meant) && readings.length === (Number(day) > 12 || day === month ? 1 : 2)
  }), SEED)
  t.same(['21/11/26', '31/02/2026', '21/11-2026', ''].flatMap(readingsOf), [])
})

t.test('a reply only points at a field', async t => {
  const sent = body({ Currency: 'eur', ShipDate: '21/11/2026' })
  t.match(repairsFor(sent, 'currency: use USD, allowed ["USD"]', rules), [{ field: 'Currency', candidates: ['EUR'] }])
  t.match(repairsFor(sent, 'ship_date must be YYYY-MM-DD', rules), [{ field: 'ShipDate', kind: 'day-first' }])
  t.same(repairsFor(sent, 'ship date is a holiday', rules), [])
  t.same(repairsFor({ ...sent, cut: true }, 'Currency', rules), [], 'a cut body seeds no edit')
  const logged = 'ERROR <Ens>ErrHTTPStatus: Received non-OK status 422 from remote HTTP server: \'HTTP/1.1 422 No\' : Currency'
  t.equal(replyOf(readError(logged)), 'Currency', 'IRIS\'s own words name no field')
  t.same(normalisationsOf('Unit', '1 0', rules), [])
  const hl7 = { ...sent, kind: 'hl7', docType: '', text: 'MSH|^~\\&|A\rPID|1||7|||||f\r' }
  t.match(repairsFor(hl7, 'ERR||PID^1^8|103', { aliases: {}, allowedValues: { 'PID:8': ['F', 'M'] } }), [{ field: 'PID:8', candidates: ['F'] }])
})

t.test('Retry-After is a minimum, in seconds or as a date', async t => {
  t.equal(waitSecondsOf('Fri, 20 Nov 2026 08:02:00 GMT', '2026-11-20T08:00:00.000Z'), 120)
  t.equal(waitSecondsOf('Fri, 20 Nov 2026 07:00:00 GMT', '2026-11-20T08:00:00.000Z'), 0)
  t.same([[0, 0], [0, 30], [1, 30], [9, 0]].map(([resends, waitSeconds]) => retryDelaySeconds({ resends, waitSeconds }, rules)),
    [10, 30, 40, 3600])
})

t.test('replies are alike only in what the message itself supplied', async t => {
  const kinds = [{ className: 'A', idField: 'Id', keyFields: [] }]
  const gist = (reply, Id, Amount) => gistOf(reply, body({ Id, Amount }), kinds)
  t.equal(gist('A-100: -120 at 2026-01-01T08:00:00Z', 'A-100', '-120'), gist('A-101: -75.5 at 2026-01-02T09:00:01Z', 'A-101', '-75.5'))
  t.not(gist('PID-7 missing', 'A-100', '7'), gist('PID-8 missing', 'A-101', '8'))
  t.not(gist('error 1001', 'A-100', '5'), gist('error 1002', 'A-101', '5'))
})

t.test('hours are the server\'s, and may run past midnight', async t => {
  const night = { days: ['sat'], from: '22:00', to: '06:00' }
  const at = time => isWithin(night, Date.parse(time), 'Europe/Rome')
  t.same(['2026-11-21T20:59Z', '2026-11-21T21:00Z', '2026-11-22T04:59Z', '2026-11-22T05:00Z', '2026-11-21T03:00Z'].map(at), [false, true, true, false, false])
  t.ok(isWithin({ from: '08:00', to: '24:00' }, Date.parse('2026-11-21T03:00Z'), 330))
})
