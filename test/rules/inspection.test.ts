import t from 'tap'
import { inspectDefinitions } from '../../production/model/inspect.ts'
import {
  assign, constraint, defined, item, OPERATION, otherwise, productionClass, RETURN, ROUTER, rule, ruleClass, send, SERVICE, when
} from './samples.ts'

function found (text: string, ...others: string[]): string[] {
  return inspectDefinitions(defined(text), defined(text, ...others)).map(({ code, where }) => `${code} ${where.replace('Site.Rule ', '')}`)
}

const codesOf = (condition: string, ...constraints: string[]) =>
  found(ruleClass(rule('', ...constraints, when(condition, send('Out'))))).map(line => line.split(' ')[0]).join()

t.test('conditions', async t => {
  for (const [condition, codes] of Object.entries({
    1: '',
    '(A="x")||(A="y")': '',
    '(A!="x")&&(A!="y")': '',
    '(A!="x")||(B!="y")': '',
    '(A!="x")||(A!="y")': 'always_true',
    '(A="x")||(A!="x")': 'always_true',
    '1=1': 'always_true',
    'A Contains ""': 'always_true',
    '(A="x")&&(A="y")': 'always_false',
    'DoesNotContain(A)': 'always_false',
    'A="x"||"y"': 'suspect_expression',
    '(A="x")&(B="y")': 'suspect_expression',
    'A In "x, y"': 'suspect_expression',
    'A Matches "^x.*"': 'suspect_expression',
    'A>"M"': 'suspect_expression',
    'A\'="x"': 'bad_expression',
    'Site(A)': 'not_evaluated',
    'Exists("Absent",A)': 'not_given'
  })) t.equal(codesOf(condition), codes, condition)
})

t.test('paths', async t => {
  for (const [path, codes] of Object.entries({
    'PIDgrpgrp(1).PIDgrp.PID:PatientName(1).GivenName': '',
    'MSH:SendingApplication': '',
    'MSH:SendingApp': 'unresolved_path',
    'OBX(1):3': 'unresolved_path',
    'PIDgrpgrp.PIDgrp.PID:3': 'unresolved_path',
    'PIDgrpgrp(1).PIDgrp.PID:Nickname': 'unresolved_path',
    'PID::3': 'unresolved_path'
  })) t.equal(codesOf(`HL7.{${path}}="x"`, constraint('docCategory', '2.5'), constraint('docName', 'ORU_R01')), codes, path)
})

t.test('reach', async t => {
  const names = (list: string) => constraint('docName', list)
  t.strictSame(found(ruleClass(rule('', names('A,B'), when('1', RETURN)), rule('', names('B'), when('1')), rule('', names('B,C'), when('1')))),
    ['unreachable rule#2'])
  t.strictSame(found(ruleClass(rule('', when('A=1'), when('1', RETURN)), rule('', when('1')))), [], 'the first clause does not return')
  t.strictSame(found(ruleClass(rule('', when('A=1', RETURN)), rule('', when('A=1')))), ['unreachable rule#2:when#1'])
  t.strictSame(found(ruleClass(rule('', when('A=1', RETURN)), assign('A', '1'), rule('', when('A=1')))), [])
  t.strictSame(found(ruleClass(rule('', when('1', RETURN, send('A')), otherwise()))), ['unreachable rule#1:otherwise', 'unreachable rule#1:when#1 <send>'])
})

t.test('productions', async t => {
  const production = productionClass(
    item('In', SERVICE, { TargetConfigNames: 'Router,Gone' }),
    item('Router', ROUTER, { BusinessRuleName: 'Site.Rule', Validation: 'dm' }),
    item('Out', OPERATION),
    item('Lax', OPERATION, { ReplyCodeActions: ':?R=W,:?E=S,oops' }),
    item('Deaf', OPERATION, { GetReply: '0' }),
    item('Retries', 'Site.Operation', { ReplyCodeActions: 'E=R' }))
  const text = ruleClass(rule('', constraint('source', 'Inn'), when('1', send('Out,out'))))
  t.strictSame(found(production, text), [
    'unknown_target In', 'no_bad_message_handler Router', 'bad_reply_action Lax', 'swallows_rejection Lax', 'replies_unread Deaf', 'swallows_error Retries'
  ])
  t.strictSame(found(text, production), ['unknown_source rule#1', 'unknown_target rule#1:when#1'])
})

t.test('tables', async t => {
  t.strictSame(found('<lookupTable><entry table="T" key="a">1</entry><entry table="T" key="a">2</entry><entry table="T" key="b "/></lookupTable>'),
    ['duplicate T', 'spaces_in_key T'])
})
