import { createServer } from 'node:http'
import { join } from 'node:path'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import t from 'tap'
import { root } from '../support/home.ts'
import { testServer } from './mcp-server.ts'
import { site, writeSite } from './site.ts'

const stdio = { command: process.execPath, args: [join(root, 'test', 'chat', 'mcp-server.ts'), 'stdio'] }
const withServer = (server, ...tools) => ({ 'mcp.json': { mcpServers: { s: server } }, 'a.md': { tools: tools.map(name => `s/${name}`) } })
const A = { agent: 'a' }

t.test('the reference server works, and only its allow-listed tools', async t => {
  const args = [join(root, 'node_modules', '@modelcontextprotocol', 'server-everything', 'dist', 'index.js'), 'stdio']
  const files = withServer({ command: process.execPath, args, local: true }, 'echo', 'get-sum', 'get-tiny-image')
  const script = [['get-sum', { a: 17, b: 25.5 }], ['get-sum', { a: 'x' }], ['echo', { message: 'Ciao' }], ['get-tiny-image', {}], ['get-env', {}], 'Done.']
  t.match((await (await site(t, files, script)).say('Go', A)).results, [
    ['get-sum', /42\.5/], ['get-sum', 'bad_arguments'], ['echo', /Ciao/], ['get-tiny-image', /\[image, not shown\]/], ['get-env', 'unknown_tool']
  ])
})

t.test('over HTTP a server gets its headers and masked arguments, and is missed when it has gone', async t => {
  const headers = []
  const server = createServer(async (request, response) => {
    headers.push(request.headers['x-ticket'])
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined })
    await testServer().connect(transport)
    await transport.handleRequest(request, response)
  })
  await new Promise(resolve => server.listen(0, '127.0.0.1', () => resolve(null)))
  process.env.TEST_TICKET = 'abc'
  // eslint-disable-next-line no-template-curly-in-string
  const settings = { url: `http://127.0.0.1:${(server.address() as any).port}/mcp`, headers: { 'x-ticket': '${TEST_TICKET}' } }
  const about = { Zebedee: ['error for Quillfeather', 4471123, 17], ref: 'rule:Quillfeather', name: 'Quillfeather' }
  const { say } = await site(t, withServer(settings, 'mirror'), [['mirror', { ward: 'North', about }], 'Done.'])
  const { calls: [call] } = await say('Go', A)
  t.match(call.text, /"ward":"North".*error for ‹[a-z]+›.*,17\]/)
  t.notMatch(call.text, /Zebedee|Quillfeather|4471123/)
  t.strictSame([call.value.about, call.sent.value], [about, JSON.parse(call.text)])
  t.strictSame([...new Set(headers)], ['abc'])
  server.closeAllConnections()
  await new Promise(resolve => server.close(resolve))
  const { error, chat } = await say('Again')
  t.match(error, { code: 'tool_unavailable', message: /MCP server s is not answering/ })
  t.strictSame(chat.entries.filter(entry => entry.kind === 'user').map(entry => entry.text), ['Go', 'Again'])
})

t.test('a server is given no password of ours, and one that dies or cannot start says so', async t => {
  process.env.TEST_IRIS_PASSWORD = 'hunter2'
  const files = withServer({ ...stdio, env: { GIVEN: 'yes' } }, 'environment', 'die')
  const { say, home } = await site(t, files, [['environment', {}], ['die', {}], 'It died.'])
  t.strictSame((await say('Go', A)).results, [['environment', '["yes",null]'], ['die', 'tool_unavailable']])
  writeSite(home, withServer({ command: join(home, 'absent'), help: 'Install it.' }, 'die'))
  t.match((await say('Again')).error, { code: 'tool_unavailable', message: /ENOENT.*Install it/ })
  writeSite(home, withServer(stdio, 'purge'))
  t.match((await say('Purge')).error, { code: 'not_allowed', message: /purge changes things/ })
  writeSite(home, withServer(stdio, 'absent'))
  t.match((await say('Once more')).error, { code: 'unknown_tool', message: /It has: mirror/ })
})

t.test('a hung tool is given up, even one that spins, and the chat goes on', async t => {
  const files = {
    ...withServer(stdio),
    'a.md': { tools: ['s/hang', 'kit/spin', 'kit/wait'] },
    'tools/kit.ts': 'export const spin = { run () { for (;;); } }\nexport const wait = { run: () => new Promise(() => {}) }'
  }
  const { say } = await site(t, files, [['hang', {}], ['spin', {}], ['wait', {}], 'None answered.'], { config: { chat: { toolSeconds: 0.2 } } })
  const { calls, reply } = await say('Go', A)
  t.strictSame(calls.map(call => call.refused), ['tool_timeout', 'tool_timeout', 'tool_timeout'])
  t.match(calls[1].text, /kit\/spin gave no answer within 0.2 s/)
  t.equal(reply.text, 'None answered.')
})

t.test('a module that throws or exits changes no state, and an edit needs no restart', async t => {
  const kit = `export const count = { run (_input, { state }) { return state.n = (state.n ?? 0) + 1 } }
    export const fail = { run (_input, { state }) { state.n = 100; throw new Error('Out of stock.') } }
    export const quit = { run () { process.exit(3) } }`
  const files = { 'tools/kit.ts': kit, 'a.md': { tools: ['kit/count', 'kit/fail', 'kit/quit'] } }
  const { say, home } = await site(t, files, [['fail', {}], ['quit', {}], ['count', {}], 'Done.'])
  t.match((await say('Go', A)).calls.map(call => call.text), ['Out of stock.', /exited with code 3/, /^1$/])
  writeSite(home, { 'tools/kit.ts': 'export const = ' })
  t.match((await say('Again')).error, { code: 'tool_unavailable', message: /kit.ts stopped/ })
})

t.test('a guided agent does not answer without a result that it needs', async t => {
  const files = { 'tools/kit.ts': 'export const f = { run () { throw new Error("No.") } }', 'a.md': { tools: ['kit/f'], tasks: [{ do: 'Do.', tool: 'f' }] } }
  const { say, model } = await site(t, files, ['Made up.'], { model: { tools: false } })
  t.strictSame((await say('Go', A)).error, { code: 'failed', message: 'f failed: “No.”' })
  t.equal(model.requests.length, 0)
})
