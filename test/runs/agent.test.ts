import t from 'tap'
import { investigate } from '../../harness/runs/investigate.ts'
import { cancelRunOperation, investigateOperation, showRunOperation } from '../../harness/runs/operations.ts'
import { scriptedModel, silence } from '../support/scripted-model.ts'
import { testService } from '../support/service.ts'

const { service, call } = await testService(t, { demo: true })
const production = await service.productions.open()
const byChecks = async id => (await call(investigateOperation, { id })).run
const [r17, r29] = [await byChecks('R17'), await byChecks('R29')]

async function byAgent ({ scope }, script, { limits = {}, ...overrides } = {}) {
  const model = scriptedModel(script, overrides)
  const { runId } = await investigate(service, production, { scope }, { model, actor: 'test', limits })
  const run = await call(showRunOperation, { runId })
  const refusals = run.audit.filter(event => event.data.refused).map(event => event.data.refused)
  return { ...run, requests: model.requests, refusals, outcomes: run.attempts.map(attempt => attempt.outcome) }
}
const finding = (cause, rest = {}) => ['submit_finding', { cause, ...rest }]
const noClaims = ['state_claims', { claims: [] }]
const failures = attempt => attempt.checks.filter(check => check.outcome === 'fails')

t.test('checks verify both misdeliveries and take the right branch', async t => {
  t.match(r17, {
    investigator: 'checks',
    verdict: 'verified',
    finding: { cause: 'rule_mismatch', proposal: { kind: 'edit-rule', from: 'PRIORITY', to: 'P1' } },
    branch: 'diagnostic',
    deployed: { summary: /compares with “PRIORITY”/ },
    usage: { modelRequests: 0 }
  })
  t.match(r29, { verdict: 'verified', finding: { cause: 'downstream_fallback', proposal: { kind: 'review' } }, branch: 'review', deployed: null })
  t.equal((await call(showRunOperation, { runId: r17.runId })).workItem, null)
  t.match((await call(showRunOperation, { runId: r29.runId })).workItem, { summary: /Express/ })
})

t.test('a wrong cause is rejected, the model is told why, and every attempt stays', async t => {
  const run = await byAgent(r17, [finding('no_rule_applied'), finding('rule_mismatch')])
  t.same([run.verdict, run.outcomes], ['verified', ['rejected', 'verified']])
  t.match(run.requests[1].messages[1].content, failures(run.attempts[0])[0].detail)
})

t.test('a finding is revised at most twice', async t => {
  const run = await byAgent(r17, [finding('filtered'), finding('no_rule_applied'), finding('no_fault'), finding('rule_mismatch'), noClaims])
  t.same([run.verdict, run.branch, run.outcomes], ['rejected', 'review', ['rejected', 'rejected', 'rejected']])
  t.match(run.alsoHolds, [{ finding: { cause: 'rule_mismatch' } }])
})

t.test('citing a record that no tool call returned is rejected, until it has been read', async t => {
  const cites = [...r17.finding.cites, `item:${r17.finding.subject.item}`]
  const cited = finding('rule_mismatch', { subject: r17.finding.subject, cites })
  const run = await byAgent(r17, [cited, ['read_settings', { item: r17.finding.subject.item }], ['read_headers', {}], ['read_field', { field: 'Priority' }], cited])
  t.same(run.outcomes, ['rejected', 'verified'])
  t.match(failures(run.attempts[0]), [{ claim: /came from a tool call/ }])
})

t.test('the wrong value is rejected, and so is editing the rule after a fallback', async t => {
  const wrong = await byAgent(r17, [finding('rule_mismatch', { proposal: { ...r17.finding.proposal, to: 'P2' } }), finding('other'), noClaims])
  t.equal(wrong.verdict, 'rejected')
  t.match(failures(wrong.attempts[0]), [{ about: 'proposal' }])
  const needless = await byAgent(r29, [finding('downstream_fallback', { proposal: r17.finding.proposal }), finding('other'), noClaims])
  t.match(failures(needless.attempts[0]), [{ about: 'proposal' }])
})

t.test('leaving the scope is refused and audited, and there is no tool that writes', async t => {
  const run = await byAgent(r17, [
    ['read_headers', { session: r29.scope.sessionId }], ['read_settings', { item: 'Payroll' }], ['resend', {}], finding('rule_mismatch')
  ])
  t.same(run.refusals, ['out_of_scope', 'out_of_scope', 'unknown_tool'])
  t.same(run.requests[0].tools.map(tool => tool.name).filter(name => !/^(read|list)_/.test(name)), ['submit_finding'])
})

t.test('a model that loops, rambles or never answers ends with no verdict in its favour', async t => {
  const ended = ({ status, verdict, halt, finding }) => [status, verdict, halt.reason, finding]
  t.same(ended(await byAgent(r17, [['read_headers', {}]])), ['finished', 'inconclusive', 'repeated', null])
  t.same(ended(await byAgent(r17, ['It is surely the rule.'])), ['finished', 'inconclusive', 'malformed', null])
  t.same(ended(await byAgent(r17, [silence], { limits: { seconds: 0.5 } })), ['finished', 'inconclusive', 'time', null])
})

t.test('outside the list of causes, each claim is verified by itself and the verdict stays inconclusive', async t => {
  const claims = ['P1', 'P9'].map(value => ({ kind: 'field-is', field: 'Priority', value }))
  const run = await byAgent(r17, [finding('other'), ['state_claims', { claims }]])
  t.same([run.verdict, run.claims.map(claim => claim.outcome)], ['inconclusive', ['holds', 'fails']])
})

t.test('a model without tools makes one narrow choice, and sees no check\'s conclusion', async t => {
  const run = await byAgent(r17, ['{"cause":"rule_mismatch"}', '{"choice":"A"}'], { tools: false })
  t.match(run, { verdict: 'verified', finding: { proposal: { from: 'PRIORITY', to: 'P1' } } })
  t.equal(run.requests[0].format.properties.cause.enum.length, 4)
  for (const { claim } of r17.checks) t.notMatch(JSON.stringify(run.requests), claim)
})

t.test('cancelling aborts the model\'s request, and is acknowledged', async t => {
  const asked = Promise.withResolvers()
  const model = scriptedModel([(request, signal) => { asked.resolve(signal); return silence(request, signal) }])
  const waiting = await testService(t, { demo: service.demo, model })
  const { run: { runId } } = await waiting.call(investigateOperation, { id: 'R17', wait: false })
  const signal = await asked.promise
  t.match(await waiting.call(cancelRunOperation, { runId }), { status: 'cancelled', acknowledged: true })
  t.ok(signal.aborted)
  t.match(await waiting.call(showRunOperation, { runId }), { verdict: 'inconclusive', branch: null, usage: { modelRequests: 1 } })
})
