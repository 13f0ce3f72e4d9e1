import assert from 'node:assert'
import { z } from 'zod'
import { InputError } from '../../production/model/input-error.ts'
import { AtelierFault } from '../../production/read/atelier-fault.ts'
import { withSignal } from '../../production/read/cancellation.ts'
import { redactKeys } from '../access/keys.ts'
import { redactSecrets } from '../access/secrets.ts'
import { actorOf, defineOperation, invoke, shaped, type Context } from '../operation.ts'
import { openSession, type Session } from '../plans/server.ts'
import { messageOf, Refusal } from '../refusal.ts'
import { connectionFor, passGates, settingsFor } from './gate.ts'
import { cutShort } from './overflow.ts'
import { recordCall, recordNote } from './store.ts'
import type { Needs, Tool, ToolContext, Visit } from './tool.ts'

/** Masked as the connection requires, failures too. */
export type Answer = { ok: true, result: Record<string, unknown> } | { ok: false, error: { code: string, message: string } }

interface Admission { needs?: Needs, connection?: string, revealed: boolean, note?: string }

/** The one way to a tool. It answers every call, and audits it without its arguments, which may hold patient data or a key. */
export async function callTool (visit: Visit, tools: Tool[], name: string, raw: unknown, signal?: AbortSignal): Promise<Answer> {
  const { service, caller, sessionId } = visit
  assert(caller.via === 'MCP', 'A tool never acts with the rights of a person')
  const tool = tools.find(each => each.name === name)
  const startMs = performance.now()
  const admission: Admission = { revealed: false }
  let answer: Answer
  try {
    if (!tool) throw new Refusal('unknown_tool', 'No tool of that name is switched on. "isaiah tool" lists every tool with its group.')
    const parsed = tool.input.safeParse(raw ?? {})
    if (!parsed.success) throw new InputError(z.prettifyError(parsed.error))
    const input = parsed.data as { note?: string, inline?: boolean }
    admit(visit, tool.needs?.(input, service), input.note, admission)
    // A write that has begun is finished and recorded whether or not anyone waits for it.
    const options = { reveal: admission.revealed, signal: admission.needs?.writes ? undefined : signal }
    const { beside: _, ...result } = await invoke(service, caller, operationOf(visit, tool, input, admission), {}, options)
    answer = { ok: true, result: visit.cuts && !input.inline && !tool.plain ? cutShort(visit, result) : result }
  } catch (error) {
    const message = redactKeys(messageOf(error))
    answer = { ok: false, error: { code: codeOf(error), message: admission.revealed ? redactSecrets(message) : service.mask(message) } }
  }
  recordCall(service.ledger, actorOf(caller), {
    tool: tool?.name ?? '(unknown)',
    connection: service.productions.names().find(each => each === admission.connection) ?? null,
    sessionId,
    outcome: answer.ok ? 'done' : answer.error.code,
    durationMs: Math.round(performance.now() - startMs)
  })
  return answer
}

/** Fills in `admission` as it goes, so that a refusal is audited with its connection. */
function admit (visit: Visit, needs: Needs | undefined, note: string | undefined, admission: Admission): void {
  if (!needs) return
  const connection = connectionFor(visit, needs)
  Object.assign(admission, { needs, connection })
  passGates(visit.service, needs, connection)
  if (needs.writes && !note?.trim()) throw new Refusal('note_required', 'Every write needs a note that says why. Give it as "note".')
  Object.assign(admission, { note, revealed: settingsFor(visit.service, connection).dataPolicy === 'allow' })
}

function operationOf (visit: Visit, tool: Tool, input: unknown, admission: Admission) {
  const { needs, note } = admission
  return defineOperation({
    name: `tools.${tool.name}`,
    summary: tool.description,
    role: needs?.writes || needs?.development ? 'approver' : 'viewer',
    effect: needs?.writes ? 'write' : 'read',
    plain: tool.plain,
    input: z.object({}),
    output: shaped<Record<string, unknown>>('The tool\'s answer'),
    async run (_, context) {
      await using opened = new AsyncDisposableStack()
      const result: { planId?: string, incidentId?: string } =
        await withSignal(context.signal, async () => await tool.run(input, contextOf(visit, context, admission, opened)))
      if (needs?.writes) {
        recordNote(context.service.ledger, context.actor, result.planId ?? result.incidentId, tool.name, redactKeys(note ?? ''))
      }
      return result
    }
  })
}

function contextOf (visit: Visit, context: Context, { needs, connection, revealed }: Admission, opened: AsyncDisposableStack): ToolContext {
  const { service, caller, signal } = context
  const sessions: Partial<Record<'reader' | 'writer', Promise<Session>>> = {}
  async function open (account: 'reader' | 'writer'): Promise<Session> {
    assert(account === 'reader' || needs?.development, 'Only a development call signs in as the writer')
    const production = await service.productions.open(connection)
    if (!production.connection) throw new InputError(`${production.name} is a folder of exports, and this call needs a server.`)
    if (account === 'writer' && !production.connection.writer) {
      throw new Refusal('read_only', `${production.name} has no "writer" account, so nothing can be written, compiled or run there.`)
    }
    return opened.use(await openSession(production.connection, account))
  }
  return {
    ...context,
    visit,
    connection,
    revealed,
    call: (operation, input) => invoke(service, caller, { ...operation, plain: true }, input, { signal }),
    source: async () => (await service.productions.open(connection)).source,
    atelier: async (account = 'reader') => (await (sessions[account] ??= open(account))).atelier
  }
}

const codeOf = (error: unknown): string =>
  error instanceof InputError ? 'bad_input' : error instanceof Refusal || error instanceof AtelierFault ? error.code : 'fault'
