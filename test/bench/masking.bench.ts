import { openBench } from '../../standalone/eval/bench.ts'
import { maskedCase } from '../proofs/masked-cases.ts'

const cases = process.argv.includes('--small') ? 31 : 310
const FIRST_SEED = 5000

await using service = openBench()
const all = []
for (let seed = FIRST_SEED; seed < FIRST_SEED + cases; seed++) all.push(await maskedCase(service, seed))
const proved = all.filter(each => each.result !== 'nothing to prove')
console.log(`Masked proofs of ${cases} generated cases. Baseline: unmasked, ${proved.length} verify a true finding.`)
for (const [result, some] of Map.groupBy(proved, each => each.result)) {
  console.log(`  ${result}: ${some.length} (${(100 * some.length / proved.length).toFixed(1)}%)`)
}
const breaches = all.flatMap(each => each.breaches.map(breach => `seed ${each.seed}: ${breach}`))
const tried = all.reduce((sum, each) => sum + each.falseFindings, 0)
console.log(`False findings that verify on masked records: ${breaches.length} of ${tried} (target 0)`, ...breaches)
