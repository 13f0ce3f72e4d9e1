import { z } from 'zod'
import { defineOperation, shaped } from '../operation.ts'
import { Refusal } from '../refusal.ts'
import { giveDemoGrants, giveGrant, listGrants, revokeGrant, type Grant } from './grants.ts'
import { runSchema } from './operations.ts'
import { trace } from './trace.ts'

const session = z.int().positive()
const connection = z.string().max(100).optional()
const grant = shaped<Grant>('Leave to trace one session, bound to its instance, namespace, production and first header')

export const traceOperation = defineOperation({
  name: 'runs.trace',
  summary: 'Follow a granted session to its last hop, and confirm that hop by a second read',
  role: 'viewer',
  effect: 'read',
  input: z.strictObject({
    session,
    connection: connection.describe('Left out, the one on which the session is granted'),
    model: z.union([z.string(), z.literal(false)]).optional().describe('A model\'s name, or false for the checks investigator')
  }),
  output: runSchema,
  subject: input => `session-${input.session}`,
  run: async ({ model: name, ...asked }, { service, actor, signal }) =>
    await trace(service, asked, { model: name === false ? null : await service.model(name), actor, signal })
})

export const listGrantsOperation = defineOperation({
  name: 'grants.list',
  summary: 'The sessions that may be traced, newest first',
  role: 'viewer',
  effect: 'read',
  plain: true,
  input: z.strictObject({ all: z.boolean().default(false).describe('Also expired and revoked grants') }),
  output: z.array(grant),
  async run ({ all }, { service }) {
    await giveDemoGrants(service)
    return listGrants(service.ledger).filter(each => all || each.status === 'active')
  }
})

export const giveGrantOperation = defineOperation({
  name: 'grants.give',
  summary: 'Allow one session to be traced',
  role: 'approver',
  effect: 'write',
  plain: true,
  input: z.strictObject({ session, connection, hours: z.number().positive().max(87_600).optional().describe('Left out, until it is revoked') }),
  output: grant,
  subject: input => `session-${input.session}`,
  async run (asked, { service, caller, actor }) {
    if (caller.via !== 'command' && caller.via !== 'console') throw new Refusal('forbidden', 'Only a person can give a grant.')
    return await giveGrant(service, await service.productions.open(asked.connection), asked, actor)
  }
})

export const revokeGrantOperation = defineOperation({
  name: 'grants.revoke',
  summary: 'End a grant. A trace that is under way stops before its second read',
  role: 'approver',
  effect: 'write',
  plain: true,
  input: z.strictObject({ grantId: z.string().max(100) }),
  output: grant,
  subject: input => input.grantId.replace(/[^\w-]/g, ''),
  run: ({ grantId }, { service, actor }) => revokeGrant(service.ledger, grantId, actor)
})

export const traceOperations = [traceOperation, listGrantsOperation, giveGrantOperation, revokeGrantOperation] as const
