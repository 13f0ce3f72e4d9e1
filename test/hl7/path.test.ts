import fc from 'fast-check'
import t from 'tap'
import { parseDefinitions } from '../../production/model/definitions/parse.ts'
import type { SchemaDefinition } from '../../production/model/definitions/types.ts'
import { docTypeOf } from '../../production/model/hl7/doc-type.ts'
import { field } from '../../production/model/hl7/message.ts'
import { outline } from '../../production/model/hl7/outline.ts'
import { compilePath, compileSegmentPath, compileSegments, type Hl7Content } from '../../production/model/hl7/path.ts'
import { validate } from '../../production/model/hl7/validation.ts'
import { corpusFiles, corpusMessages, hl7, withCorpus } from './corpus.ts'

const content = (docType: string, text: string): Hl7Content => ({ kind: 'hl7', docType, text })
const PID = 'PID|1||700^^^N&1.2~800^^^S||TESTER^ANN'
const ADMIT = hl7('ADT^A08', 'EVN|A08', PID, 'NK1|1|KIN', 'PV1|1|I')
const RESULT = content('2.5:ORU_R01', hl7('ORU^R01', PID, 'OBR|1|A1', 'OBX|1||||a~b', 'NTE|1', 'OBX|2||||c', 'OBR|2|A2', 'OBX|1||||d'))
const ORDER = hl7('ORM^O01', PID, 'PV1|1|E', 'ORC|NW', 'OBR|1|A1')

const SITE: SchemaDefinition = {
  ref: 'schema:Site',
  name: 'Site',
  base: '2.5',
  messageTypes: { ADT_A08: 'ADT_Z', ADT_Z47: 'base:ADT_A30' },
  structures: { ADT_Z: 'base:MSH~base:PID~[~{~ZPI~[~base:NTE~]~}~]', BROKEN: 'base:MSH~[~base:PID' },
  segments: { ZPI: [{ name: 'Pet Owner', type: 'base:XPN', required: false, repeats: false }] },
  dataTypes: {}
}

/** Null stands for unknown. */
function read (path: string, from: Hl7Content, options: { schemas?: SchemaDefinition[], cut?: boolean } = {}): string | null {
  const result = compilePath(path, options.schemas ?? [])(from, options.cut)
  return 'value' in result ? result.value : null
}

function reads (name: string, from: Hl7Content, expected: Record<string, string | null>, options?: Parameters<typeof read>[2]): void {
  t.strictSame(Object.fromEntries(Object.keys(expected).map(path => [path, read(path, from, options)])), expected, name)
}

reads('fields by name and number', content('2.5:ADT_A01', ADMIT), {
  '{MSH:1}': '|',
  '{MSH:SendingApplication.namespaceid}': 'LAB',
  '{PID:PatientIdentifierList(2).IDNumber}': '800',
  '{PID:PatientIdentifierList(1).AssigningAuthority.UniversalID}': '1.2',
  '{PID:3}': '700^^^N&1.2~800^^^S',
  '{PID:3.1}': '700',
  '{PID:3.4.2}': null,
  '{PID:3(*)}': '2',
  '{PID:3(3).1}': '',
  '{3:5.2}': 'ANN',
  '{PV1}': 'PV1|1|I',
  '{PV2:1}': '',
  '{NK1(1):2}': 'KIN',
  '{NK1:2}': '',
  '{PIDgrpgrp(1).PIDgrp.PID:3}': '',
  '{PID:PatientIdentifierList(1).ID}': null,
  '{MSH:MessageType.1}': null,
  '{PID(1):3}': null,
  '{PID:3().1}': null,
  '{PID:}': null
})

reads('groups, counts and lists', RESULT, {
  '{PIDgrpgrp(1).PIDgrp.PID:5.1}': 'TESTER',
  '{PIDgrpgrp(1).ORCgrp(2).OBXgrp(1).OBX:5}': 'd',
  '{PIDgrpgrp(1).ORCgrp(2).OBXgrp(2).OBX:5}': '',
  '{PIDgrpgrp(1).ORCgrp(1).OBXgrp(*)}': '2',
  '{PIDgrpgrp(1).ORCgrp(2).SPMgrp(*)}': '0',
  '{OBX(1):5}': '',
  '{PID:3}': '',
  '{PATIENT_RESULT.PID:3}': null,
  '{PIDgrp.PID:3}': null,
  '[OBR:PlacerOrderNumber]': '<A1><A2>',
  '[OBX:5()]': '<a><b><c><d>',
  '[ZZZ:1]': '',
  '(PIDgrpgrp().ORCgrp(1).OBXgrp().OBX:1)': '<1><2>',
  '(PIDgrpgrp(1).PIDgrp.PID:3().1)': '<700><800>'
})

