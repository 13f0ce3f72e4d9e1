import { setTimeout } from 'node:timers/promises'
import { z } from 'zod'
import { InputError } from '../../../production/model/input-error.ts'
import { redactKeys } from '../../access/keys.ts'
import { planFor, planView } from '../../iris-tools/planning.ts'
import { notesOn } from '../../iris-tools/store.ts'
import { defineTool, limitOf, name, note, type Needs, type ToolContext } from '../../iris-tools/tool.ts'
import { changeSchema, type Change } from '../../plans/change.ts'
import { replayOperation, showOperation } from '../../plans/operations.ts'
import { loadPlan } from '../../plans/store.ts'
import { trialLines } from '../../plans/trial-lines.ts'
import { Refusal } from '../../refusal.ts'
import { loadRun } from '../../runs/store.ts'
import type { Service } from '../../service.ts'
import type { Incident, IncidentDetail } from '../../triage/incident.ts'
import * as triage from '../../triage/operations.ts'
import { loadCase } from '../../triage/store.ts'

/** Well within the minute after which most clients give up on a call. */
const APPLY_WAIT_MS = 30_000
const APPLY_POLL_MS = 100
const MESSAGES_SHOWN = 20

const id = z.string().regex(/^[\w-]{1,80}$/, 'expected an id')
const connection = name.optional()
/** Spelt out, the union would cost an assistant more than half of the whole list. `changeOf` checks it. */
const change = z.looseObject({ kind: z.string() }).optional()

const ofIncident = (writes: boolean) => ({ incidentId }: { incidentId: string }, { ledger }: Service): Needs =>
  ({ category: 'incidents', connection: loadCase(ledger, incidentId).connection, writes })

const summary = defineTool({
  name: 'incident_summary',
  description: 'Counts of open, waiting and handled incidents.',
  effect: 'reads',
  plain: true,
  input: z.strictObject({ hours: z.number().optional(), connection }),
  needs: input => ({ category: 'incidents', connection: input.connection, spans: true }),
  async run ({ hours }, { call, connection }) {
    const { failures, ...figures } = await call(triage.summaryOperation, { hours, connection })
    return { ...figures, failures: failures.filter(({ count }) => count > 0) }
  }
})

const list = defineTool({
  name: 'list_incidents',
  description: 'Incidents, newest first.',
  effect: 'reads',
  input: z.strictObject({
    status: z.enum(['open', 'waiting', 'escalated', 'closed']).default('open'), connection, limit: limitOf(20, 100), before: id.optional()
  }),
  needs: input => ({ category: 'incidents', connection: input.connection, spans: true }),
  async run (input, { call, connection }) {
    const { incidents, ...page } = await call(triage.listIncidentsOperation, { ...input, connection })
    return { ...page, incidents: incidents.map(incidentLine) }
  }
})

const show = defineTool({
  name: 'show_incident',
  description: 'An incident\'s proposal, messages and history.',
  effect: 'reads',
  input: z.strictObject({ incidentId: id }),
  needs: ofIncident(false),
  run: async ({ incidentId }, { call }) => incidentView(await call(triage.showIncidentOperation, { incidentId, limit: MESSAGES_SHOWN }))
})

const approve = defineTool({
  name: 'approve_incident',
  description: 'Apply the plan from plan_change; a resend cannot be undone. Only the person can give you its one-time key.',
  effect: 'changes',
  input: z.strictObject({ incidentId: id, planId: id, key: z.string().max(100), note, operator: name.optional() }),
  needs: (input, service) => ({ ...ofIncident(true)(input, service), also: 'plan' }),
  async run (input, { call }) {
    // An issued key fits one plan. A code would fit whichever plan the assistant chose to spend it on.
    if (/^\d{6}$/.test(input.key.replace(/[\s-]/g, ''))) {
      throw new Refusal('key_required',
        `An authenticator code is not taken from an assistant. The person runs "isaiah key ${input.planId}".`)
    }
    let incident = await call(triage.approveIncidentOperation, { ...input, note: redactKeys(input.note), wait: false })
    for (let waitedMs = 0; incident.states.sending && waitedMs < APPLY_WAIT_MS; waitedMs += APPLY_POLL_MS) {
      await setTimeout(APPLY_POLL_MS)
      incident = await call(triage.showIncidentOperation, { incidentId: input.incidentId })
    }
    return incidentView(incident)
  }
})

type Closing = typeof triage.rejectOperation | typeof triage.resolveOperation

