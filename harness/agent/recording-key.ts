import { MASKED } from '../../production/model/sensitive.ts'
import { digestOf } from '../digest.ts'
import type { ModelRequest, Reply } from './model.ts'

export interface Exchange {
  /** Equal only for the same incident, asked the same thing about the same values. */
  key: string
  /** Puts placeholders where the reply repeats one of the request's passing names. */
  generalise (reply: Reply): Reply
  /** Fills them with this request's. */
  restore (reply: Reply): Reply
}

/** What differs each time the same incident happens: row numbers, times and our own ids. */
const PASSING = [
  /\b(?:header|log|rulelog|io):\d+/,
  /\b(?:[Mm]essage|[Hh]eader|[Ss]ession) \d+\b/,
  /\bbody:[\w.%]+:\d+/,
  /\b\d{4}-\d\d-\d\dT[\d:.]+Z/,
  /\b[a-z]+-[0-9a-f]{12}\b/
].map(pattern => pattern.source).join('|')

/** A quotation is a value from a message, and must match as it is. Only its masks change, from one home to another. */
const QUOTED_OR_PASSING = new RegExp(`“[^“”]*”|${PASSING}|${MASKED.source}`, 'g')
const PASSING_OR_MASKED = new RegExp(`${PASSING}|${MASKED.source}`, 'g')
const PLACEHOLDER = /⟦(\d+)⟧/g

/** With no incident to tie it to, a request matches only itself, letter for letter. */
export function exchangeOf ({ messages, tools, format }: ModelRequest, incident: string | null): Exchange {
  const names: string[] = []
  const placeholder = (name: string): string => `⟦${names.includes(name) ? names.indexOf(name) : names.push(name) - 1}⟧`
  // The ids of calls are the server's own, and a recording keeps no thinking.
  const said = messages.map(message =>
    [message.role, message.content, message.role === 'assistant' ? (message.calls ?? []).map(call => [call.name, call.input]) : []])
  const general = (found: string): string => found.startsWith('“') ? found.replace(MASKED, placeholder) : placeholder(found)
  const asked = [said, tools ?? null, format ?? null]
  return {
    key: digestOf([incident, incident === null ? asked : rewritten(asked, QUOTED_OR_PASSING, general)]),
    generalise: reply => rewritten(reply, PASSING_OR_MASKED, found => names.includes(found) ? placeholder(found) : found),
    restore: reply => rewritten(reply, PLACEHOLDER, (found, index) => names[Number(index)] ?? found)
  }
}

/** A copy with the pattern replaced in each of its strings. */
function rewritten<T> (value: T, pattern: RegExp, by: (found: string, group: string) => string): T {
  return JSON.parse(JSON.stringify(value), (_key, inner) => typeof inner === 'string' ? inner.replace(pattern, by) : inner)
}
