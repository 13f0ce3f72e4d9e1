import type { FastifyInstance } from 'fastify'
import { Counter, Gauge, Histogram, Registry } from 'prom-client'
import { newestEventId, readEvents } from '../../ledger/events.ts'
import type { Service } from '../../service.ts'
import { triageMetrics } from './triage-metrics.ts'

/** `/health` for a supervisor, and `/api/metrics` for Prometheus. Labels are routes and event types, never values. */
export function addHealth (app: FastifyInstance, service: Service): void {
  const { ledger } = service
  app.get('/health', { schema: { summary: 'Answers 200 while the ledger can be read and written', security: [] } }, (_request, reply) => {
    // Only the code: nobody is signed in.
    if (ledger.fault) return reply.code(503).send({ status: ledger.fault.code })
    ledger.epoch()
    return { status: 'ok' }
  })

  const registry = new Registry()
  const registers = [registry]
  const requests = new Histogram({ name: 'isaiah_request_seconds', help: 'Time to answer', labelNames: ['route', 'status'], registers })
  const events = new Counter({ name: 'isaiah_events_total', help: 'Ledger events since the service started', labelNames: ['type'], registers })
  const memory = new Gauge({ name: 'process_resident_memory_bytes', help: 'Resident memory', registers })
  app.addHook('onResponse', async (request, reply) => {
    requests.observe({ route: request.routeOptions.url ?? 'none', status: reply.statusCode }, reply.elapsedTime / 1000)
  })

  const measureTriage = triageMetrics(service, registry)
  let afterId = newestEventId(ledger)
  app.get('/api/metrics', { schema: { summary: 'Prometheus metrics' } }, async (_request, reply) => {
    for (let page = readEvents(ledger, { afterId }); page.length > 0; page = readEvents(ledger, { afterId })) {
      for (const event of page) {
        events.inc({ type: event.type })
        afterId = event.id
      }
    }
    measureTriage()
    memory.set(process.memoryUsage.rss())
    return await reply.type(registry.contentType).send(await registry.metrics())
  })
}
