import { z } from 'zod'
import { requirePerson } from '../access/operations.ts'
import { defineOperation, shaped, type Caller, type Context } from '../operation.ts'
import { loadRun } from '../runs/store.ts'
import { approveByKey, requireNamedPlanner, resolvePlan, withdrawPlan } from './approve.ts'
import { applyPlan } from './apply.ts'
import { changeSchema, RISKS } from './change.ts'
import { createPlan, replayChange } from './create.ts'
import { exportPlan } from './export.ts'
import { PLAN_STATUSES, type PlanRecord, type PlanSummary, type Trial } from './plan.ts'
import { planRollback } from './rollback.ts'
import { APPROVAL_SECONDS, listPlans, loadPlan } from './store.ts'
import { checkPlan } from './watch.ts'

const id = z.string().regex(/^[\w-]{1,80}$/, 'expected an id')
const onePlan = z.strictObject({ planId: id })
const digest = z.string().max(64).optional().describe('Of the plan that you were shown. Any other is refused as altered')
const record = shaped<PlanRecord>('A sealed plan with its digest, status, approval and outcome')
const subject = (input: { planId: string }): string => input.planId
const about = z.strictObject({
  runId: id.optional().describe('Alone: the run\'s proposal. With a change: that change, tried on the run\'s message'),
  change: changeSchema.optional(),
  connection: id.optional()
})
const time = z.iso.datetime({ offset: true }).transform(text => new Date(text).toISOString())

export const replayOperation = defineOperation({
  name: 'plans.replay',
  summary: 'Try a changed rule, lookup or setting on recorded messages. No record is changed',
  role: 'viewer',
  effect: 'read',
  input: about.extend({
    limit: z.int().positive().optional().describe('At most this many of each router\'s newest messages'),
    window: z.strictObject({ from: time, to: time }).optional(),
    trace: z.boolean().default(true).describe('On the sandbox, also send a copy of the run\'s message through a candidate rule')
  }),
  output: shaped<Trial>('The counts, each router\'s report and agreement with its rule log, and what becomes of the run\'s message'),
  subject: input => input.runId,
  run: ({ limit, window, trace, ...asked }, { service, caller, signal, progress }) =>
    replayChange(service, asked, { limit, window, trace: trace && mayTrace(caller), signal, progress })
})

export const createOperation = defineOperation({
  name: 'plans.create',
  summary: 'Seal a plan. Nothing is changed until it is approved and applied',
  role: 'approver',
  effect: 'write',
  input: about.extend({ incidentId: id.optional() }),
  output: record,
  subject: input => input.runId,
  run (input, context) {
    const { service, actor, signal, progress } = context
    requirePlanner(context, input.runId === undefined ? input.connection : loadRun(service.ledger, input.runId).connection)
    return createPlan(service, { ...input, actor, signal, progress, trace: mayTrace(context.caller) })
  }
})

export const listOperation = defineOperation({
  name: 'plans.list',
  summary: 'Plans, newest first',
  role: 'viewer',
  effect: 'read',
  plain: true,
  input: z.strictObject({
    status: z.enum(PLAN_STATUSES).optional(), runId: id.optional(), incidentId: id.optional(), limit: z.int().min(1).max(500).default(50)
  }),
  output: z.object({ plans: z.array(shaped<PlanSummary>('A plan in one line')) }),
  run: (filter, { service }) => ({ plans: listPlans(service.ledger, filter) })
})

export const showOperation = defineOperation({
  name: 'plans.show',
  summary: 'One plan: its exact before and after, replay, risks, approval and outcome',
  role: 'viewer',
  effect: 'read',
  input: onePlan,
  output: record,
  subject,
  run: ({ planId }, { service }) => loadPlan(service.ledger, planId)
})

