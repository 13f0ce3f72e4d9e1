import type { Budget } from '../agent/budget.ts'
import type { Model } from '../agent/model.ts'
import type { Caller } from '../operation.ts'
import type { Service } from '../service.ts'
import type { Agent } from './agent-file.ts'
import type { Catalog } from './catalog.ts'
import { shown, type Chat, type ChatEvent, type Outward, type Said, type StoredEntry } from './chat.ts'
import type { Shield } from './shield.ts'
import { addEntry, saveChat } from './store.ts'
import type { Outside } from './tools/outside.ts'

/** What every agent of one turn shares. There is one model and one budget, whoever is asked. */
export interface Turn {
  service: Service
  caller: Caller
  chat: Chat
  /** Where `find_messages` and `investigate` look. Left out, in every connection. */
  connection?: string
  catalog: Catalog
  model: Model
  budget: Budget
  shield: Shield
  outside: Outside
  tell (event: ChatEvent): void
}

/** The conversation itself, or a sub-agent's own. Whatever is added to it is saved at once. */
export class Thread {
  readonly turn: Turn
  readonly depth: number
  /** Of this thread alone. */
  readonly entries: StoredEntry[]
  /** The skills that are on. */
  readonly skills: string[]
  agent: Agent
  /** Set by `handoff_to_agent`, and acted on when the model's other calls have been answered. */
  handoff: Agent | null = null
  #writing = ''

  constructor (turn: Turn, agent: Agent, { depth = 0, entries = [] as StoredEntry[], skills = [] as string[] }) {
    this.turn = turn
    this.agent = agent
    this.depth = depth
    this.entries = entries
    this.skills = skills
    for (const entry of entries) this.#learn(entry)
  }

  /** `outward` is kept only for a remote model. Without it, such a model is shown the entry wholly masked. */
  add (said: Said, outward?: () => Outward): StoredEntry {
    const { service: { ledger }, chat, model, tell } = this.turn
    const entry: StoredEntry = { ...said, agent: this.agent.name, depth: this.depth, outward: model.remote ? outward?.() : undefined }
    ledger.transaction(() => {
      addEntry(ledger, chat.chatId, entry)
      saveChat(ledger, chat)
    })
    this.entries.push(entry)
    this.#learn(entry)
    tell({ type: 'entry', entry: shown(entry), chat })
    return entry
  }

  /** The model's text, piece by piece. */
  write (piece: string): void {
    this.#writing += piece
    // Half a token would show, and then vanish.
    const text = this.turn.shield.restore(this.#writing.replace(/‹[a-z]*$/, '')).trimStart()
    if (text !== '') this.turn.tell({ type: 'writing', agent: this.agent.name, depth: this.depth, text })
  }

  /** Saves what the model has written, unless that is nothing. */
  keep (kind: 'reply' | 'draft', { cut = false, text = this.#writing } = {}): StoredEntry | null {
    this.#writing = ''
    const wording = text.trim()
    return wording === '' ? null : this.add({ kind, text: this.turn.shield.restore(wording), cut }, () => ({ text: wording }))
  }

  /** The entries since the person's last message. All of a sub-agent's belong to that turn. */
  current (): StoredEntry[] {
    return this.entries.slice(this.entries.findLastIndex(entry => entry.kind === 'user' && entry.depth === 0))
  }

  #learn (entry: StoredEntry): void {
    if ('text' in entry) this.turn.shield.learn(entry.text)
  }
}
