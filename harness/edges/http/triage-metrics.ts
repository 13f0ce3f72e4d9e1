import { Gauge, type Registry } from 'prom-client'
import type { Service } from '../../service.ts'
import { OPEN_STATUSES } from '../../triage/incident.ts'
import { countFailingNotices } from '../../triage/notices.ts'
import { countByStatus } from '../../triage/store.ts'
import { watchStatus } from '../../triage/watch/status.ts'

/** Registers the gauges of watching and triage, and gives the function that brings them up to date. */
export function triageMetrics (service: Service, registry: Registry): () => void {
  const gauge = (name: string, help: string, ...labelNames: string[]) => new Gauge({ name, help, labelNames, registers: [registry] })
  const open = gauge('isaiah_incidents_open', 'Open incidents', 'status')
  const failing = gauge('isaiah_notifications_failing', 'Notifications that could not be sent yet')
  const polled = gauge('isaiah_watch_last_read_timestamp_seconds', 'When the production was last read', 'connection')
  const statements = gauge('isaiah_watch_statements_per_minute', 'SQL statements that watching sent in the last minute', 'connection')
  return () => {
    for (const status of OPEN_STATUSES) open.set({ status }, countByStatus(service.ledger, status))
    failing.set(countFailingNotices(service.ledger))
    for (const { connection, polledAt, load } of watchStatus(service).filter(({ state }) => state !== 'off')) {
      polled.set({ connection }, polledAt === null ? 0 : Date.parse(polledAt) / 1000)
      statements.set({ connection }, load.statementsPerMinute)
    }
  }
}
