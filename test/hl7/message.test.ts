import { Hl7Message } from '@medplum/core'
import fc from 'fast-check'
import t from 'tap'
import { field, messageTypeOf, splitMessages, withField } from '../../production/model/hl7/message.ts'
import { differences, identityOf, valueOf } from '../../production/model/identity.ts'
import type { Body } from '../../production/model/records.ts'
import { corpusFiles, corpusMessages, hl7, withCorpus } from './corpus.ts'

const ADMIT = hl7('ADT^A08^ADT_A01', 'EVN|A08', 'PID|1||700^^^N&1.2&ISO~800^^^S||TESTER^ANN', 'OBX|1||||a', 'OBX|2||||b')
const body = (text: string, cut = false): Body => ({ kind: 'hl7', docType: '', text, ref: 'body:x:1', className: 'x', id: '1', cut })

/** Every component that the other parser finds, and one past each end, where ours reads something else. */
function disagreements (text: string): string[] {
  const seen = new Map<string, number>()
  return Hl7Message.parse(text.slice(0, -1)).segments.flatMap(segment => {
    seen.set(segment.name, (seen.get(segment.name) ?? 0) + 1)
    const paths: string[] = []
    for (let number = segment.name === 'MSH' ? 3 : 1; number <= segment.fields.length + 1; number++) {
      for (const [repeat, components] of [...segment.getField(number)?.components ?? [], []].entries()) {
        for (const [component, value] of [...components, ''].entries()) {
          const path = `${segment.name}(${seen.get(segment.name)}):${number}(${repeat + 1}).${component + 1}`
          if (field(text, path) !== value) paths.push(path)
        }
      }
    }
    return paths
  })
}

t.test('numeric paths', async t => {
  const expected = {
    'MSH:1': '|', 'MSH:2': '^~\\&', 'MSH:3': 'LAB', 'MSH:9.2': 'A08', 'PID:3': '700^^^N&1.2&ISO', 'PID:3.4.2': '1.2', 'PID:3(2).1': '800', 'OBX(2):5': 'b', 'OBX(3):5': '', 'PV1:2': '', 'PID:40': ''
  }
  t.strictSame(Object.fromEntries(Object.keys(expected).map(path => [path, field(ADMIT, path)])), expected)
  t.throws(() => field(ADMIT, 'PID-3'), { name: 'InputError' })
  t.strictSame([messageTypeOf(ADMIT), messageTypeOf(hl7('ACK'))], ['ADT_A08', 'ACK'])
  t.equal(field('MSH|^|A\rPID|1||7~8&9^x\r', 'PID:3.1.1'), '7~8&9', 'an undeclared delimiter splits nothing')
})

t.test('the scanner reads what @medplum/core reads, under any delimiters', async t => {
  const delimiters = fc.shuffledSubarray([...'|^~\\&#$*!@'], { minLength: 5, maxLength: 5 })
  const messages = delimiters.chain(declared => {
    const fields = fc.string({ unit: fc.constantFrom(...declared, 'a', 'é', ' ', '|', '^', 'PID'), maxLength: 25 })
    const segments = fc.array(fc.tuple(fc.constantFrom('PID', 'OBX', 'Z01'), fields), { maxLength: 5 })
    return fc.tuple(fields, segments).map(([header, rest]) =>
      [`MSH${declared.join('')}${declared[0]}${header}`, ...rest.map(parts => parts.join(declared[0]))].join('\r') + '\r')
  })
  t.equal(fc.check(fc.property(messages, text => disagreements(text).length === 0), { seed: 7, numRuns: 300 }).counterexample, null)
})

t.test('every corpus file is read, as @medplum/core reads it', withCorpus, async t => {
  const messages = corpusMessages()
  t.equal(messages.length, corpusFiles('hl7').reduce((sum, { text }) => sum + text.split('MSH|^').length - 1, 0))
  t.strictSame(messages.flatMap(disagreements), [])
})