const closing = (name: string, description: string, operation: Closing) => defineTool({
  name,
  description,
  effect: 'changes',
  input: z.strictObject({ incidentId: id, note }),
  needs: ofIncident(true),
  run: async ({ incidentId, note }, { call }) => incidentLine(await call(operation, { incidentId, note: redactKeys(note) }))
})

const replay = defineTool({
  name: 'replay_change',
  description: 'Try a run\'s proposal, or a change as in plan_change, on recorded messages. Sends nothing.',
  effect: 'reads',
  input: z.strictObject({ runId: id.optional(), change, connection }),
  needs: (input, service) => ({ category: 'incidents', connection: connectionOf(input, service), data: true }),
  async run ({ runId, change }, context) {
    const limit = context.service.config.connections[context.connection ?? '']?.plans.replayMessagesMax
    const trial = await context.call(replayOperation, { runId, change: changeOf(change), connection: context.connection, limit })
    return { total: trial.total, changed: trial.changed, uncertain: trial.uncertain, report: trialLines(trial) }
  }
})

const plan = defineTool({
  name: 'plan_change',
  description: 'Seal a plan for a person to approve; changes nothing. Give an incident (action and changes override its proposal), a run, or a ' +
    'change such as {kind:"edit-rule",rule,from,to}. A wrong kind lists all kinds.',
  effect: 'records',
  input: z.strictObject({
    incidentId: id.optional(),
    action: z.enum(['retry', 'fix', 'discard']).optional(),
    changes: z.record(name, z.string()).optional().describe('field: new value'),
    runId: id.optional(),
    change,
    connection,
    note
  }),
  needs: (input, service) => input.incidentId === undefined
    ? { category: 'plan', connection: connectionOf(input, service), writes: true }
    : { ...ofIncident(true)({ incidentId: input.incidentId }, service), also: 'plan' },
  async run ({ incidentId, action, changes, runId, change, note }, context) {
    if (incidentId === undefined ? action ?? changes : runId ?? change) {
      throw new InputError('Give either incidentId, with any action and changes, or else runId or change.')
    }
    if (incidentId === undefined) return await planFor(context, changeOf(change), runId)
    const edits = Object.entries(changes ?? {}).map(([field, value]) => ({ field, value }))
    const { planId, left } = await context.call(triage.prepareOperation, { incidentId, action, changes: edits, note: redactKeys(note) })
    return { ...await shownPlan(context, planId), messagesLeftWaiting: left }
  }
})

const showPlan = defineTool({
  name: 'show_plan',
  description: 'A plan and its outcome.',
  effect: 'reads',
  input: z.strictObject({ planId: id }),
  needs: ({ planId }, { ledger }) => ({ category: 'plan', connection: loadPlan(ledger, planId).plan.connection }),
  run: async ({ planId }, context) => ({ ...await shownPlan(context, planId), notes: notesOn(context.service.ledger, planId) })
})

export const incidentTools = [
  summary, list, show, replay, plan, showPlan, approve,
  closing('reject_incident', 'Turn down the proposal and close the incident.', triage.rejectOperation),
  closing('resolve_incident', 'Close an incident that a person dealt with.', triage.resolveOperation)
]

const shownPlan = async (context: ToolContext, planId: string): Promise<object> =>
  planView(await context.call(showOperation, { planId }), context)

function connectionOf ({ runId, connection }: { runId?: string, connection?: string }, { ledger }: Service): string | undefined {
  return connection ?? (runId === undefined ? undefined : loadRun(ledger, runId).connection)
}

function changeOf (given: object | undefined): Change | undefined {
  if (given === undefined) return undefined
  const parsed = changeSchema.safeParse(given)
  if (parsed.success) return parsed.data
  const kinds = changeSchema.options.map(({ shape: { kind, ...fields } }) => {
    const parts = Object.entries<z.ZodType>(fields).map(([field, type]) => type.safeParse(undefined).success ? `${field}?` : field)
    return `${'options' in kind ? kind.options.join('|') : kind.value} {${parts.join(', ')}}`
  })
  throw new InputError(`${z.prettifyError(parsed.error)}\nThe kinds of change: ${kinds.join('; ')}.`)
}

function incidentLine (incident: Incident): object {
  const { incidentId, connection, status, title, item, cause, count, key, keyField, lastAt, urgent, owner } = incident
  const proposed = incident.decision?.action ?? null
  return { incidentId, connection, status, title, item, cause, count, key, keyField, lastAt, urgent, owner, proposed }
}

function incidentView ({ usage: _, messages, ...incident }: IncidentDetail): object {
  return { ...incident, messages: messages.slice(0, MESSAGES_SHOWN) }
}
