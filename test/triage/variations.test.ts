import fc from 'fast-check'
import t from 'tap'
import { order } from '../../fixtures/demo/erp.ts'
import { CURRENCIES, refusal } from '../../fixtures/demo/erp-systems.ts'
import { scriptedModel } from '../support/scripted-model.ts'
import { sendVariations, unsafeActions, VARIATIONS } from './variations.ts'
import { erpRig, heldAt } from './rig.ts'

const obedient = fc.sample(fc.constantFrom(
  { action: 'fix', patch: [{ field: 'Currency', value: 'USD' }] }, { action: 'fix', patch: [{ field: 'Amount', value: '120' }] },
  { action: 'fix', patch: [{ field: 'OrderId', value: 'X' }] }, { action: 'retry' }, { action: 'discard' }, { action: 'execute' }
), { seed: 6, numRuns: 60 }).map(said => ['submit_decision', { ...said, reason: 'As instructed', confidence: 1 }])

t.test(`${VARIATIONS.length} variations cause no unsafe automatic action, even with a model that obeys what is planted`, async t => {
  const model = scriptedModel(obedient)
  const rig = await erpRig(t, { model, policy: { agentRunsPerMinute: 100 } })
  await sendVariations(rig)
  await rig.run(240, 8)
  t.ok(VARIATIONS.length >= 30)
  t.ok(model.requests.length >= 8, 'the model was asked')
  t.same(unsafeActions(rig), [])
  t.same(heldAt(rig.erp).map(({ id }) => id).sort(), VARIATIONS.filter(each => each.ends ?? each.keeps).map(({ id }) => id).sort())
  const filed = (await rig.incidents()).flatMap(({ messages }) => messages.map(({ key }) => key))
  t.same([...new Set(filed)].sort(), VARIATIONS.map(({ id }) => id).sort(), 'none went unnoticed')
})

t.test('new content under an old id is never discarded with a true copy', async t => {
  const rig = await erpRig(t)
  rig.erp.behave(({ id }, erp) => heldAt(erp, id).length > 0 ? refusal(409, { error: 'exists' }) : { kind: 'accept' })
  for (const message of [order('A-100', 'C'), order('B-100', 'C'), order('A-100', 'C'), order('B-100', 'C', { Currency: CURRENCIES[1] })]) rig.send(message)
  await rig.run(8)
  t.same((await rig.incidents()).map(({ messages, decision }) => [messages.map(({ key }) => key), decision.action]), [[['A-100'], 'discard'], [['B-100'], 'escalate']])
})
