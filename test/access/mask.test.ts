import fc from 'fast-check'
import t from 'tap'
import { createMask, redactSecrets } from '../../harness/access/mask.ts'
import { field } from '../../production/model/hl7/message.ts'
import { isMasked, quote } from '../../production/model/sensitive.ts'

const mask = createMask({ key: Buffer.alloc(32, 1), plainFields: ['Priority'] })
const holds = (t, name: string, property) => t.doesNotThrow(() => fc.assert(property, { seed: 11, numRuns: 300 }), name)
const dots = (text: string) => text.replace(/‹[a-z]{13}›/g, '•')

const name = fc.oneof(fc.stringMatching(/^Zq[a-z]{3,10}$/), fc.stringMatching(/^[1-9]\d{6,11}$/), fc.constantFrom('Müller', '王芳', 'Иванов', 'O\'Brien', 'Will'))
const hl7 = (text: string) => ({ kind: 'hl7', docType: '2.5:ADT_A01', text })
const HEADER = 'MSH|^~\\&|PAS|NORTH|HUB|HQ|20261120080000||ADT^A01|M1|P|2.5\r'

t.test('laws', async t => {
  holds(t, 'a value masks alike in a body, a property, a log, a quotation and a lookup table', fc.property(name, value => {
    const masked = mask({
      body: hl7(`${HEADER}PID|1||||${value}`),
      record: { kind: 'fields', fields: { Name: value } },
      log: { text: value },
      sentence: quote(value),
      table: { ref: 'lookup:Names', entries: [[value, '']] }
    })
    const all = [field(masked.body.text, 'PID:5'), masked.record.fields.Name, masked.log.text, masked.sentence.slice(1, -1), masked.table.entries[0]![0]]
    return new Set(all).size === 1 && isMasked(all[0]!)
  }))
  holds(t, 'values mask equally only when they are equal', fc.property(fc.string(), fc.string(), (a, b) => {
    const { fields } = mask({ kind: 'fields', fields: { a, b, again: a } })
    return fields.a === fields.again && (a === b) === (fields.a === fields.b)
  }))
  holds(t, 'another home masks differently', fc.property(name, value => createMask({ key: Buffer.alloc(32, 2) }).text(value) !== mask.text(value)))
  const around = fc.array(fc.constantFrom(' ', '|', '^', '"', '“', '”', '\r', 'PID|', 'MSH|', ': ', '=', '<', '‹', '›', '\\', 'error ', '(', '&', '/'), { maxLength: 6 })
    .map(parts => parts.join(''))
  holds(t, 'no surroundings free a name in somebody else\'s text', fc.property(around, name, around, (before, value, after) => {
    const text = `${before.replaceAll('MSH|', 'NTE|')}${value}${after}`
    return !JSON.stringify(mask({ errorText: text, sentence: `It said ${quote(text)}.`, body: { kind: 'text', text } })).includes(value)
  }))
  holds(t, 'nor does any place in HL7 outside the header', fc.property(
    fc.constantFrom('PID', 'PV1', 'OBX', 'OBR', 'ORC', 'NTE', 'ERR', 'EVN', 'ZZ1', 'Bad'), fc.nat(30), fc.nat(4), name, (segment, fields, components, value) =>
      !mask(hl7(`${HEADER}${segment}|${'|'.repeat(fields)}${'^'.repeat(components)}${value}`)).text.includes(value)))
  holds(t, 'HL7 keeps its shape', fc.property(fc.stringMatching(/^[\w|^~& ]{0,80}$/), rest => {
    const text = `${HEADER}PID|${rest}`
    return mask(hl7(text)).text.replace(/[^|^~&\r]/g, '') === text.replace(/[^|^~&\r]/g, '')
  }))
  holds(t, 'masking twice changes nothing', fc.property(around, name, around, (before, value, after) => {
    const once = mask({ text: `${before} ${value} ${after}`, body: hl7(`${HEADER}PID|1||${value}`) })
    return JSON.stringify(mask(once)) === JSON.stringify(once)
  }))
  holds(t, 'any JSON is taken, and left as it was', fc.property(fc.jsonValue(), value => {
    const before = JSON.stringify(value)
    mask({ value, other: value })
    return JSON.stringify(value) === before
  }))
})

