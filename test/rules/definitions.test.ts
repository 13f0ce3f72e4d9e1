import fc from 'fast-check'
import t from 'tap'
import { parseDefinitions } from '../../production/model/definitions/parse.ts'
import { InputError } from '../../production/model/input-error.ts'
import { inspectDefinitions } from '../../production/model/inspect.ts'
import { actionFor, completedRulesOut, parseReplyActions, type Reply } from '../../production/model/reply-actions.ts'
import { compileRule } from '../../production/model/rules/compile.ts'
import { effectiveSetting, findItem, hostType, linksOf } from '../../production/model/settings.ts'
import { classOf, defined, hl7, item, OPERATION, productionClass, ROUTER, rule, ruleClass, send, SERVICE, when } from './samples.ts'

const RULE = ruleClass(rule('a', when('HL7.{MSH:3}="LAB"', send('Out'))))
const exported = (xml: string) =>
  `<?xml version="1.0"?>\n<Export>\n<Class name="Site.Rule">\n<XData name="RuleDefinition">\n<Data><![CDATA[\n${xml}\n]]></Data></XData></Class></Export>`

t.test('a class, an export and bare XML give one rule, whatever the line ends', async t => {
  const xml = /<ruleDefinition[^]*<\/ruleDefinition>/.exec(RULE)![0]
  const { rules } = parseDefinitions(RULE, 'a')
  t.equal(rules.length, 1)
  for (const text of [RULE, exported(xml), xml, `\n<?xml version="1.0"?>${xml}`, RULE.replaceAll('\n', '\n  ')]) {
    for (const end of ['\n', '\r\n', '\r']) t.strictSame(parseDefinitions(`\uFEFF${text.replaceAll('\n', end)}`, 'dir/Site.Rule.xml').rules, rules)
  }
  const code = classOf('Site.Map', 'DTL', '<transform sourceClass="A" targetClass="B"><code><![CDATA[ if a>b\n}\n]]></code></transform>')
  t.hasStrict(parseDefinitions(code + RULE, 'a'), { transforms: [{ name: 'Site.Map' }], rules })
})

