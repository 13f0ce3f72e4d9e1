import { z } from 'zod'
import { quote } from '../../production/model/sensitive.ts'
import type { Answer, Task } from '../agent/loop.ts'
import { ModelFault } from '../agent/model.ts'
import { defineTool } from '../agent/tool.ts'
import { Refusal } from '../refusal.ts'
import type { Step } from './agent-file.ts'
import type { StoredEntry } from './chat.ts'
import { mentions } from './mentions.ts'
import { activeSkills, askOf } from './prompt.ts'
import type { Thread } from './thread.ts'
import { argumentsOf, narrowed, type ChatTool } from './tools/tool.ts'

/** The narrow step in which a small model names a tool. It is charged and audited, and is no part of the conversation. */
export const CHOICE = 'choose_tool'

const CHOICES_MAX = 4
const ARGUMENT_TOKENS = 256
const REPLY_TOKENS_MAX = 2048
const FAILURE_CHARACTERS_MAX = 800

/** One agent's part of a turn. It ends in a reply, or in null when the conversation has been handed on. */
export function answering (thread: Thread, tools: ChatTool[]): Task<StoredEntry | null> {
  const { agent: { steps }, turn: { model } } = thread
  return steps === 'guided' || (steps === 'auto' && !model.tools)
    ? guided(thread, tools)
    : write(thread, 'reply', { tools, guided: false })
}

/** Code takes the agent's tasks in order. The model is offered one tool at a time, and gives its arguments. */
async function * guided (thread: Thread, tools: ChatTool[]): Task<StoredEntry | null> {
  const message = thread.entries.findLast(entry => entry.kind === 'user')
  const asked = message?.kind === 'user' ? message.text : ''
  const { tasks, skills } = thread.agent
  const due = tasks.filter(task => task.when.length === 0 || mentions(asked, task.when))
  const loadSkill = tools.find(tool => tool.id === 'load_skill')
  if (loadSkill && !due.some(task => task.tool === loadSkill.id) && mentions(asked, ['skill']) &&
    mentions(asked, skills.filter(name => !thread.skills.includes(name)).flatMap(name => [name, name.replaceAll('-', ' ')]))) {
    yield * call(thread, loadSkill, 'Load the skill that was asked for.')
  }
  for (const task of due) {
    yield * perform(thread, task, tools)
    if (thread.handoff) return null
  }
  // A sub-agent is handed its material with its task.
  if (thread.depth === 0 && !tasks.some(task => task.tool)) yield * choose(thread, tools.filter(tool => tool !== loadSkill))
  if (thread.handoff) return null
  const guidance = [...due.filter(task => !task.tool && !task.draft).map(task => task.do), ...activeSkills(thread)]
  const fallback = thread.current().some(entry => entry.kind === 'tool') ? 'Now answer the request, from these results.' : ''
  return yield * write(thread, 'reply', { tools: [], guided: true, instruction: guidance.join('\n') || fallback })
}

async function * perform (thread: Thread, task: Step, tools: ChatTool[]): Task<void> {
  if (task.draft) yield * write(thread, 'draft', { tools: [], guided: true, instruction: task.do })
  // A tool is absent where it has no use, as a search has none in a chat about one incident.
  const tool = tools.find(each => each.id === task.tool || each.name === task.tool)
  if (!tool) return
  const answer = yield * call(thread, narrowed(tool, task.with ?? {}), task.do)
  // Asked to go on without the result, a small model makes one up.
  if (answer.refused) throw failure(tool, answer.refused, answer.content)
}

/** For an agent with tools and no tasks that name them: first which tool, then its arguments. */
async function * choose (thread: Thread, offered: ChatTool[]): Task<void> {
  let tools = offered
  for (let count = 0; count < CHOICES_MAX && tools.length > 0 && !thread.handoff; count++) {
    const input = z.strictObject({ tool: z.enum(['none', ...tools.map(tool => tool.name)]) })
    const choice = defineTool({ name: CHOICE, description: 'Name a tool.', input, repeatable: true, run: () => ({ content: 'Noted.' }) })
    const menu = tools.map(tool => `${tool.name}: ${tool.description}`)
    const instruction = ['Tools:', ...menu, 'none: No tool is needed.', 'Which tool does the request need next?'].join('\n')
    const { answers } = yield askOf(thread, { tools: [choice], guided: true, instruction })
    const tool = tools.find(each => each.name === input.safeParse(answers[0]?.call.input).data?.tool)
    if (!tool) return
    const answer = yield * call(thread, tool, tool.description)
    if (answer.refused) throw failure(tool, answer.refused, answer.content)
    tools = tools.filter(each => each !== tool)
  }
}

const failure = ({ name, foreign }: ChatTool, code: string, why: string): Refusal =>
  new Refusal(code, `${name} failed: ${foreign ? quote(why, FAILURE_CHARACTERS_MAX) : why}`)

/** Arguments that do not fit are asked for again, until the loop has had enough. */
async function * call (thread: Thread, tool: ChatTool, purpose: string): Task<Answer> {
  const wanted = argumentsOf(tool)
  const instruction = [purpose, ...tool.options ?? [], `Give ${wanted.join(', ')} for ${tool.name}.`].join('\n')
  for (;;) {
    const { answers: [answer] } = yield wanted.length === 0
      ? { tool, input: {} }
      : askOf(thread, { tools: [tool], guided: true, instruction, outputTokensMax: ARGUMENT_TOKENS })
    if (answer && (wanted.length === 0 || !['bad_arguments', 'unknown_tool'].includes(answer.refused ?? ''))) return answer
  }
}

/** Asks until the model writes text that calls no tool. An empty reply is not kept. */
async function * write (
  thread: Thread, kind: 'reply' | 'draft', offer: { tools: ChatTool[], guided: boolean, instruction?: string }
): Task<StoredEntry | null> {
  const outputTokensMax = Math.min(REPLY_TOKENS_MAX, Math.floor(thread.turn.model.windowTokens / 8))
  const { usage } = thread.turn.budget
  for (let empty = false; ;) {
    const instruction = [offer.instruction, empty && 'Answer in words.'].filter(Boolean).join('\n')
    const tokensBefore = usage.completionTokens
    const onText = (piece: string): void => thread.write(piece)
    const { text, cut, answers } = yield askOf(thread, { ...offer, instruction, prose: true, outputTokensMax, onText })
    if (thread.handoff) return null
    if (answers.length > 0) continue
    // A server counts tokens in its last chunk, so a reply that is cut and has no count never got one.
    if (cut && text !== '' && usage.completionTokens === tokensBefore) throw new ModelFault('model_unavailable', 'The model stopped in mid-reply.')
    const entry = thread.keep(kind, { text, cut })
    if (entry) return entry
    if (empty) throw new Refusal('empty_reply', 'The model gave an empty reply twice, and neither was saved. Ask again in other words.')
    empty = true
  }
}
