import { once } from 'node:events'
import { createServer } from 'node:http'

/** A local web server. `requests` holds what it was sent. */
export async function localServer (t, answer) {
  const requests = []
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await Array.fromAsync(request)).toString()
    requests.push({ url: request.url, body })
    answer(request, response.setHeader('content-type', 'application/json'), body)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => server.close().closeAllConnections())
  return { url: `http://127.0.0.1:${server.address().port}`, requests }
}