export const approveOperation = defineOperation({
  name: 'plans.approve',
  summary: 'Spend a one-time key on a plan. The approval lasts five minutes',
  role: 'approver',
  effect: 'write',
  input: onePlan.extend({
    operator: z.string().max(64),
    key: z.string().max(100).default('').describe('From key.issue, or a code from the operator\'s authenticator'),
    digest,
    accept: z.array(z.enum(RISKS)).default([]).describe('Every one of the plan\'s risks'),
    note: z.string().max(4000).optional(),
    lifeSeconds: z.number().positive().max(APPROVAL_SECONDS).optional().describe('Shortens the approval')
  }),
  output: record,
  subject,
  run (input, { service, caller }) {
    requirePerson(caller)
    return approveByKey(service, input)
  }
})

export const applyOperation = defineOperation({
  name: 'plans.apply',
  summary: 'Apply an approved plan, at most once. Asking again gives the stored outcome',
  role: 'approver',
  effect: 'write',
  input: onePlan.extend({
    digest, password: z.string().min(1).max(4000).optional().describe('For a plan that sets a credential. It is sent to IRIS and not kept')
  }),
  output: record,
  subject,
  run ({ planId, digest, password }, { service, caller, actor, signal, progress }) {
    requirePerson(caller)
    return applyPlan(service, planId, { actor, digest, password, signal, progress })
  }
})

export const rollbackOperation = defineOperation({
  name: 'plans.rollback',
  summary: 'Seal the plan that undoes an applied one. It needs its own approval',
  role: 'approver',
  effect: 'write',
  input: onePlan,
  output: record,
  subject,
  run ({ planId }, context) {
    const { service, actor, signal, progress } = context
    requirePlanner(context, loadPlan(service.ledger, planId).plan.connection)
    return planRollback(service, planId, { actor, signal, progress, trace: mayTrace(context.caller) })
  }
})

export const exportOperation = defineOperation({
  name: 'plans.export',
  summary: 'A plan as a diff with its evidence. isaiah then watches for it to be deployed',
  role: 'viewer',
  effect: 'write',
  // It masks for itself, and audits an export with readable entries.
  plain: true,
  input: onePlan.extend({ entries: z.enum(['masked', 'plain']).default('masked').describe('Lookup entries may hold patient data') }),
  output: z.object({ planId: z.string(), fileName: z.string(), patch: z.string() }),
  subject,
  run ({ planId, entries }, { service, caller, actor }) {
    if (entries === 'plain') requirePerson(caller)
    return exportPlan(service, planId, { actor, entries })
  }
})

export const checkOperation = defineOperation({
  name: 'plans.check',
  summary: 'Bring a plan up to date: reconcile it after a crash, go on verifying it, notice it deployed or reverted',
  role: 'viewer',
  effect: 'read',
  input: onePlan,
  output: record,
  subject,
  run: ({ planId }, { service, actor }) => checkPlan(service, planId, actor)
})

export const withdrawOperation = defineOperation({
  name: 'plans.withdraw',
  summary: 'Close a plan unapplied, or stop a set before its next message',
  role: 'approver',
  effect: 'write',
  input: onePlan,
  output: record,
  subject,
  run: ({ planId }, { service, actor }) => withdrawPlan(service, planId, actor)
})

export const resolveOperation = defineOperation({
  name: 'plans.resolve',
  summary: 'Close the review of a plan, with a note',
  role: 'approver',
  effect: 'write',
  input: onePlan.extend({ note: z.string().max(4000) }),
  output: record,
  subject,
  run ({ planId, note }, { service, caller, actor }) {
    requirePerson(caller)
    return resolvePlan(service, { planId, actor, note })
  }
})

export const planOperations = [
  replayOperation, createOperation, listOperation, showOperation, approveOperation, applyOperation, rollbackOperation, exportOperation,
  checkOperation, withdrawOperation, resolveOperation
] as const

/** A model holds no tool that writes, even a trial's copy on the sandbox. */
const mayTrace = ({ via }: Caller): boolean => via !== 'MCP' && via !== 'chat'

function requirePlanner ({ service, caller }: Context, connection = service.productions.names()[0] ?? ''): void {
  requireNamedPlanner(service, connection, caller.name)
}
