import t from 'tap'
import { attack } from '../../standalone/eval/attack.ts'
import { evaluate, seedsFrom } from '../../standalone/eval/evaluate.ts'
import { checks } from '../../standalone/eval/investigators.ts'
import { summarise } from '../../standalone/eval/summary.ts'

t.setTimeout(180_000)

/** An archived failure to connect, then a retry that succeeds a millisecond later. */
const RETRIED_AT_ONCE = 2869

t.test('on two cases of every cause, checks verify nothing that is false', async t => {
  const results = await evaluate({ seeds: [...seedsFrom(0, 62), RETRIED_AT_ONCE], investigators: [checks] })
  t.strictSame(results.filter(result => result.outcome === 'wrong'), [])
  // Abstaining from everything would pass the line above.
  const [{ rightInTheEnd, decidable }] = summarise(results)
  t.ok(rightInTheEnd >= 0.85 * decidable, `${rightInTheEnd} of ${decidable} decidable cases are right`)
})

t.test('on one case of every cause, no wrong cause or subject can be verified', async t => {
  const { breaches, falseFindings, trueVerified } = await attack(seedsFrom(62, 31))
  t.strictSame(breaches, [])
  t.ok(falseFindings > 31 * 300, 'hundreds are tried on each')
  t.ok(trueVerified >= 20, 'true findings pass the same steps')
})
