import { Readable } from 'node:stream'
import type { FastifyInstance, FastifyRequest } from 'fastify'
import { newestEventId, readEvents } from '../../ledger/events.ts'
import type { Service } from '../../service.ts'
import { callerOf } from './sign-in.ts'

const POLL_MS = 150
const QUIET_POLLS_MAX = 100

/**
 * Says that something happened, and to what, whichever process did it. It carries no data: a listener asks again through an
 * operation, which checks the role and masks.
 */
export function addEventStream (app: FastifyInstance, service: Service): void {
  app.get('/api/events', { schema: { summary: 'Server-sent events: the id, type and subject of each new ledger event' } }, (request, reply) =>
    reply.type('text/event-stream').header('x-accel-buffering', 'no').send(Readable.from(notices(service, request))))
}

async function * notices ({ ledger, clock, closing }: Service, request: FastifyRequest): AsyncGenerator<string> {
  let afterId = resumedAfter(request) ?? newestEventId(ledger)
  for (let quietPolls = QUIET_POLLS_MAX; !closing.aborted && !request.socket.destroyed; quietPolls++) {
    const events = readEvents(ledger, { afterId })
    afterId = events.at(-1)?.id ?? afterId
    if (events.length > 0 || quietPolls >= QUIET_POLLS_MAX) {
      callerOf(request)
      quietPolls = 0
      yield events.map(({ id, type, subject }) => `id: ${id}\ndata: ${JSON.stringify({ id, type, subject })}\n\n`).join('') || ':\n\n'
    }
    await clock.sleep(POLL_MS)
  }
}

/** A browser can set the header only when it reconnects by itself, so its first request says it in the query. */
function resumedAfter ({ headers, query }: FastifyRequest): number | undefined {
  const id = String(headers['last-event-id'] ?? (query as { after?: string }).after)
  return /^\d{1,15}$/.test(id) ? Number(id) : undefined
}
