import t from 'tap'
import { writeSkillFile } from '../../harness/knowledge/skill-file.ts'
import { acceptSkill, importSkills } from '../../harness/knowledge/skills/review.ts'
import { loadRevision } from '../../harness/knowledge/skills/store.ts'
import { investigate } from '../../harness/runs/investigate.ts'
import { loadEvidence } from '../../harness/runs/store.ts'
import { openBench, openCase } from '../../standalone/eval/bench.ts'
import { seedsFrom } from '../../standalone/eval/evaluate.ts'
import { CAUSE_IDS } from '../../verifier/types.ts'
import './support.ts'

const TRIES = 6

/** The id, and whatever the patient segment or an order's own fields hold. */
function valuesIn ({ scope, session }) {
  const patients = session.bodies.rows.flatMap(body => body.kind === 'hl7' ? /\rPID\|[^\r]*/.exec(body.text)?.[0].split(/[|^~]/) ?? [] : [])
  const numbered = session.bodies.rows.flatMap(body => Object.values(body.fields ?? {})).filter(value => /\d/.test(value))
  return [scope.id ?? '', ...patients, ...numbered].filter(value => value.length >= 5)
}

for (const cause of CAUSE_IDS) {
  t.test(`${cause} gives a skill that holds no value of the message, survives export, and is selected next time`, async t => {
    await using service = openBench()
    for (const seed of seedsFrom(0, TRIES, { causes: [cause], decidable: true })) {
      await using opened = await openCase(service, seed)
      const run = () => investigate(service, opened.production, opened.question, { model: null, actor: 'test' })
      const first = await run()
      if (first.finding?.cause !== cause) continue
      const { revision, file, procedure } = loadRevision(service.ledger, first.skillProposal.revision)
      const text = writeSkillFile(file)
      t.same(valuesIn(loadEvidence(service.ledger, first.runId)).filter(value => text.includes(value)), [])
      t.notMatch(text, /“|\d\d:\d\d:\d\d/)
      await using elsewhere = openBench()
      t.match(importSkills(elsewhere.ledger, [{ text, from: 'export' }], 'test'), [{ revision, procedure, status: 'proposed' }])
      acceptSkill(service.ledger, revision, 'test')
      return t.match(await run(), { learning: { revision }, learningReview: { status: 'unchanged' } })
    }
    t.fail(`none of ${TRIES} cases was verified as ${cause}`)
  })
}
