import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { root } from '../support/home.ts'

/** The command as it is installed. `npm run bench` has built it. */
export const command = join(root, 'standalone', 'isaiah.js')

export const median = values => values.toSorted((a, b) => a - b)[values.length >> 1]

/** The median milliseconds of `work`, which is given the round's number. The first tenth warms up and is not counted. */
export async function medianMs (rounds, work) {
  const times = []
  for (let round = 0; round < rounds; round++) {
    const started = performance.now()
    await work(round)
    times.push(performance.now() - started)
  }
  return median(times.slice(Math.floor(rounds / 10)))
}

/** `isaiah serve` in a process of its own, with a client for its API. */
export async function serve (home, words = ['serve']) {
  const child = spawn(process.execPath, [command, ...words, '--no-model', '--port', '0', '--json'], {
    env: { ...process.env, ISAIAH_HOME: home }, stdio: ['ignore', 'pipe', 'inherit']
  })
  const { url, token } = JSON.parse((await once(child.stdout, 'data'))[0])
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' }
  return {
    pid: child.pid,
    url,
    async call (name, input) {
      const response = await fetch(`${url}/api/${name.replace('.', '/')}`, { method: 'POST', headers, body: JSON.stringify(input) })
      const body = await response.json()
      if (!response.ok) throw new Error(`${name}: ${body.error.message}`)
      return body
    },
    async residentMb () {
      const metrics = await (await fetch(`${url}/api/metrics`, { headers })).text()
      return Math.round(Number(/^process_resident_memory_bytes (\d+)/m.exec(metrics)[1]) / 1e6)
    },
    async [Symbol.asyncDispose] () {
      child.kill()
      await once(child, 'exit')
    }
  }
}
