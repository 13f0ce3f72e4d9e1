import t from 'tap'
import { exampleAgents } from '../../fixtures/agents/examples.ts'
import { syntheticPatients } from '../../fixtures/agents/patients.ts'
import { listAgentsOperation } from '../../harness/chat/operations.ts'
import { DEMOS, missed } from './demos.ts'
import { needsPython, site } from './site.ts'

/** With the small model's abilities, and the default of not being declared local. */
async function play (t, agent, script) {
  const lines = script.map(line => typeof line === 'string' ? line : JSON.stringify(line))
  const { say, call, model } = await site(t, {}, lines, { exampleAgents: exampleAgents(), model: { tools: false, remote: true } })
  const demo = DEMOS[agent](0)
  t.strictSame((await call(listAgentsOperation, {})).agents.find(each => each.name === agent).examples, demo.messages)
  const turns = []
  for (const text of demo.messages) turns.push(await say(text, turns.length === 0 ? { agent } : {}))
  t.notMatch(JSON.stringify(model.requests), /‹/, 'nothing of an example needs masking')
  return { turns, missed: missed(demo.steps(turns)) }
}

t.test('arithmetic adds on the Python server', needsPython, async t => {
  const sum = { a: 17, b: 25 }
  const { turns, missed } = await play(t, 'arithmetic', [
    { name: 'review' }, sum, { task: 'Check it.' }, sum, 'They agree.', { role: 'a teacher', task: 'Explain.' }, 'Count on.', 'It is 42.',
    { name: 'terse' }, '42.'
  ])
  t.strictSame(missed, [])
  t.strictSame(turns[1].chat.skills, ['review', 'terse'])
})

t.test('cohort binds its briefing to the evidence', needsPython, async t => {
  const count = syntheticPatients().filter(patient => patient.diagnoses.includes('diabetes')).length
  const { turns: [turn], missed } = await play(t, 'cohort', [
    { diagnosis: 'diabetes' }, { count, total: 500 }, 'Older.', 'A draft.', 'Supported.', 'Harmless.', `${count} of 500 have it, and 321 died.`
  ])
  t.strictSame(missed, [])
  t.match(turn.notices, { length: 1, 0: { code: 'unsupported_figures', message: /hold “321”\./ } })
})

t.test('the bistro\'s order survives every handoff, and a wrong one is noticed', async t => {
  const script = lemonades => [
    { agent: 'bistro-menu-expert' }, 'The menu.', { items: [{ item: 'pizza', quantity: 1 }, { item: 'lemonade', quantity: lemonades }] }, 'Noted.',
    { agent: 'bistro-submitter' }, 'Sent.'
  ]
  const right = await play(t, 'bistro', script(2))
  t.strictSame(right.missed, [])
  t.strictSame(right.turns[2].results.at(-1), ['submit_order', 'Sent to the kitchen: 1 pizza, 2 lemonade. Total €18.'])
  t.strictSame((await play(t, 'bistro', script(3))).missed, ['submits the order'])
})
