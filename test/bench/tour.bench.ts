// Every route and every command once, on a small site and on a large one. The small site is the baseline.
// While a route works, the service is asked for its health again and again: the longest wait is what the console would feel.
// Usage: node test/bench/tour.bench.ts [--small]
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { busyHospital } from '../../fixtures/demo/busy-hospital.ts'
import { deployErp } from '../../fixtures/demo/erp.ts'
import { testOrder } from '../../fixtures/sandbox/hl7-samples.ts'
import { startSandbox } from '../../fixtures/sandbox/sandbox.ts'
import { OPERATIONS } from '../../harness/operations.ts'
import { openService } from '../../harness/service.ts'
import { COMMANDS } from '../../standalone/commands.ts'
import { environment, temporaryHome } from '../support/home.ts'
import { failMany, fillIncidents } from './incidents.ts'
import { command, serve } from './measure.ts'
import { tourCommands, tourRoutes } from './tour.ts'

const SMALL = { headers: 1000, incidents: 10, runs: 10, failures: 10 }
const LARGE = process.argv.includes('--small')
  ? { headers: 50_000, incidents: 5000, runs: 100, failures: 300 }
  : { headers: 1_000_000, incidents: 100_000, runs: 3000, failures: 10_000 }

const [small, large] = [await measure(SMALL), await measure(LARGE)]
console.log(`Small: ${JSON.stringify(SMALL)}. Large: ${JSON.stringify(LARGE)}. One call each, in ms, so first-call costs are included.`)
console.table(Object.fromEntries([...large].toSorted(([, a], [, b]) => b.ms - a.ms)
  .map(([name, { ms, waitMs }]) => [name, { small: small.get(name).ms, large: ms, ...waitMs !== undefined && { 'others wait': waitMs } }])))
const timed = [...large.keys()].map(name => name.split(' ').slice(0, name.startsWith('isaiah ') ? 2 : 1).join(' '))
const all = [...OPERATIONS.map(({ name }) => name), ...COMMANDS.map(({ name }) => `isaiah ${name}`)]
console.log(`Not timed here: ${all.filter(name => !timed.includes(name)).join(', ')}.`)

async function measure ({ headers, incidents, runs, failures }) {
  const { sandbox, namespace, connection, systems, stays } = await busyHospital({ headers, directory: temporaryHome() })
  const home = temporaryHome({ retention: { days: 30 }, connections: { site: { ...connection, watch: { enabled: false } } } })
  const filling = openService({ home, model: false })
  const incidentId = filling.ledger.transaction(() => fillIncidents(filling.ledger, incidents))
  await filling.close()
  let patient = 0
  const order = async (controlId, test) => {
    const sample = { controlId, patient: ++patient, timeMs: Date.now() }
    const session = namespace.submit('From_Orders', testOrder(sample, { order: controlId, test, section: 'LAB' }))
    await sandbox.advance(60_000)
    return session
  }
  const site = { home, namespace, systems, incidentId, order, folder: temporaryHome(), lost: await order('LOST', 'TROP^Troponin') }
  const figures = new Map()

  await tourCommands(site, async (name, words, input = '') => {
    const started = performance.now()
    const child = spawn(process.execPath, [command, ...name.split(' '), ...words, '--json'], { env: environment(home, {}) })
    child.stdin.end(input)
    const [output, errors, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')])
    if (code !== 0 && code !== 3) throw new Error(`isaiah ${name}: ${errors}${output.slice(0, 2000)}`)
    figures.set(`isaiah ${name}`, { ms: Math.round(performance.now() - started) })
    return output.startsWith('{\n') || output.startsWith('[') ? JSON.parse(output) : output
  })

  {
    await using service = await serve(home)
    for (let run = 0; run < runs; run++) await service.call('runs.investigate', { session: 13 + 10 * (run % (stays - 1)) })
    await tourRoutes(site, async (name, input = {}) => {
      const { value, ms, waitMs } = await beside(service, () => service.call(name.split(' ')[0], input))
      if (ms >= (figures.get(name)?.ms ?? 0)) figures.set(name, { ms, waitMs })
      return value
    })
  }
  await sandbox.stop()
  return figures.set('filing a storm', await storm(failures))
}

async function storm (failures) {
  const sandbox = await startSandbox()
  const erp = await deployErp(sandbox)
  await failMany(sandbox, erp, failures)
  try {
    await using service = await serve(temporaryHome({ connections: { erp: erp.connection } }))
    const filed = async () => (await service.call('incidents.list', {})).incidents.reduce((sum, { count }) => sum + count, 0)
    return await beside(service, async () => { while (await filed() < failures) await sleep(200) })
  } finally {
    await sandbox.stop()
  }
}

/** Times the work, and the longest that another request waits meanwhile. */
async function beside ({ url }, work) {
  const started = performance.now()
  const done = work().then(value => ({ value, ms: Math.round(performance.now() - started) }))
  let waitMs = 0
  while (!await Promise.race([done, sleep(20)])) {
    const asked = performance.now()
    await (await fetch(`${url}/health`)).text()
    waitMs = Math.max(waitMs, Math.round(performance.now() - asked))
  }
  return { ...await done, waitMs }
}
