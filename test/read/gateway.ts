import { once } from 'node:events'
import { createServer, request as forward } from 'node:http'
import { createServer as createTlsServer } from 'node:https'
import { text } from 'node:stream/consumers'

/** Serves `handle` on loopback until the test ends. */
export async function listening (t, handle, tls = undefined) {
  const server = tls ? createTlsServer(tls, handle) : createServer(handle)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => {
    server.close()
    server.closeAllConnections()
  })
  return `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}`
}

/**
 * A web server in front of the sandbox, which notes every call. `intercept` answers a call itself by returning true; `rewrite` changes
 * the JSON that the sandbox answered.
 */
export async function startGateway (t, upstream, { prefix = '', tls = undefined } = {}) {
  const gateway = { url: '', calls: [], intercept: null, rewrite: null }
  gateway.url = await listening(t, async (request, response) => {
    const [{ method, url, headers }, body] = [request, await text(request)]
    const { query: sql = '', parameters } = body ? JSON.parse(body) : {}
    const call = { method, url, headers, sql, parameters }
    gateway.calls.push(call)
    if (gateway.intercept?.(call, response)) return
    if (!url.startsWith(`${prefix}/`)) return response.writeHead(404).end('<html>No such page</html>')
    forward(upstream + url.slice(prefix.length), { method, headers, agent: false }, async answer => {
      const given = await text(answer)
      const json = gateway.rewrite && given.startsWith('{') ? JSON.parse(given) : undefined
      if (json) gateway.rewrite(call, json)
      const { 'content-length': _, connection, ...kept } = answer.headers
      response.writeHead(answer.statusCode, kept).end(json ? JSON.stringify(json) : given)
    }).on('error', () => response.destroy()).end(body)
  }, tls) + prefix
  return gateway
}

/** How IRIS refuses a statement: under HTTP 200. */
export function refuseSql (response, code, words = 'Refused') {
  const error = `ERROR #5540: SQLCODE: ${code} Message: ${words}`
  return response.end(JSON.stringify({ status: { errors: [{ error, code: 5540, id: 'SQLCode' }], summary: error }, console: [], result: {} }))
}
