// An MCP server with the faults that a test needs.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import { z } from 'zod'

export function testServer () {
  const server = new McpServer({ name: 'test', version: '1' })
  const text = value => ({ content: [{ type: 'text' as const, text: JSON.stringify(value) }] })
  const inputSchema = { ward: z.enum(['North', 'South']), about: z.any() }
  server.registerTool('mirror', { inputSchema }, text)
  server.registerTool('environment', {}, () => text([process.env.GIVEN ?? null, process.env.TEST_IRIS_PASSWORD ?? null]))
  server.registerTool('hang', {}, () => new Promise(() => {}))
  server.registerTool('die', {}, () => process.exit(1))
  server.registerTool('purge', { annotations: { readOnlyHint: false } }, () => text('purged'))
  return server
}

if (process.argv[2] === 'stdio') await testServer().connect(new StdioServerTransport())
