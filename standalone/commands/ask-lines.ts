import type { Chat, ChatEvent, ChatView, Entry } from '../../harness/chat/chat.ts'
import type { ListedAgent } from '../../harness/chat/operations.ts'
import { printable, progress, table } from '../output.ts'

const LINE_CHARACTERS = 150

/** Writes a turn as it happens: the reply to standard output, and all else to standard error. */
export function narrator ({ quiet }: { quiet: boolean }): (event: ChatEvent) => void {
  // Text that turns out to be a draft cannot be taken back, so only a terminal is shown it early.
  const live = !quiet && process.stdout.isTTY
  let written = ''
  const write = (text: string): void => {
    const safe = printable(text).trimEnd()
    process.stdout.write(safe.startsWith(written) ? safe.slice(written.length) : `\n${safe}`)
    written = safe
  }
  return event => {
    if (event.type === 'writing' && event.depth === 0 && live) write(event.text)
    const last = event.type === 'started' ? event.chat.entries.at(-1) : undefined
    if (last?.kind === 'notice') progress(`  note: ${last.message}`)
    if (event.type !== 'entry') return
    const { entry } = event
    const isWords = entry.depth === 0 && (entry.kind === 'reply' || (entry.kind === 'draft' && live))
    if (isWords && !quiet) {
      write(entry.text)
      process.stdout.write('\n')
      written = ''
    }
    for (const line of isWords ? endOf(entry) : entryLines(entry)) progress(`${'  '.repeat(entry.depth + 1)}${line}`)
  }
}

function endOf (entry: Extract<Entry, { cut: boolean }>): string[] {
  return entry.kind === 'draft' ? ['(That was a draft.)'] : entry.cut ? ['(That reply is unfinished.)'] : []
}

function entryLines (entry: Entry): string[] {
  switch (entry.kind) {
    case 'user': return entry.depth === 0 ? [] : [short(`${entry.agent} is asked: ${entry.text}`)]
    case 'draft': return [short(`draft: ${entry.text}`)]
    case 'reply': return []
    case 'handoff': return [`handoff: ${entry.agent} -> ${entry.to}`]
    case 'notice': return [`note: ${entry.message}`]
    case 'tool': {
      const values = Object.values(entry.value as object).map(value => JSON.stringify(value)).join(', ')
      const call = `${entry.name}(${short(values, 60)})`
      if (entry.refused) return [short(`${call} FAILED: ${entry.text}`, 400)]
      const made = Object.values(entry.made ?? {}).map(id => `made ${id}`)
      return entry.name === 'handoff_to_agent' ? [] : [short(`${call} -> ${entry.text}`), ...made]
    }
    case 'ended': {
      const { usage: { modelRequests, toolDispatches, promptTokens, completionTokens }, durationMs, error } = entry
      const spent = `Requests ${modelRequests}, tool calls ${toolDispatches}, tokens ${promptTokens} in and ${completionTokens} out, ${(durationMs / 1000).toFixed(1)} s.`
      return [error ? spent : `${entry.agent}: a model's words, not verified. ${spent}`]
    }
  }
}

function short (text: string, charactersMax = LINE_CHARACTERS): string {
  const line = text.replace(/\s+/g, ' ')
  return line.length > charactersMax ? `${line.slice(0, charactersMax)}…` : line
}

export function agentLines (agents: ListedAgent[]): string[] {
  return table([['NAME', 'FROM', 'DESCRIPTION'], ...agents.map(({ name, origin, file, error, description }) =>
    [name, origin, error ? `BROKEN. ${file}: ${error}` : short(description, 100)])])
}

export function chatLines (chats: Chat[]): string[] {
  if (chats.length === 0) return ['You have no chats.']
  return table([['CHAT', 'LAST USED', 'AGENT', 'BEGAN WITH'], ...chats.map(chat => [chat.chatId, chat.updatedAt, chat.agent, chat.description])])
}

export function transcriptLines ({ entries, agent, model, skills }: ChatView): string[] {
  return [
    ...entries.flatMap(entry => {
      if (entry.depth === 0 && entry.kind === 'user') return [`> ${entry.text}`]
      if (entry.depth === 0 && entry.kind === 'reply') return [entry.text, ...endOf(entry)]
      const fault = entry.kind === 'ended' && entry.error ? [entry.error.message] : []
      return [...fault, ...entryLines(entry)].map(line => `${'  '.repeat(entry.depth + 1)}${line}`)
    }),
    `With ${agent} on ${model}. Skills that are on: ${skills.join(', ') || 'none'}.`
  ]
}
