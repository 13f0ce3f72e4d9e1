import { once } from 'node:events'
import type { FastifyInstance } from 'fastify'
import { unlessAborted } from '../../../production/read/cancellation.ts'
import { Refusal } from '../../refusal.ts'
import type { Service } from '../../service.ts'

const FINISH_MS = 5000
/** Both waits together stay inside the 30 seconds that compose.yaml allows. */
const ANSWER_MS = 20_000

/** Closing refuses new requests and lets those in hand finish. Any that take longer are interrupted, and still get their answer. */
export function addShutdown (app: FastifyInstance, service: Service): void {
  const unanswered = new Set<Promise<unknown>>()
  let stopping = false

  app.addHook('onRequest', async (request, reply) => {
    if (stopping) throw new Refusal('stopping', 'The service is stopping.')
    // The event stream never ends by itself, and no other GET takes long.
    if (request.method !== 'POST') return
    const answered: Promise<unknown> = Promise.allSettled([once(reply.raw, 'close')]).then(() => unanswered.delete(answered))
    unanswered.add(answered)
  })

  const drain = (limitMs: number) => Promise.allSettled([unlessAborted(Promise.all(unanswered), AbortSignal.timeout(limitMs))])
  app.addHook('preClose', async () => {
    stopping = true
    await drain(FINISH_MS)
    if (unanswered.size === 0) return
    service.interrupt()
    await drain(ANSWER_MS)
  })
}
