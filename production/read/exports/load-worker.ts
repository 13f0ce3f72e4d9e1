import { parentPort, workerData } from 'node:worker_threads'
import { InputError } from '../../model/input-error.ts'
import type { LoadMessage, LoadRequest } from './cache.ts'
import { loadFolder } from './load.ts'

const post = (message: LoadMessage): void => parentPort?.postMessage(message)

try {
  await loadFolder(workerData as LoadRequest, line => post({ kind: 'progress', line }))
} catch (error) {
  // An error loses its class on the way to the other thread.
  if (!(error instanceof InputError)) throw error
  post({ kind: 'refused', line: error.message })
}
