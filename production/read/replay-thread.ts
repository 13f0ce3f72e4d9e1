import { once } from 'node:events'
import { extname } from 'node:path'
import { Worker } from 'node:worker_threads'
import { InputError } from '../model/input-error.ts'
import type { HistoryOptions, HistoryReport, ReplayProgress } from './replay.ts'
import type { ServerSettings } from './settings.ts'

/** What another thread needs to open a source of its own. */
export type SourceDescription =
  | { kind: 'server', settings: ServerSettings }
  | { kind: 'exports', directory: string, cacheDirectory: string, timeZone?: string, dateOrder?: 'day-first' | 'month-first' }

export interface WorkerJob { description: SourceDescription, options: Omit<HistoryOptions, 'onProgress' | 'signal'> }

export type WorkerNews = { progress: ReplayProgress } | Ending

type Ending = { report: HistoryReport } | { error: unknown, badInput: boolean }

/** Replay's garbage is short-lived, and the default young generation would only hold more of it. */
const YOUNG_GENERATION_MB = 24

/** `replayHistory` in a thread of its own, so that the service keeps answering. It settles once the thread has closed its source. */
export async function replayInWorker (
  description: SourceDescription, { onProgress, signal, ...options }: HistoryOptions
): Promise<HistoryReport> {
  signal?.throwIfAborted()
  const worker = new Worker(new URL('./replay-worker' + extname(import.meta.url), import.meta.url), {
    workerData: { description, options } satisfies WorkerJob,
    resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB }
  })
  const cancel = (): void => worker.postMessage('cancel')
  let ending: Ending | undefined
  worker.on('message', (news: WorkerNews) => {
    if ('progress' in news) onProgress?.(news.progress)
    else ending = news
  })
  signal?.addEventListener('abort', cancel)
  try {
    await once(worker, 'exit')
  } finally {
    signal?.removeEventListener('abort', cancel)
  }
  signal?.throwIfAborted()
  if (!ending) throw new Error('The replay thread ended without a result. Try again with a smaller window.')
  if ('report' in ending) return ending.report
  throw ending.badInput ? new InputError((ending.error as Error).message) : ending.error
}