t.test('what an engineer needs stays readable', async t => {
  for (const text of [
    'ERROR <Ens>ErrFailureTimeout: FailureTimeout of 15 seconds exceeded',
    'ERROR #6059: Unable to open TCP/IP socket to server',
    'ERROR <Ens>ErrHTTPStatus: Received non-OK status 422 from remote HTTP server',
    '<UNDEFINED>Transform+3^Site.ToLab.1',
    'Patient is not registered'
  ]) t.equal(mask.text(text), text)
  t.equal(dots(mask.text('Patient Zqfamily (700123) is not registered')), 'Patient • (•) is not registered')
  t.equal(dots(mask(hl7(`${HEADER}PID|1||700123^^^NORTH||Zqfamily^Zqgiven\rPV1|1|I`)).text), `${HEADER}PID|1||•^^^•||•^•\rPV1|1|I`)
  t.equal(dots(mask({ item: 'To St John', text: 'To St John refused John' }).text), 'To St John refused •')
})

t.test('a field is readable when it is declared plain, or unmasked for one call', async t => {
  t.match(mask({ kind: 'fields', fields: { Priority: 'URGENT', Payer: 'Zqpayer' } }).fields, { Priority: 'URGENT', Payer: /^‹/ })
  t.equal(dots(mask(hl7('PID|1||700123|||||F'), { unmask: ['PID:8'] }).text), 'PID|1||•|||||F')
})

t.test('settings and rules are readable, but for free text and literals about a person', async t => {
  const settings = Object.entries({ Port: '6600', TargetConfigNames: 'A,B', URL: '/bills?patient=700123', Contact: 'Zqcontact', Tries: '3' })
    .map(([name, value]) => ({ target: 'Host', name, value }))
  const values = (options?) => mask({ ref: 'item:A', name: 'A', settings }, options).settings.map(({ value }) => dots(value))
  t.strictSame(values(), ['6600', 'A,B', '/bills?patient=•', '•', '3'])
  t.equal(values({ unmask: ['setting:Contact'] })[3], 'Zqcontact')
  const condition = 'HL7.{PIDgrp.PID:3(1).1}="700123" && Contains(HL7.{PID:PatientName},"Zqfamily") && HL7.{PID:8}="F" && HL7.{MSH:4}="NORTH"'
  t.equal(dots(mask({ condition }).condition), condition.replace('700123', '•').replace('Zqfamily', '•'))
  t.match(mask({ condition }, { unmask: ['PID:3'] }).condition, '700123')
})

t.test('the value that a finding would put into a rule came from the message', async t => {
  const proposal = { kind: 'edit-rule', rule: 'Site.Rule', from: 'RUSH', to: 'URGENT' }
  t.strictSame(mask({ proposal, proposedFrom: [{ field: 'Priority', value: 'URGENT' }] }).proposal, proposal)
  t.notMatch(JSON.stringify(mask({ proposal, proposedFrom: [{ field: 'Payer', value: 'URGENT' }] })), 'URGENT')
})

t.test('in foreign JSON, names of properties stay and names of people go', async t => {
  const keys = Object.keys(mask({ value: { beds: 1, OrderId: 1, Zqfamily: 1, McZqfamily: 1, ZQFAMILY_JO: 1 } }).value)
  t.strictSame(keys.map(dots), ['beds', 'OrderId', '•', '•', '•'])
})

t.test('secrets go even where patient data is shown', async t => {
  for (const holder of [
    'https://user:s3cret@example.test/', 'Authorization: Bearer s3cret-s3cret', '{"apiKey": "s3cret"}', '/x?token=s3cret&a=1',
    '<Setting Target="Adapter" Name="Password">s3cret</Setting>', { name: 'ClientSecret', value: 's3cret' }, ['Cookie', 's3cret'],
    { setting: 'Password', was: 's3cret', to: 's3cret' }, new Error('password=s3cret')
  ]) t.notMatch(JSON.stringify(redactSecrets(holder)), 's3cret')
  t.strictSame(redactSecrets({ password: '', passwordFile: 'a', text: 'Zqfamily' }), { password: '', passwordFile: 'a', text: 'Zqfamily' })
})

t.test('an embedded document is one token', async t => {
  t.equal(dots(mask(hl7(`${HEADER}OBX|1|ED|||^^^^${'QUJD'.repeat(5_000_000)}`)).text), `${HEADER}OBX|1|ED|||^^^^•`)
})