t.test('a fault is named by its place in the file', async t => {
  const refuses = (text: string, message: RegExp) => t.throws(() => parseDefinitions(text, 'f'), { name: 'InputError', message })
  refuses(RULE.replace('</when>', '</wen>'), /^f:9:\d+: broken XML: Missing end tag for element when$/)
  refuses(exported('<ruleDefinition>\n  <ruleSet a=1>').replaceAll('\n', '\r\n'), /^f:7:14: broken XML/)
  refuses(ruleClass('  <sned/>'), /^f:9:3: a rule cannot have <sned> inside <ruleSet>$/)
  refuses(RULE.slice(0, RULE.indexOf('\n}')), /the file ends inside an XData block/)
  refuses('', /^f:1:1: the file is empty$/)
  refuses('hello', /neither an IRIS class nor XML/)
  refuses('<html/>', /<html> is not a production/)
  refuses('<!DOCTYPE a [<!ENTITY b "bb">]><lookupTable>&b;</lookupTable>', /^f:1:45: broken XML: Named entity isn't defined/)
  for (const depth of [300, 100_000]) refuses('<a>'.repeat(depth) + '</a>'.repeat(depth), /nested deeper than the limit of 256/)
})

t.test('damaged definitions are read or refused, and never crash', async t => {
  const samples = [RULE, exported('<ruleDefinition><ruleSet><send target="A"/></ruleSet></ruleDefinition>'),
    productionClass(item('Out', OPERATION, { ReplyCodeActions: ':?R=W,E#5=C' })), '<lookupTable><entry table="T" key="k">v</entry></lookupTable>',
    '<Category name="S" base="2.5"><MessageStructure name="A" definition="base:MSH~[~{~Z~}~]"/><SegmentStructure name="Z">' +
    '<SegmentSubStructure piece="1"/></SegmentStructure></Category>']
  const damage = fc.tuple(fc.constantFrom(...samples), fc.nat(), fc.nat(6), fc.string({ unit: fc.constantFrom(...'<>"{}[]&/~:9\n\0😀') }))
  t.doesNotThrow(() => fc.assert(fc.property(damage, ([text, place, length, insert]) => {
    const at = place % text.length
    try {
      const definitions = parseDefinitions(text.slice(0, at) + insert.slice(0, 3) + text.slice(at + length), 'f')
      inspectDefinitions(definitions, definitions)
      for (const each of definitions.rules) compileRule(each, definitions)(hl7())
    } catch (error) {
      if (!(error instanceof InputError) || !/^f:\d+:\d+: /.test(error.message)) throw error
    }
  }), { seed: 3, numRuns: 3000 }))
})

t.test('settings are layered as IRIS layers them', async t => {
  const production = productionClass(item('Out', OPERATION, { FailureTimeout: '' }), item('Own', 'Site.BO.Send'),
    item('In', SERVICE, { TargetConfigNames: 'Router, Own' }), item('Router', ROUTER, { BusinessRuleName: 'Site.Rule', BadMessageHandler: 'Bad' }))
  const defaults = `<defaultSettings><item production="*" item="*" class="${OPERATION}" setting="Port" value="by class"/>
    <item production="Site.Production" item="Out" class="*" setting="Port" value="by item"/>
    <item production="*" item="*" class="*" setting="FailureTimeout" value="-1"/></defaultSettings>`
  const all = defined(production, defaults, RULE)
  t.strictSame(effectiveSetting(all, 'Out', 'FailureTimeout'), { value: '', layer: 'item', certain: true })
  t.strictSame(effectiveSetting(all, 'Out', 'Port'), { value: 'by class', layer: 'system-default', certain: true })
  t.strictSame(effectiveSetting(all, 'Out', 'RetryInterval'), { value: '5', layer: 'class-default', certain: true })
  t.equal(effectiveSetting(all, 'Own', 'RetryInterval')!.certain, false)
  t.equal(effectiveSetting(defined(production), 'Out', 'RetryInterval')!.certain, false)
  t.equal(effectiveSetting(all, 'Own', 'constructor'), undefined)
  t.strictSame(all.productions[0]!.items.map(hostType), ['operation', 'operation', 'service', 'process'])
  t.strictSame(['In', 'Router'].map(name => linksOf(all, findItem(all, name)!)), [['Router', 'Own'], ['Bad', 'Out']])
})

t.test('reply actions give the outcomes recorded on a real server', async t => {
  const settings = [':?R=RF,:?E=S,:~=S,:?A=C,:*=S,:I?=W,:T?=C', ':?R=F,:?E=S,:~=S,:?A=C,:*=S,:I?=W,:T?=C', ':?R=W,:?E=W,:~=F,:?A=C,:T?=C,:*=F']
  const outcomes = (reply: Reply) => settings.map(text => actionFor(parseReplyActions(text), reply))
    .map(({ outcome, retries }) => retries ? `retry, ${outcome}` : outcome)
  t.strictSame(outcomes({ kind: 'ack', code: 'AA' }), ['complete', 'complete', 'complete'])
  t.strictSame(outcomes({ kind: 'ack', code: 'AE' }), ['suspend', 'suspend', 'complete'])
  t.strictSame(outcomes({ kind: 'ack', code: 'AR' }), ['retry, fail', 'fail', 'complete'])
  t.strictSame(outcomes({ kind: 'ack', code: 'AA', wrongId: true }), ['complete', 'complete', 'complete'])
  t.strictSame(outcomes({ kind: 'ack', code: null }), ['suspend', 'suspend', 'fail'])
  const own = parseReplyActions('E#6059=RS,E#<Ens>ErrGeneral=C,E*busy=D,nonsense')
  t.strictSame(own.skipped, ['nonsense'])
  t.strictSame(['ERROR #6059: x', 'ERROR <Ens>ErrGeneral: x', 'ERROR #60591: busy', 'ERROR #1: x']
    .map(text => actionFor(own, { kind: 'error', text }).outcome), ['suspend', 'complete', 'disable', 'fail'])
})

t.test('Completed rules a rejection out only under settings that are known and say so', async t => {
  const rulesOut = (settings: Record<string, string>, defaults = ['<defaultSettings/>']) =>
    completedRulesOut(defined(productionClass(item('Out', OPERATION, settings)), ...defaults), 'Out')
  t.strictSame(rulesOut({}), { rejection: true, silence: true, wrongId: false })
  t.equal(rulesOut({}, []).rejection, false)
  t.equal(rulesOut({ GetReply: '0' }).rejection, false)
  t.equal(rulesOut({ ReplyCodeActions: ':?R=R,:*=S' }).rejection, false)
  t.equal(rulesOut({ ReplyCodeActions: ':I?=F,:?A=C,:*=S' }).wrongId, true)
})
