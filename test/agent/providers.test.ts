import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import t from 'tap'
import { Agent, getGlobalDispatcher, setGlobalDispatcher } from 'undici'
import { openModel } from '../../harness/agent/models.ts'
import { modelSettings } from '../../harness/agent/settings.ts'

delete process.env.OLLAMA_HOST
const request = { messages: [{ role: 'user', content: 'Hello' }], outputTokensMax: 20 }
const never = new AbortController().signal

/** A server that speaks a provider's wire format, with `chat` deciding each completion. */
async function provider (t, chat, { shown = {}, ...settings } = {}) {
  const bodies = []
  const server = createServer(async (incoming, response) => {
    const send = (value, status = 200) => response.writeHead(status, { 'content-type': 'application/json' }).end(`${JSON.stringify(value)}\n`)
    if (incoming.url === '/api/tags') return send({ models: [{ name: 'm:latest', digest: 'ab'.repeat(32) }] })
    const body = await json(incoming)
    if (body.model !== 'm') return send({ error: 'not found' }, 404)
    if (incoming.url === '/api/show') return send({ capabilities: ['completion'], model_info: { 'llama.context_length': 2048 }, ...shown })
    bodies.push(body)
    chat(send, response)
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  t.teardown(() => server.close().closeAllConnections())
  const parsed = modelSettings.parse({ url: `http://127.0.0.1:${server.address().port}`, ...settings })
  return { bodies, open: (name = 'm') => openModel(parsed, name) }
}

t.test('Ollama is told never to cut a prompt, and its real window is used', async t => {
  const { open, bodies } = await provider(t, send => send({ message: { content: 'Hi' }, done: true, done_reason: 'stop', prompt_eval_count: 7, eval_count: 1 }))
  const model = await open()
  t.match(model, { windowTokens: 2048, tools: false, remote: true })
  t.match(await model.reply(request, never), { text: 'Hi', cut: false, promptTokens: 7, completionTokens: 1 })
  t.match(bodies[0], { truncate: false, shift: false, options: { num_ctx: 2048, num_predict: 20, temperature: 0 } })
})

t.test('a model is local only on its owner\'s word, and never with a remote host', async t => {
  t.equal((await (await provider(t, null, { local: true })).open()).remote, false)
  t.equal((await (await provider(t, null, { local: true, shown: { remote_host: 'https://cloud.example' } })).open()).remote, true)
})

t.test('a missing model, and one that is not the pinned one, are refused', async t => {
  await t.rejects((await provider(t, null)).open('other'), { code: 'model_unavailable', message: /has no model other/ })
  await t.rejects((await provider(t, null, { digest: 'cd'.repeat(6) })).open(), { code: 'model_unavailable', message: /pinned/ })
})

t.test('Ollama\'s ways of half answering', async t => {
  const reply = async chat => await (await (await provider(t, chat)).open()).reply(request, never)
  await t.rejects(reply(send => send({ error: 'the input length exceeds the context length' }, 400)), { code: 'input_too_large' })
  await t.rejects(reply(send => send({ error: 'runner stopped' })), { code: 'model_unavailable' })
  t.match(await reply(send => send({ message: { content: 'aaaa' }, done: false })), { cut: true })
  t.match(await reply(send => send({ message: { content: '{"fin' }, done: true, done_reason: 'length' })), { cut: true })
  t.match(await reply(send => send({ error: 'error parsing tool call: raw=x' }, 500)), { cut: true })
})

t.test('a proxy\'s error page is neither printed nor repeated', async t => {
  const printed = t.capture(console, 'log')
  const { open } = await provider(t, (_send, response) => response.writeHead(502, { 'content-type': 'text/html' }).end('<h1>Bad</h1>'))
  await t.rejects((await open()).reply(request, never), { code: 'model_unavailable', message: /\(HTTP 502\)/ })
  t.same(printed(), [])
})

t.test('a silent model is waited for after plain fetch has given up', async t => {
  const usual = getGlobalDispatcher()
  t.teardown(() => setGlobalDispatcher(usual))
  const asked = Promise.withResolvers()
  const model = await (await provider(t, asked.resolve)).open()
  const silent = createServer().listen(0, '127.0.0.1')
  await once(silent, 'listening')
  t.teardown(() => silent.close().closeAllConnections())
  setGlobalDispatcher(new Agent({ headersTimeout: 1 }))
  const replying = model.reply(request, never)
  const send = await asked.promise
  await t.rejects(fetch(`http://127.0.0.1:${silent.address().port}`), { cause: { code: 'UND_ERR_HEADERS_TIMEOUT' } })
  send({ message: { content: 'Hi' }, done: true })
  t.match(await replying, { text: 'Hi' })
})

t.test('cancelling closes a request that has had no headers yet', async t => {
  const cancel = new AbortController()
  const closed = Promise.withResolvers()
  const { open } = await provider(t, (_send, response) => {
    response.on('close', closed.resolve)
    cancel.abort(new Error('cancelled'))
  })
  await t.rejects((await open()).reply(request, cancel.signal), /cancelled/)
  await closed.promise
})

t.test('an OpenAI-compatible server', async t => {
  const message = { content: null, tool_calls: [{ id: 'a', function: { name: 'add', arguments: '{"to":1}' } }, { id: 'b', function: { name: 'add', arguments: '{' } }] }
  const { open, bodies } = await provider(t, send => send({ choices: [{ message, finish_reason: 'tool_calls' }], usage: { prompt_tokens: 9, completion_tokens: 3 } }), { provider: 'openai' })
  const reply = await (await open()).reply({ ...request, tools: [{ name: 'add', description: '', parameters: {} }] }, never)
  t.same(reply.calls.map(call => call.input), [{ to: 1 }, '{'])
  t.match(bodies[0], { max_tokens: 20, tools: [{ type: 'function', function: { name: 'add' } }] })
  await t.rejects((await open('other')).reply(request, never), { code: 'model_unavailable', message: /HTTP 404/ })
})
