import { InputError } from '../model/input-error.ts'
import { isObject } from '../model/plain.ts'
import { quote } from '../model/sensitive.ts'
import { AtelierFault, faultOfStatus } from './atelier-fault.ts'
import { currentSignal, unlessAborted } from './cancellation.ts'
import { text } from './cells.ts'
import type { Parameter, Row } from './database.ts'
import { basic, secretOf } from './secrets.ts'
import type { ServerSettings } from './settings.ts'
import type { Document } from './source.ts'
import { jsonOf, WebClient, WebFault, type WebRequest, type WebResponse } from './web-client.ts'

export interface ServerInfo { version: string, id: string, api: number, interoperability: boolean, namespaces: string[] }

export interface RequestOptions {
  /** Sent as JSON. */
  body?: unknown
  query?: Record<string, string | number>
  headers?: Record<string, string>
  signal?: AbortSignal
}

export interface AtelierResponse {
  status: number
  headers: WebResponse['headers']
  result: unknown
  console: string[]
  /** Why the call failed, in IRIS's words; empty when it did not. Most failures come under HTTP 200. */
  failure: string
}

interface Session { info: ServerInfo, cookies: Map<string, string>, authorization: string }

const API_VERSION_MAX = 8
const TIMEOUT_SECONDS = 60
const RESPONSE_BYTES_MAX = 128 * 2 ** 20
const LOGOUT_TIMEOUT_MS = 2000
/** IRIS disables an account after a few refused logins, so a refused password is not offered again at once. */
const REFUSAL_KEPT_MS = 5 * 60_000
const CREDENTIALS = /Ens_Config"?\s*\.\s*"?Credentials/i

/** One web session on IRIS's Atelier REST API. Each session holds a licence slot, so keep the object and close it. */
export class Atelier {
  /** How many SQL statements, and how many HTTP requests of any kind, have been sent. */
  readonly sent = { statements: 0, requests: 0 }
  readonly #settings: ServerSettings
  readonly #client: WebClient
  readonly #base: string
  readonly #documents = new Map<string, Document>()
  #session: Promise<Session> | undefined
  /** The latest login that succeeded. */
  #ready: Promise<Session> | undefined
  #refused: { authorization: string, fault: AtelierFault, untilMs: number } | undefined

  constructor (settings: ServerSettings) {
    this.#settings = settings
    this.#base = `${new URL(settings.url).pathname.replace(/\/+$/, '').replace(/\/api\/atelier$/, '')}/api/atelier/`
    const timeoutMs = (settings.timeoutSeconds ?? TIMEOUT_SECONDS) * 1000
    this.#client = new WebClient(settings.url, { caFile: settings.caFile, timeoutMs, bytesMax: RESPONSE_BYTES_MAX })
  }

