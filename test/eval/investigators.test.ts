import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import t from 'tap'
import { ModelFault } from '../../harness/agent/model.ts'
import { evaluate, seedsFrom } from '../../standalone/eval/evaluate.ts'
import { agent, randomChooser, retrieval } from '../../standalone/eval/investigators.ts'
import { loadPeer, peerInvestigator } from '../../standalone/eval/peer.ts'
import { CAUSE_IDS } from '../../verifier/types.ts'
import { scriptedModel } from '../support/scripted-model.ts'

t.setTimeout(120_000)

const seeds = seedsFrom(0, 1, { causes: ['destination_busy'], decidable: true })
const one = async investigator => (await evaluate({ seeds, investigators: [investigator] }))[0]
const naming = cause => ['submit_finding', { cause }]

t.test('the agent is charged for every request of a run', async t => {
  const result = await one(agent(scriptedModel([naming('job_hung'), naming('destination_busy')])))
  t.hasStrict(result, { investigator: 'agent scripted', outcome: 'right', rightAtFirst: false })
  t.ok(result.requests >= 2)
  t.equal(result.promptTokens, 10 * result.requests)
})

t.test('a model that is away stops the evaluation, and is not scored as abstaining', async t => {
  const away = scriptedModel([
    () => {
      throw new ModelFault('model_unavailable', 'Nobody answers.')
    }
  ])
  await t.rejects(one(agent(away)), { message: /agent scripted: Nobody answers/ })
})

t.test('the baselines submit findings, and the random one repeats itself for a seed', async t => {
  const said = async investigator =>
    (await evaluate({ seeds: seedsFrom(0, 4), investigators: [investigator] })).map(result => result.said)
  const drawn = await said(randomChooser)
  t.ok(drawn.every(attempts => attempts.length > 0))
  t.strictSame(await said(randomChooser), drawn)
  t.strictNotSame(await said(retrieval), drawn)
})

t.test('a peer has three attempts and a time limit', async t => {
  const stubborn = {
    name: 'stubborn',
    investigate: async job => {
      for (const cause of ['filtered', 'filtered', 'filtered', 'destination_busy']) await job.submit(cause)
    }
  }
  t.match(await one(peerInvestigator(stubborn)), { outcome: 'abstained', said: { length: 3 } })
  const slow = { name: 'slow', investigate: ({ signal }) => signal.aborted || once(signal, 'abort') }
  t.hasStrict(await one(peerInvestigator(slow, 0.2)), { outcome: 'abstained', halt: 'time' })
})

t.test('the peer loop is shown every cause, can read evidence, and hears the verifier', async t => {
  const script = [
    null,
    ['read_headers', {}],
    naming('filtered'),
    ['submit_finding', { cause: 'destination_busy', subject: 'the receiver' }]
  ]
  const requests = []
  const server = createServer(async (request, response) => {
    const call = script[requests.push(await json(request)) - 1]
    const calls = call
      ? [{ id: `call_${requests.length}`, type: 'function', function: { name: call[0], arguments: JSON.stringify(call[1]) } }]
      : []
    response.setHeader('content-type', 'application/json')
    response.end(
      JSON.stringify({
        choices: [
          {
            message: { role: 'assistant', content: call ? '' : 'Let me think.', tool_calls: calls },
            finish_reason: call ? 'tool_calls' : 'stop'
          }
        ],
        usage: { prompt_tokens: 100, completion_tokens: 5 }
      })
    )
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => server.close())
  process.env.OLLAMA_HOST = `127.0.0.1:${server.address().port}`

  const result = await one(await loadPeer('test/bench/peer-loop.ts'))
  t.hasStrict(result, { outcome: 'right', rightAtFirst: false, requests: 4, promptTokens: 400 })
  t.ok(CAUSE_IDS.every(cause => requests[0].messages[0].content.includes(`${cause}: `)))
  const [headers, objection] = requests[3].messages.filter(message => message.role === 'tool').map(message => message.content)
  t.match(headers, /\[header:\d+\] request /)
  t.match(objection, /^Not filtered: /)
})
