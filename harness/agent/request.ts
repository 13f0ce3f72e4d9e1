import { z } from 'zod'
import { redactKeys } from '../access/keys.ts'
import type { Mask } from '../access/mask.ts'
import type { Limits } from './budget.ts'
import type { Ask } from './loop.ts'
import type { JsonSchema, Message, Model, ModelRequest, Reply, ToolCall } from './model.ts'
import type { Tool } from './tool.ts'

const OUTPUT_TOKENS = 256
/** Lower than prose needs, since ids and codes split into many tokens. */
const CHARACTERS_PER_TOKEN = 2.8

/**
 * Puts a step to a model: as native tools where it has them, else as constrained JSON. That JSON is the arguments of the
 * only tool offered, or `{ tool, arguments }` when there is a choice, with `{ reply }` for prose.
 */
export function requestFor (step: Ask, model: Model, mask: Mask): ModelRequest {
  const messages = step.messages.map(message =>
    ({ ...message, content: redactKeys(model.remote ? mask(message.content) : message.content) }))
  const outputTokensMax = step.outputTokensMax ?? OUTPUT_TOKENS
  if (model.tools) {
    const tools = step.tools.map(tool => ({ name: tool.name, description: tool.description, parameters: parametersOf(tool) }))
    return { messages, tools: tools.length > 0 ? tools : undefined, outputTokensMax, onText: step.onText }
  }
  const plain = messages.map(withoutCalls)
  if (step.tools.length === 0) return { messages: plain, outputTokensMax, onText: step.onText }
  const only = onlyTool(step)
  if (only) return { messages: plain, format: parametersOf(only), outputTokensMax }
  const choices = step.tools.map(tool => objectOf({ tool: { const: tool.name }, arguments: parametersOf(tool) }))
  if (step.prose) choices.push(objectOf({ reply: { type: 'string' } }))
  const menu = [
    `Answer in JSON: {"tool": NAME, "arguments": {...}}${step.prose ? ', or {"reply": TEXT} when no tool is needed' : ''}. Tools:`,
    ...step.tools.map(tool => `${tool.name}(${Object.keys(parametersOf(tool).properties ?? {}).join(', ')}): ${tool.description}`)
  ].join('\n')
  return { messages: [{ role: 'system', content: menu }, ...plain], format: { anyOf: choices }, outputTokensMax }
}

/** A reply that was cut short makes no call, however complete its JSON looks. */
export function callsOf (reply: Reply, step: Ask, model: Model): { text: string, calls: ToolCall[] } {
  if (model.tools || step.tools.length === 0) return { text: reply.text, calls: reply.cut ? [] : reply.calls }
  const value = reply.cut ? undefined : objectIn(reply.text)
  if (!value) return { text: '', calls: [] }
  const only = onlyTool(step)
  if (only) return { text: '', calls: [{ id: 'call_1', name: only.name, input: value }] }
  if (typeof value.reply === 'string') return { text: value.reply, calls: [] }
  return { text: '', calls: [{ id: 'call_1', name: String(value.tool), input: value.arguments ?? {} }] }
}

export function fitsWindow (request: ModelRequest, model: Model, limits: Limits): boolean {
  const characters = JSON.stringify([request.messages, request.tools]).length
  return characters <= charactersThatFit(model, limits, request.outputTokensMax)
}

function charactersThatFit (model: Model, limits: Limits, outputTokensMax = OUTPUT_TOKENS): number {
  return Math.min(limits.inputCharacters, Math.floor((model.windowTokens - outputTokensMax) * CHARACTERS_PER_TOKEN))
}

function onlyTool ({ tools, prose }: Ask): Tool | undefined {
  return tools.length === 1 && !prose ? tools[0] : undefined
}

function parametersOf (tool: Tool): JsonSchema {
  const { $schema, ...parameters } = tool.parameters ?? z.toJSONSchema(tool.input, { io: 'input' })
  return parameters
}

function objectOf (properties: Record<string, unknown>): JsonSchema {
  return { type: 'object', properties, required: Object.keys(properties), additionalProperties: false }
}

/** A template without tools drops calls and their results, so they are told as ordinary turns. */
function withoutCalls (message: Message): Message {
  if (message.role === 'tool') return { role: 'user', content: `Result of ${message.name}: ${message.content}` }
  if (message.role !== 'assistant' || !message.calls?.length) return message
  return { role: 'assistant', content: message.calls.map(call => JSON.stringify({ tool: call.name, arguments: call.input })).join('\n') }
}

function objectIn (text: string): Record<string, unknown> | undefined {
  try {
    return z.looseObject({}).parse(JSON.parse(text))
  } catch {
    return undefined
  }
}
