import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { partsOfRule } from '../../production/model/definitions/rule.ts'
import { withField } from '../../production/model/hl7/message.ts'
import { compileRule } from '../../production/model/rules/compile.ts'
import { tryExpression } from '../../production/model/rules/expression.ts'
import { filesAt, readDefinitions } from '../../production/read/routing/files.ts'
import { readMessages } from '../../production/read/routing/messages.ts'
import { loadRouting } from '../../production/read/routing/setup.ts'

const corpus = (path: string) => join(import.meta.dirname, '../../../shared/corpus', path)
const skip = !existsSync(corpus('rules')) && 'the public corpus is not beside this checkout'

t.test('every public definition is read whole', { skip }, async t => {
  const count = (file: string, tag: string) => readFileSync(file, 'utf8').replace(/<!--[^]*?-->/g, '').split(new RegExp(`<${tag}\\s`)).length - 1
  for (const file of filesAt(corpus('productions'))) {
    t.strictSame(readDefinitions(file).productions.map(({ items }) => items.length), [count(file, 'Item')], file)
  }
  for (const file of filesAt(corpus('lookups'))) t.equal(readDefinitions(file).lookups.flatMap(table => table.entries).length, count(file, 'entry'), file)
  for (const file of filesAt(corpus('schemas'))) t.equal(Object.keys(readDefinitions(file).schemas[0]!.segments).length, count(file, 'SegmentStructure'))
  for (const file of filesAt(corpus('rules'))) {
    const conditions = partsOfRule(readDefinitions(file).rules[0]!).flatMap(part => 'condition' in part && part.condition !== null ? [part.condition] : [])
    t.equal(conditions.filter(condition => tryExpression(condition).kind !== 'broken').length, count(file, 'when'), file)
  }
})

t.test('every public rule runs on every public message, and gives a reason for each doubt', { skip }, async t => {
  const messages = [...readMessages([corpus('hl7')])]
  for (const file of filesAt(corpus('rules'))) {
    const { rule, definitions, meet } = loadRouting(file, {})
    const route = compileRule(rule, definitions)
    t.ok(messages.map(message => route(meet(message)))
      .every(({ certain, doubts, error }) => certain === (doubts.length === 0) && !error), file)
  }
})

t.test('the answers of a unit test run on IRIS 2022.1', { skip }, async t => {
  const { route, meet } = loadRouting(corpus('rules/utrs-TestHL7_RoutingRule.xml'), {
    production: corpus('productions/utrs-RuleSet_TestHL7.xml'), router: 'MsgRouter', source: 'From_SystemZ', schema: '2.5.1'
  })
  const [found] = readMessages([corpus('hl7/utrs-Example_Msg.hl7')])
  const { content, ...message } = meet(found!)
  if (content.kind !== 'hl7') throw new Error('not HL7')
  t.equal(content.docType, '2.5.1:OUL_R22')
  for (const [index, letter] of ['A', 'B', 'C'].entries()) {
    t.hasStrict(route({ ...message, content: { ...content, text: withField(content.text, 'MSH:3.1', `SYS${letter}`) } }), {
      reason: `rule#${index + 1}(SYS${letter}):when#1`, returnValue: `send:To_System${letter}:`, certain: true
    })
  }
})
