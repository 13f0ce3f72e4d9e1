import { createInterface } from 'node:readline'
import { text as readAll } from 'node:stream/consumers'
import { Option, type Command } from 'commander'
import { agentNamed, DEFAULT_AGENT, readCatalog } from '../../harness/chat/catalog.ts'
import type { ChatView, Entry, Fault } from '../../harness/chat/chat.ts'
import * as chats from '../../harness/chat/operations.ts'
import { messageOf, Refusal } from '../../harness/refusal.ts'
import { InputError } from '../../production/model/input-error.ts'
import { withService, type ServiceFlags, type Shell } from '../command.ts'
import { addProductionOptions, collect } from '../options.ts'
import { EXIT, print, progress } from '../output.ts'
import { agentLines, chatLines, narrator, transcriptLines } from './ask-lines.ts'

interface Flags extends ServiceFlags {
  agent?: string
  model?: string
  run?: string
  chat?: string
  continue?: boolean
  skill?: string[]
  dropSkill?: string[]
  example?: boolean
  list?: boolean
  models?: boolean
  chats?: boolean
  show?: string
  delete?: string
}

const HELP = 'Enter sends; end a line with \\ to go on. /skills lists skills, /skill NAME switches one, Ctrl+C stops a reply, /quit leaves.'

export default function (command: Command): void {
  addProductionOptions(command)
    .argument('[text...]', 'the message. Left out, it is read from standard input, or a conversation begins')
    .option('--agent <name>', `the agent to ask (default: ${DEFAULT_AGENT})`)
    .option('--model <name>', 'the model of a new chat (default: the agent\'s, ISAIAH_MODEL, then the configuration)')
    .option('--run <id>', 'ask about this investigation, and no other message')
    .option('--chat <id>', 'go on with this chat')
    .addOption(new Option('--continue', 'go on with your latest chat').conflicts('chat'))
    .option('--skill <name>', 'switch a skill on (repeatable)', collect)
    .option('--drop-skill <name>', 'switch a skill off (repeatable)', collect)
    .option('--example', 'send the agent\'s example prompts, one after another')
    .option('--list', 'list the agents, and the files that are broken')
    .option('--models', 'list the models')
    .option('--chats', 'list your chats')
    .option('--show <id>', 'print a chat')
    .option('--delete <id>', 'delete a chat')
    .action((words: string[], flags: Flags) => withService({ ...flags, exampleAgents: true }, shell => run(words.join(' '), flags, shell)))
}

async function run (text: string, flags: Flags, shell: Shell): Promise<void> {
  const { call } = shell
  if (flags.list) {
    const { agents, folder, problems } = await call(chats.listAgentsOperation, {})
    problems.forEach(progress)
    return print(flags, agents, () => [...agentLines(agents), '', `Your own go in ${folder}.`])
  }
  if (flags.models) {
    const { names, problem } = await call(chats.listModelsOperation, {})
    if (problem) progress(problem)
    return print(flags, names, () => names)
  }
  if (flags.chats) return print(flags, await call(chats.listChatsOperation, {}), chatLines)
  if (flags.show) return print(flags, await call(chats.showChatOperation, { chatId: flags.show }), transcriptLines)
  if (flags.delete) return print(flags, await call(chats.deleteChatOperation, { chatId: flags.delete }), ({ chatId }) => `Deleted ${chatId}.`)

  const conversation = await Conversation.open(flags, shell)
  if (flags.example && text !== '') throw new InputError('Give a message or --example, not both.')
  if (text === '' && !flags.example && process.stdin.isTTY && !flags.json) return await converse(conversation, shell)
  const messages = flags.example ? conversation.agent().example : [text || await readAll(process.stdin)]
  if (messages.length === 0) throw new InputError(`${conversation.agent().name} has no example prompt.`)
  let fault: Fault | null = null
  for (const message of messages) {
    if (flags.example) progress(`> ${message}`)
    if ((fault = await conversation.send(message, shell.signal))) break
  }
  if (flags.json) print(flags, conversation.result(), () => [])
  if (fault) progress(`isaiah: ${fault.message}`)
  progress(`  ${conversation.resumption()}`)
  process.exitCode = fault ? EXIT.fault : EXIT.done
}

class Conversation {
  chat: ChatView | null
  skills: string[]
  readonly #flags: Flags
  readonly #shell: Shell
  /** Of this command's turns. */
  readonly #entries: Entry[] = []

  static async open (flags: Flags, shell: Shell): Promise<Conversation> {
    const chatId = flags.continue ? (await shell.call(chats.listChatsOperation, { limit: 1 }))[0]?.chatId : flags.chat
    if (flags.continue && !chatId) throw new Refusal('not_found', 'You have no chat to go on with.')
    return new Conversation(flags, shell, chatId ? await shell.call(chats.showChatOperation, { chatId }) : null)
  }

