import { randomBytes } from 'node:crypto'
import { InputError } from '../../production/model/input-error.ts'
import { quote } from '../../production/model/sensitive.ts'
import { redactKeys } from '../access/keys.ts'
import { redactSecrets } from '../access/mask.ts'
import { Budget, noUsage, RUN_LIMITS, type Usage } from '../agent/budget.ts'
import { ModelFault, type Model } from '../agent/model.ts'
import { appendEvent } from '../ledger/events.ts'
import { abortWhen, takeLease } from '../ledger/leases.ts'
import type { Context } from '../operation.ts'
import { messageOf, Refusal } from '../refusal.ts'
import { loadRun } from '../runs/store.ts'
import type { Agent } from './agent-file.ts'
import { agentNamed, checkSkills, DEFAULT_AGENT, readCatalog, type Catalog } from './catalog.ts'
import type { Chat, ChatEvent, Fault } from './chat.ts'
import { unsupportedFigures } from './figures.ts'
import { Shield } from './shield.ts'
import { chatLease, isStopRequested, loadChat, loadEntries, setStopRequested, viewOf } from './store.ts'
import { Thread, type Turn } from './thread.ts'
import { Outside } from './tools/outside.ts'
import { halted, work } from './work.ts'

export interface Sending {
  text: string
  chatId?: string
  agent?: string
  model?: string
  runId?: string
  connection?: string
  skills?: string[]
}

const HANDOFFS_MAX = 8

/**
 * Takes one message to its reply. What is wrong with the request is thrown before anything is saved. From then on every step
 * is saved as it happens, and a fault ends the turn with an entry that says why.
 */
export async function takeTurn (sending: Sending, { service, caller, signal }: Context, tell: (event: ChatEvent) => void): Promise<Chat> {
  const { ledger, config: { chat: { toolSeconds, ...limits } } } = service
  const catalog = readCatalog(service)
  const chatId = sending.chatId ?? `chat-${randomBytes(6).toString('hex')}`
  if (sending.chatId) loadChat(ledger, chatId, caller.name)
  using lease = takeLease(ledger, chatLease(chatId))
  if (!lease) throw new Refusal('busy', 'This chat is still answering. Wait for it, or stop it.')
  const text = redactKeys(redactSecrets(sending.text))
  const chat = sending.chatId
    ? continued(loadChat(ledger, chatId, caller.name), sending)
    : begun(chatId, { ...sending, text }, catalog, { service, caller })
  const agent = agentNamed(catalog, chat.agent)
  if (sending.skills) chat.skills = checkSkills(agent, sending.skills)
  setStopRequested(ledger, chatId, false)
  const model = await modelOf(chat, { service })

  const stopped = new AbortController()
  using budget = new Budget({ ...RUN_LIMITS, ...limits }, AbortSignal.any([signal, lease.lost, stopped.signal]))
  const shield = new Shield(service)
  await using outside = new Outside({ ledger, chatId, catalog, shield, signal: budget.signal, timeoutMs: toolSeconds * 1000 })
  const turn: Turn = { service, caller: { ...caller, via: 'chat' }, chat, connection: sending.connection, catalog, model, budget, shield, outside, tell () {} }
  const thread = new Thread(turn, agent, { entries: loadEntries(ledger, chatId).filter(entry => entry.depth === 0), skills: chat.skills })
  const startedMs = service.clock.now()
  hear(thread, text)
  tell({ type: 'started', chat: viewOf(ledger, chat) })
  turn.tell = tell

  const watch = abortWhen(() => isStopRequested(ledger, chatId), stopped)
  const error = await respond(thread).then(() => null, error => faultOf(error, budget)).finally(() => clearInterval(watch))
  for (const key of Object.keys(chat.usage) as Array<keyof Usage>) chat.usage[key] += budget.usage[key]
  thread.add({ kind: 'ended', error, usage: budget.usage, durationMs: service.clock.now() - startedMs })
  await outside.close()
  appendEvent(ledger, { type: 'chat.ended', subject: chatId, actor: caller.name, data: { error: error?.code ?? null, ...budget.usage } })
  return chat
}

