import t from 'tap'
import { giveGrantOperation } from '../../harness/runs/trace-operations.ts'
import { note, site } from './site.ts'

t.setTimeout(400_000)

t.test('an assistant\'s own finding is verified, and its look-alike rejected', async t => {
  const { ask, ruleName } = await site(t, 'orders')
  const finding = async (id, more) => ({
    id,
    cause: 'rule_mismatch',
    subject: { item: 'OrderRouter', rule: ruleName },
    cites: (await ask('read_evidence', { id })).facts.flatMap(({ refs }) => refs),
    ...more
  })
  const proposal = to => ({ proposal: { kind: 'edit-rule', rule: ruleName, from: 'PRIORITY', to } })
  t.match(await ask('verify_finding', await finding('R17', proposal('P1'))), { verdict: 'verified', advice: { resend: { safe: 'after-fix' } } })
  t.match(await ask('verify_finding', await finding('R17', proposal('P2'))), { verdict: 'rejected' })
  t.match(await ask('verify_finding', await finding('R17', { cites: ['header:9999'] })), { verdict: 'rejected' })
  t.match(await ask('verify_finding', await finding('R29')), { verdict: 'rejected', advice: null })
})

t.test('a finding may name a key that the assistant saw only masked', async t => {
  const { ask } = await site(t, 'hospital')
  const { facts } = await ask('read_evidence', { id: 'ORD4471' })
  const [key] = /‹\w+›/.exec(facts.find(({ refs }) => refs.includes('lookup:LabTestCodes')).fact)
  const { finding: { cause, subject, cites } } = await ask('investigate', { id: 'ORD4471' })
  const verdictFor = async key => (await ask('verify_finding', { id: 'ORD4471', cause, subject: { ...subject, key }, cites })).verdict
  t.equal(await verdictFor(key), 'verified')
  t.not(await verdictFor('‹other›'), 'verified')
})

t.test('a run is found, replayed, planned and traced', async t => {
  const { ask, call, sessions, namespace } = await site(t, 'orders')
  t.match(await ask('find_messages', { value: 'R17' }), { outcome: 'found', matches: [{ sessionId: sessions.mismatch }] })
  const { runId } = await ask('investigate', { session: sessions.mismatch })
  const headers = () => namespace.rows('SELECT * FROM "Ens.MessageHeader"').length
  const before = headers()
  t.hasStrict(await ask('replay_change', { runId }), { total: 6, changed: 3, uncertain: 0 })
  t.match(await ask('plan_change', { runId, note }), { status: 'planned', steps: [{ differences: [{ diff: /\+.*P1/ }] }] })
  t.equal(headers(), before, 'not even a trial\'s copy is sent')
  t.match(await ask('plan_change', { change: { kind: 'help' }, note }), { code: 'bad_input', message: /edit-rule \{rule, from, to\}.*resend \{headers, target\?\}/ })
  await call(giveGrantOperation, { session: sessions.fallback })
  t.match(await ask('trace_session', { session: sessions.fallback }), { status: 'finished', trace: { hops: [{ id: sessions.fallback }] } })
})

t.test('a value that an edit takes from the message stays masked in the run, the replay and the plan', async t => {
  const { ask, sessions } = await site(t, 'orders', {}, { overrides: { plainFields: [], expectations: [{ name: 'All', target: 'Express' }] } })
  const run = await ask('investigate', { session: sessions.mismatch })
  const { runId, finding } = run
  t.match(finding.proposal, { kind: 'edit-rule', to: /^‹/ })
  const answers = [run, await ask('verify_finding', { session: sessions.mismatch, ...finding }), await ask('replay_change', { runId })]
  answers.push(await ask('plan_change', { runId, note }))
  t.match(answers, [{}, { verdict: 'verified' }, { total: 6 }, { status: 'planned' }])
  t.same(JSON.stringify(answers).match(/.{80}\bP1\b/g), null)
})
