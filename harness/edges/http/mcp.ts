import type { FastifyInstance, FastifyRequest } from 'fastify'
import { Refusal } from '../../refusal.ts'
import type { Service } from '../../service.ts'
import { holderOf, type AssistantToken } from '../mcp/tokens.ts'

/** MCP's streamable HTTP, without sessions: each request stands alone, so a revoked token stops at once. */
export function addMcp (app: FastifyInstance, service: Service): void {
  function holder ({ headers: { authorization = '' } }: FastifyRequest): AssistantToken {
    const found = holderOf(service.ledger, /^Bearer (.+)$/i.exec(authorization)?.[1] ?? '')
    if (!found) throw new Refusal('signed_out', 'Send a token from "isaiah mcp token" as a bearer. The console\'s token is not taken here.')
    return found
  }

  app.route<{ Querystring: { tools?: string | string[] } }>({
    method: ['POST', 'GET', 'DELETE'],
    url: '/mcp',
    schema: { hide: true },
    // Before the body is read.
    preParsing: async (request, reply) => {
      reply.header('www-authenticate', 'Bearer realm="isaiah"')
      holder(request)
      reply.removeHeader('www-authenticate')
    },
    async handler (request, reply) {
      if (request.method !== 'POST') return await reply.code(405).header('allow', 'POST').send()
      const [{ StreamableHTTPServerTransport }, { buildServer }, { toolsNamed }] = await Promise.all([
        import('@modelcontextprotocol/sdk/server/streamableHttp.js'), import('../mcp/server.ts'), import('../mcp/tools.ts')
      ])
      const { name, role, tokenId } = holder(request)
      const server = buildServer({ service, caller: { name, role, via: 'MCP' }, sessionId: tokenId }, toolsNamed(request.query.tools?.toString()))
      const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined, enableJsonResponse: true })
      await server.connect(transport)
      for (const [header, value] of Object.entries(reply.hijack().getHeaders())) reply.raw.setHeader(header, value ?? '')
      reply.raw.once('close', () => service.detach(server.close()))
      await transport.handleRequest(request.raw, reply.raw, request.body)
    }
  })
}
