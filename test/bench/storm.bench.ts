// A storm of failures from three causes, watched by a service in a process of its own, which is killed once while it files them and
// twice while it resends. The destinations' own arrivals are the judge. The baseline is an alert, and a model run, for each failure.
// Usage: node test/bench/storm.bench.ts [--small | --failures N] [--model NAME]
import { fork, type ChildProcess } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { parseArgs } from 'node:util'
import { deployErp } from '../../fixtures/demo/erp.ts'
import { startSandbox } from '../../fixtures/sandbox/sandbox.ts'
import { startBackground } from '../../harness/background.ts'
import { openService } from '../../harness/service.ts'
import { failMany } from './incidents.ts'

const { values: options } = parseArgs({
  options: { small: { type: 'boolean' }, failures: { type: 'string' }, model: { type: 'string' }, home: { type: 'string' }, connection: { type: 'string' } }
})
const model = options.model ?? (process.env.ISAIAH_MODEL || false)
const STALL_MS = 300_000

if (options.home) {
  const demo = { connections: { 'demo-erp': JSON.parse(options.connection ?? '') }, examples: [], play: async () => [] }
  startBackground(openService({ home: options.home, demo, model }))
  process.once('disconnect', () => process.exit())
} else await storm(Number(options.failures ?? (options.small ? 300 : 10_000)))

async function storm (failures: number): Promise<void> {
  const home = mkdtempSync(join(tmpdir(), 'isaiah-storm-'))
  const sandbox = await startSandbox()
  const erp = await deployErp(sandbox)
  const { connection, warehouse } = erp
  const reader = openService({ home, model: false })
  const count = (sql: string): number => reader.ledger.get<{ count: number }>(`SELECT count(*) AS count FROM ${sql}`)?.count ?? 0
  const settings = { ...connection, policy: { ...connection.policy, resendsPerMinute: 60_000, staggerSeconds: 0.001 } }
  const start = (): ChildProcess => fork(import.meta.filename, ['--home', home, '--connection', JSON.stringify(settings), ...model ? ['--model', model] : []])
  let child: ChildProcess | undefined
  async function killAndRestart (): Promise<void> {
    child?.kill('SIGKILL')
    if (child) await once(child, 'exit')
    child = start()
  }
  try {
    const skus = await failMany(sandbox, erp, failures)

    const began = performance.now()
    const seconds = (): string => ((performance.now() - began) / 1000).toFixed(1)
    await killAndRestart()
    await until(() => count('incident_messages'), failures / 3)
    await killAndRestart()
    await until(() => count('incident_messages') + count('incidents WHERE decisionSeconds IS NOT NULL') - count('incidents'), failures)
    const decided = seconds()
    console.error(`Filed and decided after ${decided} s`)
    for (const share of [0.2, 0.6]) {
      await until(() => count('incident_messages WHERE state = \'delivered\''), skus.length * share)
      await setTimeout(Math.random() * 100)
      await killAndRestart()
      console.error(`Killed at ${share * 100}% of the resends, after ${seconds()} s`)
    }
    await until(() => count('incident_messages WHERE state NOT IN (\'new\', \'scheduled\', \'sending\')'), failures)

    const held = warehouse.arrivals().filter(({ outcome }) => outcome === 'held').map(({ id }) => id)
    const arrived = new Set(held)
    const waiting = new Set(reader.ledger.all<{ key: string }>('SELECT key FROM incident_messages WHERE state = \'held\'').map(({ key }) => key))
    const lost = failures - count('incident_messages') + skus.filter(sku => !arrived.has(sku) && !waiting.has(sku)).length
    const rows: Array<[string, number, number | string, string, boolean]> = [
      ['incidents', count('incidents'), failures, '3', count('incidents') === 3],
      [`agent runs (${model || 'no model'})`, count('incidents WHERE modelRuns > 0'), failures, 'at most 3', count('incidents WHERE modelRuns > 0') <= 3],
      ['messages lost', lost, '', '0', lost === 0],
      ['messages resent twice', held.length - arrived.size, '', '0', held.length === arrived.size],
      ['retried and delivered', arrived.size, '', String(skus.length), arrived.size === skus.length],
      ['delivered out of order', held.filter((id, index) => id !== skus[index]).length, '', '0', held.every((id, index) => id === skus[index])]
    ]
    console.log(`${failures} failures; all filed and decided in ${decided} s, and all resends made in ${seconds()} s, with three kills`)
    console.table(rows.map(([figure, measured, baseline, target, met]) => ({ figure, measured, baseline, target, met })))
    if (rows.some(([, , , , met]) => !met)) process.exitCode = 1
  } finally {
    child?.kill('SIGKILL')
    await reader.close()
    await sandbox.stop()
    if (process.exitCode) console.error(`The ledger is kept in ${home}`)
    else rmSync(home, { recursive: true, force: true, maxRetries: 3 })
  }
}

/** Gives up when the figure stops moving, so that the table shows the miss. */
async function until (figure: () => number, wanted: number): Promise<void> {
  for (let last = -1, movedMs = Date.now(); Date.now() - movedMs < STALL_MS; await setTimeout(100)) {
    const now = figure()
    if (now >= wanted) return
    if (now !== last) [last, movedMs] = [now, Date.now()]
  }
}
