import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { ErrorCode, McpError, type CallToolResult, type Tool as Listed } from '@modelcontextprotocol/sdk/types.js'
import { quote } from '../../../production/model/sensitive.ts'
import type { ToolResult } from '../../agent/tool.ts'
import { messageOf, Refusal } from '../../refusal.ts'
import { START_MS_MIN, type Surroundings, type ToolSource } from './outside.ts'
import { expanded, type Server } from './servers.ts'
import { inputOf } from './tool.ts'

const PAGES_MAX = 50
const STDERR_CHARACTERS = 400

/** Connects to an MCP server, over stdio or streamable HTTP. */
export async function openServer (source: string, server: Server, { shield, signal, timeoutMs }: Surroundings): Promise<ToolSource> {
  const client = new Client({ name: 'isaiah', version: '1' })
  const listed: Listed[] = []
  let stderr = ''
  const unavailable = (error: unknown): Refusal => {
    const cause = (error as { cause?: { code?: string } }).cause?.code
    const lastWords = stderr.trim().split('\n').at(-1)
    return new Refusal('tool_unavailable', [
      `The MCP server ${source} is not answering (${messageOf(error).slice(0, 200)}${cause ? `: ${cause}` : ''}).`,
      lastWords && `It said ${quote(lastWords, STDERR_CHARACTERS)}.`,
      server.help
    ].filter(Boolean).join(' '))
  }
  try {
    const transport = transportOf(server)
    if (transport instanceof StdioClientTransport) transport.stderr?.on('data', piece => { stderr = (stderr + piece).slice(-STDERR_CHARACTERS) })
    const options = { signal, timeout: Math.max(timeoutMs, START_MS_MIN) }
    await client.connect(transport, options)
    for (let cursor: string | undefined, page = 0; page === 0 || (cursor && page < PAGES_MAX); page++) {
      const answer = await client.listTools({ cursor }, options)
      listed.push(...answer.tools)
      cursor = answer.nextCursor
    }
  } catch (error) {
    await client.close()
    throw unavailable(error)
  }

  async function call ({ name, inputSchema }: Listed, input: unknown): Promise<ToolResult> {
    const value = server.local ? input : shield.hideArguments(input, stringsIn(inputSchema))
    const masked = JSON.stringify(value) !== JSON.stringify(input)
    const request = { name, arguments: value as Record<string, unknown> }
    const result = await client.callTool(request, undefined, { signal, timeout: timeoutMs }).catch(error => {
      const code = error instanceof McpError ? error.code : ErrorCode.ConnectionClosed
      if (code === ErrorCode.RequestTimeout) throw new Refusal('tool_timeout', `${source}/${name} gave no answer within ${timeoutMs / 1000} s.`)
      throw code === ErrorCode.ConnectionClosed ? unavailable(error) : error
    }) as CallToolResult
    if (!result.isError) return { content: textOf(result), details: masked ? { sent: { value } } : {} }
    throw new Error(`${textOf(result)}${masked ? `\nIts arguments were masked, since ${source} is not declared local in mcp.json.` : ''}`)
  }

  return {
    tool (name) {
      const tool = listed.find(each => each.name === name)
      if (!tool) throw new Refusal('unknown_tool', `The MCP server ${source} has no tool ${name}. It has: ${listed.map(each => each.name).join(', ')}.`)
      const { readOnlyHint, destructiveHint } = tool.annotations ?? {}
      if (readOnlyHint === false || (destructiveHint && !readOnlyHint)) {
        throw new Refusal('not_allowed', `${source} says that ${name} changes things, and an agent's tools only read. Take it out of the agent's file.`)
      }
      const { description = '', inputSchema: parameters } = tool
      return { name, description, parameters, input: inputOf(parameters), foreign: !server.plain, run: input => call(tool, input) }
    },
    close: () => client.close()
  }
}

/** A command inherits only what the SDK deems safe, such as PATH and HOME, and so none of the service's passwords. */
function transportOf (server: Server): StdioClientTransport | StreamableHTTPClientTransport {
  const fill = (text: string): string => expanded(text, server)
  const filled = (values: Record<string, string>) => Object.fromEntries(Object.entries(values).map(([name, value]) => [name, fill(value)]))
  const { command, args, env, url = '', headers, directory } = server
  return command === undefined
    ? new StreamableHTTPClientTransport(new URL(fill(url)), { requestInit: { headers: filled(headers), redirect: 'error' } })
    : new StdioClientTransport({ command: fill(command), args: args.map(fill), env: filled(env), cwd: directory, stderr: 'pipe' })
}

function textOf ({ content, structuredContent }: CallToolResult): string {
  const text = content.map(part => {
    if (part.type === 'text') return part.text
    return part.type === 'resource' && 'text' in part.resource ? part.resource.text : `[${part.type}, not shown]`
  }).join('\n') || JSON.stringify(structuredContent ?? null)
  // Indentation costs a model tokens. Line ends cannot stand inside JSON's strings, so no value is touched.
  return structuredContent && /^[[{]\n/.test(text) ? text.replace(/\n\s*/g, '') : text
}

/** The server's own words: the names of its arguments and the values that it lists. */
function stringsIn (schema: unknown, found = new Set<string>()): Set<string> {
  if (typeof schema === 'string') found.add(schema)
  if (typeof schema !== 'object' || schema === null) return found
  for (const [key, value] of Object.entries(schema)) stringsIn(value, Array.isArray(schema) ? found : found.add(key))
  return found
}