  constructor (flags: Flags, shell: Shell, chat: ChatView | null) {
    this.#flags = flags
    this.#shell = shell
    this.chat = chat
    const offered = this.agent().skills
    this.skills = [...chat?.skills.filter(name => offered.includes(name)) ?? [], ...flags.skill ?? []]
      .filter(name => !flags.dropSkill?.includes(name))
  }

  agent () {
    return agentNamed(readCatalog(this.#shell.service), this.chat?.agent ?? this.#flags.agent ?? DEFAULT_AGENT)
  }

  async send (text: string, signal: AbortSignal): Promise<Fault | null> {
    const { agent, model, run: runId, json } = this.#flags
    const { call, connection } = this.#shell
    const tell = narrator({ quiet: json === true })
    const sending = chats.sending(event => {
      if (event.type === 'started') this.#entries.push(...event.chat.entries.slice(this.chat?.entries.length ?? 0))
      if (event.type === 'entry') this.#entries.push(event.entry)
      tell(event)
    })
    const opening = this.#entries.length === 0 ? { agent, model, runId } : {}
    this.chat = await call(sending, { text, chatId: this.chat?.chatId, ...opening, connection, skills: this.skills }, { signal })
    this.skills = this.chat.skills
    return this.#entries.findLast(entry => entry.kind === 'ended')?.error ?? null
  }

  resumption (): string {
    return `Go on with: isaiah ask${this.#flags.demo ? ' --demo' : ''} --chat ${this.chat?.chatId}`
  }

  result () {
    const { chatId, agent, model, skills, runId, usage } = this.chat as ChatView
    const entries = this.#entries
    const error = entries.findLast(entry => entry.kind === 'ended')?.error ?? null
    const replies = entries.flatMap(entry => entry.kind === 'reply' && entry.depth === 0 && !(error && entry.cut) ? [entry.text] : [])
    const toolCalls = entries.filter(entry => entry.kind === 'tool')
      .map(({ name, agent, depth, by, value, text, refused }) => ({ name, agent, depth, by, arguments: value, result: text, refused }))
    const handoffs = entries.filter(entry => entry.kind === 'handoff').map(({ agent, to }) => ({ from: agent, to }))
    const notices = entries.filter(entry => entry.kind === 'notice').map(({ code, message }) => ({ code, message }))
    const reply = error ? null : replies.at(-1)
    return { chatId, agent, model, runId, reply, replies, verified: false, toolCalls, handoffs, skills, notices, usage, error }
  }
}

async function converse (conversation: Conversation, shell: Shell): Promise<void> {
  const { name, description } = conversation.agent()
  progress(`${name}: ${description}\n${HELP}`)
  const terminal = createInterface({ input: process.stdin, output: process.stderr, prompt: '> ', signal: shell.signal })
  let turn: AbortController | null = null
  terminal.on('SIGINT', () => turn ? turn.abort() : terminal.close())
  let open = true
  terminal.once('close', () => { open = false })
  let lines: string[] = []
  terminal.prompt()
  for await (const line of terminal) {
    lines.push(line.replace(/\\$/, ''))
    const text = lines.join('\n').trim()
    if (text === '/quit') break
    if (!line.endsWith('\\')) {
      lines = []
      turn = new AbortController()
      await obey(text, conversation, shell, AbortSignal.any([turn.signal, shell.signal])).catch(error => progress(messageOf(error)))
      turn = null
    }
    if (open) terminal.prompt()
  }
  terminal.close()
  if (conversation.chat) progress(conversation.resumption())
}

async function obey (text: string, conversation: Conversation, { call }: Shell, signal: AbortSignal): Promise<void> {
  if (text === '') return
  const [, word, name] = /^\/(\w+)(?:\s+(\S+))?$/.exec(text) ?? []
  if (word === undefined) {
    const fault = await conversation.send(text, signal)
    return fault ? progress(fault.message) : undefined
  }
  if (word !== 'skill' && word !== 'skills') return progress(HELP)
  const { skills: offered } = conversation.agent()
  if (name !== undefined && offered.includes(name)) {
    const { chat, skills } = conversation
    conversation.skills = skills.includes(name) ? skills.filter(each => each !== name) : [...skills, name]
    if (chat) await call(chats.setSkillsOperation, { chatId: chat.chatId, skills: conversation.skills })
  }
  progress(offered.map(each => `${each}: ${conversation.skills.includes(each) ? 'on' : 'off'}`).join('\n') || 'This agent has no skills.')
}