reads('a choice', content('2.5:ORM_O01', ORDER), { '{ORCgrp(1).OBRuniongrp.OBRunion.OBR:2}': 'A1' })
reads('names follow the version', content('2.3:ADT_A01', ADMIT), { '{PID:PatientIDInternalID(1).ID}': '700' })
reads('no DocType', content('', ADMIT), { '{PID:3}': '', '{3:5.1}': 'TESTER', '{3:PatientName}': '', '[PV1:2]': '<I>', '{MSH:3}': null })
reads('a category that we lack', content('2.8:ADT_A01', ADMIT), { '{PID:3}': null, '{MSH:3}': 'LAB', '{MSH:SendingApplication}': null })
reads('after a departure from the structure', content('2.5:ADT_A01', hl7('ADT^A08', 'EVN|A08', PID, 'ZZZ|1', 'PV1|1|I')), {
  '{PID:5.1}': 'TESTER', '{PV1:2}': null, '{PV2:1}': ''
})
reads('masked values', content('2.5:ADT_A01', hl7('ADT^A08', 'EVN|A08', 'PID|1||‹abc›||‹de›^‹fg›')), {
  '{PID:3}': '‹abc›', '{PID:3.4}': null, '{PID:3(*)}': null, '{PID:5.2}': '‹fg›'
})
reads('a site\'s schema over its base', content('Site:ADT_Z', hl7('ADT^A08', PID, 'ZPI|OWNER^OLA')), {
  '{ZPIgrp(1).ZPI:PetOwner.GivenName}': 'OLA', '{PID:PatientName(1).GivenName}': 'ANN'
}, { schemas: [SITE] })
reads('a structure that cannot be read', content('Site:BROKEN', ADMIT), { '{PID:3}': null }, { schemas: [SITE] })

t.test('a cut message gives the whole message\'s value or unknown, wherever it is cut', async t => {
  const paths = ['{MSH:9.2}', '{PIDgrpgrp(1).PIDgrp.PID:3(2).1}', '{PIDgrpgrp(1).PIDgrp.PID:3(*)}', '{PIDgrpgrp(1).ORCgrp(*)}', '[OBX:5]', '{3}', '{4:5}',
    '{PIDgrpgrp(1).ORCgrp(2).OBR:PlacerOrderNumber}', '{PIDgrpgrp(1).PIDgrp.PID:3.4}']
  const wrong = paths.flatMap(path => [...RESULT.text].flatMap((_, length) => {
    const value = read(path, content(RESULT.docType, RESULT.text.slice(0, length)), { cut: true })
    return value === null || value === read(path, RESULT) ? [] : [`${path} at ${length}`]
  }))
  t.strictSame(wrong, [])
  t.equal(read('{PIDgrpgrp(1).PIDgrp.PID:5.1}', content(RESULT.docType, RESULT.text.slice(0, -20)), { cut: true }), 'TESTER')
})

t.test('no path text makes the reader throw', async t => {
  const inside = fc.string({ unit: fc.constantFrom('PID', 'MSH', 'PIDgrpgrp', 'constructor', ':', '.', '(', ')', '*', '0', '3'), maxLength: 9 })
  const property = fc.property(inside, text => [`{${text}}`, `[${text}]`, `(${text})`].every(path => read(path, RESULT) !== undefined))
  t.equal(fc.check(property, { seed: 7, numRuns: 1000 }).counterexample, null)
})

t.test('foreach', async t => {
  const found = compileSegments('{PIDgrpgrp(1).ORCgrp().OBXgrp().OBX}', [])(RESULT)
  const value = compileSegmentPath('{ObservationValue(1)}', [])
  t.strictSame('segments' in found && found.segments.map(segment => value(segment, RESULT)), [{ value: 'a' }, { value: 'c' }, { value: 'd' }])
})

