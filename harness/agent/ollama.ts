import { Ollama, type ChatRequest, type Message as OllamaMessage, type Tool } from 'ollama'
import { messageOf } from '../refusal.ts'
import { ModelFault, type Message, type Model, type ModelRequest, type Reply } from './model.ts'
import { patientFetch } from './patient-fetch.ts'
import type { ModelSettings } from './settings.ts'

const DESCRIBE_TIMEOUT_MS = 20_000
/** Thinking has no limit of its own, and counts against the reply's. */
const THINKING_TOKENS = 1024
/** Far above any reply that keeps to its number of tokens. */
const REPLY_CHARACTERS_MAX = 1_000_000
const OTHER_SHAPE = 'its answer has another shape'

export const ollamaHost = (settings: ModelSettings): string => process.env.OLLAMA_HOST || settings.url || 'http://127.0.0.1:11434'

/** The client's own `abort()` does nothing until headers arrive, so each request gets a `fetch` that carries its signal. */
export function ollamaClient (settings: ModelSettings, signal: AbortSignal): Ollama {
  return new Ollama({
    host: ollamaHost(settings),
    async fetch (input, init) {
      const response = await patientFetch(input, { ...init, signal })
      if (response.ok || response.headers.get('content-type')?.includes('application/json')) return response
      // On an error that is not JSON, such as a proxy's, the client writes to standard output, which carries --json and MCP.
      await response.body?.cancel()
      throw new Error(`HTTP ${response.status}`)
    }
  })
}

export async function ollamaModel (settings: ModelSettings, name: string): Promise<Model> {
  const client = ollamaClient(settings, AbortSignal.timeout(DESCRIBE_TIMEOUT_MS))
  const [shown, listed] = await Promise.all([client.show({ model: name }), client.list()])
    .catch(error => { throw faultOf(error, settings, name) })
  if (!Array.isArray(listed?.models)) throw faultOf(new Error(OTHER_SHAPE), settings, name)
  const entry = listed.models.find(each => [name, `${name}:latest`].some(spelling => spelling.toLowerCase() === each.name.toLowerCase()))
  const digest = entry?.digest ?? null
  if (settings.digest && (settings.name ?? name) === name && !digest?.startsWith(settings.digest)) {
    throw new ModelFault('model_unavailable', `The digest of ${name} is ${digest}, not the pinned ${settings.digest}. Check the model, then change the pin.`)
  }
  const capabilities = shown.capabilities ?? []
  // Ollama silently caps the window at the length that the model was trained on.
  const trained = Object.entries(shown.model_info ?? {}).find(([key]) => key.endsWith('.context_length'))?.[1] as number | undefined
  const windowTokens = Math.min(settings.windowTokens, trained ?? Infinity)
  const thinks = capabilities.includes('thinking')
  return {
    name,
    digest,
    windowTokens,
    tools: settings.tools ?? capabilities.includes('tools'),
    remote: !settings.local || [shown, entry].some(each => Boolean((each as { remote_host?: string } | undefined)?.remote_host)),
    async reply (request, signal) {
      const reply: Reply = { text: '', calls: [], cut: true, promptTokens: 0, completionTokens: 0 }
      const hangUp = new AbortController()
      const replying = ollamaClient(settings, AbortSignal.any([signal, hangUp.signal]))
      try {
        await stream(replying, chatRequest(name, windowTokens, thinks, request), reply, request.onText)
      } catch (error) {
        hangUp.abort()
        signal.throwIfAborted()
        // The first is the model's fault, reported as the server's. The second is how Ollama ends a reply that repeats one token.
        if (!/error parsing tool call|Did not receive done/.test(messageOf(error))) throw faultOf(error, settings, name)
      }
      return reply
    }
  }
}

function chatRequest (model: string, windowTokens: number, thinks: boolean, request: ModelRequest): ChatRequest {
  // Without these two, Ollama drops the start of an oversized prompt and says nothing.
  const overflow = { truncate: false, shift: false }
  return {
    ...overflow,
    model,
    messages: request.messages.map(toOllama),
    tools: request.tools?.map(tool => ({ type: 'function', function: tool }) as Tool),
    format: request.format,
    think: thinks ? false : undefined,
    options: { num_ctx: windowTokens, num_predict: request.outputTokensMax + (thinks ? THINKING_TOKENS : 0), temperature: 0, seed: 1 }
  }
}

async function stream (client: Ollama, request: ChatRequest, reply: Reply, onText?: (piece: string) => void): Promise<void> {
  for await (const { message, done, ...end } of await client.chat({ ...request, stream: true })) {
    if (!message) throw new Error(OTHER_SHAPE)
    if (reply.text.length + (reply.thinking?.length ?? 0) > REPLY_CHARACTERS_MAX) throw new Error('its reply did not end')
    reply.text += message.content
    if (message.content) onText?.(message.content)
    if (message.thinking) reply.thinking = (reply.thinking ?? '') + message.thinking
    for (const { function: call } of message.tool_calls ?? []) {
      reply.calls.push({ id: `call_${reply.calls.length + 1}`, name: call.name, input: call.arguments })
    }
    if (done) {
      Object.assign(reply, { cut: end.done_reason === 'length', promptTokens: end.prompt_eval_count ?? 0, completionTokens: end.eval_count ?? 0 })
    }
  }
}

function toOllama (message: Message): OllamaMessage {
  const { role, content } = message
  if (message.role === 'tool') return { role, content, tool_name: message.name }
  if (message.role !== 'assistant') return { role, content }
  const calls = message.calls?.map(call => ({ function: { name: call.name, arguments: call.input as Record<string, unknown> } }))
  return { role, content, thinking: message.thinking, tool_calls: calls }
}

function faultOf (cause: unknown, settings: ModelSettings, name: string): ModelFault {
  const text = messageOf(cause)
  if (/exceeds? .*context|context (length|size|window)|too long/i.test(text)) {
    return new ModelFault('input_too_large', `The prompt does not fit the window of ${name}. Raise model.windowTokens.`, { cause })
  }
  const advice = (cause as { status_code?: number }).status_code === 404
    ? `has no model ${name}. Pull it, or use --no-model.`
    : `did not answer (${text}). Start it, or use --no-model.`
  return new ModelFault('model_unavailable', `Ollama at ${ollamaHost(settings)} ${advice}`, { cause })
}
