import { useEffect, useState } from 'preact/hooks'
import type { ChatEvent, ChatView, StreamEnd } from '../../harness/chat/chat.ts'
import { ApiError, SIGNED_OUT, type Input } from '../shell/api.ts'

/** A turn that this tab is being told as it happens. */
export interface Live { chat: ChatView, writing: Extract<ChatEvent, { type: 'writing' }> | null }

/** Outside any component, so that a turn is still followed after the address has changed to its chat's. */
const turns = new Map<string, Live>()
const listeners = new Set<() => void>()

export function useLive (chatId: string | undefined): Live | undefined {
  const [, setVersion] = useState(0)
  useEffect(() => {
    const listener = (): void => setVersion(version => version + 1)
    listeners.add(listener)
    listener()
    return () => { listeners.delete(listener) }
  }, [])
  return turns.get(chatId ?? '')
}

/** Call it once the saved chat has been read again, or is no longer shown. */
export function forgetEnded (chatId: string): void {
  if (turns.get(chatId)?.chat.running === false) set(chatId, null)
}

/** Resolves to the chat's id once the message is saved, and goes on following the turn. */
export async function send (input: Input<'chat.send'>): Promise<string> {
  const response = await fetch('api/chat/stream', { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(input) })
    .catch(() => { throw new ApiError('unreachable', 'The service does not answer. Check that it is still running.') })
  if (!response.ok || !response.body) {
    const { error = { code: 'fault', message: `HTTP ${response.status}` } } = await response.json().catch(() => ({}))
    if (error.code === 'signed_out') window.dispatchEvent(new Event(SIGNED_OUT))
    throw new ApiError(error.code, error.message)
  }
  const events = eventsOf(response.body)
  const { value: first } = await events.next()
  if (first?.type !== 'started') throw new ApiError('unreachable', 'The answer was cut short. Look at the recent chats before you send it again.')
  follow(first.chat, events)
  return first.chat.chatId
}

async function follow (started: ChatView, events: AsyncGenerator<ChatEvent | StreamEnd, undefined>): Promise<void> {
  let chat = started
  set(chat.chatId, { chat, writing: null })
  try {
    for await (const event of events) {
      if (event.type === 'entry') chat = { ...event.chat, running: true, entries: [...chat.entries, event.entry] }
      if (event.type === 'done') chat = event.chat
      set(chat.chatId, { chat, writing: event.type === 'writing' ? event : null })
    }
  } catch {
    // The connection broke. The saved chat takes over below, and says how the turn stands.
  }
  if (chat.running) set(chat.chatId, null)
}

async function * eventsOf (body: NonNullable<Response['body']>): AsyncGenerator<ChatEvent | StreamEnd, undefined> {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader()
  let rest = ''
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (rest + read.value).split('\n')
    rest = lines.pop() ?? ''
    for (const line of lines) yield JSON.parse(line)
  }
}

function set (chatId: string, live: Live | null): void {
  if (live) turns.set(chatId, live)
  else turns.delete(chatId)
  listeners.forEach(listener => listener())
}
