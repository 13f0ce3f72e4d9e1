import { parse } from 'yaml'
import { z } from 'zod'
import { InputError } from '../../production/model/input-error.ts'
import { plainLines } from '../knowledge/files.ts'
import { messageOf } from '../refusal.ts'

const NAME = /^[a-z0-9][a-z0-9_-]{0,63}$/
const FRONT_MATTER = /^[ \t]*---[ \t]*\n([^]*?)\n?^---[ \t]*(?:\n|$)([^]*)/m

const text = z.string().trim().min(1)
const listOf = <Item extends z.ZodType>(item: Item) =>
  z.preprocess(value => value === undefined ? [] : [value].flat(), z.array(item).max(100))
/** A YAML list, or one line with commas. */
const names = z.preprocess(value => typeof value === 'string' ? value.split(',').filter(each => each.trim() !== '') : value, listOf(text))

const step = z.strictObject({
  do: text,
  tool: text.optional(),
  /** Arguments that the model is not asked for. */
  with: z.record(z.string(), z.unknown()).optional(),
  /** The step is taken only when the person's message holds one of these words or phrases. */
  when: names,
  draft: z.boolean().default(false)
}).refine(each => !(each.tool && each.draft), 'a task has a tool or is a draft, not both')
  .refine(each => !each.with || each.tool, '"with" needs a "tool"')

const frontMatter = z.strictObject({
  version: z.literal(1, 'this isaiah reads version 1').optional(),
  name: z.string().regex(NAME, 'use lower-case letters, digits and hyphens'),
  description: text,
  role: text.optional(),
  goal: text.optional(),
  tasks: listOf(z.preprocess(value => typeof value === 'string' ? { do: value } : value, step)),
  example: listOf(text),
  model: text.optional(),
  tools: names,
  skills: names,
  subAgents: names,
  handoffs: names,
  specialists: z.boolean().default(false),
  steps: z.enum(['auto', 'guided', 'free']).default('auto'),
  checkFigures: z.boolean().default(false)
})

export type Step = z.output<typeof step>

export type Agent = z.output<typeof frontMatter> & { instructions: string }

/** Other spellings, once case, hyphens and underscores are set aside. */
const KEYS = new Map([
  ...Object.keys(frontMatter.shape).map(key => [key.toLowerCase(), key] as const),
  ['examples', 'example'], ['exampleprompt', 'example'], ['handofftargets', 'handoffs']
])

/** Reads Markdown with front matter. Without a `name`, the agent is called after its file. */
export function parseAgent (source: string, fileName: string): Agent {
  // Text pasted from a web page brings no-break spaces, which YAML does not take for indentation.
  const normal = plainLines(source).replaceAll('\u00A0', ' ').trimStart()
  const [, head, body = ''] = (normal.startsWith('---') && FRONT_MATTER.exec(normal)) || []
  if (head === undefined) throw new InputError('It must begin with front matter between two lines of ---.')
  const fields = Object.entries(yamlOf(head)).filter(([, value]) => value !== null)
    .map(([key, value]) => [KEYS.get(key.toLowerCase().replace(/[-_ ]/g, '')) ?? key, value])
  const parsed = frontMatter.safeParse({ name: nameOfFile(fileName), ...Object.fromEntries(fields) })
  if (!parsed.success) throw new InputError(parsed.error.issues.map(describeIssue).join(' '))
  return { ...parsed.data, instructions: body.trim() }
}

export const nameOfFile = (fileName: string): string => fileName.replace(/\.md$/i, '').toLowerCase().replace(/\s+/g, '-')

export function describeIssue ({ path, message }: z.core.$ZodIssue): string {
  const place = path.map(part => typeof part === 'number' ? part + 1 : String(part)).join(' ')
  return `${place && `${place}: `}${message.replace(/^Invalid input: expected \w+, received undefined$/, 'it is missing')}.`
}

function yamlOf (head: string): object {
  let value: unknown
  try {
    // The blank line stands for the opening dashes, so that an error's line is the file's.
    value = parse(`\n${head}`, { logLevel: 'error' }) ?? {}
  } catch (error) {
    const [reason] = messageOf(error).split(/:?\n/)
    throw new InputError(`Its front matter is not valid YAML: ${reason}. A value that holds ": " needs quotation marks.`)
  }
  if (typeof value !== 'object' || value === null || Array.isArray(value)) throw new InputError('Its front matter must be lines of "key: value".')
  return value
}
