import { z } from 'zod'
import type { ToolResult } from '../../agent/tool.ts'
import { Refusal } from '../../refusal.ts'
import type { Agent } from '../agent-file.ts'
import type { StoredEntry } from '../chat.ts'
import type { Thread } from '../thread.ts'
import { ourTool, type ChatTool } from './tool.ts'

/** Has `agent` work on a task in a conversation of its own, and gives its reply. */
export type Delegate = (agent: Agent, task: string) => Promise<StoredEntry & { text: string }>

const DEPTH_MAX = 2
const BRIEF = 'Answer in two sentences, unless the task needs more.'

const task = z.string().min(1).max(4000)

/** The tools that an agent has by its skills, sub-agents and handoff targets. */
export function teamTools (thread: Thread, delegate: Delegate): ChatTool[] {
  const { agent, depth } = thread
  return [
    ...agent.skills.length > 0 ? [loadSkill(thread)] : [],
    ...agent.subAgents.length > 0 && depth < DEPTH_MAX ? [delegation(thread, delegate)] : [],
    ...agent.specialists && depth < DEPTH_MAX ? [specialist(thread, delegate)] : [],
    ...agent.handoffs.length > 0 && depth === 0 ? [handoff(thread)] : []
  ]
}

export function teamToolNames (agent: Agent): string[] {
  return Object.entries({
    load_skill: agent.skills.length > 0,
    delegate_to_agent: agent.subAgents.length > 0,
    create_specialist: agent.specialists,
    handoff_to_agent: agent.handoffs.length > 0
  }).flatMap(([name, has]) => has ? [name] : [])
}

const loadSkill = ({ agent, skills, turn }: Thread): ChatTool => ourTool({
  name: 'load_skill',
  description: 'Switch a skill on. Its instructions then apply to the rest of the conversation.',
  options: agent.skills.map(name => `${name}: ${turn.catalog.skills.get(name)?.description}`),
  input: z.object({ name: z.string() }),
  shown: z.object({ name: z.enum(agent.skills) }),
  run ({ name }) {
    if (!agent.skills.includes(name)) throw new Refusal('not_allowed', `You have no such skill. You have: ${agent.skills.join(', ')}.`)
    if (!skills.includes(name)) skills.push(name)
    return { content: `The skill ${name} is on.` }
  }
})

const delegation = (thread: Thread, delegate: Delegate): ChatTool => ourTool({
  name: 'delegate_to_agent',
  verbatim: true,
  description: 'Give a task to a sub-agent and get its answer. It is shown the last message and your tool results since.',
  options: optionsOf(thread, thread.agent.subAgents),
  input: z.object({ agent: z.string(), task }),
  shown: z.object({ agent: z.enum(thread.agent.subAgents), task: z.string() }),
  run: async ({ agent, task }) => resultOf(await delegate(allowed(thread, agent, thread.agent.subAgents), task))
})

const specialist = ({ agent }: Thread, delegate: Delegate): ChatTool => ourTool({
  name: 'create_specialist',
  verbatim: true,
  description: 'Make a specialist on the spot, give it one task, and get its answer. It is shown the last message and your tool results since.',
  input: z.object({ role: z.string().min(1).max(300), task }),
  shown: z.object({ role: z.string().describe('Such as: a teacher'), task: z.string() }),
  async run ({ role, task }) {
    const alone = { tasks: [], example: [], tools: [], skills: [], subAgents: [], handoffs: [], specialists: false, checkFigures: false }
    // The role goes with the task, since a model's words may not enter a system prompt: that is never masked.
    const made = { ...alone, name: 'specialist', description: '', role: 'a specialist', steps: agent.steps, instructions: BRIEF }
    return resultOf(await delegate(made, `Your role: ${role}\n${task}`))
  }
})

const handoff = (thread: Thread): ChatTool => ourTool({
  name: 'handoff_to_agent',
  description: 'Pass the conversation to another agent, which answers in your place.',
  options: optionsOf(thread, thread.agent.handoffs),
  input: z.object({ agent: z.string() }),
  shown: z.object({ agent: z.enum(thread.agent.handoffs) }),
  run ({ agent }) {
    if (thread.handoff) throw new Refusal('handed_off', `The conversation has been handed to ${thread.handoff.name} already.`)
    thread.handoff = allowed(thread, agent, thread.agent.handoffs)
    return { content: `${thread.agent.name} has handed the conversation to ${agent}.` }
  }
})

function allowed ({ turn: { catalog } }: Thread, name: string, list: string[]): Agent {
  const agent = catalog.agents.get(name)
  const choices = `Choose from: ${list.join(', ')}.`
  if (!agent) throw new Refusal('unknown_agent', `There is no such agent. ${choices}`)
  if (!list.includes(name)) throw new Refusal('not_allowed', `${name} is not on your list. ${choices}`)
  return agent
}

const optionsOf = ({ turn }: Thread, names: string[]): string[] => names.map(name => `${name}: ${turn.catalog.agents.get(name)?.description}`)

const resultOf = ({ text, outward }: StoredEntry & { text: string }): ToolResult => ({ content: text, details: { outward: outward?.text } })