t.test('files', async t => {
  const variants = {
    lf: ADMIT.replaceAll('\r', '\n'), crlf: ADMIT.replaceAll('\r', '\r\n'), mark: `\ufeff\n${ADMIT}`, mllp: `\x0b${ADMIT}\x1c\r`, batch: `FHS|^~\\&\rBHS|^~\\&\r${ADMIT}BTS|1\rFTS|1\r`
  }
  for (const [name, text] of Object.entries(variants)) t.strictSame(splitMessages(text + text, 'f'), [ADMIT, ADMIT], name)
  t.strictSame(splitMessages(`${ADMIT.slice(0, -1)}\n${ADMIT.slice(0, -1)}\n`, 'f'), [ADMIT, ADMIT], 'one message a line')
  const report = hl7('ORU^R01', 'OBX|1||||first line\nsecond line|F')
  t.strictSame(splitMessages(report, 'f'), [report], 'a line feed inside a field stays')
  t.throws(() => splitMessages('\n\n{"a":1}', 'a.json'), { name: 'InputError', message: /^a\.json, line 3: not an HL7 v2 message/ })
  t.throws(() => splitMessages('', 'empty.hl7'), { name: 'InputError', message: /^empty\.hl7, line 1/ })
})

t.test('a 20 MB message', async t => {
  const document = 'Q'.repeat(20_000_000)
  const [text = ''] = splitMessages(hl7('MDM^T02', `OBX|1|ED|||${document}`, 'ZDS|end'), 'f')
  t.strictSame([field(text, 'OBX:5').length, field(text, 'ZDS:1')], [document.length, 'end'])
})

t.test('setting a field changes that field alone', async t => {
  const cases = fc.tuple(fc.constantFrom('MSH', 'PID', 'OBX(2)'), fc.integer({ min: 3, max: 20 }), fc.constantFrom('', '(3)'), fc.constantFrom('', '.2', '.4.3'))
  const property = fc.property(cases, ([segment, number, repeat, part]) => {
    const path = `${segment}:${number}${repeat}`
    const edited = body(withField(ADMIT, path + part, 'NEW'))
    return valueOf(edited, path + part) === 'NEW' && differences(body(ADMIT), edited).map(each => each.field).join() === path
  })
  t.equal(fc.check(property, { seed: 7 }).counterexample, null)
  for (const [path, value] of [['PID:5', 'a|b'], ['PID:5.1', 'a^b'], ['PID:5', 'a\rZZZ'], ['PV1:2', 'I'], ['MSH:2', 'x']] as const) {
    t.throws(() => withField(ADMIT, path, value), { name: 'InputError' }, `${path} ${JSON.stringify(value)}`)
  }
})

t.test('identity', async t => {
  t.strictSame(identityOf(body(hl7('ORM^O01', 'PID|1||700^^^N', 'ORC|NW|A1', 'OBR|1|A1|""', 'ORC|NW|A2')), []), {
    id: 'C1',
    answers: null,
    sender: 'LAB|NORTH',
    type: 'ORM_O01',
    keys: [{ field: 'PID:3.1', value: '700' }, { field: 'ORC:2.1', value: 'A1' }, { field: 'OBR:2.1', value: 'A1' }, { field: 'ORC:2.1', value: 'A2' }]
  })
  t.equal(identityOf(body(hl7('ACK', 'MSA|AA|C0')), []).answers, 'C0')
  t.strictSame(identityOf(body(ADMIT.slice(0, ADMIT.indexOf('700') + 2), true), []).keys, [], 'half a patient number is no key')
  const order: Body = { kind: 'fields', fields: { No: 'SO-1', Sku: 'X' }, ref: 'body:Order:1', className: 'Order', id: '1', cut: false }
  t.match(identityOf(order, [{ className: 'Order', idField: 'No', keyFields: ['Sku', 'constructor'] }]), { id: 'SO-1', keys: { length: 1 } })
  t.equal(identityOf(order, []).id, null)
  t.strictSame(differences(order, { kind: 'fields', fields: { No: 'SO-1' } }), [{ field: 'Sku', before: 'X', after: '' }])
})
