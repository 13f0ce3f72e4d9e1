// The checks' client. They know the service only by its HTTP API.
import { readFileSync } from 'node:fs'
import { request } from 'node:http'
import { request as secureRequest } from 'node:https'
import { homedir } from 'node:os'
import { join } from 'node:path'

export const url = process.env.ISAIAH_URL ?? 'http://127.0.0.1:18757'

function token () {
  if (process.env.ISAIAH_TOKEN) return process.env.ISAIAH_TOKEN
  const home = process.env.ISAIAH_HOME ?? join(homedir(), '.isaiah')
  return JSON.parse(readFileSync(join(home, 'secrets', 'sign-in.json'), 'utf8')).secret
}

/** Calls an operation. A refusal is thrown with its `code`. */
export async function call (operation, input = {}, { bearer = token(), signal } = {}) {
  const response = await fetch(`${url}/api/${operation.replace('.', '/')}`, {
    method: 'POST',
    headers: { authorization: `Bearer ${bearer}`, 'content-type': 'application/json' },
    body: JSON.stringify(input),
    signal
  }).catch(cause => { throw new Error(`No answer from ${url}. Start "isaiah demo", or set ISAIAH_URL.`, { cause }) })
  const body = await response.json()
  if (!response.ok) throw Object.assign(new Error(body.error.message), { code: body.error.code })
  return body
}

/** Sends a request, never reads its reply, and closes the connection once `taken` says that the service has it. */
export async function callAndHangUp (operation, input, taken) {
  const sent = (url.startsWith('https:') ? secureRequest : request)(`${url}/api/${operation.replace('.', '/')}`, {
    method: 'POST', agent: false, headers: { authorization: `Bearer ${token()}`, 'content-type': 'application/json' }
  })
  const closed = new Promise(resolve => sent.on('error', resolve).on('close', resolve))
  sent.end(JSON.stringify(input))
  try {
    await taken()
  } finally {
    sent.destroy()
    await closed
  }
}
