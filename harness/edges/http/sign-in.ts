import type { FastifyInstance, FastifyRequest } from 'fastify'
import { z } from 'zod'
import { signInByName } from '../../access/operators.ts'
import { closeSession, identify, openSession, SESSION_SECONDS, signInToken, type Identity } from '../../access/sign-in.ts'
import type { Caller } from '../../operation.ts'
import { Refusal } from '../../refusal.ts'
import type { Service } from '../../service.ts'

const COOKIE = 'isaiah'
const credentials = z.union([
  z.strictObject({ token: z.string().max(200) }),
  z.strictObject({ name: z.string().max(200), passphrase: z.string().max(1000) })
])

const identities = new WeakMap<FastifyRequest, () => Identity | undefined>()

/** Who sent this request. Throws when nobody is signed in, or no longer is. */
export function callerOf (request: FastifyRequest): Caller {
  const identity = identities.get(request)?.()
  if (!identity) throw new Refusal('signed_out', 'Sign in first.')
  return { name: identity.name, role: identity.role, via: 'console' }
}

/** Everything under /api needs a bearer token or a session's cookie, and is refused before its body is read. */
export function addSignIn (app: FastifyInstance, service: Service): void {
  const { ledger } = service
  const ownerToken = signInToken(service.home)
  const tokenOf = (request: FastifyRequest): string => /^Bearer (.+)$/i.exec(request.headers.authorization ?? '')?.[1] ?? request.cookies[COOKIE] ?? ''

  app.addHook('preParsing', async request => {
    identities.set(request, () => identify(ledger, ownerToken, tokenOf(request)))
    if (request.routeOptions.url?.startsWith('/api/')) callerOf(request)
  })

  app.post<{ Body: z.output<typeof credentials> }>('/sign-in', {
    schema: { summary: 'Open a session, with the sign-in token or as a named operator', security: [], body: credentials },
    bodyLimit: 4096,
    config: { rateLimit: { max: 60, timeWindow: 60_000 } }
  }, async ({ body }, reply) => {
    const identity = 'token' in body ? identify(ledger, ownerToken, body.token) : await signInByName(service, body.name, body.passphrase)
    if (!identity) throw new Refusal('signed_out', 'That token is not this service\'s. "isaiah serve" prints a link that holds it.')
    const token = openSession(ledger, identity)
    reply.setCookie(COOKIE, token, { path: '/', httpOnly: true, sameSite: 'strict', secure: 'auto', maxAge: SESSION_SECONDS })
    return { name: identity.name, role: identity.role, token }
  })

  app.post('/sign-out', { schema: { summary: 'End this session' } }, (request, reply) => {
    closeSession(ledger, tokenOf(request))
    return reply.clearCookie(COOKIE, { path: '/' }).send({})
  })
}
