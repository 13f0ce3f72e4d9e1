import { PassThrough } from 'node:stream'
import type { FastifyInstance } from 'fastify'
import type { ChatEvent, StreamEnd } from '../../chat/chat.ts'
import { sending } from '../../chat/operations.ts'
import { invoke } from '../../operation.ts'
import { messageOf } from '../../refusal.ts'
import type { Service } from '../../service.ts'
import { callerOf } from './sign-in.ts'

/**
 * `chat.send`, told as it happens in lines of JSON. It is the caller's own conversation, so it is revealed, and audited as such.
 * The turn goes on when the caller goes away: `chat.stop` ends it.
 */
export function addChatStream (app: FastifyInstance, service: Service): void {
  app.post('/api/chat/stream', { schema: { summary: 'chat.send, unmasked, as lines of JSON: started, writing, entry, then done or error' } },
    async (request, reply) => {
      const lines = new PassThrough()
      const started = Promise.withResolvers<void>()
      const tell = (event: ChatEvent | StreamEnd): void => {
        started.resolve()
        // Each `writing` replaces the one before, so a slow reader can do without some.
        if (!lines.destroyed && !(event.type === 'writing' && lines.writableNeedDrain)) lines.write(`${JSON.stringify(event)}\n`)
      }
      const turn = invoke(service, callerOf(request), sending(tell), request.body as { text: string }, { reveal: true })
      // Until the turn has started, a refusal is an ordinary HTTP error.
      await Promise.race([started.promise, turn])
      service.detach(turn
        .then(chat => tell({ type: 'done', chat }), error => tell({ type: 'error', error: { code: 'fault', message: service.mask(messageOf(error)) } }))
        .finally(() => lines.end()))
      return await reply.type('application/x-ndjson').header('x-accel-buffering', 'no').send(lines)
    })
}
