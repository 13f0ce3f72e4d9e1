import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs'
import { z } from 'zod'
import { InputError } from '../../production/model/input-error.ts'
import { timeOf, type Clock } from '../clock.ts'
import { messageOf } from '../refusal.ts'
import { ModelFault, type Model, type ModelRequest, type Reply } from './model.ts'
import { exchangeOf } from './recording-key.ts'

const PREFIX = 'recorded:'

const heading = z.object({
  kind: z.literal('isaiah-recording'),
  version: z.literal(1),
  recordedAt: z.string(),
  model: z.object({ name: z.string(), digest: z.string().nullable(), tools: z.boolean(), remote: z.boolean(), windowTokens: z.int() })
})

const entry = z.object({
  key: z.string(),
  reply: z.object({
    text: z.string(),
    calls: z.array(z.object({ id: z.string(), name: z.string(), input: z.unknown() })),
    cut: z.boolean(),
    promptTokens: z.number(),
    completionTokens: z.number()
  })
})

type Answer = (request: ModelRequest, incident: string | null, signal: AbortSignal) => Promise<Reply>

const answers = new WeakMap<Model, Answer>()

/**
 * Ties what a model records or replays to one incident, so that another whose prompts read the same is not given its answers.
 * `incident` is asked at each request, and should hold the production and the message's own id. Any other model comes back as it is.
 */
export function forIncident (model: Model, incident: () => string): Model {
  const answer = answers.get(model)
  return answer ? modelOf(model, answer, incident) : model
}

/** The file that a model name of the form `recorded:FILE` stands for. */
export const recordingFile = (name: string | null): string | null => name?.startsWith(PREFIX) ? name.slice(PREFIX.length) : null

/** Whose recording a model name stands for, for the banner. */
export function recordingNamed (name: string | null): NonNullable<Model['recording']> | null {
  const file = recordingFile(name)
  return file === null ? null : replayingModel(file).recording ?? null
}

/** Answers from a recording, and from nothing else. Tools, the verifier, policy and timers all run live around it. */
export function replayingModel (file: string): Model {
  const { model, recordedAt, replies } = readRecording(file)
  const described = { ...model, name: `recording of ${model.name}`, recording: { model: model.name, recordedAt } }
  return modelOf(described, async (request, incident, signal) => {
    signal.throwIfAborted()
    const exchange = exchangeOf(request, incident)
    const kept = replies.get(exchange.key)
    if (!kept) {
      throw new ModelFault('model_unavailable', `The recording of ${model.name} has no answer for this incident as its records now stand. ` +
        'Use a real model, or --no-model.')
    }
    const reply = exchange.restore(kept)
    if (reply.text !== '') request.onText?.(reply.text)
    return reply
  })
}

/** Passes every request to a real model, and appends its reply to the file. Prompts are kept only as digests. */
export function recordingModel (model: Model, file: string, clock: Clock): Model {
  const { name, digest, tools, remote, windowTokens } = model
  const about = { name, digest, tools, remote, windowTokens }
  if (!existsSync(file)) {
    const first: z.input<typeof heading> = { kind: 'isaiah-recording', version: 1, recordedAt: timeOf(clock), model: about }
    usingFile(file, () => writeFileSync(file, `${JSON.stringify(first)}\n`, { flag: 'wx', mode: 0o600 }))
  }
  const kept = readRecording(file).model
  if (JSON.stringify(kept) !== JSON.stringify(about)) {
    throw new InputError(`${file} holds the answers of ${kept.name === name ? `${name} with other weights or settings` : kept.name}. Record to a new file.`)
  }
  return modelOf(model, async (request, incident, signal) => {
    const reply = await model.reply(request, signal)
    const { key, generalise } = exchangeOf(request, incident)
    appendFileSync(file, `${JSON.stringify({ key, reply: generalise({ ...reply, thinking: undefined }) })}\n`)
    return reply
  })
}

function modelOf (described: Omit<Model, 'reply'>, answer: Answer, incident?: () => string): Model {
  const model: Model = { ...described, reply: (request, signal) => answer(request, incident?.() ?? null, signal) }
  answers.set(model, answer)
  return model
}

/** Of two answers to one request the later is kept. */
function readRecording (file: string): z.output<typeof heading> & { replies: Map<string, Reply> } {
  const lines = new TextDecoder().decode(usingFile(file, () => readFileSync(file))).split('\n')
  const read = <T>(schema: z.ZodType<T>, index: number, fault: string): T => {
    try {
      return schema.parse(JSON.parse(lines[index] ?? ''))
    } catch (cause) {
      throw new InputError(`${file}:${index + 1}: ${fault}`, { cause })
    }
  }
  const first = read(heading, 0, 'this is not a recording of version 1. Set ISAIAH_RECORD to a new file to make one.')
  const entries = lines.flatMap((line, index) => index === 0 || line.trim() === '' ? [] : [read(entry, index, 'this answer is damaged. Delete the line.')])
  return { ...first, replies: new Map(entries.map(({ key, reply }) => [key, reply])) }
}

function usingFile<T> (file: string, use: () => T): T {
  try {
    return use()
  } catch (cause) {
    throw new InputError(`Cannot use the recording ${file}: ${messageOf(cause)}`, { cause })
  }
}
