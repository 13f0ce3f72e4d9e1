import { z } from 'zod'
import { CAUSE_IDS } from '../../verifier/types.ts'
import { DEMO_OPERATOR } from '../access/operators.ts'
import { defineOperation, shaped, type Context } from '../operation.ts'
import { RISKS } from '../plans/change.ts'
import { handover, type Handover } from './handover.ts'
import { listIncidents, showIncident, summarise } from './inbox.ts'
import { INCIDENT_KINDS, STATUSES, type IncidentDetail, type IncidentPage, type Summary } from './incident.ts'
import { collectReferrals } from './referrals.ts'
import { acknowledge, approve, assign, conclude, prepare } from './review.ts'
import { membersOf } from './store.ts'
import { takeReport } from './watch/report.ts'
import { seeThrough } from './work.ts'

const name = z.string().min(1).max(220).regex(/^\P{Cc}*$/u, 'A name holds no control characters')
const incident = z.strictObject({ incidentId: z.string().max(100) })
const note = z.string().max(4000).default('')
const hours = z.number().positive().max(24 * 366)
const acceptRisks = z.array(z.enum(RISKS)).default([]).describe('Risks of the plan that you accept by name')
const detail = shaped<IncidentDetail>('An incident with its decision, its messages and the steps of its trace')
const subject = ({ incidentId }: { incidentId: string }): string => incidentId.replace(/[^\w-]/g, '')
const reading = { role: 'viewer', effect: 'read' } as const
const reviewing = { role: 'approver', effect: 'write', subject } as const

export const summaryOperation = defineOperation({
  name: 'incidents.summary',
  summary: 'The inbox in figures, and failures over time',
  ...reading,
  plain: true,
  input: z.strictObject({ hours: hours.default(24), connection: name.optional() }),
  output: shaped<Summary>('Counts of incidents, the use of the model, and failures in equal buckets'),
  run (input, { service, caller }) {
    collectReferrals(service)
    return summarise(service, input, caller.name)
  }
})

export const listIncidentsOperation = defineOperation({
  name: 'incidents.list',
  summary: 'Incidents, newest first, with counts by cause',
  ...reading,
  input: z.strictObject({
    status: z.enum(['open', 'closed', 'mine', ...STATUSES]).optional().describe('`mine`: waiting or escalated, and yours or nobody\'s'),
    cause: z.enum(['none', ...CAUSE_IDS]).optional(),
    kind: z.enum(INCIDENT_KINDS).optional(),
    connection: name.optional(),
    item: name.optional(),
    owner: name.optional(),
    query: z.string().max(300).optional().describe('Words of the title or error, or the whole id of a message'),
    limit: z.int().min(1).max(500).default(50),
    before: z.string().max(100).optional().describe('`next` of the page before')
  }),
  output: shaped<IncidentPage>('One page of `incidents`, their `total`, and `groups` by cause'),
  run (input, { service, caller }) {
    collectReferrals(service)
    return listIncidents(service.ledger, input, caller.name)
  }
})

export const showIncidentOperation = defineOperation({
  name: 'incidents.show',
  summary: 'One incident: its decision, its exact set of messages, and its trace',
  ...reading,
  input: incident.extend({
    limit: z.int().min(1).max(10_000).default(100),
    afterId: z.int().min(0).optional().describe('The `originalId` of the last message of the page before')
  }),
  output: detail,
  subject,
  run: ({ incidentId, ...page }, { service }) => showIncident(service, incidentId, page)
})

export const prepareOperation = defineOperation({
  name: 'incidents.prepare',
  summary: 'Seal a plan for what is proposed, or for your changes to it. Nothing is written to the production',
  ...reviewing,
  plain: true,
  input: incident.extend({
    action: z.enum(['retry', 'fix', 'discard']).optional().describe('Left out, what is proposed'),
    changes: z.array(z.strictObject({ field: name, value: z.string().max(32_000) })).max(50).default([]),
    note,
    acceptRisks
  }),
  output: z.object({
    planId: z.string(),
    count: z.int(),
    left: z.int().describe('Waiting messages that this plan does not cover'),
    changed: z.boolean(),
    risks: z.array(z.enum(RISKS))
  }),
  run: prepare
})

