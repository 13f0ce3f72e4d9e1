import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { signInToken } from '../../harness/access/sign-in.ts'
import { buildApp } from '../../harness/edges/http/app.ts'
import { startGateway } from '../read/gateway.ts'
import { startIncident } from '../read/site.ts'
import { environment, main } from '../support/home.ts'
import { testService } from '../support/service.ts'

/** A production with one refused message, behind a gateway that can misbehave, and a home that is configured for it. */
export async function troubledSite (t, { server = {}, config = {}, ...options } = {}) {
  const incident = await startIncident(t, 'content_refused')
  const gateway = await startGateway(t, incident.server.url)
  const site = { ...incident.connection, server: { ...incident.server, url: gateway.url, ...server } }
  return { ...incident, gateway, ...await testService(t, { config: { connections: { site }, ...config }, ...options }) }
}

export async function apiOf (t, service) {
  const app = await buildApp(service)
  t.teardown(() => app.close())
  const headers = { authorization: `Bearer ${signInToken(service.home)}`, 'content-type': 'application/json' }
  async function post (route, payload = {} as unknown) {
    const answer = await app.inject({ method: 'POST', url: `/api/${route}`, payload, headers })
    return { status: answer.statusCode, ...answer.json() }
  }
  return { app, post, headers }
}

/** Starts the command and does not wait for it. `before` is what runs it, such as a shell that sets a limit. */
export function started (t, home, words, { env = {}, before = [] } = {}) {
  const [program, ...rest] = [...before, process.execPath, main, ...words]
  const child = spawn(program, rest, { env: environment(home, env), stdio: ['ignore', 'pipe', 'pipe'] })
  const ended = Promise.all([once(child, 'exit'), text(child.stdout), text(child.stderr)])
    .then(([[code, signal], stdout, stderr]) => ({ code, signal, stdout, stderr }))
  const stop = (signal = 'SIGKILL') => { child.kill(signal); return ended }
  t.teardown(() => stop())
  return { child, ended, stop }
}

/** Leaves the next call that fits unanswered, and resolves when it has come. */
export const holdCall = (gateway, fits = (call): boolean => call.sql !== '') => new Promise(resolve => {
  gateway.intercept = (call, response) => {
    if (!fits(call)) return false
    gateway.intercept = null
    resolve(response)
    return true
  }
})
