import { randomBytes } from 'node:crypto'
import { cpSync, existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import { Option, type Command } from 'commander'
import { startBackground } from '../../harness/background.ts'
import { buildServer } from '../../harness/edges/mcp/server.ts'
import { toolsNamed } from '../../harness/edges/mcp/tools.ts'
import { SKILLS_FOLDER } from '../../harness/iris-tools/knowledge.ts'
import type { Visit } from '../../harness/iris-tools/tool.ts'
import { InputError } from '../../production/model/input-error.ts'
import { withService, type Shell } from '../command.ts'
import { addProductionOptions, wholeNumber } from '../options.ts'
import { print, progress, type OutputOptions } from '../output.ts'
import { addTokenCommand } from './mcp-token.ts'
import { serve, type ServeFlags } from './serve.ts'

interface Flags extends ServeFlags { transport: 'stdio' | 'http', tools?: string, viewer?: boolean }

export default function (command: Command): void {
  addProductionOptions(command, { exports: false })
    .option('--tools <names>', 'groups or tools, with commas: incidents (default), productions, code, development, self, all')
    .option('--viewer', 'let the assistant read and investigate only')
    .addOption(new Option('--transport <kind>', 'http serves /mcp beside the console').choices(['stdio', 'http']).default('stdio'))
    .option('--port <number>', 'for http (default: 18757)', wholeNumber)
    .action((flags: Flags) => flags.transport === 'http' ? overHttp(flags) : overStdio(flags))
  addTokenCommand(command.command('token'))
  command.command('skills').description('copy the skills that ship with isaiah to an assistant\'s folder, such as .claude/skills')
    .argument('<dir>')
    .option('--force', 'replace copies that are there')
    .action(copySkills)
}

/** A tool acts for the person at this machine, and never with more than an assistant's rights. */
export async function localVisit ({ service, caller, connection }: Shell, viewer = false): Promise<Visit> {
  if (connection !== undefined) await service.productions.open(connection)
  return {
    service,
    caller: { name: caller.name, role: viewer ? 'viewer' : caller.role, via: 'MCP' },
    sessionId: `session-${randomBytes(4).toString('hex')}`,
    connection,
    workspace: process.env.OBJECTSCRIPT_WORKSPACE || process.cwd()
  }
}

async function overStdio (flags: Flags): Promise<void> {
  if (flags.port !== undefined) throw new InputError('--port goes with --transport http.')
  const tools = toolsNamed(flags.tools)
  await withService({ ...flags, model: false }, async shell => {
    const server = buildServer(await localVisit(shell, flags.viewer), tools)
    // On a real production only "isaiah serve" watches, so opening an editor never sets automatic resends going.
    if (shell.service.demo) startBackground(shell.service)
    const { promise: ended, resolve } = Promise.withResolvers<unknown>()
    server.onclose = () => resolve(null)
    process.stdin.once('end', resolve)
    shell.signal.addEventListener('abort', resolve)
    await server.connect(new StdioServerTransport())
    if (process.stdin.isTTY) progress('Waiting for an MCP client on standard input. "isaiah tool" runs the same tools from a shell.')
    if (!shell.signal.aborted) await ended
    await server.close()
    process.stdin.destroy()
  })
}

async function overHttp (flags: Flags): Promise<void> {
  if (flags.viewer || flags.tools !== undefined) {
    throw new InputError('Over HTTP the token sets the role ("isaiah mcp token --viewer"), and the address the tools (/mcp?tools=all).')
  }
  await withService(flags, shell => serve(shell, flags, async link =>
    progress(`MCP is at ${new URL('/mcp', link).href}. "isaiah mcp token" issues a token for it.`)))
}

function copySkills (directory: string, flags: OutputOptions & { force?: boolean }): void {
  const folders = readdirSync(SKILLS_FOLDER).map(name => join(directory, name))
  const taken = folders.find(folder => existsSync(folder))
  if (taken && !flags.force) throw new InputError(`${taken} exists. Pass --force to replace it.`)
  cpSync(SKILLS_FOLDER, directory, { recursive: true })
  print(flags, { folders }, () => folders)
}
