import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { dirname, join } from 'node:path'
import { json } from 'node:stream/consumers'
import { stringify } from 'yaml'
import { exampleAgents } from '../../fixtures/agents/examples.ts'
import { sendOperation } from '../../harness/chat/operations.ts'
import { scriptedModel } from '../support/scripted-model.ts'
import { testService } from '../support/service.ts'

/** Options for `t.test`. In CI a missing Python is a failure. */
export const needsPython = {
  skip: !process.env.ISAIAH_PYTHON && !existsSync(exampleAgents().variables.ISAIAH_PYTHON) && !process.env.CI && 'set ISAIAH_PYTHON to a Python with mcp'
}

export const agentFile = (fields, body = '') => `---\n${stringify({ description: 'For a test.', ...fields })}---\n${body}`

export const skillFile = (name, body) => `---\nname: ${name}\ndescription: The skill ${name}.\n---\n${body}`

/** An object stands for an agent's front matter, or for JSON. */
export function writeSite (home, files) {
  for (const [name, content] of Object.entries(files)) {
    const file = join(home, 'agents', name)
    mkdirSync(dirname(file), { recursive: true })
    writeFileSync(file, typeof content === 'string' ? content : name.endsWith('.md') ? agentFile(content) : JSON.stringify(content))
  }
}

/** A service with a site's files and a scripted model. `say` goes on with one chat, and gives it with its last turn picked apart. */
export async function site (t, files, script, { model: overrides = {}, ...options } = {}) {
  const model = scriptedModel(script, overrides)
  const opened = await testService(t, { model, ...options })
  writeSite(opened.home, files)
  let chatId
  const say = async (text, more = {}, caller?) => {
    const chat = await opened.call(sendOperation, { text, chatId, ...more }, caller)
    chatId = chat.chatId
    return lastTurn(chat)
  }
  return { ...opened, model, say, shown: (index = -1) => JSON.stringify(model.requests.at(index)) }
}

export function lastTurn (chat) {
  const turn = chat.entries.slice(chat.entries.findLastIndex(entry => entry.kind === 'user' && entry.depth === 0))
  const of = kind => turn.filter(entry => entry.kind === kind)
  return {
    chat,
    calls: of('tool'),
    results: of('tool').map(call => [call.name, call.refused ?? call.text]),
    handoffs: of('handoff').map(({ agent, to }) => `${agent}>${to}`),
    notices: of('notice'),
    reply: of('reply').findLast(entry => entry.depth === 0),
    error: turn.at(-1).error
  }
}

/** A server that speaks as Ollama does. `answer` is given each chat request, a way to send text, and the response. */
export async function fakeOllama (t, answer, { capabilities = ['completion', 'tools'] } = {}) {
  const requests = []
  const server = createServer(async (request, response) => {
    const line = value => response.write(`${JSON.stringify(value)}\n`)
    const body: any = request.method === 'POST' ? await json(request) : {}
    if (request.url === '/api/tags') line({ models: ['first:latest', 'second:8b', 'embedder:latest'].map(name => ({ name, digest: 'abc' })) })
    if (request.url === '/api/show') line({ capabilities: body.model.startsWith('embedder') ? ['embedding'] : capabilities })
    if (request.url === '/api/chat') {
      requests.push(body)
      const say = said => line({
        message: typeof said === 'string' ? { content: said } : { content: '', tool_calls: [{ function: { name: said[0], arguments: said[1] } }] },
        done: false
      })
      await answer(body, say, response)
      if (response.destroyed || response.writableEnded) return
      line({ message: { content: '' }, done: true, done_reason: 'stop', prompt_eval_count: 30, eval_count: 5 })
    }
    response.end()
  })
  await new Promise(resolve => server.listen(0, '127.0.0.1', () => resolve(null)))
  const close = () => { server.closeAllConnections(); server.close() }
  t.teardown(close)
  return { url: `http://127.0.0.1:${(server.address() as any).port}`, requests, close }
}

export async function until (condition) {
  while (!await condition()) await new Promise(resolve => setTimeout(resolve, 20))
}
