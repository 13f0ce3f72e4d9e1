import { getGlobalDispatcher } from 'undici'

/**
 * Only its signal ends a request. Plain `fetch` gives up after 300 s of silence, and a model on a CPU sends nothing, not even headers,
 * while it waits its turn and reads the prompt. No redirect is followed, since that would take the prompt elsewhere.
 */
export function patientFetch (input: Parameters<typeof fetch>[0], init: RequestInit & { signal: AbortSignal }): Promise<Response> {
  const dispatcher: unknown = getGlobalDispatcher()
    .compose(dispatch => (options, handler) => dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler))
  return fetch(input, { ...init, redirect: 'error', dispatcher } as RequestInit)
}
