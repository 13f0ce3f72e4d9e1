import { basic, secretOf } from '../secrets.ts'
import type { ProbeSettings } from '../settings.ts'
import { jsonOf, WebClient } from '../web-client.ts'
import { TIMEOUT_SECONDS } from './status.ts'

export interface Page { status: number, text: string, json: unknown }

const BYTES_MAX = 32 * 2 ** 20

/** GET requests to one destination, with its account. `get` takes only the path and query of a URL, so no id can change the host. */
export function webLookUp (settings: Extract<ProbeSettings, { kind: 'http' | 'fhir' }>, fixedHeaders: Record<string, string>) {
  const timeoutMs = (settings.timeoutSeconds ?? TIMEOUT_SECONDS) * 1000
  const client = new WebClient(settings.url, { caFile: settings.caFile, timeoutMs, bytesMax: BYTES_MAX })
  return {
    async get (url: string, signal: AbortSignal | undefined): Promise<Page> {
      const { pathname, search } = new URL(url)
      const headers: Record<string, string> = { ...fixedHeaders, 'cache-control': 'no-cache' }
      const secret = secretOf(settings)
      if (secret !== undefined) headers.authorization = settings.username === undefined ? `Bearer ${secret}` : basic(settings.username, secret)
      const { status, text } = await client.send({ method: 'GET', path: pathname + search, headers, signal })
      return { status, text, json: jsonOf(text) }
    },
    close: () => client.close()
  }
}
