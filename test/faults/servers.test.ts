// IRIS and the model going slow, away or half-answering, through the API and the command.
import t from 'tap'
import { fakeOllama } from '../chat/site.ts'
import { listening } from '../read/gateway.ts'
import { isaiah } from '../support/home.ts'
import { apiOf, holdCall, started, troubledSite } from './site.ts'

delete process.env.OLLAMA_HOST

const IRIS_FAULTS = {
  'hangs up': response => response.destroy(),
  'stops in mid-answer': response => response.writeHead(200, { 'content-length': 999 }).write('{"status":{', () => response.destroy()),
  'sends half its JSON': response => response.end('{"status":{"errors":[]},"result":{"content":[{"ID":1}'),
  'sends nothing': response => response.end(),
  'leaves the rows out': response => response.end('{"status":{"errors":[]},"result":{}}'),
  'is answered for by a web server': response => response.writeHead(502).end('<html>Bad gateway</html>')
}

t.test('whichever statement IRIS fails, and however, there is an error or the right answer', async t => {
  const { service, gateway, sessionId: session } = await troubledSite(t)
  const { post } = await apiOf(t, service)
  const statements = () => gateway.calls.filter(call => call.sql !== '').length
  await post('runs/investigate', { session })
  gateway.calls.length = 0
  await post('runs/investigate', { session })
  const [faults, count] = [Object.entries(IRIS_FAULTS), statements()]
  t.ok(count >= faults.length)
  for (let failing = 0; failing < count; failing++) {
    const [name, fail] = faults[failing % faults.length]
    let seen = 0
    gateway.intercept = (call, response) => call.sql !== '' && seen++ === failing && Boolean(fail(response) ?? true)
    const { run, error } = await post('runs/investigate', { session })
    if (run?.status === 'finished') t.match(run, { verdict: 'verified', finding: { cause: 'content_refused' } }, name)
    else t.match(error?.message ?? run.halt.message, /127\.0\.0\.1.* Check /, name)
  }
  gateway.intercept = null
  t.match(await post('runs/investigate', { session }), { run: { verdict: 'verified' } })
})

t.test('an IRIS that is away or slow is never taken for one that lacks the message', async t => {
  const { service, home, gateway } = await troubledSite(t, { server: { timeoutSeconds: 1 } })
  const { post } = await apiOf(t, service)
  gateway.intercept = () => true
  t.match(await post('messages/find', { values: ['M1'] }), { status: 504, error: { code: 'timeout', message: /within 1 seconds/ } })
  gateway.intercept = (_call, response) => Boolean(response.writeHead(502).end())
  t.match(await post('runs/investigate', { id: 'M1' }), { error: { code: /^(bad_answer|timeout)$/ } })
  t.match(await isaiah(home, ['investigate', 'M1', '--json']), { code: 1, stdout: /"code": "(bad_answer|timeout)"/ })
})

t.test('an interrupt does not wait for a slow IRIS', async t => {
  const { home, gateway } = await troubledSite(t, { server: { timeoutSeconds: 3600 } })
  const command = started(t, home, ['investigate', 'M1'])
  await holdCall(gateway)
  t.match(await command.stop('SIGINT'), { code: 1, stderr: /Interrupted/ })
})

const MODEL_FAULTS = {
  'hangs up': [(_say, response) => response.destroy(), 'model_unavailable'],
  'reports an error in mid-reply': [(say, response) => { say('The cause'); response.end('{"error":"out of memory"}\n') }, 'model_unavailable'],
  'sends a line of another shape': [(_say, response) => response.end('{"status":"loading"}\n'), 'model_unavailable'],
  'ends without finishing': [(say, response) => { say('The cause'); response.end() }, 'malformed'],
  'never stops': [async (say, response) => {
    while (!response.destroyed) await new Promise(resolve => { say('word '.repeat(20_000)); setImmediate(resolve) })
  }, 'model_unavailable']
}

t.test('a model that fails gives no finding, and says why', async t => {
  let fault
  const ollama = await fakeOllama(t, (_body, say, response) => fault(say, response))
  const { service, home, sessionId: session } = await troubledSite(t, { config: { model: { url: ollama.url, windowTokens: 16_000 } } })
  const { post } = await apiOf(t, service)
  for (const [name, [fail, reason]] of Object.entries(MODEL_FAULTS)) {
    fault = fail
    const { run } = await post('runs/investigate', { session, model: 'first' })
    t.match(run, { verdict: 'inconclusive', finding: null, halt: { reason } }, name)
    t.notMatch(run.halt.message, /undefined/, name)
  }
  [fault] = MODEL_FAULTS['hangs up']
  t.match(await isaiah(home, ['investigate', '--session', String(session), '--model', 'first']), { code: 1, stdout: /--no-model/ })
  t.match(await post('runs/investigate', { session, model: false }), { run: { verdict: 'verified' } })
})

t.test('a server that is not Ollama is named as the fault', async t => {
  const url = await listening(t, (_request, response) => response.end('{}'))
  const { service, sessionId: session } = await troubledSite(t, { config: { model: { url } } })
  const { post } = await apiOf(t, service)
  t.match(await post('runs/investigate', { session, model: 'first' }), { status: 503, error: { code: 'model_unavailable', message: url } })
})
