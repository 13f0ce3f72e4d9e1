import { z } from 'zod'
import type { Evidence } from '../../../production/model/evidence.ts'
import { InputError } from '../../../production/model/input-error.ts'
import { isMasked } from '../../../production/model/sensitive.ts'
import { CAUSES } from '../../../verifier/causes.ts'
import { deliveryOf } from '../../../verifier/delivery.ts'
import { findingSchema } from '../../../verifier/finding.ts'
import { recordAt } from '../../../verifier/records.ts'
import { CAUSE_IDS, type Cause, type Finding } from '../../../verifier/types.ts'
import { verify } from '../../../verifier/verify.ts'
import type { Mask } from '../../access/mask.ts'
import { factsOf } from '../../agent/facts/facts.ts'
import { defineTool, name, type Needs, type ToolContext } from '../../iris-tools/tool.ts'
import { readEvidence } from '../../productions.ts'
import { findOperation } from '../../runs/find.ts'
import { locate, type Candidate } from '../../runs/locate.ts'
import { investigateOperation } from '../../runs/operations.ts'
import type { Run } from '../../runs/run.ts'
import { hasEvidence, loadEvidence } from '../../runs/store.ts'
import { traceOperation } from '../../runs/trace-operations.ts'

const connection = name.optional()
/** Where a message should go, and what a destination holds, are a person's word: an assistant has no argument for either. */
const message = {
  id: z.string().trim().min(1).max(500).optional().describe('Control id or order number'),
  session: z.int().positive().optional(),
  connection
}
const RUN_PARTS = [
  'runId', 'connection', 'status', 'halt', 'investigator', 'about', 'verdict', 'finding', 'advice', 'delivery', 'deliveries', 'checks',
  'alsoHolds', 'trace', 'identity', 'proposedFrom'
] as const
const AMBIGUOUS = 'Several messages fit. Ask the person which, then give its connection and session.'

const needs = (data: boolean) => (input: { connection?: string }): Needs =>
  ({ category: 'incidents', connection: input.connection, spans: true, data })

const find = defineTool({
  name: 'find_messages',
  description: 'Find messages by control id, order or patient number. since: 6h, 3d or a UTC time.',
  effect: 'reads',
  input: z.strictObject({ value: z.string(), since: z.string().optional(), connection }),
  needs: needs(true),
  async run ({ value, since }, { call, connection }) {
    const [sought] = await call(findOperation, { values: [value], since, connection })
    // Echoed, the value would show the assistant what any text of its choice looks like when masked.
    const { value: _, ...found } = sought!
    return found
  }
})

const investigate = defineTool({
  name: 'investigate',
  description: 'Start here. Why did this message fail or go astray? Gives a verified cause, or says that the records cannot tell.',
  effect: 'records',
  input: z.strictObject(message),
  needs: needs(false),
  async run (input, context) {
    const { run, candidates } = await context.call(investigateOperation, { ...input, connection: context.connection, model: false })
    return run ? runView(run, context) : { next: AMBIGUOUS, candidates }
  }
})

const trace = defineTool({
  name: 'trace_session',
  description: 'Follow a session that a person granted to its last hop.',
  effect: 'records',
  input: z.strictObject({ session: z.int().positive(), connection }),
  needs: needs(false),
  run: async ({ session }, context) =>
    runView(await context.call(traceOperation, { session, connection: context.connection, model: false }), context)
})

const evidence = defineTool({
  name: 'read_evidence',
  description: 'Facts about a message with refs to cite, and the causes for verify_finding.',
  effect: 'reads',
  input: z.strictObject(message),
  needs: needs(true),
  async run (input, context) {
    const read = await gathered(input, context, 'investigator')
    if ('candidates' in read) return { next: AMBIGUOUS, ...read }
    const facts = factsOf(read.evidence).map(({ text, refs }) => ({ fact: text, refs }))
    return { ...read.about, facts, causes: Object.values<Cause>(CAUSES).map(causeLine), beside: read.evidence }
  }
})