  /** What the server said of itself at the latest login. */
  async info (): Promise<ServerInfo> {
    return (await unlessAborted(this.#open(), currentSignal())).info
  }

  /** IRIS runs any statement here, without checking SQL privileges. Cells come as IRIS sends them: see `cells.ts`. */
  async query (sql: string, parameters: Parameter[] = [], options: Pick<RequestOptions, 'query' | 'signal'> = {}): Promise<Row[]> {
    if (CREDENTIALS.test(sql) && /Password|\*/i.test(sql.replace(/COUNT\(\*\)/gi, ''))) {
      throw new InputError('isaiah never reads the password of a credential. Name the columns SystemName and Username.')
    }
    this.sent.statements++
    const { result, failure, status } = await this.request('POST', 'action/query', { ...options, body: { query: sql, parameters } })
    if (failure !== '') {
      const sqlCode = /SQLCODE\W{0,3}?(-\d+)/i.exec(failure)?.[1]
      if (status >= 400) throw new AtelierFault('bad_answer', `${this.#settings.url} answered ${status}: ${quote(failure, 500)}`)
      throw new AtelierFault('sql_failed', `IRIS refused a statement: ${quote(failure, 500)}`, { sqlCode: sqlCode ? Number(sqlCode) : null })
    }
    if (!isObject(result) || !Array.isArray(result.content)) throw faultOfStatus(status, this.#settings)
    return result.content
  }

  /** Null when there is no such document. The server is asked every time, and sends the text only when it has changed. */
  async getDocument (name: string): Promise<Document | null> {
    const known = this.#documents.get(name)
    const { status, result, failure } = await this.request('GET', `doc/${encodeURIComponent(name)}`, {
      headers: known ? { 'if-none-match': known.revision } : {}
    })
    if (status === 304 && known) return known
    this.#documents.delete(name)
    if (status === 404 || status === 400) return null
    if (failure !== '' || !isObject(result) || !Array.isArray(result.content)) {
      throw new AtelierFault(/<PROTECT>/.test(failure) ? 'forbidden' : 'bad_answer', `IRIS would not give ${name}: ${quote(failure, 500)}`)
    }
    const lines = result.content.map(String)
    const content = result.enc === true ? Buffer.concat(lines.map(chunk => Buffer.from(chunk, 'base64'))).toString() : lines.join('\n')
    const document = { name, text: content, revision: text(result.ts) }
    if (document.revision !== '') this.#documents.set(name, document)
    return document
  }

  /**
   * `path` is under `v{N}/{NAMESPACE}/`, already encoded. Whatever Atelier itself answers is returned, failures too; anything else
   * throws `AtelierFault`. A request is sent again only after a 401, which IRIS gives before it does anything.
   */
  async request (method: string, path: string, options: RequestOptions = {}): Promise<AtelierResponse> {
    const signal = options.signal ?? currentSignal()
    const opening = this.#open()
    const session = await unlessAborted(opening, this.#ready === opening ? undefined : signal)
    let response = await this.#call(session, method, path, { ...options, signal })
    if (response.status === 401) {
      if (this.#session === opening) this.#session = undefined
      response = await this.#call(await unlessAborted(this.#open(), signal), method, path, { ...options, signal })
    }
    return this.#envelope(method, response, this.#settings.namespace)
  }

  async close (): Promise<void> {
    const opening = this.#session
    this.#session = undefined
    if (opening && opening === this.#ready) {
      const logout = { method: 'HEAD', path: `${this.#base}?CacheLogout=end`, signal: AbortSignal.timeout(LOGOUT_TIMEOUT_MS) }
      const session = await opening
      // A session that cannot be ended now times out on the server.
      if (session.cookies.size > 0) await Promise.allSettled([this.#send({ ...logout, headers: proofOf(session) }, session.cookies)])
    }
    await this.#client.close()
  }

  /** Calls that arrive together share one login. */
  #open (): Promise<Session> {
    if (this.#session) return this.#session
    const opening = this.#session = this.#logIn()
    opening.then(() => { this.#ready = opening }, () => { if (this.#session === opening) this.#session = undefined })
    return opening
  }

  async #logIn (): Promise<Session> {
    const password = secretOf(this.#settings)
    if (password === undefined) throw new InputError(`No password is configured for ${this.#settings.url}, and isaiah tries no default.`)
    const authorization = basic(this.#settings.username, password)
    if (this.#refused?.authorization === authorization && performance.now() < this.#refused.untilMs) throw this.#refused.fault
    const cookies = new Map<string, string>()
    const response = await this.#send({ method: 'GET', path: this.#base, headers: { authorization } }, cookies)
    if (response.status === 401) {
      this.#refused = { authorization, fault: faultOfStatus(401, this.#settings), untilMs: performance.now() + REFUSAL_KEPT_MS }
    }
    const { result } = this.#envelope('GET', response)
    const content = isObject(result) ? result.content : undefined
    if (!isObject(content) || typeof content.api !== 'number') throw faultOfStatus(response.status, { ...this.#settings, namespace: undefined })
    const list = (value: unknown): unknown[] => Array.isArray(value) ? value : []
    const interoperability = list(content.features).some(feature => isObject(feature) && feature.name === 'ENSEMBLE' && Boolean(feature.enabled))
    const namespaces = list(content.namespaces).map(text)
    const info = { version: text(content.version), id: text(content.id), api: content.api, interoperability, namespaces }
    this.#documents.clear()
    return { info, cookies, authorization }
  }

  async #call (session: Session, method: string, path: string, { body, query, headers, signal }: RequestOptions): Promise<WebResponse> {
    const namespace = encodeURIComponent(this.#settings.namespace.toUpperCase())
    const search = query ? `?${Object.entries(query).map(pair => pair.map(encodeURIComponent).join('=')).join('&')}` : ''
    return await this.#send({
      method,
      path: `${this.#base}v${Math.min(session.info.api, API_VERSION_MAX)}/${namespace}/${path}${search}`,
      headers: { ...headers, ...proofOf(session), ...(body === undefined ? {} : { 'content-type': 'application/json' }) },
      body: body === undefined ? undefined : JSON.stringify(body),
      signal
    }, session.cookies)
  }

  async #send (request: WebRequest, cookies: Map<string, string>): Promise<WebResponse> {
    this.sent.requests++
    try {
      const response = await this.#client.send({ ...request, headers: { accept: 'application/json', ...request.headers } })
      for (const cookie of [response.headers['set-cookie'] ?? []].flat()) {
        const pair = cookie.split(';', 1)[0] ?? ''
        cookies.set(pair.split('=', 1)[0] ?? '', pair)
      }
      return response
    } catch (cause) {
      if (!(cause instanceof WebFault)) throw cause
      throw new AtelierFault(cause.code, `IRIS at ${this.#settings.url} ${cause.message}. Check the server and the URL, then run "isaiah doctor".`, { cause })
    }
  }

  #envelope (method: string, { status, headers, text: body }: WebResponse, namespace?: string): AtelierResponse {
    const refused = [401, 403, 503].includes(status)
    if (!refused && (status === 304 || (method === 'HEAD' && status < 500))) {
      return { status, headers, result: {}, console: [], failure: status >= 400 ? `HTTP ${status}` : '' }
    }
    const envelope = refused ? undefined : jsonOf(body)
    if (!isObject(envelope) || !isObject(envelope.status)) throw faultOfStatus(status, { ...this.#settings, namespace })
    const { result, status: { summary, errors } } = envelope
    const first: unknown = Array.isArray(errors) ? errors[0] : undefined
    const failure = text(summary) || text(isObject(first) ? first.error : first) || (isObject(result) ? text(result.status) : '')
    const lines = Array.isArray(envelope.console) ? envelope.console.map(text) : []
    return { status, headers, result, console: lines, failure: failure || (status >= 400 ? `HTTP ${status}` : '') }
  }
}

/** A gateway that sets no cookie needs the password on every call. */
const proofOf = ({ cookies, authorization }: Session): Record<string, string> =>
  cookies.size > 0 ? { cookie: [...cookies.values()].join('; ') } : { authorization }
