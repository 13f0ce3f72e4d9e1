import type { Api } from '../../harness/operations.ts'

export type Name = keyof Api
export type Input<N extends Name> = Api[N]['input']
export type Output<N extends Name> = Api[N]['output']

/** `code` is the server's, or `unreachable`. */
export class ApiError extends Error {
  readonly code: string

  constructor (code: string, message: string) {
    super(message)
    this.code = code
  }
}

export interface CallOptions { reveal?: boolean, signal?: AbortSignal }

export const SIGNED_OUT = 'isaiah:signed-out'

export async function call<N extends Name> (name: N, input: Input<N>, { reveal, signal }: CallOptions = {}): Promise<Output<N>> {
  try {
    return await post(`api/${name.replaceAll('.', '/')}${reveal ? '?reveal=true' : ''}`, input, signal) as Output<N>
  } catch (error) {
    if (error instanceof ApiError && error.code === 'signed_out') window.dispatchEvent(new Event(SIGNED_OUT))
    throw error
  }
}

export async function post (path: string, body: unknown, signal?: AbortSignal): Promise<unknown> {
  const response = await fetch(path, { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body), signal })
    .catch(() => { throw new ApiError('unreachable', 'The service does not answer. Check that it is still running.') })
  const answer = await response.json()
    .catch(() => { throw new ApiError('unreachable', `The answer (HTTP ${response.status}) was cut short or did not come from the service.`) })
  if (!response.ok) throw new ApiError(answer.error?.code ?? 'fault', answer.error?.message ?? `HTTP ${response.status}`)
  return answer
}
