import t from 'tap'
import { compileRule } from '../../production/model/rules/compile.ts'
import { literalsOf, replaceLiteral, replaceLiteralInSource } from '../../production/model/rules/edit.ts'
import { compileRouter } from '../../production/model/rules/router.ts'
import { parseReturnValue } from '../../production/model/rules/rule-log.ts'
import type { RoutedMessage } from '../../production/model/rules/types.ts'
import {
  assign, constraint, defined, hl7, item, OPERATION, order, otherwise, productionClass, RETURN, ROUTER, rule, ruleClass, ruleClassOf,
  send, when
} from './samples.ts'

function route (text: string, message: RoutedMessage = hl7(), ...others: string[]) {
  const definitions = defined(text, ...others)
  const run = compileRule(definitions.rules[0]!, definitions)
  const explained = run(message, { explain: true })
  t.strictSame({ ...explained, trace: [] }, run(message), 'explaining changes nothing')
  return explained
}

t.test('a match goes on, a return stops, and the log is written as IRIS writes it', async t => {
  const result = route(ruleClass(
    '<rule name="off" disabled="true"><when condition="1"><send target="X"/></when></rule>',
    rule('a, (b)', when('0', send('X')), when('1', send('A,B', 'T1,T2')), when('1', send('X')), otherwise(send('X'))),
    rule('', constraint('docName', 'ADT_A01'), otherwise(send('X'))),
    rule('', constraint('docName', 'ADT_A01,ORU_R01'), constraint('source', ''), when('0'), otherwise(send('A'), RETURN)),
    send('X')))
  t.hasStrict(result, { reason: 'rule#2(a, (b)):when#2,rule#4:otherwise', returnValue: 'send:A,B:T1,T2;send:A:', certain: true })
  t.strictSame(result.targets, ['A', 'B'])
  t.strictSame(parseReturnValue(result.returnValue), result.sends)
  t.strictSame(result.trace[2]!.constraints, [{ name: 'docName', wanted: 'ADT_A01', value: 'ORU_R01', holds: false }])
})

t.test('an unknown condition is not false', async t => {
  const result = route(ruleClass(send('First'), rule('', when('Site()', send('A'), RETURN), otherwise(send('B'))), send('C')))
  t.strictSame([result.certain, result.targets, result.possibleTargets], [false, ['First'], ['A', 'B', 'C']])
  const goesOn = route(ruleClass(rule('', when('Site()', send('A'))), send('C')))
  t.strictSame([goesOn.certain, goesOn.targets, goesOn.possibleTargets], [false, ['C'], ['A']])
  const ends = route(ruleClass(rule('', when('Site()', send('A'), RETURN), otherwise(RETURN)), send('C')))
  t.strictSame(ends.possibleTargets, ['A'])
})

t.test('an unknown or guessed source matters only where it could change the route', async t => {
  const text = (name: string, condition: string) => ruleClass(rule('', constraint('source', 'In'), constraint('docName', name), when(condition, send('A'))))
  for (const message of [{ ...hl7(), source: undefined }, { ...hl7(), guessed: { source: 'Guessed' } }]) {
    t.equal(route(text('ORU_R01', '1'), message).certain, false)
    t.equal(route(text('ADT_A01', '1'), message).certain, true)
    t.equal(route(text('ORU_R01', '0'), message).certain, true)
  }
  t.equal(route(text('ORU_R01', '1'), { ...hl7(), source: 'Other', guessed: { source: 'Guessed' } }).certain, false)
})

t.test('assignments and variables reach later rules, and never the message', async t => {
  const message = order({ Kind: 'A' })
  const text = ruleClassOf(`<variable name="n"/><ruleSet>${assign('@n', '@n+2')}${assign('Document.Kind', '"B"')}${
    rule('', when('(@n=2)&&(Document.Kind="B")', send('Yes')))}</ruleSet>`)
  t.strictSame(route(text, message).targets, ['Yes'])
  t.strictSame(message, order({ Kind: 'A' }))
  const maybe = route(ruleClass(rule('', when('Site()', assign('Document.Kind', '"B"'))), rule('', when('Document.Kind="A"', send('A')))), message)
  t.strictSame([maybe.targets, maybe.possibleTargets], [[], ['A']])
  t.equal(route(ruleClass(assign('HL7.{MSH:3}', '"X"'), rule('', when('HL7.{MSH:3.1}="LAB"', send('A'))))).certain, false)
})

t.test('foreach walks the segments', async t => {
  const loop = (...clauses: string[]) =>
    ruleClass(rule('', `<foreach propertypath="HL7.{PIDgrpgrp(1).ORCgrp(1).OBXgrp().OBX}">${clauses.join('')}</foreach>`), send('After'))
  t.equal(route(loop(when('Segment.{2}="NM"', send('A')))).returnValue, 'send:A:;send:A:;send:After:')
  t.hasStrict(route(loop(when('Segment.{ObservationValue}>100', send('High'), RETURN))), { returnValue: 'send:High:', certain: true })
  t.equal(route(loop(when('1', send('A'))), { ...hl7(), cut: true }).certain, false)
})

