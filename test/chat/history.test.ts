import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import * as chats from '../../harness/chat/operations.ts'
import { applyRetention } from '../../harness/ledger/retention.ts'
import { isaiah, main, temporaryHome } from '../support/home.ts'
import { silence } from '../support/scripted-model.ts'
import { approver, testService, viewer } from '../support/service.ts'
import { fakeOllama, lastTurn, site, until, writeSite } from './site.ts'

const PLAIN = { 'a.md': {} }

delete process.env.OLLAMA_HOST
delete process.env.ISAIAH_MODEL

t.test('a chat belongs to its operator, and deleting it leaves no word in the ledger', async t => {
  const { say, call, home } = await site(t, PLAIN, ['About Zebedee.'])
  const { chat: { chatId } } = await say('Who is Zebedee?', { agent: 'a' }, viewer)
  t.strictSame(await call(chats.listChatsOperation, {}, approver), [])
  for (const operation of [chats.showChatOperation, chats.stopChatOperation, chats.deleteChatOperation]) {
    await t.rejects(call(operation, { chatId }, approver), { code: 'not_found' }, operation.name)
  }
  await t.rejects(say('Mine now', {}, approver), { code: 'not_found' })
  await t.rejects(call(chats.setSkillsOperation, { chatId, skills: [] }, approver), { code: 'not_found' })
  t.notMatch(JSON.stringify([await call(chats.showChatOperation, { chatId }, viewer, {}), await call(chats.listChatsOperation, {}, viewer, {})]), /Zebedee/)
  const stored = () => readdirSync(home).filter(name => name.startsWith('ledger')).some(name => readFileSync(join(home, name)).includes('Zebedee'))
  t.ok(stored())
  await call(chats.deleteChatOperation, { chatId }, viewer)
  t.notOk(stored())
})

t.test('retention removes chats that nobody has used', async t => {
  let nowMs = Date.UTC(2027, 0, 1)
  const { call, service } = await site(t, PLAIN, ['Yes.'], { config: { retention: { days: 2 } }, clock: { now: () => nowMs } })
  for (const text of ['Old', 'New']) {
    nowMs += 3 * 86_400_000
    await call(chats.sendOperation, { text, agent: 'a' })
  }
  await applyRetention(service, service.closing)
  t.strictSame((await call(chats.listChatsOperation, {})).map(chat => chat.description), ['New'])
})

t.test('an empty message and an empty reply are refused, and neither is saved', async t => {
  const { say, call } = await site(t, PLAIN, ['', ' \n'])
  await t.rejects(say(' \n', { agent: 'a' }), { message: /The message is empty/ })
  t.strictSame(await call(chats.listChatsOperation, {}), [])
  const { chat, error } = await say('Hi', { agent: 'a' })
  t.equal(error.code, 'empty_reply')
  t.strictSame(chat.entries.map(entry => entry.kind), ['user', 'ended'])
})

t.test('a history too long for the window is shortened, and says so', async t => {
  const files = { 'a.md': { tools: ['big/page'] }, 'tools/big.ts': 'export const page = { description: "A page.", run: () => "row ".repeat(3000) }' }
  const { say, shown } = await site(t, files, ['1', '2', '3', ['page', {}], 'Read.'], { model: { windowTokens: 1024 } })
  const long = word => `${word} ${'and so on '.repeat(80)}`
  t.strictSame([(await say(long('FIRST'), { agent: 'a' })).notices, (await say(long('SECOND'))).notices], [[], []])
  const third = await say(long('THIRD'))
  t.match(third.notices, [{ code: 'shortened', message: /the 2 oldest messages/ }])
  t.match(shown(), /left out.*SECOND.*THIRD/)
  t.notMatch(shown(), /FIRST/)
  const fourth = await say('Read the page')
  t.match(fourth.notices.at(-1), { code: 'shortened', message: /first \d+ characters of each tool result/ })
  t.equal(fourth.calls[0].text.length, 12_000)
  t.match(fourth.chat.entries[0].text, /^FIRST/)
  t.equal((await say('x '.repeat(5000))).error.code, 'input_too_large')
  t.equal((await say('Still there?')).reply.text, 'Read.')
})

