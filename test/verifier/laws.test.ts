import fc from 'fast-check'
import t from 'tap'
import type { Evidence } from '../../production/model/evidence.ts'
import type { Read } from '../../production/model/records.ts'
import { CAUSES } from '../../verifier/causes.ts'
import { findingSchema } from '../../verifier/finding.ts'
import { survey } from '../../verifier/survey.ts'
import { tryCause } from '../../verifier/trial.ts'
import { decide } from '../../verifier/truth.ts'
import { CAUSE_IDS, type Check, type Finding, type Proposal } from '../../verifier/types.ts'
import { verify } from '../../verifier/verify.ts'
import { misrouted, STORIES } from './stories.ts'

const SEEDED = { seed: 20261120, numRuns: 300 }
const checks = fc.array(fc.constantFrom('holds', 'fails', 'unknown').map((outcome): Check => ({ claim: '', outcome, evidence: [] })))
const causes = fc.constantFrom(...CAUSE_IDS)
const readsOf = ({ session, related, nearby, readings, receipts }: Evidence): Array<Read<unknown>> =>
  [...Object.values(session), ...Object.values(related), nearby.headers, nearby.logs, readings, receipts]
const findingFor = (cause: keyof typeof STORIES): Finding => findingSchema.parse(survey(STORIES[cause][0]().evidence).holding[0])

t.test('no checks never verifies', async t => {
  t.equal(decide([]), 'inconclusive')
  t.equal(decide(tryCause({ ...CAUSES.job_hung, check: () => [] }, {}, misrouted().evidence)), 'inconclusive')
})

t.test('adding a failure always rejects, and unknown never passes', async t => {
  t.doesNotThrow(() => fc.assert(fc.property(checks, list =>
    decide([...list, { claim: '', outcome: 'fails', evidence: [] }]) === 'rejected' &&
    decide([...list, { claim: '', outcome: 'unknown', evidence: [] }]) !== 'verified' && decide(list) === decide(list.toReversed())), SEEDED))
})

t.test('a check that throws is unknown, and its message stays out', async t => {
  const [check] = tryCause({ ...CAUSES.job_hung, check: () => { throw new Error('Synthetic^Patient') } }, {}, misrouted().evidence)
  t.equal(check?.outcome, 'unknown')
  t.notMatch(check?.detail, /Synthetic/)
})

t.test('no evidence never verifies, and rules nothing out', async t => {
  const { evidence } = misrouted()
  for (const read of readsOf(evidence)) Object.assign(read, { rows: [], gap: 'purged' })
  t.match(survey(evidence), { holding: { length: 0 } })
  t.strictSame(survey(evidence).ruledOut.filter(cause => cause !== 'never_received'), [])
  for (const cause of CAUSE_IDS) t.not(verify({ ...findingFor(cause), cites: ['intent'] }, evidence).outcome, 'verified', cause)
})

t.test('losing records never proves another cause', async t => {
  t.doesNotThrow(() => fc.assert(fc.property(causes, fc.uniqueArray(fc.nat(11), { maxLength: 3 }), (cause, lost) => {
    const [tell, , also = []] = STORIES[cause]
    const story = tell()
    for (const position of lost) Object.assign(readsOf(story.evidence)[position] ?? {}, { rows: [], gap: 'purged' })
    return story.holding().every(found => found === cause || also.includes(found))
  }), { ...SEEDED, numRuns: 1500 }))
})

t.test('the order of rows is irrelevant, and verifying changes nothing', async t => {
  for (const cause of CAUSE_IDS) {
    const { evidence } = STORIES[cause][0]()
    for (const read of readsOf(evidence)) read.rows.reverse()
    const before = JSON.stringify(evidence)
    t.equal(verify(findingFor(cause), evidence).outcome, 'verified', cause)
    t.equal(JSON.stringify(evidence), before)
  }
})

t.test('a finding must cite a record that bears on it', async t => {
  const outcome = (cites: string[]): string => verify({ ...findingFor('content_refused'), cites }, STORIES.content_refused[0]().evidence).outcome
  t.strictSame([[], ['log:1', 'log:99'], ['item:Ward'], ['item:Ward', 'log:1']].map(outcome), ['rejected', 'rejected', 'rejected', 'verified'])
})

t.test('a subject has exactly the parts of its cause', async t => {
  const { evidence } = STORIES.content_refused[0]()
  for (const subject of [{}, { item: 'Lab', rule: 'Site.Rule' }]) {
    t.equal(verify({ ...findingFor('content_refused'), subject }, evidence).outcome, 'rejected')
  }
})

t.test('a proposal must mend the cause', async t => {
  const outcome = (cause: keyof typeof STORIES, proposal: Proposal): string =>
    verify({ ...findingFor(cause), proposal }, STORIES[cause][0]().evidence).outcome
  const edit = { kind: 'edit-rule', rule: 'Site.Rule', from: 'INPATIENT', to: 'I' } as const
  const change = { kind: 'change-setting', item: 'Lab', setting: 'Port', to: '7' } as const
  t.strictSame(findingFor('rule_mismatch').proposal, edit)
  t.strictSame(findingFor('wrong_setting').proposal, change)
  t.equal(outcome('rule_mismatch', { kind: 'review' }), 'verified')
  for (const wrong of [{ ...edit, to: 'O' }, { ...edit, from: 'X' }, { ...edit, rule: 'Site.Other' }, change, { kind: 'none' } as const]) {
    t.equal(outcome('rule_mismatch', wrong), 'rejected')
  }
  t.equal(outcome('wrong_setting', { ...change, to: '8' }), 'rejected')
  t.equal(outcome('downstream_fallback', { ...edit, from: 'I', to: 'I' }), 'rejected')
  t.equal(outcome('no_fault', { kind: 'review' }), 'rejected')
  const { checks } = verify({ ...findingFor('rule_mismatch'), proposal: { ...edit, to: 'O' } }, misrouted().evidence)
  t.strictSame(checks.filter(check => check.outcome === 'fails').map(check => check.about), ['proposal'])
})
