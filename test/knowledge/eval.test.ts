import t from 'tap'
import { importSkill, showSkill } from '../../harness/knowledge/skills/operations.ts'
import { loadRevision } from '../../harness/knowledge/skills/store.ts'
import { planOf } from '../../fixtures/generator/generate.ts'
import { investigateOperation } from '../../harness/runs/operations.ts'
import { traceOperation } from '../../harness/runs/trace-operations.ts'
import { evaluateSkill } from '../../standalone/eval/skill.ts'
import { isaiah } from '../support/home.ts'
import { testService } from '../support/service.ts'
import { firstChoice, localServer, seededDemo } from './support.ts'

const demo = await seededDemo(t)
const { service, call, home } = await testService(t, { demo })
const proposed = run => loadRevision(service.ledger, run.skillProposal.revision)
const rule = proposed((await call(investigateOperation, { id: 'R17' })).run)

t.test('a skill is measured on cases in its scope, with it and without', async t => {
  const measured = await evaluateSkill(rule, { model: firstChoice(), seed: 0, cases: 3, cause: ['rule_mismatch', 'job_hung'], decidable: true })
  t.same(measured.seeds.map(seed => planOf(seed).cause), ['rule_mismatch', 'rule_mismatch', 'rule_mismatch'])
  t.equal(measured.with.correct, 3)
  t.ok(measured.with.tokens < measured.without.tokens)
})

t.test('a trace is scored against the sandbox\'s own table', async t => {
  const measured = await evaluateSkill(proposed(await call(traceOperation, { session: 2 })), { model: firstChoice(), seed: 0, cases: 2, cause: ['no_fault'] })
  t.match(measured, { cases: 2, checksCorrect: 2, without: { correct: 0, requests: 2 }, with: { correct: 0, requests: 2 } }, 'the first hop is not the last')
})

t.test('the command keeps the figure for the reviewer, and accepts nothing', async t => {
  const model = firstChoice()
  const ollama = await localServer(t, async ({ url }, response, body) => {
    if (url !== '/api/chat') return response.end(JSON.stringify({ models: [], capabilities: ['completion'] }))
    const { text, promptTokens } = await model.reply(JSON.parse(body))
    response.end(`${JSON.stringify({ message: { content: text }, done: true, prompt_eval_count: promptTokens, eval_count: 5 })}\n`)
  })
  const words = ['eval', '--skill', rule.revision, '--cases', '2', '--cause', 'rule_mismatch', '--json']
  t.match(await isaiah(home, words), { code: 2, stderr: /needs a model/ })
  const { code, json } = await isaiah(home, [...words, '--model', 'first'], { env: { OLLAMA_HOST: ollama.url } })
  t.equal(code, 0)
  t.match(await call(showSkill, { revision: rule.revision }), { status: 'proposed', runs: 1, effects: [{ model: 'first', cases: 2, with: json.with }] })
  t.match((await isaiah(home, ['skill', 'show', rule.revision])).stdout, /Effect on 2 generated cases[^]*tokens a run +\d+ +\d+ +-\d+%/)
})

t.test('a skill with no scope has nothing to measure', async t => {
  const [{ revision }] = await call(importSkill, { files: [{ text: '---\nname: brief\ndescription: Be brief.\n---\nText.' }] })
  await t.rejects(evaluateSkill(loadRevision(service.ledger, revision), { model: firstChoice(), seed: 0, cases: 1 }), /has no scope/)
})
