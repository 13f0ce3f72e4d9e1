import t from 'tap'
import { createMask } from '../../harness/access/mask.ts'
import { CAUSES } from '../../verifier/causes.ts'
import { refsOf } from '../../verifier/records.ts'
import { survey } from '../../verifier/survey.ts'
import { CAUSE_IDS, type Subject } from '../../verifier/types.ts'
import { verify } from '../../verifier/verify.ts'
import { STORIES } from './stories.ts'

const items = ['In', 'Router', 'Lab', 'Ward', 'Nowhere']
const SUBJECTS: Subject[] = [
  ...Object.values(STORIES).map(([, subject]) => subject),
  ...items.flatMap(item => [{ item }, { item, rule: 'Site.Rule' }, { item, rule: 'Site.Other' }, { item, target: 'Lab' }, { item, setting: 'IPAddress' }]),
  { table: 'Classes', key: 'O' }, { table: 'Other', key: 'I' }, { transform: 'Site.Map', field: 'PID:3' }, { field: 'PID:3' }
]
const mask = createMask({ key: Buffer.alloc(32, 7) })

t.strictSame(Object.keys(CAUSES).toSorted(), CAUSE_IDS.toSorted(), 'every cause has a check')

for (const cause of CAUSE_IDS) {
  t.test(cause, async t => {
    const [tell, subject, also = []] = STORIES[cause]
    const { evidence } = tell()
    const { holding, ruledOut } = survey(evidence)
    t.strictSame([...new Set(holding.map(finding => finding.cause))], [cause, ...also], 'it is found, before what follows from it')
    t.notOk(ruledOut.includes(cause))
    const [finding] = holding
    if (finding === undefined) return
    t.strictSame(finding.subject, subject)
    t.match(verify(finding, evidence).advice, { happened: /^(?!.*undefined).*\.$/, next: /\.$/, resend: { why: /\.$/ } })

    const key = (one: { cause: string, subject: Subject }): string => JSON.stringify([one.cause, one.subject])
    const verified = CAUSE_IDS.flatMap(id => SUBJECTS.map(subject => ({ cause: id, subject }))).filter(one =>
      verify({ ...one, cites: refsOf(evidence), proposal: { kind: one.cause === 'no_fault' ? 'none' : 'review' } }, evidence).outcome === 'verified')
    t.strictSame(new Set(verified.map(key)), new Set(holding.map(key)), 'no other cause or subject verifies')

    const masked = mask({ finding, evidence })
    const verdict = verify(masked.finding, masked.evidence)
    const needs = verdict.checks.filter(check => check.outcome !== 'holds').map(check => check.detail).join(' ')
    t.ok(verdict.outcome === 'verified' || (verdict.outcome === 'inconclusive' && /masked/.test(needs)), `masked: ${verdict.outcome} ${needs}`)
    t.strictSame(survey(masked.evidence).holding.filter(one => ![cause, ...also].includes(one.cause)), [], 'masking proves nothing new')
  })
}
