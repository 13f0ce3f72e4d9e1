import t from 'tap'
import { openBench } from '../../standalone/eval/bench.ts'
import { maskedCase } from './masked-cases.ts'

/** One case of every cause, and two whose expectation reads a masked field while another target has the message. */
const SEEDS = [...Array.from({ length: 31 }, (_, index) => 62 + index), 11, 37]

await using service = openBench()
const cases = []
for (const seed of SEEDS) cases.push(await maskedCase(service, seed))

t.strictSame(cases.flatMap(({ seed, breaches }) => breaches.map(breach => `${seed} ${breach}`)), [], 'masking verifies no false finding')
t.ok(cases.every(({ falseFindings }) => falseFindings > 100))
t.strictSame(cases.filter(({ result }) => result === 'broken').map(({ seed }) => seed), [], 'a proof verifies, or says what to unmask')
t.ok(cases.filter(({ result }) => result === 'verifies').length >= 15)
t.ok(cases.some(({ result }) => result === 'names fields'))
t.strictSame(cases.filter(({ run, proved }) => proved && ![run.delivery, 'unknown'].includes(proved.delivery)).map(({ seed }) => seed), [],
  'it never states another delivery than the unmasked records do')
