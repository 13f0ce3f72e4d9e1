import fc from 'fast-check'
import t from 'tap'
import { InputError } from '../../production/model/input-error.ts'
import { compileCondition } from '../../production/model/rules/compile.ts'
import { compileExpression } from '../../production/model/rules/evaluate.ts'
import { parseExpression } from '../../production/model/rules/expression.ts'
import { PURE_FUNCTIONS } from '../../production/model/rules/functions.ts'
import type { RoutedMessage } from '../../production/model/rules/types.ts'
import { RuleError } from '../../production/model/rules/values.ts'
import { defined, hl7, order, RESULT } from './samples.ts'

const definitions = defined('<lookupTable><entry table="Sex" key="F">female</entry><entry table="Sex" key="U"/></lookupTable>',
  '<Export><Document name="Empty.LUT"><lookupTable/></Document></Export>')

/** Null for unknown. */
function valueOf (text: string, message: RoutedMessage = hl7()): string | null {
  const evaluate = compileExpression(text, { definitions, contextClass: '', variables: [] })
  const value = evaluate({ message, assigned: null, segment: null, seen: null, doubts: [] })
  return typeof value === 'string' ? value : null
}

const CASES: Record<string, Array<[string, string | null]>> = {
  coercion: [
    ['+"3 mice"', '3'], ['+"++--3"', '3'], ['+"1,234"', '1'], ['+"4E3"', '4000'], ['+" 12"', '0'], ['+""', '0'], ['0.50', '.5'], ['-0', '0'],
    ['"4"=4.00', '1'], ['"004"=4', '0'], ['"B">"A"', '0'], ['""<1', '1'], ['!"true"', '1'], ['"a"["" ', '1'], ['"a""b"', 'a"b'],
    ['123456789012345678<123456789012345679', '1'], ['"1E999">0', null], ['-1<0', '1']
  ],
  arithmetic: [
    ['.1+.2', '.3'], ['1+2*3', '7'], ['1/3', '.3333333333333333333'], ['2/3', '.6666666666666666667'], ['7-2-1', '4'], ['1_2+3', '15'],
    ['1&0', '10'], ['(1+1)>1', '1'], ['1+1>1', null], ['"a"_"b"="ab"', null], ['999999999999999*1000', '999999999999999000'], ['0*-1', '0']
  ],
  logic: [
    ['1||0&&0', '1'], ['2&&3', '1'], ['0&&(1/0)', '0'], ['0&&Site()', '0'], ['Site()&&0', '0'], ['Site()||1', '1'], ['Site()&&1', null],
    ['Site()||0', null], ['!Site()', null], ['Site()&&(1/0)', null], ['If(1,"a",Site())', 'a'], ['If(Site(),"a","b")', null]
  ],
  text: [
    ['"B" In "A, B"', '0'], ['"B" IN "A,B"', '1'], ['In("a,b","a,b|c,,|")', '1'], ['In("b","<a><b>,,<>")', '1'], ['"" NotIn "A,B"', '1'],
    ['DoesNotContain("x")', '0'], ['"abc" StartsWith ""', '1'], ['IntersectsList("<a><b>","<c><b>")', '1'], ['IntersectsList("a,b","c",",",",")', '0'],
    ['Length("",",")', '1'], ['LENGTH("abc")', '3'], ['Piece("a,b,c")', 'a'], ['Piece("a^b^c","^",2,3)', 'b^c'], ['Piece("a,b",,2)', 'b'],
    ['Piece("a,b",",",2,1)', ''], ['SubString("abcdef",2,3)', 'bc'], ['SubString("abc",0)', 'abc'], ['SubString("abc",3,2)', ''],
    ['Pad("7",-3,"0")', '007'], ['Pad("abc",2)', 'abc'], ['ReplaceStr("a.a",".","$&")', 'a$&a'], ['Translate("a-b","a-","A")', 'Ab'],
    ['Strip(" a b ")', 'a b'], ['Strip("a1-b2","*E\'N")', '12'], ['Strip("a  b","=W")', 'a b'], ['Strip("a-b.","*P",,".")', 'ab.'],
    ['ToUpper("straße é")', 'STRAßE É'], ['ToLower("É")', 'é'], ['Min("3a","2x")', '2'], ['Max(1,10,9)', '10'],
    ['Round(1/3,2)', '.33'], ['Round(-2.5)', '-3'], ['Round(1.005,2)', '1.01'], ['Not("")', '1']
  ],
  patterns: [
    ['"abc" Like "a_c"', '1'], ['"abc" Like "A%"', '0'], ['"a.c" Like "%.%"', '1'], ['Like("5%","5#%%%#")', '1'], ['Like("55","5#%%%#")', '0'],
    ['"555-1234" Matches "3N1""-""4N"', '1'], ['"555-12345" Matches "3N1""-""4N"', '0'], ['"Ab1" Matches "1U1.2(1L,1N)"', '1'],
    ['"x" Matches ".E"', '1'], ['"x" Matches "^x$"', null], ['RegexMatch("ab12","[a-z]+\\d+")', '1'], ['RegexMatch("ab12","\\d+")', '0'],
    ['RegexMatch("aa","(a)\\1")', null], ['RegexMatch("é","\\w")', null], [`RegexMatch("${'a'.repeat(5000)}!","(a+)+")`, '0'],
    [`Like("${'a'.repeat(5000)}","${'%a'.repeat(40)}b")`, '0'], ['Like(Pad("",3000000),"%a%b%c%d%e%f%g%h%i%")', null]
  ],
  time: [
    ['ConvertDateTime("20250102","%Y%m%d","%#d/%m/%y")', '2/01/25'], ['ConvertDateTime("20250102030405","%q")', '2025-01-02 03:04:05.000'],
    ['ConvertDateTime("20251302","%Y%m%d","%Y")', '20251302'], ['ConvertDateTime("soon","%Y%m%d","%Y")', 'soon'],
    ['ConvertDateTime("20250102","%Y%m%d","%A")', null], ['CurrentDateTime()', null], ['Schedule("@Night")', null], ['"a" InFile "f"', null]
  ],
  tables: [
    ['Lookup("Sex","F")', 'female'], ['Lookup("Sex","f","?")', '?'], ['Lookup("Sex","U","?")', ''], ['Exists("Sex","U")', '1'],
    ['Exists("Sex","")', '0'], ['Exists("Sex","constructor")', '0'], ['Exists("Absent","F")', null], ['Lookup("Absent","F","?")', null],
    ...['', '', '?', '?'].map((value, mode): [string, string] => [`Lookup("Sex","","?",${mode})`, value]),
    ...['', '?', '', '?'].map((value, mode): [string, string] => [`Lookup("Empty","F","?",${mode})`, value]),
    ...['', '', '', '?'].map((value, mode): [string, string] => [`Lookup("Empty","","?",${mode})`, value])
  ],
  properties: [
    ['HL7.{MSH:3}', 'LAB'], ['Document.{PIDgrpgrp(1).PIDgrp.PID:PatientName(1).GivenName}', 'ONE'], ['HL7.[OBX:3]', '<HGB><PLT>'],
    ['HL7.{MSH:NoSuchField}', null], ['HL7.Name', 'ORU_R01'], ['HL7.DocTypeCategory', '2.5'], ['HL7.ParentId', null], ['Source', 'In'],
    ['Document.Stream.</a|b>', null], ['@undeclared', null], ['1 +', null]
  ]
}

