import type { Usage } from '../agent/budget.ts'

/** One conversation. Nothing that is said in it is verified. */
export interface Chat {
  chatId: string
  owner: string
  /** The start of its first message. */
  description: string
  /** The agent that answers next. A handoff changes it. */
  agent: string
  model: string
  /** The skills that are on. */
  skills: string[]
  /** The investigation that the evidence tools read. */
  runId: string | null
  /** It was opened about that investigation, and can reach no other message. */
  scoped: boolean
  updatedAt: string
  usage: Usage
}

export interface Fault { code: string, message: string }

/** Words are kept under `text` and arguments under `value`, the keys that masking treats as somebody else's. */
export type Said =
  | { kind: 'user', text: string }
  /** A `draft` is what an agent wrote on its way to the reply. `cut` text ran out of room or was interrupted. */
  | { kind: 'reply' | 'draft', text: string, cut: boolean }
  | {
    kind: 'tool'
    name: string
    by: 'model' | 'code'
    value: unknown
    text: string
    refused: string | null
    /** The arguments as an outside server got them, where masking changed them. */
    sent?: { value: unknown }
    /** The plan or run that the call made. */
    made?: { planId?: string, runId?: string }
  }
  | { kind: 'handoff', to: string }
  | { kind: 'notice', code: 'shortened' | 'abandoned' | 'masked' | 'unsupported_figures', message: string }
  | { kind: 'ended', error: Fault | null, usage: Usage, durationMs: number }

export type Entry = Said & {
  agent: string
  /** 0 in the conversation itself, 1 in a sub-agent's. A sub-agent's entries come before the call that they answer. */
  depth: number
}

/** What a model that is not declared local is shown of an entry. */
export interface Outward { text?: string, value?: unknown }

export type StoredEntry = Entry & { outward?: Outward }

export interface ChatView extends Chat {
  running: boolean
  entries: Entry[]
}

/** What a listener is told while a turn runs. `started` holds the saved message, and `writing` holds the whole of the text so far. */
export type ChatEvent =
  | { type: 'started', chat: ChatView }
  | { type: 'writing', agent: string, depth: number, text: string }
  | { type: 'entry', entry: Entry, chat: Chat }

/** The last line of the stream. */
export type StreamEnd = { type: 'done', chat: ChatView } | { type: 'error', error: Fault }

export function shown ({ outward, ...entry }: StoredEntry): Entry {
  return entry
}

/** What a person said or a tool read, as against what a model wrote. */
export function isSource (entry: Entry): entry is Entry & { text: string } {
  return entry.kind === 'user' || (entry.kind === 'tool' && !entry.refused && !['delegate_to_agent', 'create_specialist'].includes(entry.name))
}
