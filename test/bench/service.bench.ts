// How quickly the command starts, and how much memory the service holds when idle and after many runs.
import { spawnSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { busyHospital } from '../../fixtures/demo/busy-hospital.ts'
import { admission } from '../../fixtures/sandbox/hl7-samples.ts'
import { temporaryHome } from '../support/home.ts'
import { command, medianMs, serve } from './measure.ts'

const RUNS = process.argv.includes('--small') ? 2000 : 100_000
/** V8 gives memory back some seconds after the work stops. */
const SETTLE_MS = 30_000

const { sandbox, connection, namespace, stays } = await busyHospital({ headers: 100_000 })
const home = temporaryHome({ connections: { hospital: connection } })
const [rule, message] = [join(home, 'rule.cls'), join(home, 'message.hl7')]
writeFileSync(rule, namespace.document('Demo.Hospital.RoutingRule.cls'))
writeFileSync(message, admission({ controlId: 'A1', patient: 1, timeMs: Date.now() }))

const timed = (...words) => medianMs(40, () => {
  const { status, stderr } = spawnSync(process.execPath, words, { env: { ...process.env, ISAIAH_HOME: home } })
  if (status !== 0) throw new Error(String(stderr))
})
const bareMs = await timed('-e', '0')
const starts = []
for (const [words, target] of [[['--help'], 2], [['route', rule, message, '--source', 'From_PAS'], 5], [['inspect', rule]], [['run', 'list']]]) {
  const ms = await timed(command, ...words)
  starts.push({ command: words[0], ms: Math.round(ms), 'node -e 0': Math.round(bareMs), times: +(ms / bareMs).toFixed(1), target })
}
console.table(starts)

{
  await using service = await serve(home)
  await sleep(SETTLE_MS)
  const memory = [{ runs: 0, state: 'idle', MB: await service.residentMb() }]
  let done = 0
  for (const until of [RUNS / 10, RUNS / 2, RUNS]) {
    await Promise.all([1, 2].map(async () => {
      while (done < until) await service.call('runs.investigate', { session: 13 + 10 * (done++ % (stays - 1)) })
    }))
    memory.push({ runs: until, state: 'busy', MB: await service.residentMb() })
    await sleep(SETTLE_MS)
    memory.push({ runs: until, state: 'idle', MB: await service.residentMb() })
  }
  console.table(memory)
  console.log('Target: idle under 120 MB, and flat.')
}
await sandbox.stop()
