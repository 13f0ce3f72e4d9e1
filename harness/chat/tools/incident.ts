import { z } from 'zod'
import { quote } from '../../../production/model/sensitive.ts'
import { sessionOf } from '../../../verifier/session.ts'
import { evidenceTools, readFacts, type Case } from '../../agent/evidence-tools.ts'
import { factsOf } from '../../agent/facts/facts.ts'
import type { Tool, ToolResult } from '../../agent/tool.ts'
import * as knowledge from '../../knowledge/operations.ts'
import { invoke, type Operation } from '../../operation.ts'
import { createOperation, replayOperation } from '../../plans/operations.ts'
import type { Change } from '../../plans/change.ts'
import { Refusal } from '../../refusal.ts'
import { findOperation } from '../../runs/find.ts'
import { investigateOperation, listRunsOperation, runEvidenceOperation, showRunOperation } from '../../runs/operations.ts'
import type { Run } from '../../runs/run.ts'
import { listIncidentsOperation, showIncidentOperation } from '../../triage/operations.ts'
import { isSource } from '../chat.ts'
import { mentions } from '../mentions.ts'
import { loadEntries } from '../store.ts'
import type { Turn } from '../thread.ts'
import { earlierLines, groupLines, incidentLine, othersLines, replayLines, soughtLines, verdictLines } from './incident-words.ts'
import { ourTool, type ChatTool } from './tool.ts'

const EVIDENCE_TOOLS = ['read_facts', 'read_headers', 'read_log', 'read_rule', 'read_field', 'read_settings', 'list_causes']

/** Ours, as an agent's file names them. */
export const INCIDENT_TOOLS = [
  'read_verdict', ...EVIDENCE_TOOLS, 'others_affected', 'earlier_incidents', 'search_runbooks', 'explain_code', 'propose_plan',
  'propose_resend', 'find_messages', 'investigate', 'open_incidents'
]

const SEARCHED_MAX = 500
const REPLAYED_MAX = 5000
const SHOWN_MAX = 10
const NO_RUN = 'No message has been investigated in this chat. Name one first: "What happened to" and its control id or order number.'

const none = z.object({})

/** Each goes through an operation as the chat's owner, and so has that person's role and no more. */
export function incidentTools (turn: Turn): ChatTool[] {
  const aboutRun = (name: string, description: string, read: (run: Run) => Promise<string[]> | string[]): ChatTool => ourTool({
    name,
    description,
    input: none,
    repeatable: true,
    // A question about a runbook or a code needs no verdict, so the lack of one is no failure.
    run: async () => name === 'read_verdict' && turn.chat.runId === null
      ? lines([NO_RUN])
      : lines(await read(await call(turn, showRunOperation, runOf(turn))))
  })
  return [
    aboutRun('read_verdict', 'What the investigation found, what to do next, and whether a resend is safe.', verdictLines),
    ...evidenceReaders(turn),
    aboutRun('others_affected', 'Other messages that the same fault may have touched.', run => others(turn, run)),
    aboutRun('earlier_incidents', 'Earlier investigations and incidents with the same cause.', run => earlier(turn, run)),
    searchRunbooks(turn),
    explainCode(turn),
    proposePlan(turn),
    proposeResend(turn),
    // A chat about one incident can reach no other message.
    ...turn.chat.scoped ? [] : [findMessages(turn), investigate(turn), openIncidents(turn)]
  ]
}

function call<Input extends z.ZodType, Output extends z.ZodType> (
  { service, caller, budget }: Turn, operation: Operation<string, Input, Output>, input: z.input<Input>
): Promise<z.output<Output>> {
  return invoke(service, caller, operation, input, { reveal: true, signal: budget.signal })
}

function runOf ({ chat: { runId } }: Turn): { runId: string } {
  if (runId === null) throw new Refusal('no_investigation', NO_RUN)
  return { runId }
}

const lines = (each: string[]): ToolResult => ({ content: each.join('\n') })

/** The investigator's own tools, on the records that the verifier read. Which run that is can change during a turn. */
function evidenceReaders (turn: Turn): ChatTool[] {
  const toolsOf = (opened: Case): Tool[] => [readFacts(opened), ...evidenceTools(opened)]
  const described = toolsOf({} as Case).filter(tool => EVIDENCE_TOOLS.includes(tool.name))
  return described.map(tool => ourTool({
    ...tool,
    async run (input, signal) {
      const evidence = await call(turn, runEvidenceOperation, runOf(turn))
      const reader = toolsOf({ evidence, facts: factsOf(evidence), observed: new Set() }).find(each => each.name === tool.name) as Tool
      return await reader.run(input, signal)
    }
  }))
}

async function others (turn: Turn, { runId, connection, verdict, finding }: Run): Promise<string[]> {
  const { incidents } = await call(turn, listIncidentsOperation, { connection, limit: SEARCHED_MAX })
  const incidentId = incidents.find(each => each.runId === runId && each.count > 1)?.incidentId
  const replayable = verdict === 'verified' && finding?.proposal.kind === 'edit-rule'
  return [
    ...incidentId ? groupLines(await call(turn, showIncidentOperation, { incidentId, limit: SHOWN_MAX })) : [],
    ...replayable ? replayLines(await call(turn, replayOperation, { runId, limit: REPLAYED_MAX, trace: false })) : [],
    ...othersLines(await call(turn, runEvidenceOperation, { runId }))
  ]
}

