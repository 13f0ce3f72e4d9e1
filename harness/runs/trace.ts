import { z } from 'zod'
import { InputError } from '../../production/model/input-error.ts'
import type { Header, Ref } from '../../production/model/records.ts'
import { withSignal } from '../../production/read/cancellation.ts'
import { readSessionHeaders } from '../../production/read/session.ts'
import { sessionOf } from '../../verifier/session.ts'
import { decide } from '../../verifier/truth.ts'
import { runLoop, type Task } from '../agent/loop.ts'
import type { Message } from '../agent/model.ts'
import { forIncident } from '../agent/recording.ts'
import { defineTool } from '../agent/tool.ts'
import { digestOf } from '../digest.ts'
import { notesOf } from '../knowledge/skills/format.ts'
import { selectSkill, type ScopedRevision } from '../knowledge/skills/learning.ts'
import { signOf, type Situation } from '../knowledge/skills/signs.ts'
import type { Production } from '../productions.ts'
import { Refusal } from '../refusal.ts'
import type { Service } from '../service.ts'
import { activeGrants, giveDemoGrants, honourGrant, listGrants, type Grant } from './grants.ts'
import { startRun, type ActiveRun, type RunOptions } from './investigate.ts'
import { summaryOf } from './locate.ts'
import type { Run } from './run.ts'
import { checkLastHop, isHop, readTraceEvidence, tracedDelivery } from './trace-check.ts'

export interface Trace {
  grantId: string
  /** The session's headers, from the verifier's own read. */
  hops: Array<Pick<Header, 'ref' | 'id' | 'type' | 'source' | 'target' | 'status' | 'created' | 'isError' | 'correspondingId'>>
  /** What the investigator gave as the last hop. */
  cited: Citation | null
}

export interface Citation { header: Ref, target: string }

const HEADERS_SHOWN = 40

/** Traces one granted session. Without a grant it refuses before the production is even contacted. */
export async function trace (service: Service, asked: { session: number, connection?: string }, options: RunOptions): Promise<Run> {
  const grant = await grantFor(service, asked)
  return await traceGranted(service, await service.productions.open(grant.connection), grant, options)
}

export async function traceGranted (service: Service, production: Production, grant: Grant, options: RunOptions): Promise<Run> {
  await honourGrant(service.ledger, grant.grantId, production.source)
  const question = { scope: { sessionId: grant.session, id: null, window: null } }
  const { finished } = await startRun(service, production, question, { ...options, work: active => follow(active, grant, options) })
  service.detach(finished)
  return await finished
}

async function grantFor (service: Service, { session, connection }: { session: number, connection?: string }): Promise<Grant> {
  await giveDemoGrants(service, session)
  const all = activeGrants(service.ledger, session, connection)
  const known = all.filter(grant => service.productions.names().includes(grant.connection))
  const [grant, other] = known.length > 0 ? known : all
  if (grant && other) throw new InputError(`Session ${session} is granted on both ${grant.connection} and ${other.connection}. Name the connection.`)
  if (grant) return grant
  const ended = listGrants(service.ledger, session).find(each => each.connection === (connection ?? each.connection))
  throw new Refusal('not_granted', `${ended ? `The grant for session ${session} is ${ended.status}` : `Session ${session} is not granted for tracing`}, ` +
    `so nothing was read. An approver can run "isaiah grant give --session ${session}".`)
}

async function follow (active: ActiveRun, grant: Grant, { model, skill: trial }: RunOptions): Promise<void> {
  const { service: { ledger, mask }, production, run, budget } = active
  const traced: Trace = run.trace = { grantId: grant.grantId, hops: [], cited: null }
  const { rows: seen } = await withSignal(budget.signal, () => readSessionHeaders(production.source, grant.session))
  const situation: Situation = { task: 'trace', production: grant.production, signs: [signOf(seen[0]?.source ?? 'message', 'inbound')], stages: [] }
  const skill = selectSkill(ledger, run, () => situation, trial)
  if (model) {
    const bound = forIncident(model, () => `${grant.production} trace ${grant.session}`)
    const stop = await runLoop(citeLastHop(seen, skill), { model: bound, budget, mask, record: active.record })
    if (stop.kind === 'halted') {
      run.halt = { reason: stop.reason, message: stop.message }
      return
    }
    traced.cited = stop.result
  } else {
    const last = seen.findLast(isHop)
    traced.cited = last ? { header: last.ref, target: last.target } : null
  }

  const evidence = active.evidence = await withSignal(budget.signal, async () => {
    await honourGrant(ledger, grant.grantId, production.verifierSource)
    return await readTraceEvidence(production, run.scope, budget.signal)
  })
  const { body } = sessionOf(evidence)
  traced.hops = evidence.session.headers.rows.map(({ ref, id, type, source, target, status, created, isError, correspondingId }) =>
    ({ ref, id, type, source, target, status, created, isError, correspondingId }))
  run.checks = checkLastHop(traced.cited, seen, evidence)
  run.verdict = decide(run.checks)
  run.about = body ? summaryOf(body, evidence.intent.messageKinds) : null
  run.evidenceHash = digestOf(evidence)
  Object.assign(run, tracedDelivery(evidence))
  active.situation = situation
}

/** The agent answers once. With so few hops to choose among, a second try would prove nothing. */
async function * citeLastHop (headers: Header[], skill: ScopedRevision | null): Task<Citation | null> {
  const shown = (skill ? headers.filter(isHop) : headers.filter(header => header.target !== 'Ens.Alert')).slice(-HEADERS_SHOWN)
  if (shown.length === 0) return null
  const lines = shown.map(({ ref, type, source, target, status, created }) =>
    skill ? `${ref} to ${target}` : `${ref} at ${created}: ${type} from ${source} to ${target}, ${status}`)
  const details = { refs: shown.map(header => header.ref) }
  const read = defineTool({ name: 'read_hops', description: 'The session.', input: z.strictObject({}), run: () => ({ content: lines.join('\n'), details }) })
  yield { tool: read, input: {} }

  const input = z.strictObject({ header: z.enum(details.refs), target: z.enum([...new Set(shown.map(header => header.target))]) })
  const cite = defineTool({ name: 'cite_last_hop', description: 'Name the last request and its target.', input, run: () => ({ content: 'Noted.' }) })
  const messages: Message[] = [{
    role: 'user',
    content: [
      `The ${skill ? 'requests' : 'headers'} of one message, from first to last:`, ...lines, skill ? notesOf(skill.file) : '',
      'Which request is the last one in this list, and what is its target?'
    ].join('\n')
  }]
  for (;;) {
    const turn = yield { messages, tools: [cite] }
    const given = turn.answers.find(answer => !answer.refused)
    if (given) return input.parse(given.call.input)
    messages.push(...turn.answers.length > 0 ? turn.messages : [{ role: 'user' as const, content: `Answer by calling ${cite.name}.` }])
  }
}
