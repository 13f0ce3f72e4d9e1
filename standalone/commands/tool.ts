import { text } from 'node:stream/consumers'
import type { Command } from 'commander'
import { ALL_TOOLS, GROUPS, listingOf } from '../../harness/edges/mcp/tools.ts'
import { callTool } from '../../harness/iris-tools/call.ts'
import { Refusal } from '../../harness/refusal.ts'
import { InputError } from '../../production/model/input-error.ts'
import { withService, type ServiceFlags } from '../command.ts'
import { addProductionOptions } from '../options.ts'
import { EXIT, print, table } from '../output.ts'
import { localVisit } from './mcp.ts'

interface Flags extends ServiceFlags { args?: string, schema?: boolean }

export default function (command: Command): void {
  addProductionOptions(command, { exports: false })
    .argument('[name]', 'left out, the tools are listed')
    .argument('[argument...]', 'as NAME=VALUE')
    .option('--args <json>', 'the arguments as one JSON object; - reads it from standard input')
    .option('--schema', 'show the tool\'s arguments instead of calling it')
    .action(async (name: string | undefined, pairs: string[], flags: Flags) => {
      if (name === undefined) return list(flags)
      const tool = ALL_TOOLS.find(each => each.name === name)
      if (!tool) throw new InputError(`There is no tool ${name}. "isaiah tool" lists them.`)
      const listing = listingOf(tool)
      if (flags.schema) return print(flags, listing, asJson)
      const json = flags.args === '-' ? await text(process.stdin) : flags.args ?? '{}'
      const input = { ...objectOf(json), ...argumentsOf(pairs, listing.inputSchema.properties) }
      const answer = await withService({ ...flags, model: false },
        async shell => await callTool(await localVisit(shell), ALL_TOOLS, name, input, shell.signal))
      if (!answer.ok) throw new Refusal(answer.error.code, answer.error.message)
      const { result } = answer
      print(flags, result, asJson)
      if (result.success === false || (Array.isArray(result.errors) && result.errors.length > 0)) process.exitCode = EXIT.fault
      else if ('candidates' in result || (result.verdict ?? 'verified') !== 'verified') process.exitCode = EXIT.notVerified
    })
}

const asJson = (value: object): string => JSON.stringify(value, null, 2)

function list (flags: Flags): void {
  const tools = ALL_TOOLS.map(tool =>
    ({ name: tool.name, groups: Object.keys(GROUPS).filter(group => GROUPS[group]!.includes(tool)), description: tool.description }))
  print(flags, tools, () => table(tools.map(({ name, groups, description }) =>
    [name, groups.includes('self') ? 'self' : groups[0]!, description.replace(/^Start here\. |(?<=[.?]) .*/g, '')])))
}

function objectOf (json: string): object {
  const value = parsed(json.replace(/^\uFEFF/, ''))
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw new InputError('--args takes a JSON object, such as {"action":"status"}.')
  }
  return value
}

/** A value is read as JSON unless its argument takes text, so that the id 007 stays as it is. */
function argumentsOf (pairs: string[], properties: Record<string, { type?: string }> = {}): object {
  return Object.fromEntries(pairs.map(pair => {
    const [, name, value = ''] = /^(\w+)=(.*)$/s.exec(pair) ?? []
    if (name === undefined) throw new InputError('Write each argument as NAME=VALUE.')
    return [name, properties[name]?.type === 'string' ? value : parsed(value) ?? value]
  }))
}

function parsed (json: string): unknown {
  try {
    return JSON.parse(json)
  } catch (error) {
    if (error instanceof SyntaxError) return undefined
    throw error
  }
}
