import { parse, printParseErrorCode, type ParseError } from 'jsonc-parser'
import { z } from 'zod'
import { InputError } from '../../../production/model/input-error.ts'
import { describeIssue } from '../agent-file.ts'

const strings = z.record(z.string(), z.string()).default({})

const server = z.strictObject({
  type: z.enum(['stdio', 'http', 'streamable-http']).optional(),
  command: z.string().min(1).optional(),
  args: z.array(z.string()).default([]),
  env: strings,
  url: z.string().min(1).optional(),
  headers: strings,
  /** The owner's word that what it is sent stays on the site. Until then its arguments are masked. */
  local: z.boolean().default(false),
  /** Its results can never hold patient data, so a remote model sees them unmasked. */
  plain: z.boolean().default(false),
  /** Said when it cannot be reached. */
  help: z.string().optional()
}).refine(each => (each.command === undefined) !== (each.url === undefined), 'give a command or a url')

const file = z.strictObject({
  version: z.literal(1, 'this isaiah reads version 1, written as a number').optional(),
  mcpServers: z.record(z.string().regex(/^[\w-]{1,64}$/), server)
})

export type Server = z.output<typeof server> & {
  /** Where the command is run. */
  directory: string
  /** For `${NAME}`, where the environment has no such variable. */
  variables: Record<string, string>
}

/** Reads an `mcp.json`. */
export function parseServers (text: string): z.output<typeof file>['mcpServers'] {
  const errors: ParseError[] = []
  const value: unknown = parse(text, errors, { allowTrailingComma: true })
  const [first] = errors
  if (first) throw new InputError(`It is not valid JSON: ${printParseErrorCode(first.error)} at line ${text.slice(0, first.offset).split('\n').length}.`)
  const parsed = file.safeParse(value)
  if (!parsed.success) throw new InputError(parsed.error.issues.map(describeIssue).join(' '))
  return parsed.data.mcpServers
}

/** Fills in `${NAME}`, so that a secret need not stand in the file. */
export function expanded (text: string, { variables }: Server): string {
  return text.replace(/\$\{(\w+)\}/g, (_whole, name: string) => {
    const value = process.env[name] || variables[name]
    if (!value) throw new Error(`the variable ${name} is not set`)
    return value
  })
}