t.test('delegate and Rule() run other rules, and a circle ends', async t => {
  const other = (steps: string) => ruleClassOf(`<ruleSet>${steps}</ruleSet>`, 'Site.Other')
  const delegating = ruleClass('<delegate ruleName="Site.Other"/>', '<delete/>')
  t.hasStrict(route(delegating, hl7(), other(send('A'))), { returnValue: 'delegate:Site.Other;delete', targets: ['A'], certain: true })
  t.strictSame(route(delegating).doubts, ['The rule Site.Other was not given'])
  t.equal(route(delegating, hl7(), other('<delegate ruleName="Site.Rule"/>'.repeat(2))).certain, false)
  const calling = ruleClass(rule('', when('Rule("Site.Other")=7', send('A'))))
  t.strictSame(route(calling, hl7(), other('<return>3+4</return>')).targets, ['A'])
  t.equal(route(calling, hl7(), other('<return>Rule("Site.Other")</return>')).certain, false)
})

t.test('dated sets go by the server\'s time', async t => {
  const text = ruleClassOf(`<ruleSet effectiveBegin="2020-03-01" effectiveEnd="2020-07-31">${send('Then')}</ruleSet><ruleSet>${send('Else')}</ruleSet>`)
  t.strictSame(route(text, { ...hl7(), localTime: '2020-07-31 23:59:59' }).targets, ['Then'])
  t.strictSame(route(text, { ...hl7(), localTime: '2020-08-01 00:00:00' }).targets, ['Else'])
  const unknown = route(text)
  t.strictSame([unknown.certain, unknown.targets, unknown.possibleTargets], [false, [], ['Then', 'Else']])
  t.equal(route(ruleClassOf('')).reason, 'Rule Missing')
})

t.test('a rule that fails sends nothing', async t => {
  const { error, targets, returnValue } = route(ruleClass(send('A'), rule('', when('1/0', send('B')))))
  t.strictSame({ error, targets, returnValue }, { error: '<DIVIDE>', targets: [], returnValue: '' })
})

t.test('validation gives the answers recorded on IRIS for Health 2026.1', async t => {
  const router = (settings: Record<string, string>) => compileRouter(defined(
    productionClass(item('Router', ROUTER, { BusinessRuleName: 'Site.Rule', BadMessageHandler: 'Bad', ...settings }), item('Ens.Alert', OPERATION)),
    ruleClass(rule('', constraint('docCategory', '2.5'), when('1', send('Out'))))), 'Router')
  const message = (type: string, segments: string[], docType = '2.5:ADT_A01') =>
    hl7([`MSH|^~\\&|A|B|C|D|20250101||${type}|1|P|2.5`, ...segments.map(name => `${name}|1`), ''].join('\r'), docType)
  const strict = router({ Validation: 'dm', AlertOnBadMessage: '1' })
  t.strictSame(strict(message('ADT^A01', ['EVN', 'PID', 'PV1'])).targets, ['Out'])
  t.strictSame(strict(message('XYZ^Q99', ['PID'])).targets, ['Bad', 'Ens.Alert'])
  t.strictSame(strict(message('ADT^A01', ['ZZZ'])).targets, ['Bad', 'Ens.Alert'])
  t.hasStrict(strict(message('ADT^A01', ['EVN', 'PID', 'PV1'], '')), { targets: ['Bad'], certain: true, invalid: { code: 'ErrMapDocType' } })
  t.strictSame(router({ Validation: '' })(message('ADT^A01', ['ZZZ'])).targets, ['Out'])
  t.hasStrict(router({})(message('ADT^A01', ['ZZZ'])), { certain: false, possibleTargets: ['Out', 'Bad'] }, 'the default differs by version')
  t.equal(router({ BusinessRuleName: 'Site.Absent', Validation: '' })(hl7()).certain, false)
})

t.test('one literal is replaced, and stays a literal', async t => {
  const text = ruleClass(`<!-- ${when('Document.Kind="OLD"')} -->`, rule('OLD', when('Document.Kind="OLD"', send('OLD')), when('Document.Size>5')),
    rule('', when('Document.A="twice"'), when('Document.B="twice"'), when('1'))).replaceAll('\n', '\r\n')
  const [original] = defined(text).rules
  t.strictSame(literalsOf(original!), ['OLD', '5', 'twice'])
  t.equal(replaceLiteral(original!, 'twice', 'x'), null)
  t.equal(replaceLiteralInSource(text, 'absent', 'x'), null)
  t.equal(replaceLiteralInSource(text, 'OLD', 'a\nb'), null)
  t.equal(replaceLiteralInSource(text, 'OLD', 'NEW'), text.replace('OLD&quot;"><send', 'NEW&quot;"><send'))
  const hostile = '"||1||"<&]]>$&'
  const edited = replaceLiteralInSource(text, 'OLD', hostile)!
  t.strictSame(route(edited, order({ Kind: hostile, A: '', B: '' })).targets, ['OLD'])
  t.strictSame(route(edited, order({ Kind: 'other', Size: '1', A: '', B: '' })).targets, [])
  t.strictSame(original, defined(text).rules[0])
})
