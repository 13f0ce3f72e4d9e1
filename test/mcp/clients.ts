import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { readEvents } from '../../harness/ledger/events.ts'
import { playDemoOperation } from '../../harness/triage/watch-operations.ts'
import { startBackground } from '../../harness/background.ts'
import { listening } from '../support/browser.ts'
import { isaiah, main, root } from '../support/home.ts'
import { testService } from '../support/service.ts'

export async function typescriptClient (t, target) {
  const client = new Client({ name: 'test', version: '1' })
  await client.connect(target.url
    ? new StreamableHTTPClientTransport(new URL(target.url), { requestInit: { headers: { authorization: `Bearer ${target.token}` } } })
    : new StdioClientTransport(target))
  t.teardown(() => client.close())
  const tools = (await client.listTools()).tools.map(({ name }) => name)
  return { client, tools, callTool: call => client.callTool(call, undefined, { timeout: 200_000 }) }
}

export async function pythonClient (t, target) {
  const child = spawn(process.env.ISAIAH_PYTHON ?? join(root, '.tools/python/bin/python'), [join(import.meta.dirname, 'python-client.py')], { stdio: ['pipe', 'pipe', 'inherit'] })
  const ended = once(child, 'exit')
  t.teardown(async () => { child.stdin.end(); await ended })
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]()
  const callTool = async sent => {
    child.stdin.write(`${JSON.stringify(sent)}\n`)
    return JSON.parse((await lines.next()).value)
  }
  return { tools: await callTool(target), callTool }
}

/** Takes the demo's order with a wrongly written date from the list to the destination. The person's key comes from the command. */
export async function listToApproval (t, connect, transport) {
  const { service, home, call } = await testService(t, { demo: true })
  const target = transport === 'stdio'
    ? { command: process.execPath, args: [main, 'mcp', '--demo'], env: { ISAIAH_HOME: home } }
    : { url: `${(await listening(t, service)).url}/mcp`, token: (await isaiah(home, ['mcp', 'token', '--json'])).json.token }
  if (transport === 'http') startBackground(service)
  const { tools, callTool } = await connect(t, target)
  t.ok(tools.includes('verify_finding') && !tools.includes('iris_doc'))
  const ask = async (name, input) => {
    const { content, structuredContent, isError } = await callTool({ name, arguments: input })
    assert.deepEqual([JSON.parse(content[0].text), isError], [structuredContent, 'error' in structuredContent])
    return structuredContent.error ?? structuredContent
  }
  async function incidentOf (key, status) {
    for (const endMs = Date.now() + 120_000; Date.now() < endMs; await service.clock.sleep(300)) {
      const found = (await ask('list_incidents', { status, connection: 'demo-erp' })).incidents.find(each => each.key === key)
      if (found) return found.incidentId
    }
    throw new Error(`No incident for ${key} became ${status}`)
  }
  await call(playDemoOperation, { script: 'quick' })
  const incidentId = await incidentOf('SO-1003', 'waiting')
  t.match(await ask('show_incident', { incidentId }), { decision: { patch: [{ field: 'ShipDate', after: '2026-11-21' }] } })
  const receipt = async () => (await (await service.productions.open('demo-erp')).receipts(['To_ERP'], 'SO-1003')).rows[0]
  t.match(await ask('plan_change', { incidentId, changes: { CustomerId: 'C-9' }, note: 'Another customer' }), { code: 'policy_refused' })
  const { planId, next } = await ask('plan_change', { incidentId, note: 'The day came first' })
  t.match(next, `isaiah key ${planId} --demo`)
  const approve = key => ask('approve_incident', { incidentId, planId, key, note: `Agreed, with ${key}` })
  t.match(await approve(''), { code: 'key_required' })
  t.match(await approve('123 456'), { code: 'key_required', message: /authenticator/ })

  const { stdout, stderr } = await isaiah(home, ['key', planId, '--demo'])
  t.match(stderr, /planned by .* via MCP: .*To_ERP/)
  t.match(await approve('AAAAA-AAAAA-AAAAA-AAAAA'), { code: 'key_wrong' })
  t.not((await receipt()).status, 'held')
  let incident = await approve(stdout.trim())
  while (incident.states.sending) incident = await service.clock.sleep(300).then(() => ask('show_incident', { incidentId }))
  t.match(incident, { review: { outcome: 'approved' }, messages: [{ state: 'delivered' }] })
  t.ok((await approve(stdout.trim())).code)
  t.hasStrict(await receipt(), { status: 'held', copies: 1 })

  await call(playDemoOperation, { script: 'follow-up' })
  const [closing, status, other] = transport === 'http'
    ? ['reject_incident', 'rejected', await incidentOf('SO-1103', 'waiting')]
    : ['resolve_incident', 'resolved', await incidentOf('SO-1105', 'escalated')]
  t.match(await ask(closing, { incidentId: other, note: '' }), { code: 'note_required' })
  t.match(await ask(closing, { incidentId: other, note: 'The sender will correct it' }), { status })
  t.match((await ask('show_incident', { incidentId: other })).review.by, / via MCP$/)
  const events = readEvents(service.ledger, { limit: 100_000 })
  t.match(events.find(({ type, data }) => type === 'operation.done' && data.operation === 'incidents.approve').actor, / via MCP$/)
  t.notMatch(JSON.stringify(events), stdout.trim())
}
