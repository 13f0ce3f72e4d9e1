import { z } from 'zod'
import { InputError } from '../../production/model/input-error.ts'
import { messageOf } from '../refusal.ts'
import { ModelFault, type Message, type Model, type ModelRequest, type Reply } from './model.ts'
import { patientFetch } from './patient-fetch.ts'
import type { ModelSettings } from './settings.ts'

const completion = z.object({
  choices: z.tuple([z.object({
    finish_reason: z.string().nullish(),
    message: z.object({
      content: z.string().nullish(),
      tool_calls: z.array(z.object({ id: z.string(), function: z.object({ name: z.string(), arguments: z.string() }) })).nullish()
    })
  })], z.unknown()),
  usage: z.object({ prompt_tokens: z.number(), completion_tokens: z.number() }).nullish()
})

/** Any server that answers `POST /chat/completions`. It cannot be told a window, so the loop's own size check is what guards it. */
export function openAiModel (settings: ModelSettings, name: string): Model {
  if (!settings.url) throw new InputError('model.url must be set when model.provider is "openai".')
  const url = `${settings.url.replace(/\/$/, '')}/chat/completions`
  const key = settings.apiKeyEnv && process.env[settings.apiKeyEnv]
  if (settings.apiKeyEnv && !key) throw new InputError(`The variable ${settings.apiKeyEnv}, named by model.apiKeyEnv, is not set.`)
  const headers = { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) }
  return {
    name,
    digest: null,
    tools: settings.tools ?? true,
    remote: !settings.local,
    windowTokens: settings.windowTokens,
    async reply (request, signal) {
      try {
        const response = await patientFetch(url, { method: 'POST', headers, body: JSON.stringify(bodyOf(name, request)), signal })
        if (response.ok) return replyOf(await response.json(), request)
        // The error's text may repeat the prompt, so it is only looked at.
        if (response.status === 400 && /context|too long/i.test(await response.text())) {
          throw new ModelFault('input_too_large', `The prompt does not fit the window of ${name}.`)
        }
        throw new Error(`HTTP ${response.status}`)
      } catch (cause) {
        signal.throwIfAborted()
        if (cause instanceof ModelFault) throw cause
        throw new ModelFault('model_unavailable', `${url} gave no completion (${messageOf(cause)}). Check it, or use --no-model.`, { cause })
      }
    }
  }
}

function bodyOf (model: string, { messages, tools, format, outputTokensMax }: ModelRequest): unknown {
  return {
    model,
    messages: messages.map(toOpenAi),
    tools: tools?.map(tool => ({ type: 'function', function: tool })),
    response_format: format && { type: 'json_schema', json_schema: { name: 'answer', schema: format } },
    max_tokens: outputTokensMax,
    temperature: 0,
    seed: 1
  }
}

function toOpenAi (message: Message): unknown {
  const { role, content } = message
  if (message.role === 'tool') return { role, content, tool_call_id: message.callId }
  if (message.role !== 'assistant' || !message.calls?.length) return { role, content }
  const calls = message.calls.map(({ id, name, input }) => ({ id, type: 'function', function: { name, arguments: JSON.stringify(input) } }))
  return { role, content, tool_calls: calls }
}

function replyOf (body: unknown, request: ModelRequest): Reply {
  const parsed = completion.safeParse(body)
  if (!parsed.success) throw new Error('its answer has another shape')
  const { choices: [{ message, finish_reason: finish }], usage } = parsed.data
  if (message.content) request.onText?.(message.content)
  return {
    text: message.content ?? '',
    calls: (message.tool_calls ?? []).map(call => ({ id: call.id, name: call.function.name, input: jsonOrText(call.function.arguments) })),
    cut: finish === 'length',
    promptTokens: usage?.prompt_tokens ?? 0,
    completionTokens: usage?.completion_tokens ?? 0
  }
}

/** Arguments that are not JSON stay text, which no tool's schema accepts. */
function jsonOrText (text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return text
  }
}
