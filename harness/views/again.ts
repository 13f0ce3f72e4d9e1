import { z } from 'zod'
import { defineOperation } from '../operation.ts'
import { request } from '../runs/locate.ts'
import { investigateOperation } from '../runs/operations.ts'
import { loadRun } from '../runs/store.ts'
import { Refusal } from '../refusal.ts'

export const againOperation = defineOperation({
  name: 'views.again',
  summary: 'Start a new run on the same message as an earlier one, with what a person has learned since',
  role: 'viewer',
  effect: 'read',
  plain: true,
  input: request.pick({ expected: true, held: true, absent: true })
    .extend({ runId: z.string().max(100), model: z.literal(false).optional() }),
  output: z.object({ runId: z.string() }),
  async run ({ runId, ...added }, context) {
    const { connection, scope, ticket, statements } = loadRun(context.service.ledger, runId)
    const { run } = await investigateOperation.run(investigateOperation.input.parse({
      connection,
      ticket: ticket ?? undefined,
      session: scope.sessionId ?? undefined,
      id: scope.id ?? undefined,
      expected: statements.expected,
      ...added,
      wait: false
    }), context)
    if (!run) throw new Refusal('several_messages', 'Several messages now hold that id. Investigate it afresh, and choose one.')
    return { runId: run.runId }
  }
})