async function earlier (turn: Turn, run: Run): Promise<string[]> {
  const { runId, connection, verdict, finding, startedAt } = run
  if (verdict !== 'verified' || !finding) return ['No cause was proved, so there is nothing to compare.']
  const { incidents } = await call(turn, listIncidentsOperation, { connection, cause: finding.cause, status: 'closed' })
  const reviewed = incidents.filter(each => each.review && each.runId !== runId && each.openedAt < startedAt).slice(0, SHOWN_MAX)
  const runs = await call(turn, listRunsOperation, { limit: SEARCHED_MAX, before: runId })
  return [...earlierLines(run, runs, SEARCHED_MAX), ...reviewed.map(incidentLine)]
}

const proposePlan = (turn: Turn): ChatTool => ourTool({
  name: 'propose_plan',
  description: 'Seal the verified proposal as a plan for a person to approve. It changes nothing.',
  input: none,
  run: () => propose(turn)
})

const proposeResend = (turn: Turn): ChatTool => ourTool({
  name: 'propose_resend',
  description: 'Seal a plan to send this message again to one of its targets, for a person to approve. It sends nothing.',
  input: z.object({ target: z.string() }),
  async run ({ target }) {
    const { requests } = sessionOf(await call(turn, runEvidenceOperation, runOf(turn)))
    const request = requests.findLast(header => header.target === target)
    if (!request) throw new Refusal('out_of_scope', `The message went only to: ${[...new Set(requests.map(each => each.target))].join(', ')}.`)
    return await propose(turn, { kind: 'resend', headers: [request.id] })
  }
})

async function propose (turn: Turn, change?: Change): Promise<ToolResult> {
  const { planId, plan: { summary, risks } } = await call(turn, createOperation, { ...runOf(turn), change })
  const risky = risks.length > 0 ? ` It failed these checks: ${risks.join(', ')}.` : ''
  return { content: `The plan ${planId} waits for a person to approve it: ${summary}.${risky} Nothing has changed.`, details: { made: { planId } } }
}

const openIncidents = (turn: Turn): ChatTool => ourTool({
  name: 'open_incidents',
  description: 'The incidents that are open now.',
  input: none,
  async run () {
    const { incidents, total } = await call(turn, listIncidentsOperation, { status: 'open', connection: turn.connection, limit: SHOWN_MAX })
    return lines([`Open incidents in the inbox: ${total}.`, ...incidents.map(incidentLine)])
  }
})

const searchRunbooks = (turn: Turn): ChatTool => ourTool({
  name: 'search_runbooks',
  description: 'Search the runbooks.',
  input: z.object({ words: z.string().min(1).max(500) }),
  async run ({ words }) {
    const { hits } = await call(turn, knowledge.searchRunbooks, { query: words, limit: 3 })
    return lines(hits.length === 0 ? ['No runbook fits.'] : hits.map(({ title, heading, excerpt }) => `${title}, ${heading}: ${excerpt}`))
  }
})

const explainCode = (turn: Turn): ChatTool => ourTool({
  name: 'explain_code',
  description: 'What an IRIS, HTTP or HL7 error code means.',
  input: z.object({ code: z.string().min(1).max(500) }),
  async run ({ code }) {
    const known = (await call(turn, knowledge.explainCodes, { code })).map(each => `${each.code}: ${each.meaning} ${each.next}`)
    return lines(known.length > 0 ? known : ['That is not a known code.'])
  }
})

const findMessages = (turn: Turn): ChatTool => ourTool({
  name: 'find_messages',
  description: 'Find messages by control id, order number or patient number.',
  input: z.object({ id: z.string().min(1).max(500) }),
  run: async ({ id }) =>
    lines((await call(turn, findOperation, { values: [typed(turn, id)], connection: turn.connection })).flatMap(soughtLines))
})

const investigate = (turn: Turn): ChatTool => ourTool({
  name: 'investigate',
  description: 'Run the checks on one message, by its control id or order number. The reading tools then show that message.',
  input: z.object({ id: z.string().min(1).max(500) }),
  async run ({ id }) {
    const { run, candidates } = await call(turn, investigateOperation, { id: typed(turn, id), connection: turn.connection, model: false })
    if (!run) return lines(['Several messages fit, so none was investigated. Ask for the control id of one:', ...candidates.map(each => each.summary)])
    turn.chat.runId = run.runId
    return { ...lines(verdictLines(run)), details: { made: { runId: run.runId } } }
  }
})

/** A search for an id that the model made up would end in "never received", and be believed. */
function typed ({ service, chat }: Turn, id: string): string {
  const given = loadEntries(service.ledger, chat.chatId).some(entry => entry.depth === 0 && isSource(entry) && mentions(entry.text, [id]))
  if (!given) throw new Refusal('unknown_id', `Nobody has given the id ${quote(id)}. Ask for the message's own id.`)
  return id
}
