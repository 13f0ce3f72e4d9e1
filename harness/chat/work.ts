import { z } from 'zod'
import { redactSecrets } from '../access/mask.ts'
import { runLoop, type Halt, type Loop } from '../agent/loop.ts'
import { appendEvent } from '../ledger/events.ts'
import { Refusal } from '../refusal.ts'
import type { Agent } from './agent-file.ts'
import { isSource, type StoredEntry } from './chat.ts'
import { answering, CHOICE } from './steps.ts'
import { Thread } from './thread.ts'
import { incidentTools } from './tools/incident.ts'
import { teamTools } from './tools/team.ts'
import type { ChatTool, Details } from './tools/tool.ts'

/** What the loop records of a call. */
interface Call { tool: string, by: 'model' | 'code', query: string, refused: string | null, content: string, details?: Details }

const RESULT_CHARACTERS_MAX = 16_000

/** The loop words these itself, so they hold nothing of a tool's. */
const REFUSED_BY_LOOP = ['unknown_tool', 'bad_arguments', 'repeated']

const ADVICE: Partial<Record<Halt, string>> = {
  cancelled: 'Stopped.',
  time: 'The turn used up its time (chat.seconds).',
  model_requests: 'The turn used up its model requests (chat.modelRequests).',
  tool_dispatches: 'The turn used up its tool calls (chat.toolDispatches).',
  input_too_large: 'The last message and the agent\'s instructions do not fit the model\'s window. Shorten it, or raise model.windowTokens.'
}

/**
 * Runs the thread's agent on the one loop until it replies, or hands the conversation on and gives null. Any other end is a `Refusal`.
 * `within` is the allow-list of the agent that delegated.
 */
export async function work (thread: Thread, within?: string[]): Promise<StoredEntry | null> {
  const { service, model, budget, shield, outside } = thread.turn
  const ids = thread.agent.tools.filter(id => within?.includes(id) ?? true)
  const tools = [
    ...incidentTools(thread.turn).filter(tool => ids.includes(tool.id)),
    ...await outside.tools(ids.filter(id => id.includes('/'))),
    ...teamTools(thread, (agent, task) => delegate(thread, agent, task, ids))
  ].map(tool => tool.verbatim ? tool : { ...tool, input: z.preprocess(input => shield.restore(input), tool.input) })
  try {
    const loop: Loop = { model, budget, mask: service.mask, record: (type, data) => record(thread, tools, type, data) }
    const stop = await runLoop(answering(thread, tools), loop)
    if (stop.kind === 'done') return stop.result
    throw halted(stop.reason, stop.message)
  } finally {
    thread.keep('reply', { cut: true })
  }
}

export function halted (reason: Halt, message = ''): Refusal {
  return new Refusal(reason === 'cancelled' ? 'stopped' : reason, ADVICE[reason] ?? message.replace(', or use --no-model', ''))
}

/** The sub-agent is shown what its parent has been asked, has read and has drafted in this turn, and nothing earlier. */
async function delegate (parent: Thread, agent: Agent, task: string, within: string[]): Promise<StoredEntry & { text: string }> {
  parent.keep('draft')
  const entries = parent.current().filter(entry => entry.kind === 'draft' || isSource(entry))
  const thread = new Thread(parent.turn, agent, { depth: parent.depth + 1, entries })
  thread.add({ kind: 'user', text: parent.turn.shield.restore(task) }, () => ({ text: task }))
  const reply = await work(thread, within)
  if (reply?.kind !== 'reply') throw new Error('A sub-agent ended without a reply.')
  return reply
}

/** The audit says who called what and how it ended. What was said is kept with the chat, and goes when that is deleted. */
function record (thread: Thread, tools: ChatTool[], type: string, data: Record<string, unknown>): void {
  const { service: { ledger }, chat, caller } = thread.turn
  const { query, content, details, reply, ...facts } = data
  const known = [CHOICE, ...tools.map(tool => tool.name)].includes(String(data.tool))
  appendEvent(ledger, {
    type: `chat.${type}`,
    subject: chat.chatId,
    actor: `${caller.name} via chat`,
    data: { ...facts, ...type === 'tool_answered' && !known && { tool: null }, agent: thread.agent.name }
  })
  if (type === 'tool_answered' && data.tool !== CHOICE) keepCall(thread, tools, data as unknown as Call)
}

function keepCall (thread: Thread, tools: ChatTool[], { tool: name, by, query, refused, content, details = {} }: Call): void {
  const { shield, service } = thread.turn
  const value = { ...objectOf(query), ...details.fixed }
  const whole = redactSecrets(content)
  const rest = whole.length - RESULT_CHARACTERS_MAX
  const text = rest > 0 ? `${whole.slice(0, RESULT_CHARACTERS_MAX).replace(/“[^”]*$/, '$&”')} [${rest} more characters are left out]` : whole
  const foreign = tools.find(tool => tool.name === name)?.foreign && !REFUSED_BY_LOOP.includes(refused ?? '')
  thread.keep('draft')
  thread.add(
    { kind: 'tool', name, by, value: shield.restore(value), text, refused, sent: details.sent, made: details.made },
    () => ({ value, text: details.outward ?? (foreign ? shield.hideResult(text) : service.mask(text)) })
  )
}

function objectOf (query: string | undefined): object {
  const value: unknown = JSON.parse(query ?? '{}')
  return typeof value === 'object' && !Array.isArray(value) ? value ?? {} : { arguments: value }
}
