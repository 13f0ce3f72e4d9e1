import { parse } from 'yaml'
import { InputError } from '../../production/model/input-error.ts'
import { messageOf } from '../refusal.ts'
import { plainLines } from './files.ts'

export interface Section {
  /** Empty, with level 0, for what stands before the first heading. */
  heading: string
  level: number
  text: string
}

const FRONT_MATTER_CHARACTERS_MAX = 50_000

/** Splits off YAML front matter. Its keys come in lower case, and every scalar as text, so `1.10` and `no` stay as written. */
export function splitFrontMatter (text: string, where: string): { fields: Record<string, unknown> | null, body: string } {
  const lines = plainLines(text).trimStart().split('\n')
  const end = lines[0]?.trim() === '---' ? lines.findIndex((line, index) => index > 0 && /^(---|\.\.\.)\s*$/.test(line)) : -1
  if (end < 0) return { fields: null, body: lines.join('\n').trim() }
  const yaml = lines.slice(1, end).join('\n')
  if (yaml.length > FRONT_MATTER_CHARACTERS_MAX) throw new InputError(`${where}: the front matter is over ${FRONT_MATTER_CHARACTERS_MAX} characters.`)
  let parsed: unknown
  try {
    parsed = parse(`\n${yaml}`, { schema: 'failsafe', logLevel: 'error' }) ?? {}
  } catch (cause) {
    const reason = messageOf(cause).split('\n')[0]?.replace(/:$/, '')
    throw new InputError(`${where}: the front matter is not valid YAML (${reason}). A value that holds ": " needs quotes.`, { cause })
  }
  // Two rules with prose between them are Markdown, not front matter.
  if (typeof parsed !== 'object' || Array.isArray(parsed)) return { fields: null, body: lines.join('\n').trim() }
  const fields = Object.fromEntries(Object.entries(parsed as object).map(([key, value]) => [key.toLowerCase(), value]))
  return { fields, body: lines.slice(end + 1).join('\n').trim() }
}

/** The text under each heading. A `#` inside a code block starts none. */
export function sectionsOf (markdown: string): Section[] {
  const sections = [{ heading: '', level: 0, lines: [] as string[] }]
  let fence = ''
  for (const line of markdown.split('\n')) {
    const lines = sections.at(-1)?.lines ?? []
    const mark = /^ {0,3}(`{3,}|~{3,})/.exec(line)?.[1] ?? ''
    const hashes = /^ {0,3}(#{1,6})[ \t]+(\S.*)$/.exec(line)
    const underlined = /^(={3,}|-{3,})\s*$/.test(line) && /^[\p{L}\p{N}]/u.test(lines.at(-1) ?? '') && !lines.at(-2)?.trim()
    if (fence === '' && hashes) {
      sections.push({ heading: hashes[2]?.trimEnd().replace(/ #{1,6}$/, '') ?? '', level: hashes[1]?.length ?? 1, lines: [] })
    } else if (fence === '' && underlined) {
      sections.push({ heading: lines.pop()?.trim() ?? '', level: line.startsWith('=') ? 1 : 2, lines: [] })
    } else {
      if (mark !== '') fence = fence === '' ? mark : mark.startsWith(fence) ? '' : fence
      lines.push(line)
    }
  }
  return sections.map(({ heading, level, lines }) => ({ heading, level, text: lines.join('\n').trim() }))
    .filter(section => section.level > 0 || section.text !== '')
}

/** The items of a Markdown list, each on one line. */
export const itemsOf = (text: string): string[] =>
  text.split(/^(?:[-*]|\d+\.) /m).slice(1).map(item => item.replace(/\s+/g, ' ').trim())
