import { z } from 'zod'
import { redactSecrets } from '../access/mask.ts'
import { requirePerson } from '../access/operations.ts'
import { appendEvent } from '../ledger/events.ts'
import { defineOperation, shaped, type Context } from '../operation.ts'
import { exportProof, type Disclosure } from './proof-export.ts'
import type { Proof } from './proof.ts'
import { reportOf } from './report.ts'
import { toHtml, toMarkdown } from './report-formats.ts'
import { hasEvidence, loadEvidence, loadRun } from './store.ts'

const field = z.string().min(1).max(220)
  .refine(name => !/^[A-Z][A-Z0-9]{2}:\D/.test(name), 'name an HL7 field by its number, such as PID:8')
const request = { runId: z.string().max(80), unmask: z.array(field).max(200).default([]), reveal: z.boolean().default(false) }

// Both are `plain` because they mask for themselves: masking afterwards would break a signature, or a document's markup.
export const runExport = defineOperation({
  name: 'run.export',
  summary: 'Export a run as a signed proof, masked unless told otherwise',
  role: 'viewer',
  effect: 'read',
  plain: true,
  input: z.strictObject({ ...request, label: z.string().min(1).max(200).optional() }),
  output: shaped<Proof>('A signed proof: the finding and its evidence'),
  run (input, context) {
    allowDisclosure(input, context, 'run.export')
    return exportProof(context.service, input.runId, { ...input, label: input.label ?? context.actor })
  }
})

export const runReport = defineOperation({
  name: 'run.report',
  summary: 'Write a run up as Markdown or one HTML file, masked unless told otherwise',
  role: 'viewer',
  effect: 'read',
  plain: true,
  input: z.strictObject({ ...request, format: z.enum(['markdown', 'html']).default('markdown') }),
  output: z.object({ runId: z.string(), format: z.enum(['markdown', 'html']), masked: z.boolean(), document: z.string() }),
  run (input, context) {
    const { runId, format, reveal, unmask } = input
    const { ledger, mask } = context.service
    allowDisclosure(input, context, 'run.report')
    const whole = { run: loadRun(ledger, runId), evidence: hasEvidence(ledger, runId) ? loadEvidence(ledger, runId) : null }
    const { run, evidence } = reveal ? redactSecrets(whole) : mask(whole, { unmask })
    const report = reportOf(run, evidence, input)
    return { runId, format, masked: !reveal, document: format === 'html' ? toHtml(report) : toMarkdown(report) }
  }
})

export const proofOperations = [runExport, runReport] as const

function allowDisclosure (
  { runId, unmask, reveal }: Disclosure & { runId: string }, { service, caller, actor }: Context, operation: string
): void {
  if (!reveal && unmask.length === 0) return
  requirePerson(caller)
  const subject = loadRun(service.ledger, runId).runId
  appendEvent(service.ledger, { type: 'data.viewed', subject, actor, data: { operation, unmask, reveal }, audited: true })
}
