import { canonicalize } from 'json-canonicalize'
import { z } from 'zod'
import type { Mask } from '../access/mask.ts'
import { messageOf, Refusal } from '../refusal.ts'
import type { Budget } from './budget.ts'
import { ModelFault, type Message, type Model, type Reply, type ToolCall } from './model.ts'
import { callsOf, fitsWindow, requestFor } from './request.ts'
import type { Tool, ToolResult } from './tool.ts'

/** One request to the model: what it is shown, and what it is offered. */
export interface Ask {
  messages: Message[]
  tools: Tool[]
  /** Text with no call is an answer. Otherwise it counts as malformed. */
  prose?: boolean
  outputTokensMax?: number
  onText? (piece: string): void
}

/** A call that code makes on the model's behalf. It is checked, charged and audited like any other. */
export interface Dispatch { tool: Tool, input: unknown }

export interface Answer extends ToolResult {
  call: ToolCall
  /** Why the call was not carried out: `unknown_tool`, `bad_arguments`, `repeated`, `failed`, or the tool's own code. */
  refused?: string
}

export interface Turn {
  text: string
  /** The reply ran out of room. */
  cut: boolean
  answers: Answer[]
  /** The reply and its answers, ready to be added to a conversation. */
  messages: Message[]
}

/** A job for the loop. It yields steps and is handed each one's turn; only what a step offers varies between jobs. */
export type Task<Result> = AsyncGenerator<Ask | Dispatch, Result, Turn>

export type Halt =
  | 'cancelled' | 'time' | 'model_requests' | 'tool_dispatches' | 'input_too_large' | 'malformed' | 'repeated' | 'model_unavailable'

export type Stop<Result> = { kind: 'done', result: Result } | { kind: 'halted', reason: Halt, message: string }

export interface Loop {
  model: Model
  budget: Budget
  mask: Mask
  /** Called before the loop goes on. When it throws, so does the loop. */
  record (type: 'model_asked' | 'model_replied' | 'tool_answered', data: Record<string, unknown>): void
}

const STRIKES_MAX = 3

const HALTS: Record<Halt, string> = {
  cancelled: 'The run was cancelled.',
  time: 'The run used up its time.',
  model_requests: 'The run used up its model requests.',
  tool_dispatches: 'The run used up its tool dispatches.',
  input_too_large: 'The prompt does not fit the model\'s window, and nothing was cut from it. Raise model.windowTokens.',
  malformed: 'The model gave three unusable replies in a row.',
  repeated: 'The model kept repeating the same call.',
  model_unavailable: 'The model did not answer.'
}

interface State extends Loop { made: Set<string>, malformed: number, repeated: number }

/** The one agent loop. It always says why it stopped. */
export async function runLoop<Result> (task: Task<Result>, loop: Loop): Promise<Stop<Result>> {
  const state: State = { ...loop, made: new Set(), malformed: 0, repeated: 0 }
  const halted = (reason: Halt, message = HALTS[reason]): Stop<Result> => ({ kind: 'halted', reason, message })
  try {
    for (let step = await task.next(); ;) {
      if (step.done) return { kind: 'done', result: step.value }
      const turn = loop.budget.ended() ?? await ('tool' in step.value ? dispatch(step.value, state) : ask(step.value, state))
      if (typeof turn === 'string') return halted(turn)
      if (state.malformed >= STRIKES_MAX) return halted('malformed')
      if (state.repeated >= STRIKES_MAX) return halted('repeated')
      step = await task.next(turn)
    }
  } catch (error) {
    const ended = loop.budget.ended()
    if (ended) return halted(ended)
    if (error instanceof ModelFault) return halted(error.code, error.message)
    throw error
  }
}

async function ask (step: Ask, state: State): Promise<Turn | Halt> {
  const { model, budget } = state
  const request = requestFor(step, model, state.mask)
  if (!fitsWindow(request, model, budget.limits)) return 'input_too_large'
  if (!budget.spend('modelRequests')) return 'model_requests'
  state.record('model_asked', { offered: step.tools.map(tool => tool.name), masked: model.remote })
  const reply = await model.reply(request, budget.signal)
  budget.usage.promptTokens += reply.promptTokens
  budget.usage.completionTokens += reply.completionTokens
  const { text, calls } = callsOf(reply, step, model)
  state.record('model_replied', { reply: reply.text, cut: reply.cut, promptTokens: reply.promptTokens, completionTokens: reply.completionTokens })

  const answers: Answer[] = []
  for (const call of calls) {
    const answer = await answerCall(call, step.tools, 'model', state)
    if (typeof answer === 'string') return answer
    answers.push(answer)
  }
  const usable = answers.length === 0
    ? step.prose && text.trim() !== ''
    : answers.some(answer => answer.refused !== 'unknown_tool' && answer.refused !== 'bad_arguments')
  state.malformed = usable ? 0 : state.malformed + 1
  return { text, cut: reply.cut, answers, messages: messagesOf({ ...reply, text }, answers) }
}

async function dispatch ({ tool, input }: Dispatch, state: State): Promise<Turn | Halt> {
  const answer = await answerCall({ id: `step_${state.budget.usage.toolDispatches + 1}`, name: tool.name, input }, [tool], 'code', state)
  return typeof answer === 'string' ? answer : { text: '', cut: false, answers: [answer], messages: messagesOf({ text: '' }, [answer]) }
}

/** Every call is checked for an active run, the deadline and the budget, and is recorded whether or not it was carried out. */
async function answerCall (call: ToolCall, tools: Tool[], by: 'model' | 'code', state: State): Promise<Answer | Halt> {
  const halt = state.budget.ended() ?? (state.budget.spend('toolDispatches') ? undefined : 'tool_dispatches')
  const answer = halt ? { call, content: HALTS[halt], refused: halt } : await carryOut(call, tools, by, state)
  const { content, details, refused = null } = answer
  state.record('tool_answered', { tool: call.name, by, query: JSON.stringify(call.input), refused, content, details })
  return halt ?? answer
}

async function carryOut (call: ToolCall, tools: Tool[], by: 'model' | 'code', state: State): Promise<Answer> {
  const refuse = (refused: string, content: string): Answer => ({ call, refused, content })
  const tool = tools.find(each => each.name === call.name)
  if (!tool) return refuse('unknown_tool', `There is no such tool. You have: ${tools.map(each => each.name).join(', ')}.`)
  const input = tool.input.safeParse(call.input)
  if (!input.success) return refuse('bad_arguments', z.prettifyError(input.error))
  const signature = canonicalize([call.name, call.input])
  if (by === 'model' && !tool.repeatable && state.made.has(signature)) {
    state.repeated++
    return refuse('repeated', 'You have made this call already. Use its answer.')
  }
  state.made.add(signature)
  try {
    return { call, ...await tool.run(input.data, state.budget.signal) }
  } catch (error) {
    return refuse(error instanceof Refusal ? error.code : 'failed', messageOf(error))
  }
}

function messagesOf ({ text, thinking }: Pick<Reply, 'text' | 'thinking'>, answers: Answer[]): Message[] {
  return [
    { role: 'assistant', content: text, thinking, calls: answers.map(answer => answer.call) },
    ...answers.map(({ call, content }): Message => ({ role: 'tool', name: call.name, callId: call.id, content }))
  ]
}
