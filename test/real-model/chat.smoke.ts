import t from 'tap'
import { isaiah } from '../support/home.ts'
import { seededHome } from './home.ts'

t.test('the small model adds on the Python server, with its skills and its sub-agents', async t => {
  const { code, json } = await isaiah(seededHome(), ['ask', '--model', 'isaiah-small', '--agent', 'arithmetic', '--example', '--json'])
  t.equal(code, 0, json.error?.message)
  const sum = json.toolCalls.find(call => call.name === 'add_numbers')
  t.equal(Number(sum.result), sum.arguments.a + sum.arguments.b)
  t.ok(json.toolCalls.some(call => call.name === 'create_specialist' && !call.refused))
  t.not(json.skills.length, 0)
  t.equal(json.verified, false)
})
