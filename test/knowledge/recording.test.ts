import { appendFileSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { order } from '../../fixtures/demo/erp.ts'
import { deployOrders } from '../../fixtures/demo/orders.ts'
import { forIncident, recordingModel, replayingModel } from '../../harness/agent/recording.ts'
import { systemClock } from '../../harness/clock.ts'
import { investigateOperation } from '../../harness/runs/operations.ts'
import { statusOperations } from '../../harness/status.ts'
import { isaiah, temporaryHome } from '../support/home.ts'
import { scriptedModel } from '../support/scripted-model.ts'
import { testService } from '../support/service.ts'
import { erpRig } from '../triage/rig.ts'
import { folderOf, localServer, newSandbox } from './support.ts'

const newFile = () => join(temporaryHome(), 'answers.jsonl')
const ask = (model, content) => model.reply({ messages: [{ role: 'user', content }], outputTokensMax: 10 }, new AbortController().signal)

/** The two misdeliveries after some other traffic, and a third order that goes astray just as the first did. */
async function ordersAfter (t, traffic, names = {}) {
  const sandbox = await newSandbox(t, Date.now() - 3_600_000 - traffic * 60_000)
  const orders = await deployOrders(sandbox, names)
  for (let number = 0; number < traffic; number++) orders.send(`T${number}`, 'P3')
  await sandbox.settle()
  await orders.seed()
  orders.send('R18', 'P1')
  await sandbox.settle()
  return { connections: { site: { ...orders.connection, plainFields: [] } } }
}

for (const remote of [false, true]) {
  t.test(`a ${remote ? 'masked' : 'local'} model's tool calls are replayed against current data, for that incident only`, async t => {
    const file = newFile()
    const citing = ({ messages }) => ['submit_finding', { cause: 'rule_mismatch', cites: /\[(class:\S+)\]/.exec(messages.at(-1).content).slice(1) }]
    const real = scriptedModel([['read_headers', {}], ['read_rule', { item: 'OrderRouter' }], citing], { name: 'real-1b', remote })
    const recorder = await testService(t, { config: await ordersAfter(t, 0), model: recordingModel(real, file, systemClock) })
    const { run: recorded } = await recorder.call(investigateOperation, { id: 'R17' })
    t.same([recorded.verdict, recorded.model.recording], ['verified', undefined])
    t.notMatch(readFileSync(file, 'utf8'), /R17|PRIORITY/)

    const { call } = await testService(t, { config: await ordersAfter(t, 3), model: `recorded:${file}` })
    const { run } = await call(investigateOperation, { id: 'R17' })
    t.not(run.scope.sessionId, recorded.scope.sessionId)
    t.match(run, { verdict: 'verified', model: { name: 'recording of real-1b', recording: { model: 'real-1b' } }, usage: { modelRequests: 3 } })
    t.match(await call(statusOperations[0], {}), { investigator: 'agent', recording: { model: 'real-1b' } })
    for (const id of ['R18', 'R29']) {
      t.match((await call(investigateOperation, { id })).run, { status: 'failed', attempts: { length: 0 }, halt: { message: /no answer for this incident/ } })
    }
  })
}

t.test('triage replays a decision under the live policy, and escalates an incident with no recording', async t => {
  const file = newFile()
  const decisionOn = async (model, traffic, id) => {
    const rig = await erpRig(t, { model })
    for (let number = 0; number < traffic; number++) rig.send(order(`T-10${number}`, 'C'))
    await rig.run(2 * traffic)
    rig.send(order(id, 'C', { Currency: 'EUROS' }))
    await rig.run(10)
    return await rig.incidentOf(id)
  }
  const fix = { action: 'fix', patch: [{ field: 'Currency', value: 'EUR' }], reason: 'Plural', confidence: 1 }
  await decisionOn(recordingModel(scriptedModel([['event_log', {}], ['submit_decision', fix]]), file, systemClock), 0, 'A-100')
  t.match(await decisionOn(`recorded:${file}`, 2, 'A-100'),
    { status: 'waiting', decision: { action: 'fix', policy: 'approval', model: 'recording of scripted' } })
  t.match(await decisionOn(`recorded:${file}`, 0, 'A-101'), { status: 'escalated', decision: { why: /no answer for this incident/ } })
})

t.test('an answer follows its records to their new numbers, and never to another value', async t => {
  const file = newFile()
  await ask(forIncident(recordingModel(scriptedModel(['See log:9, then header:4.']), file, systemClock), () => 'a'), 'header:4 log:9 “EURO” “header:7”')
  const replaying = replayingModel(file)
  const same = forIncident(replaying, () => 'a')
  t.equal((await ask(same, 'header:41 log:92 “EURO” “header:7”')).text, 'See log:92, then header:41.')
  const missing = { code: 'model_unavailable' }
  await t.rejects(ask(same, 'header:4 log:9 “USD” “header:7”'), missing)
  await t.rejects(ask(same, 'header:4 log:9 “EURO” “header:8”'), missing)
  await t.rejects(ask(forIncident(replaying, () => 'b'), 'header:4 log:9 “EURO” “header:7”'), missing)
  await t.rejects(ask(replaying, 'header:4 log:9 “EURO” “header:7”'), missing)
})

t.test('from the command: recorded through Ollama, replayed without it under a banner, and judged by the live verifier', async t => {
  const ollama = await localServer(t, ({ url }, response) => response.end(url === '/api/chat'
    ? `${JSON.stringify({ message: { content: '{"cause":"downstream_fallback"}' }, done: true })}\n`
    : JSON.stringify({ models: [], capabilities: ['completion'] })))
  const file = newFile()
  const home = temporaryHome(await ordersAfter(t, 0))
  const env = { OLLAMA_HOST: ollama.url }
  t.equal((await isaiah(home, ['investigate', 'R29', '--model', 'real-1b'], { env: { ...env, ISAIAH_RECORD: file } })).code, 0)
  const asked = ollama.requests.length
  const replay = () => isaiah(home, ['investigate', 'R29', '--model', `recorded:${file}`], { env })
  t.match(await replay(), { code: 0, stdout: /^RECORDED MODE: .* real-1b .*\n\nVERIFIED/ })
  t.equal(ollama.requests.length, asked)

  const [, answer] = readFileSync(file, 'utf8').split('\n')
  appendFileSync(file, `${answer.replace('downstream_fallback', 'destination_busy')}\n`)
  t.notMatch((await replay()).stdout, /^VERIFIED/m)
})

t.test('only whoever starts the service can name a recording', async t => {
  const file = newFile()
  recordingModel(scriptedModel(['']), file, systemClock)
  const ollama = await localServer(t, (_request, response) => response.writeHead(404).end('{"error":"not found"}'))
  const { service } = await testService(t, { config: { model: { url: ollama.url } } })
  await t.rejects(service.model(`recorded:${file}`), /has no model/)
})

t.test('a file that is not this model\'s recording is refused and left as it is', async t => {
  const file = newFile()
  t.throws(() => replayingModel(file), { name: 'InputError', message: /Cannot use the recording/ })
  recordingModel(scriptedModel(['']), file, systemClock)
  t.throws(() => recordingModel(scriptedModel([''], { name: 'other' }), file, systemClock), /holds the answers of scripted/)
  appendFileSync(file, '{"key":"cut sho')
  t.throws(() => replayingModel(file), /answers\.jsonl:2: this answer is damaged/)
  const notes = join(folderOf({ 'notes.txt': 'Mine.' }), 'notes.txt')
  t.throws(() => recordingModel(scriptedModel(['']), notes, systemClock), /not a recording/)
  t.equal(readFileSync(notes, 'utf8'), 'Mine.')
})
