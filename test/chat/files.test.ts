import fc from 'fast-check'
import t from 'tap'
import { exampleAgents } from '../../fixtures/agents/examples.ts'
import { parseAgent } from '../../harness/chat/agent-file.ts'
import { unsupportedFigures } from '../../harness/chat/figures.ts'
import { listAgentsOperation } from '../../harness/chat/operations.ts'
import { InputError } from '../../production/model/input-error.ts'
import { agentFile, site, writeSite } from './site.ts'

const CLEAN = '---\nname: helper\ndescription: Helps.\nexample: Hello\ntools: [read_facts, read_log]\nsubAgents: [a]\n---\nBe kind.\n\n---\n\nAlways.\n'

t.test('a file as people save it is read as the clean one is', async t => {
  const clean = parseAgent(CLEAN, 'x.md')
  t.match(clean, { name: 'helper', example: ['Hello'], tools: ['read_facts', 'read_log'], instructions: 'Be kind.\n\n---\n\nAlways.' })
  for (const [how, text] of Object.entries({
    CRLF: CLEAN.replaceAll('\n', '\r\n'),
    'a BOM and blank lines': `\uFEFF\n\n${CLEAN}\n\n`,
    'spaces after the dashes': CLEAN.replace('---\n', '--- \n').replace(']\n---\n', ']\n---  \n'),
    'no-break spaces': CLEAN.replaceAll(' ', '\u00A0'),
    commas: CLEAN.replace('[read_facts, read_log]', 'read_facts, read_log,'),
    'other spellings': CLEAN.replace('subAgents', 'Sub-Agents').replace('example', 'example_prompt'),
    'an empty key': CLEAN.replace('name:', 'goal:\nname:')
  })) t.strictSame(parseAgent(text, 'x.md'), clean, how)
  t.equal(parseAgent(agentFile({}), 'Night Shift.MD').name, 'night-shift')
})

t.test('any text is an agent or an InputError', async t => {
  const line = fc.oneof(fc.string(), fc.constantFrom('---', 'description: x', 'tasks:', '  - do: y', 'tools: {a: 1}', 'x: *y', '__proto__: 1'))
  fc.assert(fc.property(fc.array(line), lines => {
    try {
      return parseAgent(`---\n${lines.join('\n')}\n---`, 'a.md').description !== ''
    } catch (error) {
      return error instanceof InputError
    }
  }), { seed: 10, numRuns: 500 })
  t.pass()
})

t.test('every shipped agent and example loads', async t => {
  const { call } = await site(t, {}, [], { exampleAgents: exampleAgents() })
  const { agents, problems } = await call(listAgentsOperation, {})
  t.strictSame([...problems, ...agents.filter(agent => agent.error)], [])
  for (const name of ['incident-assistant', 'evidence-reviewer', 'safety-reviewer', 'arithmetic', 'cohort', 'bistro', 'plain-chat']) {
    t.ok(agents.some(agent => agent.name === name), name)
  }
})

t.test('a file appears when it is dropped in, and a broken one is listed with its error', async t => {
  const { call, home, say } = await site(t, {}, ['Hello.'])
  const broken = {
    bare: ['No front matter.', /must begin with front matter/],
    colon: ['---\nrole: x\ndescription: Says: hello\n---', /not valid YAML.*line 3/],
    mute: ['---\nrole: x\n---', /description: it is missing/],
    typo: [{ tols: ['read_facts'] }, /Unrecognized key: "tols"/],
    writer: [{ tools: ['plans.apply'] }, /isaiah has no tool plans.apply/],
    sourceless: [{ tools: ['nowhere/tool'] }, /no tools\/nowhere.ts.*mcp.json: It is not valid JSON/],
    greedy: [{ tools: ['nowhere/*'] }, /Name each tool/],
    unskilled: [{ skills: ['flying'] }, /no skill flying/],
    lonely: [{ handoffs: ['nobody'] }, /no agent nobody/],
    stray: [{ tasks: [{ do: 'Read.', tool: 'read_facts' }] }, /task uses read_facts/],
    future: [{ version: 2 }, /reads version 1/],
    huge: ['x'.repeat(300_000), /larger than the limit/],
    twin: [{}, /twin.md and twin2.md are both named twin/]
  }
  writeSite(home, {
    ...Object.fromEntries(Object.entries(broken).map(([name, [content]]) => [`${name}.md`, content])),
    'twin2.md': { name: 'twin' },
    'mcp.json': '{ "mcpServers": ',
    'README.md': 'Our agents.',
    'good.md': {},
    'safety-reviewer.md': { description: 'Ours.' }
  })
  const { agents } = await call(listAgentsOperation, {})
  for (const [name, [, error]] of Object.entries(broken)) t.match(agents.find(agent => agent.name === name).error, error, name)
  t.notOk(agents.some(agent => agent.name === 'readme'))
  t.match(agents.filter(agent => agent.name === 'safety-reviewer'), { length: 1, 0: { origin: 'site', description: 'Ours.' } })
  await t.rejects(say('Hi', { agent: 'typo' }), { message: /typo.md is broken.*tols/ })
  await t.rejects(say('Hi', { agent: '../good' }), { code: 'not_found' })
  t.equal((await say('Hi', { agent: 'good' })).reply.text, 'Hello.')
})

t.test('a figure is supported by a person or a tool, and never by a model', async t => {
  const tool = (name, text) => ({ kind: 'tool', name, text, refused: null })
  const entries = [{ kind: 'user', text: 'Of 1,500?' }, tool('count', '81 is 16.24%'), tool('delegate_to_agent', '99'), { kind: 'draft', text: '77' }]
  t.strictSame(unsupportedFigures('1. 81 of 1500, 16.2% or 16%.\n2. Not 99, 77 or 16.3.', entries), ['99', '77', '16.3'])
  const share = count => [...entries, { ...tool('share', `${count} is 5.4%`), by: 'model', value: { count, total: 1500 } }]
  t.strictSame([unsupportedFigures('5.4%', share(81)), unsupportedFigures('82, 5.4%', share(82))], [[], ['82', '5.4']])
})