for (const [topic, cases] of Object.entries(CASES)) {
  t.test(topic, async t => {
    for (const [text, expected] of cases) t.equal(valueOf(text), expected, text.slice(0, 80))
  })
}

t.test('what the body hides or lacks is unknown, and the doubt names it', async t => {
  const holds = (text: string, message: RoutedMessage) => compileCondition(text, definitions)(message)
  t.strictSame(holds('Document.Kind="A"', order({ Kind: '‹abc›' })), {
    holds: null, values: [{ expression: 'Document.Kind', value: null }], doubts: ['Document.Kind is masked']
  })
  t.equal(holds('Document.Kind=""', order({})).holds, null)
  t.equal(holds('Document.constructor=""', order({})).holds, null)
  t.equal(holds('Document.Post.Text="a"', order({ Post_Text: 'a' })).holds, true)
  t.equal(holds('Document.Items.GetAt(2).Sku="b"', order({ 'Items(2).Sku': 'b' })).holds, true)
  t.equal(holds('HL7.[OBX:3]=""', { ...hl7(RESULT.slice(0, 100)), cut: true }).holds, null)
  t.equal(holds('HL7.{MSH:3}="LAB"', { ...hl7(RESULT.slice(0, 100)), cut: true }).holds, true)
  t.equal(holds('CurrentDateTime("%H")>7', { ...hl7(), localTime: '2025-01-02 08:00:00' }).holds, true)
  t.equal(holds('1/0', hl7()).holds, null)
})

