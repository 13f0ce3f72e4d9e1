import { hash } from 'node:crypto'
import { addAbortListener, once } from 'node:events'
import { existsSync } from 'node:fs'
import { mkdir, mkdtemp, readdir, rename, rm, stat, writeFile } from 'node:fs/promises'
import { extname, join, resolve } from 'node:path'
import { Worker } from 'node:worker_threads'
import type { Definitions } from '../../model/definitions/types.ts'
import type { Origin } from '../../model/evidence.ts'
import { InputError } from '../../model/input-error.ts'
import type { Read, Reading } from '../../model/records.ts'
import type { ClockOptions } from './clocks.ts'
import type { Manifest } from './manifest.ts'
import type { MissingTable } from './missing.ts'

export interface CacheOptions extends ClockOptions { cacheDirectory: string, signal?: AbortSignal, onProgress? (line: string): void }

export interface LoadRequest extends ClockOptions {
  directory: string
  files: Array<{ path: string, bytes: number, stamp: number[] }>
  database: string
  scratch: string
}

export interface LoadMessage { kind: 'progress' | 'refused', line: string }

/** What loading learned of a folder. It is kept in the database. */
export interface Contents {
  origin: Origin
  now: string
  definitions: Definitions
  readings: Read<Reading>
  notes: string[]
  missing: MissingTable[]
  manifest: Manifest | null
  rows: Record<string, number>
  oneSession: boolean
  wholeMinutes: boolean
  cappedLog: boolean
}

/** Raise it whenever the same files would load differently. */
const VERSION = 1
const FILES_MAX = 10_000
const DEPTH_MAX = 8
/** A smaller folder loads in less time than a thread takes to start. */
const WORKER_BYTES_MIN = 1_000_000
/** Left alone, V8 sizes its heap by the machine's memory, and lets hundreds of MB of dead rows pile up. */
const WORKER_HEAP = { maxYoungGenerationSizeMb: 24, maxOldGenerationSizeMb: 1024 }

/** The folder's database, built unless it is there. It gets its name only when it is whole, so a kill or a race leaves none half-built. */
export async function cachedDatabase (directory: string, options: CacheOptions): Promise<string> {
  const { timeZone, dateOrder } = options
  const cacheDirectory = resolve(options.cacheDirectory)
  const digest = (value: unknown): string => hash('sha256', JSON.stringify(value)).slice(0, 24)
  const files = await filesOf(directory, cacheDirectory)
  const family = digest([resolve(directory), timeZone, dateOrder])
  const name = `${family}-v${VERSION}-${digest(files)}.sqlite`
  const path = join(cacheDirectory, name)
  if (existsSync(path)) return path

  await mkdir(cacheDirectory, { recursive: true, mode: 0o700 })
  const stale = (await readdir(cacheDirectory)).filter(entry => entry.startsWith(family) ? entry !== name : isAbandoned(entry))
  // Where an open file cannot be removed, a later load removes it.
  await Promise.allSettled(stale.map(entry => rm(join(cacheDirectory, entry), { recursive: true })))
  const building = await mkdtemp(join(cacheDirectory, `building-${process.pid}-`))
  try {
    const database = join(building, name)
    await writeFile(database, '', { mode: 0o600 })
    await load({ directory, files, database, scratch: join(building, 'scratch.sqlite'), timeZone, dateOrder }, options)
    if (digest(await filesOf(directory, cacheDirectory)) !== digest(files)) {
      throw new InputError(`The files in ${directory} changed while they were read. Try again when the export has finished.`)
    }
    if (!existsSync(path)) await rename(database, path)
    return path
  } finally {
    await rm(building, { recursive: true, force: true })
  }
}

/** Removes the databases built before a time. They hold patient data, and one is built again if its folder is asked about. */
export async function expireCache (cacheDirectory: string, before: string): Promise<void> {
  const paths = existsSync(cacheDirectory) ? (await readdir(cacheDirectory)).map(entry => join(cacheDirectory, entry)) : []
  await Promise.allSettled(paths.map(async path => {
    if ((await stat(path)).mtimeMs < Date.parse(before)) await rm(path, { recursive: true })
  }))
}

async function load (request: LoadRequest, { onProgress, signal }: CacheOptions): Promise<void> {
  if (request.files.reduce((sum, { bytes }) => sum + bytes, 0) < WORKER_BYTES_MIN) {
    return await (await import('./load.ts')).loadFolder(request, line => onProgress?.(line))
  }
  signal?.throwIfAborted()
  const worker = new Worker(new URL('./load-worker' + extname(import.meta.url), import.meta.url), {
    workerData: request, execArgv: [], resourceLimits: WORKER_HEAP
  })
  const stopping = signal && addAbortListener(signal, () => { worker.terminate() })
  worker.once('exit', () => stopping?.[Symbol.dispose]())
  let refusal: string | undefined
  worker.on('message', ({ kind, line }: LoadMessage) => kind === 'progress' ? onProgress?.(line) : (refusal = line))
  const [code] = await once(worker, 'exit').catch((cause: Error) => {
    throw new Error(`Could not load ${request.directory}: ${cause.message}. Loading needs twice the exports' size free on disk.`, { cause })
  })
  signal?.throwIfAborted()
  if (refusal !== undefined) throw new InputError(refusal)
  if (code !== 0) throw new Error(`Loading ${request.directory} was stopped. Try again.`)
}

async function filesOf (root: string, cacheDirectory: string): Promise<LoadRequest['files']> {
  if (!(await stat(root).catch(() => undefined))?.isDirectory()) throw new InputError(`${root} is not a folder.`)
  const files: LoadRequest['files'] = []
  const visit = async (directory: string, depth: number): Promise<void> => {
    // Hidden files, and the lock files of an open spreadsheet, come and go.
    const entries = (await readdir(directory, { withFileTypes: true })).filter(entry => !/^(?:\.|~\$|__MACOSX$)/.test(entry.name))
    for (const entry of entries.sort((a, b) => a.name < b.name ? -1 : 1)) {
      const path = resolve(directory, entry.name)
      if (entry.isDirectory() && depth < DEPTH_MAX && path !== cacheDirectory) await visit(path, depth + 1)
      const found = entry.isDirectory() || !existsSync(path) ? undefined : await stat(path)
      if (found?.isFile()) files.push({ path, bytes: found.size, stamp: [found.mtimeMs, found.ctimeMs, found.ino] })
      if (files.length > FILES_MAX) throw new InputError(`${root} holds more than 10,000 files. Put the exports in a folder of their own.`)
    }
  }
  await visit(root, 0)
  return files
}

/** A build whose process is gone. It holds patient data, so it must not stay. */
export function isAbandoned (entry: string): boolean {
  const pid = /building-(\d+)-\w+$/.exec(entry)?.[1]
  try {
    return pid !== undefined && !process.kill(Number(pid), 0)
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH'
  }
}
