import { fileURLToPath } from 'node:url'
import cookie from '@fastify/cookie'
import rateLimit from '@fastify/rate-limit'
import staticFiles from '@fastify/static'
import swagger from '@fastify/swagger'
import Fastify, { LogController, type FastifyBaseLogger, type FastifyError, type FastifyInstance } from 'fastify'
import { jsonSchemaTransform, validatorCompiler } from 'fastify-type-provider-zod'
import { z } from 'zod'
import { InputError } from '../../../production/model/input-error.ts'
import { AtelierFault } from '../../../production/read/atelier-fault.ts'
import { ModelFault } from '../../agent/model.ts'
import { LedgerFault } from '../../ledger/ledger-fault.ts'
import { invoke, type Operation } from '../../operation.ts'
import { OPERATIONS } from '../../operations.ts'
import { Refusal } from '../../refusal.ts'
import type { Service } from '../../service.ts'
import { addChatStream } from './chat-stream.ts'
import { addEventStream } from './event-stream.ts'
import { addGuards } from './guards.ts'
import { addHealth } from './health.ts'
import { addMcp } from './mcp.ts'
import { addShutdown } from './shutdown.ts'
import { addSignIn, callerOf } from './sign-in.ts'
import { tlsOptions } from './tls.ts'

const BODY_BYTES_MAX = 32 * 1024 * 1024
/** For receiving a request, not for answering it. */
const REQUEST_TIMEOUT_MS = 300_000

const failure = z.object({ error: z.object({ code: z.string(), message: z.string() }) })

/** The console and the API. It never listens. */
export async function buildApp (service: Service): Promise<FastifyInstance> {
  const { http } = service.config
  const app: FastifyInstance = Fastify({
    ...tlsOptions(http),
    loggerInstance: service.log as FastifyBaseLogger,
    // Addresses and bodies may hold patient data.
    logController: new LogController({ disableRequestLogging: true }),
    bodyLimit: BODY_BYTES_MAX,
    trustProxy: http.trustedProxy,
    requestTimeout: REQUEST_TIMEOUT_MS,
    return503OnClosing: false,
    forceCloseConnections: true
  })
  app.setValidatorCompiler(validatorCompiler)
  app.setSerializerCompiler(() => JSON.stringify)
  app.removeContentTypeParser('text/plain')
  app.setErrorHandler((error: FastifyError, request, reply) => {
    const { status, code } = classify(error, service.closing)
    const tooLarge = `The request is over the limit of ${request.routeOptions.bodyLimit} bytes.`
    const { message } = service.mask({ message: status === 413 ? tooLarge : error.message })
    // Someone who leaves a page cancels its reads, which is no fault.
    if (code !== 'stopping' && status >= 500 && !reply.raw.destroyed) service.logFailure({ route: request.routeOptions.url, message }, 'A request failed')
    return reply.code(status).send({ error: { code, message } })
  })
  app.setNotFoundHandler((_request, reply) => reply.code(404).send({ error: { code: 'not_found', message: 'There is no such address.' } }))

  addGuards(app, http)
  addShutdown(app, service)
  await app.register(cookie)
  await app.register(rateLimit, { max: http.requestsPerMinute, timeWindow: 60_000 })
  await app.register(swagger, {
    openapi: {
      info: { title: 'isaiah', version: '1' },
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
      security: [{ token: [] }]
    },
    transform: jsonSchemaTransform
  })
  await app.register(staticFiles, { root: fileURLToPath(import.meta.resolve('#root/dist/web')), suppressWarning: true })
  app.get('/openapi.json', { schema: { hide: true } }, () => app.swagger())
  addSignIn(app, service)
  addHealth(app, service)
  addEventStream(app, service)
  addChatStream(app, service)
  addMcp(app, service)
  for (const operation of OPERATIONS) addOperation(app, service, operation)
  return app
}

function addOperation (app: FastifyInstance, service: Service, operation: Operation): void {
  app.post<{ Querystring: { reveal?: string } }>(`/api/${operation.name.replaceAll('.', '/')}`, {
    schema: {
      operationId: operation.name,
      summary: operation.summary,
      description: `Role: ${operation.role}.`,
      body: operation.input,
      querystring: z.object({ reveal: z.literal('true').optional().describe('Show patient data unmasked. This is audited.') }),
      response: { 200: operation.output, '4xx': failure }
    },
    // `invoke` checks the input, after the role.
    validatorCompiler: () => () => true
  }, async (request, reply) => {
    const gone = new AbortController()
    reply.raw.once('close', () => gone.abort(new Error('The caller went away.')))
    // A write that has begun is finished and recorded whether or not anyone waits for it.
    const signal = operation.effect === 'read' ? gone.signal : undefined
    const output = invoke(service, callerOf(request), operation, request.body ?? {}, { reveal: request.query.reveal === 'true', signal })
    service.detach(Promise.allSettled([output]))
    return await reply.type('application/json').send(JSON.stringify(await output))
  })
}

function classify (error: FastifyError, closing: AbortSignal): { status: number, code: string } {
  if (error instanceof InputError) return { status: 400, code: 'bad_input' }
  if (error instanceof ModelFault || error instanceof LedgerFault) return { status: 503, code: error.code }
  if (error instanceof AtelierFault) return { status: error.code === 'timeout' ? 504 : 502, code: error.code }
  if (closing.aborted && [error, error.cause].includes(closing.reason)) return { status: 503, code: 'stopping' }
  if (error instanceof Refusal) {
    const statuses: Record<string, number> = { signed_out: 401, forbidden: 403, not_found: 404, stopping: 503 }
    return { status: statuses[error.code] ?? 409, code: error.code }
  }
  if (error.statusCode === 429) return { status: 429, code: 'too_many_requests' }
  return error.statusCode && error.statusCode < 500 ? { status: error.statusCode, code: 'bad_input' } : { status: 500, code: 'fault' }
}
