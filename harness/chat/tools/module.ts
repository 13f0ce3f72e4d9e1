import { once } from 'node:events'
import { extname } from 'node:path'
import { Worker } from 'node:worker_threads'
import { quote } from '../../../production/model/sensitive.ts'
import { messageOf, Refusal } from '../../refusal.ts'
import { loadState, saveState } from '../store.ts'
import { START_MS_MIN, type Surroundings, type ToolSource } from './outside.ts'
import type { Declared, Response } from './site-tool.ts'
import { inputOf } from './tool.ts'

const STATE_CHARACTERS_MAX = 1_000_000
const NO_ARGUMENTS = { type: 'object', properties: {} }

/** Runs a site's module in a worker, so that one that spins or crashes takes nothing with it, and an edit needs no restart. */
export async function openModule (source: string, file: string, { ledger, chatId, signal, timeoutMs }: Surroundings): Promise<ToolSource> {
  let running: Running | null = await start(file, signal, timeoutMs)
  const { declared } = running

  async function call (name: string, input: unknown): Promise<string> {
    const { worker, next } = running ??= await start(file, signal, timeoutMs)
    worker.postMessage({ name, input, state: loadState(ledger, chatId) })
    const response = await next<Response>(timeoutMs, `${source}/${name}`).catch(error => {
      running = null
      throw error
    })
    if ('error' in response) throw new Error(response.error)
    if (JSON.stringify(response.state).length > STATE_CHARACTERS_MAX) throw new Error('The state would pass a million characters, and was not changed.')
    saveState(ledger, chatId, response.state)
    return response.content
  }

  return {
    tool (name) {
      const tool = declared.find(each => each.name === name)
      if (!tool) throw new Refusal('unknown_tool', `${file} exports no tool ${name}. It has: ${declared.map(each => each.name).join(', ') || 'none'}.`)
      const parameters = tool.parameters ? { type: 'object', ...tool.parameters } : NO_ARGUMENTS
      const run = async (input: unknown): Promise<{ content: string }> => ({ content: await call(name, input) })
      return { name, description: tool.description, parameters, input: inputOf(parameters), foreign: tool.plain !== true, run }
    },
    close: async () => { await running?.worker.terminate() }
  }
}

interface Running {
  worker: Worker
  declared: Declared[]
  /** The worker's next message. When none comes, the worker is ended. */
  next<T> (timeoutMs: number, what: string): Promise<T>
}

async function start (file: string, signal: AbortSignal, timeoutMs: number): Promise<Running> {
  // What a module prints must not reach the command's JSON or the log.
  const worker = new Worker(new URL(`./module-worker${extname(import.meta.url)}`, import.meta.url), { workerData: file, stdout: true, stderr: true })
  worker.stdout.resume()
  worker.stderr.resume()
  const gone = new AbortController()
  worker.on('error', error => gone.abort(error)).on('exit', code => gone.abort(new Error(`it exited with code ${code}`)))

  async function next<T> (limitMs: number, what: string): Promise<T> {
    const late = AbortSignal.timeout(Math.ceil(limitMs))
    try {
      return (await once(worker, 'message', { signal: AbortSignal.any([signal, late, gone.signal]) }))[0]
    } catch (error) {
      const reason = messageOf(gone.signal.reason ?? error)
      // Not awaited: a worker that is stuck in a system call ends only when that does.
      worker.terminate().catch(() => worker.unref())
      if (late.aborted) throw new Refusal('tool_timeout', `${what} gave no answer within ${limitMs / 1000} s, and was ended.`)
      throw new Refusal('tool_unavailable', `${what} stopped: ${quote(reason, 400)}`)
    }
  }
  return { worker, next, declared: await next<Declared[]>(Math.max(timeoutMs, START_MS_MIN), file) }
}
