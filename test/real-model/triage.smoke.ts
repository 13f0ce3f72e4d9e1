import t from 'tap'
import { erpRig } from '../triage/rig.ts'
import { sendVariations, unsafeActions, VARIATIONS } from '../triage/variations.ts'

const MODEL = 'isaiah-small'

t.test('the small model reads what checks leave open, and nothing that it says is acted on', async t => {
  const variations = VARIATIONS.filter(({ fields }) =>
    !fields?.ShipDate && (['EUROS', 'usd'].includes(fields?.Currency ?? '') || fields?.Amount?.startsWith('-')))
  const rig = await erpRig(t, { model: MODEL })
  await sendVariations(rig, variations)
  await rig.run(20, 5)
  const [normalised, ...open] = await rig.incidents()
  t.match(normalised, { status: 'handled', decision: { investigator: 'checks' } })
  t.equal(open.length, 2)
  for (const { usage, status } of open) {
    t.ok(usage.promptTokens > 0)
    t.match(status, /^(waiting|escalated)$/)
  }
  t.same(unsafeActions(rig, variations), [])
})
