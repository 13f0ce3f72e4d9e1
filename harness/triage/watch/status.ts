import type { Service } from '../../service.ts'
import type { WatchStatus } from '../incident.ts'
import { loadCursor, loadPulse, Rechecks } from './store.ts'

const STALL_MS_MIN = 60_000

export function watchStatus ({ ledger, clock, config }: Service): WatchStatus[] {
  return Object.entries(config.connections).map(([connection, { watch, policy }]) => {
    const { triedMs, polledMs, problem, behind, last, minute } = loadPulse(ledger, connection)
    const stalled = clock.now() - triedMs > Math.max(STALL_MS_MIN, 3000 * watch.pollSeconds)
    const running = stalled ? 'stalled' : problem !== null ? 'no-contact' : behind ? 'behind' : 'watching'
    return {
      connection,
      state: !watch.enabled ? 'off' : triedMs === 0 ? 'not-started' : running,
      polledAt: polledMs === null ? null : new Date(polledMs).toISOString(),
      headerId: loadCursor(ledger, connection)?.headerId ?? 0,
      rechecks: new Rechecks(ledger, connection).count(),
      automatic: [...policy.automatic, ...policy.normalisableFields.length > 0 ? ['fix' as const] : []],
      load: {
        statementsLastPoll: last.statements,
        rowsLastPoll: last.rows,
        msLastPoll: last.ms,
        statementsPerMinute: minute.filter(([atMs]) => atMs > clock.now() - 60_000).reduce((sum, [, statements]) => sum + statements, 0),
        statementsPerPollMax: watch.statementsPerPollMax
      },
      problem
    }
  })
}