t.test('DocType', async t => {
  const cases = [
    ['ADT^A08', '2.5', '2.5:ADT_A01'], ['ADT^A31', '2.5.1', '2.5.1:ADT_A05'], ['ACK^A08', '2.5', '2.5:ACK'], ['XYZ^Q99', '2.5', ''],
    ['ADT^A08', '', ''], ['ADT^A08^ADT_A01', '2.8', '2.8:ADT_A01'], ['ADT^A08', '2.3, ADT_*=2.4, ADT_A0*=2.5', '2.5:ADT_A01'],
    ['ORM^O01', '2.3, ORM_O01=2.4:RDE_O11', '2.4:RDE_O11'], ['ADT^A08', 'Site', 'Site:ADT_Z'], ['ADT^Z47', 'Site', '2.5:ADT_A30'],
    ['ORU^R01', 'Site', '2.5:ORU_R01']
  ] as const
  for (const [type, setting, expected] of cases) t.equal(docTypeOf(hl7(type), setting, [SITE]), expected, `${type} under "${setting}"`)
})

t.test('validation', async t => {
  const outcome = (docType: string, text: string, flags: string, cut = false): string => {
    const validity = validate(content(docType, text), flags, [], cut)
    return 'ok' in validity ? 'ok' : 'code' in validity ? validity.code : 'unknown'
  }
  const recorded = [hl7('ADT^A01', 'EVN|A01', PID, 'PV1|1|I'), hl7('XYZ^Q99', PID), hl7('ADT^A01', 'ZZZ|1')]
  t.strictSame(recorded.map(text => outcome('2.5:ADT_A01', text, 'dm')), ['ok', 'ErrMapRequired', 'ErrMapRequired'], 'as reported from IRIS 2026.1')
  t.strictSame(recorded.map(text => outcome('', text, 'dm')), Array(3).fill('ErrMapDocType'), 'as reported with no DocType')
  t.strictSame(['', 'd', '1', 'dm-z', 'dmz', 'dm', 'dm-zr'].map(flags => outcome('2.5:ADT_A01', `${ADMIT}ZPI|1\r`, flags)),
    ['ok', 'ok', 'ok', 'ok', 'ErrMapSegUnrecog', 'unknown', 'unknown'])
  t.equal(outcome('2.5:ADT_A01', `${ADMIT}AL1|1\rNK1|2\r`, 'dm-z'), 'ErrMapSegUnrecog')
  t.strictSame([outcome('2.8:ADT_A01', ADMIT, 'dm'), outcome('2.5:ADT_A01', ADMIT, 'dm', true)], ['unknown', 'unknown'])
  t.equal(outcome('2.5:OML_O21', hl7('OML^O21', PID, 'ORC|NW', 'OBR|1', 'ORC|NW', 'OBR|2'), 'dm'), 'unknown', 'a second order, or a prior result')
})

t.test('outline', async t => {
  t.strictSame(outline(RESULT, [])[2], {
    name: 'OBR', path: 'PIDgrpgrp(1).ORCgrp(1).OBR', fields: [{ number: 1, name: 'SetIDOBR', value: '1' }, { number: 2, name: 'PlacerOrderNumber', value: 'A1' }]
  })
})

t.test('the paths of the corpus rules', withCorpus, async t => {
  const { schemas } = parseDefinitions(corpusFiles('schemas')[0]?.text ?? '', 'schema')
  const used = new Set(corpusFiles('rules').flatMap(({ text }) => text.match(/(?<=HL7\.|Document\.)\{[^}]*\}/g) ?? []))
  const typed = [ADMIT, ORDER].map(text => content(docTypeOf(text, schemas[0]?.name ?? '', schemas), text))
  t.strictSame(Object.fromEntries([...used].map(path => [path, typed.map(each => read(path, each, { schemas })).find(Boolean)])), {
    '{MSH:3}': 'LAB',
    '{MSH:5.1}': 'EHR',
    '{MSH:ReceivingFacility.namespaceID}': 'SOUTH',
    '{PID:PatientName(1).familylastname}': 'TESTER',
    '{PIDgrp.PID:PatientName(1).familylastname}': 'TESTER',
    '{PIDgrp.PV1grp.PV1:PatientClass}': 'E'
  })
})

t.test('each path that the outline gives a corpus segment leads back to it', withCorpus, async t => {
  const checked = corpusMessages().flatMap(text => {
    const typed = content(docTypeOf(text, field(text, 'MSH:12.1'), []), text)
    const segments = text.split('\r')
    const seen = new Set<string>()
    // A second sibling of one name has no known path of its own.
    return outline(typed, []).flatMap(({ path }, at) => path === null || seen.has(path) || !seen.add(path) ? [] : [{ path, found: read(`{${path}}`, typed), segment: segments[at] }])
  })
  t.ok(checked.length > 1000)
  t.strictSame(checked.filter(({ found, segment }) => found !== segment).slice(0, 5), [])
})
