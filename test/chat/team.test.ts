import t from 'tap'
import { setSkillsOperation, showChatOperation } from '../../harness/chat/operations.ts'
import { readEvents } from '../../harness/ledger/events.ts'
import { site, skillFile } from './site.ts'

const TOOLS = `
export const note = { description: 'Note.', parameters: { properties: { word: { type: 'string' } }, required: ['word'] },
  run: ({ word }: { word: string }, { state }) => (state.words = [...state.words ?? [], word]).join() }
export const secret = { description: 'Secret.', run: () => 'the secret' }`

const offered = request => request.tools?.map(tool => tool.name) ?? []
const handoff = agent => ['handoff_to_agent', { agent }]

t.test('skills start off, are switched between turns or loaded by the model, and stay as they are', async t => {
  const files = { 'a.md': { skills: ['one', 'two'] }, 'skills/one/SKILL.md': skillFile('one', 'RULE-ONE'), 'skills/two/SKILL.md': skillFile('two', 'RULE-TWO') }
  const script = ['First.', 'Second.', ['load_skill', { name: 'terse' }], ['load_skill', { name: 'two' }], 'Third.']
  const { say, call, shown } = await site(t, files, script)
  const { chat: { chatId, skills } } = await say('Hi', { agent: 'a' })
  t.strictSame(skills, [])
  t.notMatch(shown(), /RULE-/)
  await call(setSkillsOperation, { chatId, skills: ['one'] })
  await say('Again')
  t.match(shown(), /RULE-ONE/)
  await t.rejects(call(setSkillsOperation, { chatId, skills: ['terse'] }), { message: /a has no skill terse/ })
  const third = await say('Load two', { skills: [] })
  t.strictSame(third.results, [['load_skill', 'not_allowed'], ['load_skill', 'The skill two is on.']])
  t.match(shown(), /RULE-TWO/)
  t.notMatch(shown(), /RULE-ONE/)
  t.strictSame((await call(showChatOperation, { chatId })).skills, ['two'])
})

t.test('a sub-agent has its own conversation, and no tool that its parent lacks', async t => {
  const files = { 'tools/kit.ts': TOOLS, 'a.md': { tools: ['kit/note'], subAgents: ['b'] }, 'b.md': { tools: ['kit/note', 'kit/secret'], handoffs: ['a'] } }
  const { say, model, shown, service } = await site(t, files, [
    'Earlier reply.',
    ['note', { word: 'one' }], ['delegate_to_agent', { agent: 'safety-reviewer', task: 'x' }], ['delegate_to_agent', { agent: 'b', task: 'Check.' }],
    ['secret', {}], ['note', { word: 'inner' }], 'Checked.',
    'Done.'
  ])
  await say('Earlier question', { agent: 'a' })
  const { results, calls, reply, chat } = await say('Go')
  t.strictSame(results, [
    ['note', 'one'], ['delegate_to_agent', 'not_allowed'], ['secret', 'unknown_tool'], ['note', 'one,inner'], ['delegate_to_agent', 'Checked.']
  ])
  t.strictSame(calls.map(call => call.depth), [0, 0, 1, 1, 0])
  t.strictSame(offered(model.requests[4]), ['note'])
  t.match(shown(4), /"one".*Check\./)
  t.notMatch(shown(4), /Earlier/)
  t.notMatch(shown(), /inner/)
  t.equal(reply.text, 'Done.')
  t.match(chat.usage, { modelRequests: 8, toolDispatches: 5 })
  const audit = readEvents(service.ledger, { subject: chat.chatId }).filter(event => event.type === 'chat.tool_answered')
  t.strictSame(audit.map(({ data }) => [data.agent, data.refused]), [['a', null], ['a', 'not_allowed'], ['b', 'unknown_tool'], ['b', null], ['a', null]])
  t.notMatch(JSON.stringify(audit), /inner|Check/)
})

t.test('a specialist has no tools, and spends its parent\'s budget', async t => {
  const script = [['create_specialist', { role: 'a poet', task: 'Rhyme.' }], 'A rhyme.', 'Never reached.']
  const { say, model, shown } = await site(t, { 'a.md': { specialists: true, tools: ['read_verdict'] } }, script, { config: { chat: { modelRequests: 2 } } })
  const { results, error, reply } = await say('Go', { agent: 'a' })
  t.strictSame(results, [['create_specialist', 'A rhyme.']])
  t.strictSame(offered(model.requests[1]), [])
  t.match(shown(1), /a poet.*Rhyme/)
  t.equal(error.code, 'model_requests')
  t.equal(reply, undefined)
})

