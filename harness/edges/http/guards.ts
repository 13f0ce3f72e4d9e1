import type { FastifyInstance } from 'fastify'
import { Refusal } from '../../refusal.ts'
import type { HttpSettings } from './settings.ts'
import { isLoopback } from './tls.ts'

const HEADERS = {
  'content-security-policy': [
    "default-src 'none'", "script-src 'self'", "style-src 'self'", "img-src 'self'", "font-src 'self'", "connect-src 'self'",
    "base-uri 'none'", "form-action 'self'", "frame-ancestors 'none'"
  ].join('; '),
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cross-origin-resource-policy': 'same-origin',
  'cache-control': 'no-store'
}

/** Keeps other web pages out: by `Origin` for a direct request, and by `Host` for a name that was rebound to this address. */
export function addGuards (app: FastifyInstance, settings: HttpSettings): void {
  app.addHook('onRequest', async (request, reply) => {
    reply.headers(HEADERS)
    const name = request.hostname.toLowerCase()
    if (!isLoopback(name) && !settings.names.includes(name)) throw new Refusal('forbidden', 'This host name is not among http.names.')
    const { origin } = request.headers
    if (origin !== undefined && URL.parse(origin)?.host !== request.host) throw new Refusal('forbidden', 'Requests from other sites are refused.')
  })
}
