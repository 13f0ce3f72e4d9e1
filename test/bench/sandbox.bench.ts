// How quickly the sandbox fills, and whether the reader's queries on it cost the same at any size.
import { busyHospital } from '../../fixtures/demo/busy-hospital.ts'
import { noIntent } from '../../production/model/evidence.ts'
import { findMessages } from '../../production/read/find.ts'
import { gather } from '../../production/read/gather.ts'
import { connect } from '../../production/read/iris.ts'
import { temporaryHome } from '../support/home.ts'

const SIZES = process.argv.includes('--small') ? [20_000, 1_000_000] : [20_000, 10_000_000]
const REPEATS = 7

async function measure (headers) {
  const began = performance.now()
  const { sandbox, stays } = await busyHospital({ headers, directory: temporaryHome() })
  console.log(`Filled ${headers.toLocaleString('en')} headers in ${((performance.now() - began) / 1000).toFixed(1)} s`)
  const source = connect(sandbox.server('HOSPITAL'))
  const middle = Math.floor(stays / 2)
  const at = (daysAgo: number) => new Date(sandbox.clock.now() - daysAgo * 86_400_000).toISOString()
  const [week, day] = [{ from: at(7), to: at(0) }, { from: at(4), to: at(3) }]
  const reads = {
    'gather one session': () => gather(source, { sessionId: middle * 10 + 3, id: null, window: null }, { intent: noIntent() }),
    'find a control id': () => findMessages(source, [`FBC${String(middle).padStart(8, '0')}`], { kinds: [], window: week }),
    'newest headers': () => source.headers({ newestFirst: true, limit: 100 }),
    'failed headers': () => source.headers({ statuses: ['error', 'suspended'], limit: 100 }),
    'failed at one item': () => source.headers({ statuses: ['error', 'suspended'], targets: ['To_Lab'], limit: 100 }),
    'completed at two items': () => source.headers({ statuses: ['completed'], targets: ['To_Lab', 'To_Billing'], newestFirst: true, limit: 100 }),
    'completed at an idle item': () => source.headers({ statuses: ['completed'], targets: ['From_PAS'], newestFirst: true, limit: 100 }),
    'two items in one day': () => source.headers({ targets: ['To_Lab', 'To_Billing'], window: day, limit: 100 }),
    'rule log of one day': () => source.ruleLogs({ ruleName: 'Demo.Hospital.RoutingRule', window: day, limit: 100 })
  }
  const medians = {}
  for (const [name, read] of Object.entries(reads)) {
    const times = []
    while (times.length < REPEATS) {
      const start = performance.now()
      await read()
      times.push(performance.now() - start)
    }
    medians[name] = times.sort((a, b) => a - b)[REPEATS >> 1]
  }
  await source.close()
  await sandbox.stop()
  return medians
}

const [small, large] = [await measure(SIZES[0]), await measure(SIZES[1])]
console.log(`Median ms at ${SIZES[1].toLocaleString('en')} headers; the baseline is ${SIZES[0].toLocaleString('en')}; the target is no growth with size`)
for (const name of Object.keys(small)) console.log(`${name.padEnd(28)}${large[name].toFixed(1).padStart(9)}   baseline ${small[name].toFixed(1)}`)
