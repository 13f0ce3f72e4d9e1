import { z } from 'zod'
import { appendEvent } from '../ledger/events.ts'
import { defineOperation, shaped, type Context } from '../operation.ts'
import { Refusal } from '../refusal.ts'
import { agentNamed, checkSkills, readCatalog, siteFolder, type Origin } from './catalog.ts'
import type { Chat, ChatEvent, ChatView } from './chat.ts'
import type { Models } from './models.ts'
import { deleteChats, isRunning, listChats, loadChat, saveChat, setStopRequested, viewOf } from './store.ts'
import { takeTurn } from './turn.ts'

export interface ListedAgent {
  name: string
  origin: Origin
  file: string
  /** Null unless the file is broken. */
  error: string | null
  description: string
  examples: string[]
  model: string | null
  tools: string[]
  skills: Array<{ name: string, description: string }>
  subAgents: string[]
  handoffs: string[]
}

const TEXT_CHARACTERS_MAX = 100_000

const STOP_WAIT_MS = 10_000
const STOP_POLL_MS = 50

const name = z.string().min(1).max(200)
const chatId = z.strictObject({ chatId: name })
const skills = z.array(name).max(100)
const subject = (input: { chatId?: string }): string | undefined => input.chatId?.match(/^chat-[0-9a-f]{12}$/)?.[0]
const view = shaped<ChatView>('A chat and its `entries`: messages, replies, tool calls, handoffs, notices and the end of each turn')

export const listAgentsOperation = defineOperation({
  name: 'agents.list',
  summary: 'The agents, and the files that are broken',
  role: 'viewer',
  effect: 'read',
  plain: true,
  input: z.strictObject({}),
  output: z.object({ agents: z.array(shaped<ListedAgent>('An agent, or a file and its `error`')), folder: z.string(), problems: z.array(z.string()) }),
  run (_input, { service }) {
    const catalog = readCatalog(service)
    const agents = catalog.files.map(({ agent, ...file }): ListedAgent => ({
      ...file,
      description: agent?.description ?? '',
      examples: agent?.example ?? [],
      model: agent?.model ?? null,
      tools: [...agent?.tools ?? [], ...agent?.specialists ? ['create_specialist'] : []],
      skills: (agent?.skills ?? []).map(each => ({ name: each, description: catalog.skills.get(each)?.description ?? '' })),
      subAgents: agent?.subAgents ?? [],
      handoffs: agent?.handoffs ?? []
    }))
    return { agents, folder: siteFolder(service.home), problems: catalog.problems }
  }
})

export const listModelsOperation = defineOperation({
  name: 'chat.models',
  summary: 'The models that a chat can begin with',
  role: 'viewer',
  effect: 'read',
  plain: true,
  input: z.strictObject({}),
  output: shaped<Models>('`names` from Ollama\'s own list, or the `configured` one and the `problem`'),
  run: async (_input, { service }) => await (await import('./models.ts')).listModels(service)
})

/** `tell` is given unmasked text, so only an edge that invokes with `reveal` may listen. */
export const sending = (tell: (event: ChatEvent) => void) => defineOperation({
  name: 'chat.send',
  summary: 'Send a message, in a new chat or in one of the caller\'s own, and wait for the turn to end',
  role: 'viewer',
  effect: 'read',
  input: z.strictObject({
    text: z.string().trim().min(1, 'The message is empty').max(TEXT_CHARACTERS_MAX, `A message holds at most ${TEXT_CHARACTERS_MAX} characters`),
    chatId: name.optional().describe('Left out, a chat is begun'),
    agent: name.optional(),
    model: name.optional(),
    runId: name.optional().describe('The investigation that a new chat is about. It can then reach no other message'),
    connection: name.optional().describe('Where this turn looks for messages. Left out, in every connection'),
    skills: skills.optional().describe('The skills that are to be on. Left out, they stay as they are')
  }),
  output: view,
  subject,
  async run (input, context) {
    const taking = takeTurn(input, context, tell)
    // The caller hears of a failure. The service has only to wait for the turn before it closes the ledger.
    const viewing = taking.then(chat => viewOf(context.service.ledger, chat))
    context.service.detach(Promise.allSettled([viewing]))
    return await viewing
  }
})

export const sendOperation = sending(() => {})

export const listChatsOperation = defineOperation({
  name: 'chat.list',
  summary: 'The caller\'s own chats, the latest first',
  role: 'viewer',
  effect: 'read',
  input: z.strictObject({ limit: z.int().min(1).max(1000).default(50) }),
  output: z.array(shaped<Chat>('A chat, without its entries')),
  run: ({ limit }, { service, caller }) => listChats(service.ledger, caller.name, limit)
})

export const showChatOperation = defineOperation({
  name: 'chat.show',
  summary: 'One of the caller\'s own chats',
  role: 'viewer',
  effect: 'read',
  input: chatId,
  output: view,
  subject,
  run: ({ chatId }, { service, caller }) => viewOf(service.ledger, loadChat(service.ledger, chatId, caller.name))
})

export const setSkillsOperation = defineOperation({
  name: 'chat.skills',
  summary: 'Switch skills on and off between turns',
  role: 'viewer',
  effect: 'write',
  plain: true,
  input: chatId.extend({ skills }),
  output: z.object({ skills }),
  subject,
  run (input, context) {
    const { service } = context
    const catalog = readCatalog(service)
    return service.ledger.transaction(() => {
      const chat = idleChat(input.chatId, context)
      chat.skills = checkSkills(agentNamed(catalog, chat.agent), input.skills)
      saveChat(service.ledger, chat)
      appendEvent(service.ledger, { type: 'chat.skills_set', subject: chat.chatId, actor: context.actor, data: { skills: chat.skills } })
      return { skills: chat.skills }
    })
  }
})

export const stopChatOperation = defineOperation({
  name: 'chat.stop',
  summary: 'Stop the turn that is running, and keep what it has said',
  role: 'viewer',
  effect: 'write',
  plain: true,
  input: chatId,
  output: z.object({ running: z.boolean() }),
  subject,
  async run ({ chatId }, { service: { ledger, clock }, caller, signal }) {
    loadChat(ledger, chatId, caller.name)
    setStopRequested(ledger, chatId, true)
    for (let waitedMs = 0; isRunning(ledger, chatId) && waitedMs < STOP_WAIT_MS; waitedMs += STOP_POLL_MS) {
      await clock.sleep(STOP_POLL_MS, signal)
    }
    return { running: isRunning(ledger, chatId) }
  }
})

export const deleteChatOperation = defineOperation({
  name: 'chat.delete',
  summary: 'Delete one of the caller\'s own chats. The audit keeps which tools it called, and none of its words',
  role: 'viewer',
  effect: 'write',
  plain: true,
  input: chatId,
  output: chatId,
  subject,
  run ({ chatId }, context) {
    deleteChats(context.service.ledger, [idleChat(chatId, context).chatId])
    appendEvent(context.service.ledger, { type: 'chat.deleted', subject: chatId, actor: context.actor })
    return { chatId }
  }
})

function idleChat (chatId: string, { service: { ledger }, caller }: Context): Chat {
  const chat = loadChat(ledger, chatId, caller.name)
  if (isRunning(ledger, chatId)) throw new Refusal('busy', 'This chat is still answering. Wait for it, or stop it.')
  return chat
}

export const chatOperations = [
  listAgentsOperation, listModelsOperation, sendOperation, listChatsOperation, showChatOperation, setSkillsOperation, stopChatOperation,
  deleteChatOperation
] as const
