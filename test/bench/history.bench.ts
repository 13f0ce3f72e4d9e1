// Investigating and finding through the API as the history grows. The sandbox's own time is part of every figure.
import assert from 'node:assert/strict'
import { busyHospital } from '../../fixtures/demo/busy-hospital.ts'
import { testOrder } from '../../fixtures/sandbox/hl7-samples.ts'
import { temporaryHome } from '../support/home.ts'
import { medianMs, serve } from './measure.ts'

const SIZES = process.argv.includes('--small') ? [10_000, 100_000] : [10_000, 1_000_000, 10_000_000]
const ROUNDS = 500

const rows = []
for (const headers of SIZES) {
  const { sandbox, namespace, connection, stays } = await busyHospital({ headers, directory: temporaryHome() })
  const unmapped = testOrder({ controlId: 'LOST', patient: 1, timeMs: Date.now() }, { order: 'L1', test: 'TROP^Troponin', section: 'LAB' })
  const lost = namespace.submit('From_Orders', unmapped)
  await sandbox.advance(60_000)
  // Watching is measured by itself, and would otherwise be catching up on the history.
  const hospital = { ...connection, watch: { enabled: false } }
  await using service = await serve(temporaryHome({ connections: { hospital } }))
  const id = round => `FBC${String(1 + round * 7919 % (stays - 1)).padStart(8, '0')}`
  const sessions = []
  const find = await medianMs(ROUNDS, async round => {
    const [found] = await service.call('messages.find', { values: [id(round)] })
    sessions.push(found.matches[0].sessionId)
  })
  const verified = cause => async session => {
    const { run } = await service.call('runs.investigate', { session })
    assert.deepEqual([run.verdict, run.finding.cause], ['verified', cause])
  }
  const healthy = await medianMs(ROUNDS, round => verified('no_fault')(sessions[round]))
  const failed = await medianMs(ROUNDS, () => verified('lookup_miss')(lost))
  const roundTrip = await medianMs(ROUNDS, () => service.call('status.show', {}))
  const times = { 'investigate a healthy one': healthy, 'a failed one': failed, find, 'empty request': roundTrip }
  rows.push({ headers, ...Object.fromEntries(Object.entries(times).map(([name, ms]) => [`${name}, ms`, +ms.toFixed(1)])) })
  await sandbox.stop()
}
console.table(rows)
console.log('Targets at 1,000,000 headers: investigate under 15 ms, find under 10 ms. At 10,000,000: at most 1.5 times that.')