t.test('errors name the column, and depth is bounded', async t => {
  t.throws(() => parseExpression('a\'="b"'), new InputError('expected an operator at column 2'))
  t.throws(() => parseExpression('##class(A).B()'), new InputError('expected a value at column 1'))
  for (const text of ['('.repeat(50_000), '!'.repeat(50_000), `1${'+1'.repeat(50_000)}`, `1${'=1'.repeat(50_000)}`, 'f('.repeat(50_000)]) {
    t.throws(() => parseExpression(text), /nested deeper than the limit/)
  }
  t.equal(valueOf(`${'0||'.repeat(20_000)}1`), '1', 'a long list of alternatives is not deep')
  t.throws(() => valueOf('Pad("",99999999999)'), new RuleError('<MAXSTRING>'))
})

interface Tree { text: string, level: number, value: string }

/** The reference: each tree carries its own value, worked out with BigInt, and is written with as few brackets as the order allows. */
const LEVELS: Record<string, number> = { '||': 0, '&&': 1, _: 2, '+': 3, '-': 3, '*': 4, '=': 5, '!=': 5, '<': 5, '>=': 5, '[': 5 }
const whole = (text: string) => BigInt(/^-?\d+/.exec(text)?.[0] ?? 0)
const REFERENCE: Record<string, (a: string, b: string) => unknown> = {
  '||': (a, b) => +(whole(a) !== 0n || whole(b) !== 0n),
  '&&': (a, b) => +(whole(a) !== 0n && whole(b) !== 0n),
  _: (a, b) => a + b,
  '+': (a, b) => whole(a) + whole(b),
  '-': (a, b) => whole(a) - whole(b),
  '*': (a, b) => whole(a) * whole(b),
  '=': (a, b) => +(a === b),
  '!=': (a, b) => +(a !== b),
  '<': (a, b) => +(whole(a) < whole(b)),
  '>=': (a, b) => +(whole(a) >= whole(b)),
  '[': (a, b) => +a.includes(b)
}

const { tree } = fc.letrec<{ tree: Tree }>(tie => ({
  tree: fc.oneof({ maxDepth: 3 },
    fc.oneof(
      fc.nat(9).map(number => ({ text: String(number), level: 6, value: String(number) })),
      fc.constantFrom('', 'a', '07', '"', '||', '2x').map(value => ({ text: `"${value.replace('"', '""')}"`, level: 6, value }))),
    {
      weight: 4,
      arbitrary: fc.tuple(tie('tree'), fc.constantFrom(...Object.keys(LEVELS)), tie('tree'), fc.constantFrom('', ' ', '\n'))
        .map(([left, operator, right, space]) => {
          const level = LEVELS[operator]!
          const written = (side: Tree, least: number) =>
            side.level < least || (side.level === 5 && level >= 2 && level < 5) ? `(${side.text})` : side.text
          const text = [written(left, level), operator, written(right, level + 1)].join(space)
          return { text, level, value: String(REFERENCE[operator]!(left.value, right.value)) }
        })
    })
}))

t.test('it agrees with a naive reference', async t => {
  t.doesNotThrow(() => fc.assert(fc.property(tree, ({ text, value }) => valueOf(text) === value), { seed: 3, numRuns: 3000 }))
})

t.test('no text and no arguments make it crash', async t => {
  const survives = (text: string) => {
    try {
      valueOf(text)
    } catch (error) {
      if (!(error instanceof RuleError)) throw error
    }
  }
  const pieces = fc.constantFrom(...'()"{}[]<>.,@!=&|_+-*/ 1E'.split(''), 'HL7', 'Document.', 'PID:3', 'Segment.', 'Like', 'Round(', 'Lookup(', '%')
  t.doesNotThrow(() => fc.assert(fc.property(fc.array(pieces, { maxLength: 14 }), parts => survives(parts.join(''))), { seed: 3, numRuns: 5000 }))
  const argument = fc.string({ unit: fc.constantFrom(...'019.-E*<>=\'WPN%Ymd,(\\[{ é'.split('')), maxLength: 5 }).map(text => `"${text}"`)
  const call = fc.tuple(fc.constantFrom(...PURE_FUNCTIONS.keys()), fc.array(argument, { maxLength: 4 }))
  t.doesNotThrow(() => fc.assert(fc.property(call, ([name, values]) => survives(`${name}(${values})`)), { seed: 3, numRuns: 5000 }))
})
