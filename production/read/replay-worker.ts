/** The entry of the thread that `replayInWorker` starts. */
import { parentPort, workerData } from 'node:worker_threads'
import { InputError } from '../model/input-error.ts'
import { replayHistory } from './replay.ts'
import type { SourceDescription, WorkerJob, WorkerNews } from './replay-thread.ts'
import type { Source } from './source.ts'

const { description, options } = workerData as WorkerJob
const tell = (news: WorkerNews): void => parentPort?.postMessage(news)
const cancelled = new AbortController()
parentPort?.once('message', () => cancelled.abort()).unref()

let source: Source | undefined
try {
  source = await open(description)
  const report = await replayHistory(source, { ...options, signal: cancelled.signal, onProgress: progress => tell({ progress }) })
  tell({ report })
} catch (error) {
  tell({ error, badInput: error instanceof InputError })
} finally {
  // Closing signs out of the server, which frees its licence slot.
  await source?.close()
}

async function open (from: SourceDescription): Promise<Source> {
  if (from.kind === 'server') return (await import('./iris.ts')).connect(from.settings)
  const { openExports } = await import('./exports/open.ts')
  return (await openExports(from.directory, {
    cacheDirectory: from.cacheDirectory, timeZone: from.timeZone, dateOrder: from.dateOrder
  })).source
}
