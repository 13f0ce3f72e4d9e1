/**
 * A model for unit tests. Each line of the script answers one request: `[tool, input]` is a call, a string is text, and a
 * function is given the request and the signal and returns either. The last line repeats.
 */
export function scriptedModel (script, overrides = {}) {
  const requests = []
  return {
    name: 'scripted',
    tools: true,
    remote: false,
    windowTokens: 4096,
    digest: null,
    requests,
    async reply (request, signal) {
      const line = script[Math.min(requests.length, script.length - 1)]
      requests.push(structuredClone({ ...request, onText: undefined }))
      const said = typeof line === 'function' ? await line(request, signal) : line
      const usage = { cut: false, promptTokens: 10, completionTokens: 2 }
      if (typeof said !== 'string') return { text: '', calls: [{ id: `call_${requests.length}`, name: said[0], input: said[1] }], ...usage }
      request.onText?.(said)
      return { text: said, calls: [], ...usage }
    },
    ...overrides
  }
}

/** A script line for a model that never answers. */
export const silence = (_request, signal) => new Promise((_resolve, reject) => {
  const alive = setInterval(() => {}, 1000)
  signal.addEventListener('abort', () => { clearInterval(alive); reject(signal.reason) })
})