const verifyFinding = defineTool({
  name: 'verify_finding',
  description: 'Have your own conclusion checked against the records. Only verdict "verified" is proof.',
  effect: 'reads',
  input: z.strictObject({
    ...message,
    cause: z.enum(CAUSE_IDS),
    subject: z.record(z.string(), z.string()).default({}),
    cites: z.array(z.string()),
    proposal: z.looseObject({}).optional().describe('Default: a person reviews it')
  }),
  needs: needs(false),
  async run ({ cause, subject, cites, proposal = { kind: cause === 'no_fault' ? 'none' : 'review' }, ...input }, context) {
    const parsed = findingSchema.safeParse({ cause, subject, cites, proposal })
    if (!parsed.success) throw new InputError(z.prettifyError(parsed.error))
    const read = await gathered(input, context, 'verifier')
    if ('candidates' in read) return { next: AMBIGUOUS, ...read }
    const { outcome, checks, advice } = verify(unmasked(parsed.data, read.evidence, context.service.mask), read.evidence)
    return { ...read.about, verdict: outcome, advice, delivery: deliveryOf(read.evidence).level, checks, beside: read.evidence }
  }
})

export const investigationTools = [investigate, find, trace, evidence, verifyFinding]

async function gathered (
  input: { id?: string, session?: number }, { service, actor, signal, connection }: ToolContext, reader: 'investigator' | 'verifier'
): Promise<{ candidates: Candidate[] } | { about: object, evidence: Evidence }> {
  const located = await locate(service, { id: input.id, session: input.session, connection }, actor)
  if ('candidates' in located) return located
  const { production, question: { scope } } = located
  const about = { connection: production.name, session: scope.sessionId }
  return { about, evidence: await readEvidence(production, scope, { reader, signal }) }
}

/** A lookup key, a rule's literal and a receipt's reference may come masked. Equal values mask equally. */
function unmasked (finding: Finding, evidence: Evidence, mask: Mask): Finding {
  const { cause, subject, cites, proposal } = finding
  const meant = (given: string, originals: string[], shown: (original: string) => string[]): string =>
    (isMasked(given) ? originals.find(original => shown(original).includes(given)) : undefined) ?? given
  const known: Cause = CAUSES[cause]
  const suspects = known.suspects(evidence)
  const keys = suspects.flatMap(({ key }) => key ?? [])
  const literals = suspects.map(each => known.propose?.(each, evidence)).flatMap(each => each?.kind === 'edit-rule' ? [each.from, each.to] : [])
  const forms = (key: string): string[] => [mask({ key }).key, mask.text(key)]
  const receipts = evidence.receipts.rows.map(({ ref }) => ref)
  return {
    ...finding,
    subject: subject.key === undefined ? subject : { ...subject, key: meant(subject.key, keys, forms) },
    proposal: proposal.kind === 'edit-rule'
      ? { ...proposal, from: meant(proposal.from, literals, forms), to: meant(proposal.to, literals, forms) }
      : proposal,
    cites: cites.map(ref => recordAt(evidence, ref) ? ref : meant(ref, receipts, receipt => [mask(receipt)]))
  }
}

function causeLine ({ id, subject, summary, remedy }: Cause): string {
  const parts = Object.keys(z.toJSONSchema(subject).properties ?? {})
  const proposal = remedy && ` proposal {kind:"${remedy.kind}",${remedy.kind === 'edit-rule' ? 'rule,from,to' : 'item,setting,to'}}`
  return `${id}: ${summary} subject {${parts.join()}}${proposal ?? ''}`
}

function runView (run: Run, { service: { ledger } }: ToolContext): object {
  const shown: Array<keyof Run> = [...RUN_PARTS, ...run.verdict === 'verified' ? [] : ['open', 'ruledOut'] as const]
  const beside = hasEvidence(ledger, run.runId) ? loadEvidence(ledger, run.runId) : null
  return { ...Object.fromEntries(shown.map(part => [part, run[part]])), session: run.scope.sessionId, beside }
}
