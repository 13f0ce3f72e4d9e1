import { z } from 'zod'
import { countCalls, listCalls } from './store.ts'
import { defineTool, limitOf, name } from './tool.ts'

const TRACE_CALLS_MAX = 1000

const time = z.union([z.iso.datetime({ offset: true }), z.iso.date()]).transform(text => new Date(text).toISOString()).optional()
const reading = { effect: 'reads', plain: true } as const

export const checkConfig = defineTool({
  name: 'check_config',
  description: 'Who you act as, the connections, and what each allows. It contacts no server.',
  ...reading,
  input: z.strictObject({}),
  run: (_, { service: { config, productions, demo }, actor, caller, visit }) => ({
    actor,
    role: caller.role,
    session_id: visit.sessionId,
    sandbox: demo !== null,
    foundIn: productions.found.foundIn,
    problem: productions.found.problem,
    default: visit.connection ?? productions.names()[0] ?? null,
    connections: Object.entries(config.connections).map(([name, { server: { url, namespace }, writer, tools }]) =>
      ({ server: name, url: URL.parse(url)?.origin, namespace, hasWriter: writer !== undefined, ...tools }))
  })
})

export const history = defineTool({
  name: 'agent_history',
  description: 'The latest tool calls of this session. Arguments and answers are never kept.',
  ...reading,
  input: z.strictObject({ limit: limitOf(20) }),
  run: ({ limit }, { service, visit }) => ({ calls: listCalls(service.ledger, { sessionId: visit.sessionId, limit }) })
})

export const stats = defineTool({
  name: 'agent_stats',
  description: 'Calls, failures and mean duration of each tool, over all sessions.',
  ...reading,
  input: z.strictObject({}),
  run: (_, { service }) => ({ tools: countCalls(service.ledger) })
})

export const telemetryQuery = defineTool({
  name: 'telemetry_query',
  description: 'Audited tool calls of any session, newest first.',
  ...reading,
  input: z.strictObject({ tool_name: name.optional(), session_id: name.optional(), since: time, until: time, limit: limitOf(100) }),
  run: ({ tool_name: tool, session_id: sessionId, ...filter }, { service }) =>
    ({ calls: listCalls(service.ledger, { tool, sessionId, ...filter }) })
})

export const telemetryTrace = defineTool({
  name: 'telemetry_export_trace',
  description: 'One session\'s tool calls in the order in which they ended. Left out, session_id is this session.',
  ...reading,
  input: z.strictObject({ session_id: name.optional(), since: time }),
  run ({ session_id: asked, since }, { service, visit }) {
    const sessionId = asked ?? visit.sessionId
    const calls = listCalls(service.ledger, { sessionId, since, limit: TRACE_CALLS_MAX + 1 })
    return { session_id: sessionId, earlierLeftOut: calls.length > TRACE_CALLS_MAX, calls: calls.slice(0, TRACE_CALLS_MAX).reverse() }
  }
})