t.test('an agent that delegates to itself ends two levels down', async t => {
  const next = request => offered(request).length > 0 && request.messages.at(-1).role === 'user' ? ['delegate_to_agent', { agent: 'a', task: 'On.' }] : 'Up.'
  const { chat, error } = await (await site(t, { 'a.md': { subAgents: ['a'] } }, [next])).say('Go', { agent: 'a' })
  t.equal(error, null)
  t.equal(Math.max(...chat.entries.map(entry => entry.depth)), 2)
})

t.test('a handoff carries the history, the results and the state, along the allow-list only', async t => {
  const files = { 'tools/kit.ts': TOOLS, 'a.md': { tools: ['kit/note'], handoffs: ['b'], skills: ['terse'] }, 'b.md': { tools: ['kit/note'] }, 'c.md': {} }
  const { say, shown, model } = await site(t, files, [
    ['note', { word: 'soup' }], handoff('nobody'), handoff('c'), handoff('b'), 'B here.', ['note', { word: 'bread' }], 'B again.'
  ])
  const first = await say('I am hungry', { agent: 'a', skills: ['terse'] })
  t.strictSame(first.calls.map(call => call.refused), [null, 'unknown_agent', 'not_allowed', null])
  t.strictSame(first.handoffs, ['a>b'])
  t.match(first.reply, { agent: 'b', text: 'B here.' })
  t.strictSame(first.chat.skills, [])
  t.match(shown(), /You are b.*I am hungry.*soup/)
  t.strictSame(offered(model.requests.at(-1)), ['note'])
  t.strictSame((await say('More')).results, [['note', 'soup,bread']])
})

t.test('agents that pass it back and forth are stopped', async t => {
  const { say } = await site(t, { 'a.md': { handoffs: ['b'] }, 'b.md': { handoffs: ['a'] } }, [handoff('b'), handoff('a'), handoff('b'), 'Calm.'])
  const { handoffs, error, chat } = await say('Go', { agent: 'a' })
  t.strictSame(handoffs, ['a>b', 'b>a'])
  t.match(error, { code: 'handoff_loop', message: /a → b → a → b/ })
  t.equal(chat.agent, 'a')
  t.equal((await say('Well?')).reply.text, 'Calm.')
})

t.test('a model without tool calls is led through the tasks, one tool at a time', async t => {
  const tasks = [
    { do: 'Tell the secret.', tool: 'secret', when: 'open sesame' },
    { do: 'Note a fixed word.', tool: 'note', with: { word: 'fixed' } },
    { do: 'Note their word.', tool: 'kit/note' },
    { do: 'Draft it.', draft: true },
    'FINAL-GUIDANCE'
  ]
  const files = { 'tools/kit.ts': TOOLS, 'a.md': { tools: ['kit/note', 'kit/secret'], tasks } }
  const { say, model, shown } = await site(t, files, ['{"word":7}', '{"word":"mine"}', 'A draft.', 'The reply.'], { model: { tools: false } })
  const { results, calls, reply } = await say('Open, says me', { agent: 'a' })
  t.strictSame(results, [['note', 'fixed'], ['note', 'bad_arguments'], ['note', 'fixed,mine']])
  t.match(calls, [{ by: 'code', value: { word: 'fixed' } }, { by: 'model' }, { by: 'model' }])
  t.strictSame(model.requests.map(request => Object.keys(request.format?.properties ?? {})), [['word'], ['word'], [], []])
  t.match(shown(), /A draft.*FINAL-GUIDANCE/)
  t.equal(reply.text, 'The reply.')
  t.strictSame((await say('OPEN  sesame!')).results[0], ['secret', 'the secret'])
})

t.test('without such tasks it first names a tool, and then gives its arguments', async t => {
  const script = ['{"tool":"note"}', '{"word":"w"}', '{"tool":"none"}', 'Noted.']
  const { say } = await site(t, { 'tools/kit.ts': TOOLS, 'a.md': { tools: ['kit/note', 'kit/secret'] } }, script, { model: { tools: false } })
  const { results, reply } = await say('Note w', { agent: 'a' })
  t.strictSame(results, [['note', 'w']])
  t.equal(reply.text, 'Noted.')
})
