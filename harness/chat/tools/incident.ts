import { z } from 'zod'
import { quote } from '../../../production/model/sensitive.ts'
import { evidenceTools, readFacts, type Case } from '../../agent/evidence-tools.ts'
import { factsOf } from '../../agent/facts/facts.ts'
import type { Tool, ToolResult } from '../../agent/tool.ts'
import { codesIn } from '../../knowledge/error-codes.ts'
import { searchKnowledge } from '../../knowledge/search.ts'
import { invoke, type Operation } from '../../operation.ts'
import { Refusal } from '../../refusal.ts'
import { findOperation } from '../../runs/find.ts'
import { investigateOperation, listRunsOperation, runEvidenceOperation, showRunOperation } from '../../runs/operations.ts'
import type { Run } from '../../runs/run.ts'
import { isSource } from '../chat.ts'
import { mentions } from '../mentions.ts'
import { loadEntries } from '../store.ts'
import type { Turn } from '../thread.ts'
import { earlierLines, othersLines, soughtLines, verdictLines } from './incident-words.ts'
import { ourTool, type ChatTool } from './tool.ts'

const EVIDENCE_TOOLS = ['read_facts', 'read_headers', 'read_log', 'read_rule', 'read_field', 'read_settings', 'list_causes']

/** Ours, as an agent's file names them. */
export const INCIDENT_TOOLS = [
  'read_verdict', ...EVIDENCE_TOOLS, 'others_affected', 'earlier_incidents', 'search_runbooks', 'explain_code', 'find_messages', 'investigate'
]

const RUNS_SEARCHED = 500
const NO_RUN = { content: 'No message has been investigated in this chat, so nothing is known. Ask for its control id or order number.' }

const none = z.object({})

/** Each goes through an operation as the chat's owner, and so has that person's role and no more. */
export function incidentTools (turn: Turn): ChatTool[] {
  const aboutRun = (name: string, description: string, read: (run: Run) => Promise<string[]> | string[]): ChatTool => ourTool({
    name,
    description,
    input: none,
    repeatable: true,
    run: async () => turn.chat.runId === null ? NO_RUN : lines(await read(await call(turn, showRunOperation, { runId: turn.chat.runId })))
  })
  return [
    aboutRun('read_verdict', 'What the investigation found, what to do next, and whether a resend is safe.', verdictLines),
    ...evidenceReaders(turn),
    aboutRun('others_affected', 'Other messages that failed at the same items at about the same time.', async ({ runId }) =>
      othersLines(await call(turn, runEvidenceOperation, { runId }))),
    aboutRun('earlier_incidents', 'Earlier investigations that verified the same cause.', async run =>
      earlierLines(run, await call(turn, listRunsOperation, { limit: RUNS_SEARCHED, before: run.runId }), RUNS_SEARCHED)),
    searchRunbooks(turn),
    explainCode,
    // A chat about one incident can reach no other message.
    ...turn.chat.scoped ? [] : [findMessages(turn), investigate(turn)]
  ]
}

function call<Input extends z.ZodType, Output extends z.ZodType> (
  { service, caller, budget }: Turn, operation: Operation<string, Input, Output>, input: z.input<Input>
): Promise<z.output<Output>> {
  return invoke(service, caller, operation, input, { reveal: true, signal: budget.signal })
}

const lines = (each: string[]): ToolResult => ({ content: each.join('\n') })

/** The investigator's own tools, on the records that the verifier read. Which run that is can change during a turn. */
function evidenceReaders (turn: Turn): ChatTool[] {
  const toolsOf = (opened: Case): Tool[] => [readFacts(opened), ...evidenceTools(opened)]
  const described = toolsOf({} as Case).filter(tool => EVIDENCE_TOOLS.includes(tool.name))
  return described.map(tool => ourTool({
    ...tool,
    async run (input, signal) {
      if (turn.chat.runId === null) return NO_RUN
      const evidence = await call(turn, runEvidenceOperation, { runId: turn.chat.runId })
      const reader = toolsOf({ evidence, facts: factsOf(evidence), observed: new Set() }).find(each => each.name === tool.name) as Tool
      return await reader.run(input, signal)
    }
  }))
}

const searchRunbooks = ({ service }: Turn): ChatTool => ourTool({
  name: 'search_runbooks',
  description: 'Search the runbooks.',
  input: z.object({ words: z.string().min(1).max(500) }),
  async run ({ words }, signal) {
    const { hits } = await searchKnowledge(service, words, { limit: 3, signal })
    return lines(hits.length === 0 ? ['No runbook fits.'] : hits.map(({ title, heading, excerpt }) => `${title}, ${heading}: ${excerpt}`))
  }
})

const explainCode = ourTool({
  name: 'explain_code',
  description: 'What an IRIS, HTTP or HL7 error code means.',
  input: z.object({ code: z.string().min(1).max(500) }),
  run ({ code }) {
    const known = codesIn(code).map(each => `${each.code}: ${each.meaning} ${each.next}`)
    return lines(known.length > 0 ? known : [`${quote(code)} is not a known code.`])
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
