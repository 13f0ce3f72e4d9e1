import t from 'tap'
import { z } from 'zod'
import { createMask } from '../../harness/access/mask.ts'
import { Budget, RUN_LIMITS } from '../../harness/agent/budget.ts'
import { runLoop } from '../../harness/agent/loop.ts'
import { Refusal } from '../../harness/refusal.ts'
import { quote } from '../../production/model/sensitive.ts'
import { scriptedModel, silence } from '../support/scripted-model.ts'

async function converse (model, { limits = {}, signal = new AbortController().signal, content = 'Add.', onRun = () => {} } = {}) {
  const ran = []
  const tools = [
    { name: 'add', description: 'Adds one.', input: z.strictObject({ to: z.number() }), run ({ to }) { ran.push(to); onRun(); return { content: `${to + 1}` } } },
    { name: 'pry', description: 'Is refused.', input: z.strictObject({}), run () { throw new Refusal('out_of_scope', 'No.') } }
  ]
  async function * task () {
    const messages = [{ role: 'user', content }]
    for (;;) {
      const turn = yield { messages, tools, prose: true }
      if (turn.answers.length === 0 && turn.text !== '') return turn.text
      messages.push(...turn.messages)
    }
  }
  const events = []
  const budget = new Budget({ ...RUN_LIMITS, ...limits }, signal)
  const stop = await runLoop(task(), {
    model, budget, mask: createMask({ key: Buffer.alloc(32) }), record: (type, data) => events.push({ type, ...data })
  })
  return { stop, ran, usage: budget.usage, refusals: events.filter(event => event.type === 'tool_answered').map(event => event.refused) }
}

const counting = () => { let to = 0; return () => ['add', { to: to++ }] }

t.test('every call is answered and audited, refusals too', async t => {
  const model = scriptedModel([['add', { to: 1 }], ['pry', {}], ['erase', {}], ['add', { to: 'x' }], 'Two.'])
  const { stop, refusals, usage } = await converse(model)
  t.same(stop, { kind: 'done', result: 'Two.' })
  t.same(refusals, [null, 'out_of_scope', 'unknown_tool', 'bad_arguments'])
  t.same(usage, { modelRequests: 5, toolDispatches: 4, promptTokens: 50, completionTokens: 10 })
  t.equal(model.requests.at(-1).messages.filter(message => message.role === 'tool').length, 4)
})

t.test('a model without native calls gets the same step as constrained JSON', async t => {
  const model = scriptedModel(['{"tool":"add","arguments":{"to":4}}', '{"reply":"Five."}'], { tools: false })
  const { stop, ran } = await converse(model)
  t.same([stop.result, ran], ['Five.', [4]])
  t.equal(model.requests[0].format.anyOf.length, 3)
  t.equal(model.requests[1].messages.at(-1).content, 'Result of add: 5')
})

t.test('it stops at 12 model requests', async t => {
  t.match(await converse(scriptedModel([counting()])), { stop: { reason: 'model_requests' }, usage: { modelRequests: 12 } })
})

t.test('it stops at 24 dispatches, and audits the one that it refused', async t => {
  const calls = Array.from({ length: 30 }, (_, to) => ({ id: `${to}`, name: 'add', input: { to } }))
  const { stop, ran, refusals } = await converse(scriptedModel([], { reply: async () => ({ text: '', calls, promptTokens: 1, completionTokens: 1 }) }))
  t.same([stop.reason, ran.length, refusals.at(-1)], ['tool_dispatches', 24, 'tool_dispatches'])
})

t.test('a repeated call is not run again, and ends the run', async t => {
  t.match(await converse(scriptedModel([['add', { to: 1 }]])), { stop: { reason: 'repeated' }, ran: { length: 1 } })
})

t.test('three malformed replies end the run, and each is charged', async t => {
  t.match(await converse(scriptedModel(['{"tool'], { tools: false })), { stop: { reason: 'malformed' }, usage: { modelRequests: 3 } })
})

t.test('a reply that was cut short makes no call', async t => {
  const reply = async () => ({ text: '', calls: [{ id: '1', name: 'add', input: { to: 1 } }], cut: true, promptTokens: 1, completionTokens: 1 })
  t.match(await converse(scriptedModel([], { reply })), { stop: { reason: 'malformed' }, ran: { length: 0 } })
})

t.test('a model that never answers runs out of time', async t => {
  t.equal((await converse(scriptedModel([silence]), { limits: { seconds: 0.05 } })).stop.reason, 'time')
})

t.test('a prompt that would overflow is never sent', async t => {
  t.match(await converse(scriptedModel(['Hm.']), { content: 'word '.repeat(4000) }), { stop: { reason: 'input_too_large' }, usage: { modelRequests: 0 } })
})

t.test('cancelling stops further dispatch', async t => {
  const cancel = new AbortController()
  const calls = [1, 2].map(to => ({ id: `${to}`, name: 'add', input: { to } }))
  const model = scriptedModel([], { reply: async () => ({ text: '', calls, promptTokens: 1, completionTokens: 1 }) })
  const { stop, ran, refusals } = await converse(model, { signal: cancel.signal, onRun: () => cancel.abort() })
  t.same([stop.reason, ran, refusals], ['cancelled', [1], [null, 'cancelled']])
})

t.test('only a model declared local sees patient data', async t => {
  for (const remote of [true, false]) {
    const model = scriptedModel(['Yes.'], { remote })
    await converse(model, { content: `The name is ${quote('Markerson')}.` })
    t.equal(JSON.stringify(model.requests).includes('Markerson'), !remote)
  }
})
