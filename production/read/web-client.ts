import { type Dispatcher, Pool } from 'undici'
import { authorityOf } from './secrets.ts'

export interface WebRequest { method: string, path: string, headers: Record<string, string>, body?: string, signal?: AbortSignal }
export interface WebResponse { status: number, headers: Record<string, string | string[] | undefined>, text: string }

type Failure = 'timeout' | 'too_large' | 'certificate' | 'unreachable'

/** No answer came. The message completes a sentence that begins with the server's name. */
export class WebFault extends Error {
  override name = 'WebFault'
  readonly code: Failure

  constructor (code: Failure, message: string, options?: ErrorOptions) {
    super(message, options)
    this.code = code
  }
}

const CONNECTIONS_MAX = 6

/** One origin. It follows no redirect and repeats no request, and a deadline covers the whole of each answer. */
export class WebClient {
  readonly #pool: Pool
  readonly #timeoutMs: number
  readonly #bytesMax: number

  constructor (url: string, { caFile, timeoutMs, bytesMax }: { caFile?: string, timeoutMs: number, bytesMax: number }) {
    this.#timeoutMs = timeoutMs
    this.#bytesMax = bytesMax
    this.#pool = new Pool(new URL(url).origin, {
      connections: CONNECTIONS_MAX, connect: authorityOf(caFile), maxResponseSize: bytesMax, headersTimeout: 0, bodyTimeout: 0
    })
  }

  /** Throws `WebFault`, or the signal's reason. */
  async send ({ signal, ...request }: WebRequest): Promise<WebResponse> {
    signal?.throwIfAborted()
    const { promise, resolve, reject } = Promise.withResolvers<WebResponse>()
    let controller: Dispatcher.DispatchController | undefined
    let stopped: Error | undefined
    const stop = (reason: Error): void => {
      reject(stopped = reason)
      controller?.abort(reason)
    }
    const timer = setTimeout(() => stop(new WebFault('timeout', `did not answer within ${this.#timeoutMs / 1000} seconds`)), this.#timeoutMs)
    const unwatch = signal && watch(signal, stop)
    const chunks: Buffer[] = []
    let head = { status: 0, headers: {} }
    this.#pool.dispatch(request, {
      onRequestStart (started) {
        controller = started
        if (stopped) started.abort(stopped)
      },
      onResponseStart (_, status, headers) { head = { status, headers } },
      onResponseData (_, chunk) { chunks.push(chunk) },
      onResponseEnd () { resolve({ ...head, text: new TextDecoder().decode(Buffer.concat(chunks)) }) },
      onResponseError: (_, error) => reject(this.#explain(error))
    })
    try {
      return await promise
    } finally {
      clearTimeout(timer)
      unwatch?.()
    }
  }

  async close (): Promise<void> {
    await this.#pool.destroy()
  }

  #explain (cause: NodeJS.ErrnoException): WebFault {
    const code = cause.code ?? cause.name
    if (code === 'UND_ERR_RES_EXCEEDED_MAX_SIZE') return new WebFault('too_large', `answered with more than ${this.#bytesMax / 2 ** 20} MB`, { cause })
    if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code)) {
      return new WebFault('certificate', `has a certificate that is not trusted (${code}); caFile names a private authority`, { cause })
    }
    return new WebFault('unreachable', `could not be reached, or hung up (${code})`, { cause })
  }
}

/** Undefined when the text is not JSON, as when a web server answers for the application behind it. */
export function jsonOf (text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

/** Dozens of reads share one signal at once, so it gets one listener, not one for each. */
const watchers = new WeakMap<AbortSignal, Set<(reason: Error) => void>>()

function watch (signal: AbortSignal, stop: (reason: Error) => void): () => void {
  const stops = watchers.get(signal) ?? new Set()
  if (!watchers.has(signal)) signal.addEventListener('abort', () => stops.forEach(each => each(signal.reason)), { once: true })
  watchers.set(signal, stops.add(stop))
  return () => stops.delete(stop)
}