t.test('stop keeps what was said, and nothing else may change a chat while it answers', async t => {
  const half = (request, signal) => { request.onText('Half a '); return silence(request, signal) }
  const { say, call, model } = await site(t, PLAIN, ['One.', half, 'Three.'])
  const { chat: { chatId } } = await say('1', { agent: 'a' })
  const running = say('2')
  await until(() => model.requests.length === 2)
  await t.rejects(say('Too soon'), { code: 'busy' })
  await t.rejects(call(chats.deleteChatOperation, { chatId }), { code: 'busy' })
  await t.rejects(call(chats.setSkillsOperation, { chatId, skills: [] }), { code: 'busy' })
  t.strictSame(await call(chats.stopChatOperation, { chatId }), { running: false })
  t.match(await running, { error: { code: 'stopped' }, reply: { text: 'Half a', cut: true } })
  t.equal((await say('3')).reply.text, 'Three.')
})

for (const [how, vanish] of Object.entries({ 'drops the connection': response => response.destroy(), 'ends its answer early': response => response.end() })) {
  t.test(`a model that ${how} in mid-reply loses no history`, async t => {
    let heard = ''
    const ollama = await fakeOllama(t, async ({ messages }, say, response) => {
      say('The answer')
      if (messages.at(-1).content !== 'Two') return
      await until(() => heard === 'The answer')
      vanish(response)
    })
    const { call, home } = await testService(t, { model: 'first', config: { model: { url: ollama.url, local: true } } })
    writeSite(home, PLAIN)
    const { chatId } = await call(chats.sendOperation, { text: 'One', agent: 'a' })
    const broken = lastTurn(await call(chats.sending(event => { heard = event.type === 'writing' ? event.text : '' }), { text: 'Two', chatId }))
    t.match(broken, { error: { code: 'model_unavailable' }, reply: { text: 'The answer', cut: true } })
    t.notMatch(broken.error.message, /--no-model/)
    await call(chats.sendOperation, { text: 'Three', chatId })
    t.strictSame(ollama.requests.at(-1).messages.slice(1).map(message => message.content), ['One', 'The answer', 'Two', 'The answer', 'Three'])
  })
}

t.test('models come from Ollama, or else are the configured one', async t => {
  const ollama = await fakeOllama(t, () => {})
  const { call } = await testService(t, { model: 'first', config: { model: { url: ollama.url } } })
  t.strictSame(await call(chats.listModelsOperation, {}), { names: ['first', 'second:8b'], configured: 'first', problem: null })
  ollama.close()
  t.match(await call(chats.listModelsOperation, {}), { names: { length: 1, 0: 'first' }, problem: /did not list/ })
})

t.test('the command: a chat outlives its process, even a killed one, and keeps its model', async t => {
  const ollama = await fakeOllama(t, async ({ messages }, say, response) => {
    if (messages.at(-1).content === 'Hang') return await once(response, 'close')
    say('Hello \x1b[2J.')
  })
  const home = temporaryHome({ model: { local: true } })
  writeSite(home, { 'a.md': { skills: ['terse'] }, 'bad.md': 'Nothing.' })
  const env = { OLLAMA_HOST: ollama.url }
  const ask = (words, more = {}) => isaiah(home, ['ask', ...words], { env, ...more })
  t.match((await ask(['--list', '--json'])).json.filter(agent => agent.origin === 'site'), [{ name: 'a', error: null }, { name: 'bad', error: /front/ }])
  t.match(await ask(['--agent', 'a', 'Hi']), { code: 2, stderr: /needs a model/ })

  const first = await ask(['--agent', 'a', '--model', 'second:8b', '--skill', 'terse', '--json', 'Hi', 'there'])
  t.match(first.json, { reply: /^Hello/, toolCalls: [], handoffs: [], skills: ['terse'], verified: false, error: null })
  const { chatId } = first.json
  const child = spawn(process.execPath, [main, 'ask', '--continue', 'Hang'], { env: { ...process.env, ...env, ISAIAH_HOME: home } })
  await until(() => ollama.requests.length === 2)
  child.kill('SIGKILL')
  await once(child, 'exit')

  t.match(await ask(['--chat', chatId, '--model', 'first', 'Hi']), { code: 2, stderr: /model is second:8b/ })
  const piped = await ask(['--chat', chatId], { input: 'From a pipe\n', env: { ...env, ISAIAH_MODEL: 'first' } })
  t.match(piped, { code: 0, stderr: /not verified/ })
  t.equal(piped.stdout, 'Hello \uFFFD[2J.\n')
  t.equal(ollama.requests.at(-1).model, 'second:8b')
  t.match((await ask(['--show', chatId])).stdout, /> Hi there[^]*> Hang\n.*process that ran this turn stopped[^]*> From a pipe[^]*on: terse/)
})