export const approveIncidentOperation = defineOperation({
  name: 'incidents.approve',
  summary: 'Spend a key on the plan that was prepared, and apply it',
  ...reviewing,
  input: incident.extend({
    planId: z.string().max(100),
    key: z.string().max(100).default(''),
    operator: name.optional().describe('Whose key it is. Left out, yours; in the demo, the demo operator\'s'),
    note,
    acceptRisks,
    wait: z.boolean().optional().describe('Answer once the plan has been applied. Left out, only for a single message')
  }),
  output: detail,
  async run ({ operator, wait, ...input }, { service, caller }) {
    approve(service, { ...input, operator: operator ?? (service.demo ? DEMO_OPERATOR : caller.name) })
    const applying = seeThrough(service, input.incidentId)
    service.detach(applying)
    if (wait ?? membersOf(service.ledger, input.incidentId, { state: 'sending', limit: 2 }).length === 1) await applying
    return showIncident(service, input.incidentId)
  }
})

/** An operation that changes an incident and answers with it. */
function review<const Name extends string, Input extends z.ZodType<{ incidentId: string }>> (
  name: Name, summary: string, input: Input, change: (input: z.output<Input>, context: Context) => void
) {
  return defineOperation({
    name,
    summary,
    ...reviewing,
    input,
    output: detail,
    run (given, context) {
      change(given, context)
      return showIncident(context.service, given.incidentId)
    }
  })
}

export const rejectOperation = review('incidents.reject', 'Turn down what is proposed, with a note', incident.extend({ note }),
  ({ incidentId, note }, { service, actor }) => conclude(service, incidentId, 'rejected', note, actor))

export const resolveOperation = review('incidents.resolve', 'Close an incident, with a note on what was done', incident.extend({ note }),
  ({ incidentId, note }, { service, actor }) => conclude(service, incidentId, 'resolved', note, actor))

export const assignOperation = review('incidents.assign', 'Give an incident an owner, or none', incident.extend({ owner: name.nullable() }),
  ({ incidentId, owner }, { service, actor }) => assign(service, incidentId, owner, actor))

export const acknowledgeOperation = review('incidents.acknowledge', 'Say that you have seen it, which ends its reminders', incident,
  ({ incidentId }, { service, actor }) => acknowledge(service, incidentId, actor))

export const reportIncidentOperation = defineOperation({
  name: 'incidents.report',
  summary: 'The webhook: report a session, a message id or a problem in words',
  role: 'viewer',
  effect: 'write',
  plain: true,
  input: z.strictObject({
    connection: name.optional(),
    sessionId: z.int().positive().optional(),
    key: name.optional().describe('A control id or order number'),
    item: z.union([name, z.literal('')]).default(''),
    text: z.string().max(32_000).default('')
  }).refine(({ sessionId, key, text }) => sessionId ?? key ?? text.trim(), 'Give a sessionId, a key or a text'),
  output: z.object({ incidentId: z.string() }),
  run: async (report, { service, signal }) => ({ incidentId: await takeReport(service, report, signal) })
})

export const handoverOperation = defineOperation({
  name: 'incidents.handover',
  summary: 'What the next shift must know',
  ...reading,
  input: z.strictObject({ hours: hours.default(12) }),
  output: shaped<Handover>('A masked Markdown `document`, and the incidents and figures in it'),
  run ({ hours }, { service, caller }) {
    collectReferrals(service)
    return handover(service, hours, caller.name)
  }
})

export const incidentOperations = [
  summaryOperation, listIncidentsOperation, showIncidentOperation, prepareOperation, approveIncidentOperation, rejectOperation,
  resolveOperation, assignOperation, acknowledgeOperation, reportIncidentOperation, handoverOperation
] as const