function begun (chatId: string, sending: Sending, catalog: Catalog, { service, caller }: Pick<Context, 'service' | 'caller'>): Chat {
  const agent = agentNamed(catalog, sending.agent ?? DEFAULT_AGENT)
  const model = sending.model ?? agent.model ?? service.modelName
  if (!model) throw new InputError('A chat needs a model. Name one with --model, ISAIAH_MODEL or model.name in the configuration.')
  const runId = sending.runId === undefined ? null : loadRun(service.ledger, sending.runId).runId
  const description = [...sending.text.replace(/\s+/g, ' ')].slice(0, 80).join('')
  return { chatId, owner: caller.name, description, agent: agent.name, model, skills: [], runId, scoped: runId !== null, updatedAt: '', usage: noUsage() }
}

function continued (chat: Chat, sending: Sending): Chat {
  const changed = (['model', 'agent', 'runId'] as const).find(key => sending[key] !== undefined && sending[key] !== chat[key])
  if (changed) throw new InputError(`This chat's ${changed === 'runId' ? 'run' : changed} is ${chat[changed] ?? 'none'}. Begin a new chat to use another.`)
  return chat
}

async function modelOf (chat: Chat, { service }: Pick<Context, 'service'>): Promise<Model> {
  try {
    return await service.model(chat.model) as Model
  } catch (error) {
    throw error instanceof ModelFault ? new ModelFault(error.code, halted(error.code, error.message).message) : error
  }
}

function hear (thread: Thread, text: string): void {
  const { shield, catalog, model } = thread.turn
  const agents = [...catalog.agents.values()]
  // An example prompt is the agent file's own text, which a model is shown in any case.
  const isExample = agents.some(agent => agent.example.includes(text))
  const names = [...catalog.agents.keys(), ...catalog.skills.keys(), ...thread.agent.tools.map(id => id.replace(/^.*\//, ''))]
  const { outward } = thread.add({ kind: 'user', text }, () => ({ text: isExample ? text : shield.hide(text, names) }))
  if (!outward || outward.text === text) return
  const seen = quote(outward.text?.replace(/‹[a-z]+›/g, '•••') ?? '', 300)
  const message = `${model.name} is not known to be local, so it was shown ${seen}. If prompts to it stay on your site, set model.local to true.`
  thread.add({ kind: 'notice', code: 'masked', message })
}

async function respond (thread: Thread): Promise<void> {
  const path = [thread.agent.name]
  for (;;) {
    const reply = await work(thread)
    if (reply?.kind === 'reply') return checkFigures(thread, reply.text)
    const target = thread.handoff as Agent
    const from = thread.agent.name
    const again = path.some((name, index) => name === from && path[index + 1] === target.name)
    path.push(target.name)
    if (again || path.length > HANDOFFS_MAX + 1) {
      throw new Refusal('handoff_loop', `The agents kept passing the conversation on (${path.join(' → ')}), so it stays with ${from}.`)
    }
    thread.turn.chat.agent = target.name
    // A skill that the next agent lacks would show as on, and do nothing.
    thread.skills.splice(0, Infinity, ...thread.skills.filter(name => target.skills.includes(name)))
    thread.add({ kind: 'handoff', to: target.name })
    Object.assign(thread, { agent: target, handoff: null })
  }
}

function checkFigures (thread: Thread, reply: string): void {
  const figures = thread.agent.checkFigures ? unsupportedFigures(reply, thread.entries) : []
  if (figures.length === 0) return
  const message = `The evidence does not hold ${figures.slice(0, 12).map(figure => quote(figure)).join(', ')}. The model may have made that up.`
  thread.add({ kind: 'notice', code: 'unsupported_figures', message })
}

function faultOf (error: unknown, budget: Budget): Fault {
  const ended = budget.ended()
  const cause = ended ? halted(ended) : error
  return { code: cause instanceof Refusal ? cause.code : 'fault', message: redactSecrets(messageOf(cause)) }
}
