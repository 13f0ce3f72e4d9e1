// Investigating and finding through the API as the history grows. The sandbox's own time is part of every figure.
import assert from 'node:assert/strict'
import { busyHospital } from '../../fixtures/demo/busy-hospital.ts'
import { temporaryHome } from '../support/home.ts'
import { medianMs, serve } from './measure.ts'

const SIZES = process.argv.includes('--small') ? [10_000, 100_000] : [10_000, 1_000_000, 10_000_000]
const ROUNDS = 500

const rows = []
for (const headers of SIZES) {
  const { sandbox, connection, stays } = await busyHospital({ headers, directory: temporaryHome() })
  // Watching is measured by itself, and would otherwise be catching up on the history.
  const hospital = { ...connection, probes: [], watch: { enabled: false } }
  await using service = await serve(temporaryHome({ connections: { hospital } }))
  const id = round => `FBC${String(1 + round * 7919 % (stays - 1)).padStart(8, '0')}`
  const sessions = []
  const find = await medianMs(ROUNDS, async round => {
    const [found] = await service.call('messages.find', { values: [id(round)] })
    sessions.push(found.matches[0].sessionId)
  })
  const investigate = await medianMs(ROUNDS, async round => {
    const { run } = await service.call('runs.investigate', { session: sessions[round] })
    assert.equal(run.status, 'finished')
  })
  const roundTrip = await medianMs(ROUNDS, () => service.call('status.show', {}))
  rows.push({ headers, 'investigate ms': +investigate.toFixed(1), 'find ms': +find.toFixed(1), 'empty request ms': +roundTrip.toFixed(1) })
  await sandbox.stop()
}
console.table(rows)
console.log('Targets at 1,000,000 headers: investigate under 15 ms, find under 10 ms. At 10,000,000: at most 1.5 times that.')
