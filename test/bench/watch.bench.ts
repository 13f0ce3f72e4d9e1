// How fast the watcher reads a hospital's healthy history, with its four expectations, and what a poll costs as a backlog grows and
// ages. The sandbox runs in a process of its own, so the CPU time is the watcher's alone. The baseline only reads the same headers.
// Usage: node test/bench/watch.bench.ts [--small | --headers N]
import assert from 'node:assert/strict'
import { fork } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { busyHospital } from '../../fixtures/demo/busy-hospital.ts'
import { order } from '../../fixtures/demo/erp.ts'
import { openService } from '../../harness/service.ts'
import { poll } from '../../harness/triage/watch/poll.ts'
import { watchStatus } from '../../harness/triage/watch/status.ts'
import { erpRig } from '../triage/rig.ts'

const TARGET_HEADERS_PER_SECOND = 20_000

const { values: options } = parseArgs({ options: { small: { type: 'boolean' }, headers: { type: 'string' }, serve: { type: 'boolean' } } })
const headers = Number(options.headers ?? (options.small ? 50_000 : 500_000))

if (options.serve) {
  const { connection } = await busyHospital({ headers })
  process.send?.(connection)
  process.once('disconnect', () => process.exit())
} else {
  await throughput()
  await backlog(options.small ? [200, 2000] : [200, 20_000])
}

async function throughput (): Promise<void> {
  const home = mkdtempSync(join(tmpdir(), 'isaiah-watch-'))
  const server = fork(import.meta.filename, ['--serve', '--headers', String(headers)])
  const [connection] = await once(server, 'message')
  const demo = { connections: { 'demo-hospital': { ...connection, watch: { lookBackMinutes: 30 * 1440 } } }, examples: [], play: async () => [] }
  const service = openService({ home, demo, model: false })
  try {
    const { source } = await service.productions.open()
    const reading = await timed(async () => {
      for (let afterId = 0, more = true; more;) {
        const { rows, gap } = await source.headers({ afterId, limit: 2000 })
        ;[afterId, more] = [rows.at(-1)?.id ?? 0, gap === 'cut']
      }
    })
    let [statementsMax, polls] = [0, 0]
    const watching = await timed(async () => {
      do {
        await poll(service, 'demo-hospital', service.config.connections['demo-hospital']!, service.closing)
        polls++
        statementsMax = Math.max(statementsMax, watchStatus(service)[0]!.load.statementsLastPoll)
      } while (watchStatus(service)[0]?.state === 'behind')
    })
    const [status] = watchStatus(service)
    assert(status?.state === 'watching' && status.headerId >= headers, status?.problem ?? 'It did not reach the newest header')
    assert.equal(service.ledger.all('SELECT 1 FROM incidents').length, 0, 'A healthy history has no incident')
    console.log(`${headers} headers; at most ${statementsMax} statements a poll, of ${status.load.statementsPerPollMax} allowed`)
    console.table([
      { figure: 'headers a poll, at most one poll a second', measured: Math.round(headers / polls), target: TARGET_HEADERS_PER_SECOND },
      { figure: 'headers a second of the watcher\'s CPU', measured: watching.cpu, baseline: reading.cpu, target: TARGET_HEADERS_PER_SECOND },
      { figure: 'headers a second, waiting for the sandbox', measured: watching.wall, baseline: reading.wall, target: TARGET_HEADERS_PER_SECOND }
    ].map(row => ({ ...row, met: row.measured >= row.target })))
  } finally {
    await service.close()
    server.disconnect()
    rmSync(home, { recursive: true, force: true })
  }
}

async function backlog (sizes: number[]): Promise<void> {
  const rows = []
  for (const size of sizes) {
    const teardowns: Array<() => Promise<void>> = []
    const rig = await erpRig({ teardown: (step: () => Promise<void>) => teardowns.unshift(step) }, { expectations: [] })
    rig.namespace.enable('To_ERP', false)
    for (let index = 0; index < size; index++) rig.send(order(`ORD-${index}`, 'C-1'))
    for (const hours of [1, 23, 24 * 29]) {
      await rig.sandbox.advance(hours * 3_600_000)
      do await rig.poll(); while (watchStatus(rig.service)[0]?.state === 'behind')
      await rig.sandbox.advance(5000)
      const { statementsLastPoll, rowsLastPoll } = await rig.poll()
      rows.push({ queued: size, 'hours more': hours, statements: statementsLastPoll, rows: rowsLastPoll, 'baseline: reread it all': size })
    }
    for (const teardown of teardowns) await teardown()
  }
  console.table(rows)
  console.log(`Target: statements a poll do not grow with the backlog's age or size. Met: ${new Set(rows.map(row => row.statements)).size === 1}`)
}

async function timed (work: () => Promise<void>): Promise<{ cpu: number, wall: number }> {
  const [began, used] = [performance.now(), process.cpuUsage()]
  await work()
  const { user, system } = process.cpuUsage(used)
  return { cpu: Math.round(headers / ((user + system) / 1e6)), wall: Math.round(headers / ((performance.now() - began) / 1000)) }
}
