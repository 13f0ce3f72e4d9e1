import { pathToFileURL } from 'node:url'
import { parentPort, workerData } from 'node:worker_threads'
import { messageOf } from '../../refusal.ts'
import type { Declared, Request, Response, SiteTool } from './site-tool.ts'

const exported: Record<string, Partial<SiteTool> | null> = await import(pathToFileURL(workerData as string).href)
const tools = new Map(Object.entries(exported).filter((entry): entry is [string, SiteTool] => typeof entry[1]?.run === 'function'))

parentPort?.postMessage([...tools].map(([name, { description = '', parameters, plain }]): Declared => ({ name, description, parameters, plain })))
parentPort?.on('message', async (request: Request) => parentPort?.postMessage(await answer(request)))

async function answer ({ name, input, state }: Request): Promise<Response> {
  try {
    const result = await tools.get(name)?.run(input, { state })
    return { content: typeof result === 'string' ? result : JSON.stringify(result ?? null), state: JSON.parse(JSON.stringify(state)) }
  } catch (error) {
    return { error: messageOf(error) }
  }
}
