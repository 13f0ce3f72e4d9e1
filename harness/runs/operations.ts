import { z } from 'zod'
import type { Evidence } from '../../production/model/evidence.ts'
import { unlessAborted, withSignal } from '../../production/read/cancellation.ts'
import { findingSchema } from '../../verifier/finding.ts'
import { CAUSE_IDS, DELIVERIES } from '../../verifier/types.ts'
import { appendEvent, readEvents, type LedgerEvent } from '../ledger/events.ts'
import { defineOperation, shaped, type Context } from '../operation.ts'
import type { Service } from '../service.ts'
import { findOperation } from './find.ts'
import { startRun } from './investigate.ts'
import { locate, request, type Candidate } from './locate.ts'
import type { Run, WorkItem } from './run.ts'
import { listRuns, loadEvidence, loadRun, requestCancel, workItemOf } from './store.ts'

const CANCEL_WAIT_MS = 10_000
const CANCEL_POLL_MS = 50

const runId = z.strictObject({ runId: z.string().max(100) })
const subject = (input: { runId: string }): string => input.runId.replace(/[^\w-]/g, '')
const verdict = z.enum(['verified', 'rejected', 'inconclusive'])
const status = z.enum(['running', 'finished', 'cancelled', 'failed'])
const investigator = z.enum(['agent', 'checks'])

/** What the API promises of a run. The rest of it is documented by the `Run` type. */
export const runSchema = z.looseObject({
  runId: z.string(),
  status,
  investigator,
  verdict,
  finding: findingSchema.nullable(),
  branch: z.enum(['diagnostic', 'review']).nullable(),
  delivery: z.enum(DELIVERIES),
  usage: z.object({ modelRequests: z.int(), toolDispatches: z.int(), promptTokens: z.int(), completionTokens: z.int() })
}) as unknown as z.ZodType<Run, Run>

export const investigateOperation = defineOperation({
  name: 'runs.investigate',
  summary: 'Find the message that an id, session or ticket means, and investigate it',
  role: 'viewer',
  effect: 'read',
  input: request.extend({
    model: z.union([z.string(), z.literal(false)]).optional().describe('A model\'s name, or false for the checks investigator'),
    wait: z.boolean().default(true).describe('Answer when the run has ended, not when it has begun')
  }),
  output: z.object({
    run: runSchema.nullable(),
    candidates: z.array(shaped<Candidate>('A message that fits')).describe('When several messages fit there is no run: ask again with one\'s session')
  }),
  async run ({ model: name, wait, ...asked }, context) {
    const { service, actor, signal } = context
    const [located, model] = await Promise.all([
      withSignal(signal, () => locate(service, asked, actor)), name === false ? null : unlessAborted(service.model(name), signal)
    ])
    if ('candidates' in located) return { run: null, candidates: located.candidates }
    const started = await startRun(service, located.production, located.question, { model, actor, signal: wait ? signal : undefined })
    service.detach(started.finished)
    if (model) context.progress(`${started.runId}: the agent is investigating with ${model.name}...`)
    return { run: wait ? await started.finished : loadRun(service.ledger, started.runId), candidates: [] }
  }
})

export const listRunsOperation = defineOperation({
  name: 'runs.list',
  summary: 'Runs, newest first',
  role: 'viewer',
  effect: 'read',
  input: z.strictObject({ limit: z.int().min(1).max(500).default(50), before: z.string().optional().describe('The last run of the page before') }),
  output: z.array(z.object({
    runId: z.string(),
    status,
    investigator,
    verdict,
    cause: z.enum(CAUSE_IDS).nullable(),
    connection: z.string(),
    scope: shaped<Run['scope']>('The session or id that was investigated'),
    identity: z.object({ field: z.string(), value: z.string() }).nullable(),
    startedBy: z.string(),
    startedAt: z.string()
  })),
  run: (page, { service }) => listRuns(service.ledger, page)
    .map(({ runId, status, investigator, verdict, finding, connection, scope, identity, startedBy, startedAt }) =>
      ({ runId, status, investigator, verdict, cause: finding?.cause ?? null, connection, scope, identity, startedBy, startedAt }))
})

export const showRunOperation = defineOperation({
  name: 'runs.show',
  summary: 'One run, with its audit and its work item',
  role: 'viewer',
  effect: 'read',
  input: runId,
  output: shaped<Run & { audit: LedgerEvent[], workItem: WorkItem | null }>('A run, its events in `audit`, and its `workItem`'),
  subject,
  run: ({ runId }, { service: { ledger } }) =>
    ({ ...loadRun(ledger, runId), audit: readEvents(ledger, { subject: runId }), workItem: workItemOf(ledger, runId) })
})

export const runEvidenceOperation = defineOperation({
  name: 'runs.evidence',
  summary: 'The records that the verifier read',
  role: 'viewer',
  effect: 'read',
  input: runId,
  output: shaped<Evidence>('Headers, logs, bodies, definitions and receipts, each with its reference'),
  subject,
  run: ({ runId }, { service }) => loadEvidence(service.ledger, runId)
})

export const cancelRunOperation = defineOperation({
  name: 'runs.cancel',
  summary: 'Stop a run, and say whether its process acknowledged that',
  role: 'viewer',
  effect: 'write',
  plain: true,
  input: runId,
  output: z.object({ runId: z.string(), status, acknowledged: z.boolean(), acknowledgedAt: z.string().nullable() }),
  subject,
  run: ({ runId }, context) => cancel(context.service, runId, context)
})

async function cancel ({ ledger, clock }: Service, runId: string, { actor, signal }: Context) {
  let run = loadRun(ledger, runId)
  if (run.status === 'running') {
    requestCancel(ledger, runId, actor)
    appendEvent(ledger, { type: 'run.cancel_requested', subject: runId, actor })
  }
  for (let waitedMs = 0; run.status === 'running' && waitedMs < CANCEL_WAIT_MS; waitedMs += CANCEL_POLL_MS) {
    await clock.sleep(CANCEL_POLL_MS, signal)
    run = loadRun(ledger, runId)
  }
  const acknowledged = run.status === 'cancelled'
  return { runId, status: run.status, acknowledged, acknowledgedAt: acknowledged ? run.finishedAt : null }
}

export const runOperations = [
  investigateOperation, listRunsOperation, showRunOperation, runEvidenceOperation, cancelRunOperation, findOperation
] as const
