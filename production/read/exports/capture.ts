import { existsSync } from 'node:fs'
import { mkdir, mkdtemp, readdir, rename, rm, rmdir, writeFile } from 'node:fs/promises'
import { dirname, join, resolve } from 'node:path'
import { noDefinitions, type Definitions } from '../../model/definitions/types.ts'
import { noIntent, type Evidence, type Intent, type Window } from '../../model/evidence.ts'
import { identityOf } from '../../model/identity.ts'
import { InputError } from '../../model/input-error.ts'
import { isUnfinished, type Gap, type Header, type Read, type Receipt } from '../../model/records.ts'
import { withSignal } from '../cancellation.ts'
import { gather, type GatherOptions } from '../gather.ts'
import type { Page, Receipts, Source } from '../source.ts'
import { isAbandoned } from './cache.ts'
import { bodyOf, fileName, TableWriter } from './capture-tables.ts'
import { MANIFEST_VERSION, type Manifest } from './manifest.ts'
import { HEADERS, IO_LOG, LOG, RULE_LOG, type Shape } from './shapes.ts'

export type CaptureOptions = ({ window: Window } | { sessionIds: number[] }) & {
  mask?<T> (value: T): T
  receipts?: Receipts
  /** Says which field identifies a message of the site's own classes. */
  intent?: Intent
  readingGapMs?: number
  pause?: GatherOptions['pause']
  signal?: AbortSignal
  onProgress? (line: string): void
}

export interface Captured { directory: string, sessions: number, masked: boolean, tables: Manifest['tables'] }

const BUILDING = '.isaiah-capture-building-'
const PAGE_ROWS = 1000
const SESSIONS_AT_ONCE = 100
const SESSIONS_TOLD = 1000
/** An old session on a busy server must not bring everything since. */
const SURROUNDING_REQUESTS_MAX = 10_000
/** Each id is a question to every probed destination. */
const RECEIPT_IDS_MAX = 200

/**
 * Writes a folder that `openExports` reads. A window takes every session that has a header in it. Sessions take what an investigation
 * of each would read: the headers and log around it, but only its own and related bodies. The folder appears whole or not at all.
 */
export async function capture (source: Source, directory: string, options: CaptureOptions): Promise<Captured> {
  const target = resolve(directory)
  const entries = await readdir(target).catch((error: NodeJS.ErrnoException) => error.code === 'ENOENT' ? [] : [error.code])
  if (entries.length > 0) throw new InputError(`${directory} is not an empty folder. Name a new one.`)
  await mkdir(dirname(target), { recursive: true })
  const abandoned = (await readdir(dirname(target))).filter(entry => entry.startsWith(BUILDING) && isAbandoned(entry))
  // Another user's cannot be removed.
  await Promise.allSettled(abandoned.map(entry => rm(join(dirname(target), entry), { recursive: true })))
  const building = await mkdtemp(join(dirname(target), `${BUILDING}${process.pid}-`))
  try {
    const manifest = await withSignal(options.signal, () => new Capture(source, building, options).write())
    await writeFile(join(building, 'capture.json'), JSON.stringify(manifest, null, 1), { mode: 0o600 })
    if (existsSync(target)) await rmdir(target)
    await rename(building, target)
    return { directory: target, sessions: manifest.sessionIds.length, masked: options.mask !== undefined, tables: manifest.tables }
  } finally {
    await rm(building, { recursive: true, force: true })
  }
}

class Capture {
  readonly #source: Source
  readonly #directory: string
  readonly #options: CaptureOptions
  readonly #mask: <T>(value: T) => T
  readonly #writer: TableWriter
  readonly #written = new Set<string>()
  readonly #gaps = new Map<string, Gap>()
  /** Each message's id, and that id as its written body spells it. */
  readonly #messageIds = new Map<string, string>()
  readonly #unfinished = new Set<number>()

  constructor (source: Source, directory: string, options: CaptureOptions) {
    this.#source = source
    this.#directory = directory
    this.#options = options
    this.#mask = options.mask ?? (value => value)
    this.#writer = new TableWriter(directory)
  }

  async write (): Promise<Manifest> {
    const [source, options] = [this.#source, this.#options]
    const gathered: Evidence[] = []
    for (const id of 'sessionIds' in options ? options.sessionIds : []) gathered.push(await this.#gather(id))
    const capturedAt = await source.now()
    const windows = 'window' in options ? [options.window] : []
    for (const { nearby } of gathered) windows.push(await this.#surroundings(nearby, capturedAt))
    const sessionIds = new Set(gathered.flatMap(({ session, related }) =>
      [...session.headers.rows, ...related.headers.rows].map(row => row.sessionId)))
    for (const window of windows) {
      const seen = await this.#table(HEADERS, page => source.headers({ ...page, window }), rows => this.#writer.headers(rows))
      if ('window' in options) for (const header of seen) sessionIds.add(header.sessionId)
      await this.#table(LOG, page => source.logs({ ...page, window }), rows => this.#writer.logs(rows))
    }
    const definitions = await source.definitions()
    const archives = JSON.stringify([definitions.productions, definitions.defaults]).includes('"ArchiveIO"')
    const ids = [...sessionIds].sort((a, b) => a - b)
    for (let start = 0; start < ids.length; start += SESSIONS_AT_ONCE) {
      if (start > 0 && start % SESSIONS_TOLD === 0) options.onProgress?.(`Captured ${start} of ${ids.length} sessions`)
      await this.#sessions(ids.slice(start, start + SESSIONS_AT_ONCE), capturedAt, archives)
    }

    const items = definitions.productions.flatMap(production => production.items.map(item => item.name))
    const [stalled] = gathered.length === 0 ? this.#unfinished : []
    const readings = await this.#readings(stalled === undefined ? gathered : [await this.#gather(stalled)], items)
    const { kind, ...origin } = await source.origin()
    const classes = [...definitions.productions, ...definitions.rules, ...definitions.transforms, ...definitions.processes]
    const { expected, corrections, ...declared } = options.intent ?? noIntent()
    return {
      isaiahCapture: MANIFEST_VERSION,
      origin,
      capturedAt,
      windows,
      sessionIds: ids,
      oldest: await source.oldest(),
      readings: this.#mask(readings),
      receipts: await this.#receipts(items, { from: windows.map(({ from }) => from).sort()[0] ?? capturedAt, to: capturedAt }),
      intent: this.#mask(declared),
      changedAt: Object.fromEntries(classes.flatMap(({ name, changedAt }) => changedAt === undefined ? [] : [[name, changedAt]])),
      definitions: options.mask ? this.#mask(definitions) : await this.#documents(definitions, classes.map(({ name }) => `${name}.cls`)),
      tables: Object.fromEntries([...new Set([...this.#writer.rows.keys(), ...this.#gaps.keys()])]
        .map(table => [table, { rows: this.#writer.rows.get(table) ?? 0, gap: this.#gaps.get(table) }]))
    }
  }

  async #gather (sessionId: number): Promise<Evidence> {
    const { intent = noIntent(), signal, readingGapMs, pause } = this.#options
    const evidence = await gather(this.#source, { sessionId, id: null, window: null }, { intent, signal, readingGapMs, pause })
    if (evidence.session.headers.rows.length === 0) throw new InputError(`There is no session ${sessionId}. It may have been purged.`)
    return evidence
  }

  /** Keeps what the investigation saw around a session, and returns the time around it that can be taken whole. */
  async #surroundings ({ window: { from }, headers, logs }: Evidence['nearby'], to: string): Promise<Window> {
    this.#writer.headers(this.#mask(this.#fresh(headers.rows)))
    this.#writer.logs(this.#mask(this.#fresh(logs.rows)))
    const { rows, gap } = await this.#source.requests({ window: { from, to }, limit: SURROUNDING_REQUESTS_MAX })
    return { from, to: gap === 'cut' ? rows.at(-1)?.created ?? to : to }
  }

  async #sessions (sessionIds: number[], to: string, archives: boolean): Promise<void> {
    const source = this.#source
    const headers = await this.#table(HEADERS, page => source.headers({ ...page, sessionIds }), rows => this.#writer.headers(rows))
    const window = { from: headers.reduce((first, row) => row.created < first ? row.created : first, to), to }
    await this.#table(LOG, page => source.logs({ ...page, sessionIds, window }), rows => this.#writer.logs(rows))
    await this.#table(RULE_LOG, page => source.ruleLogs({ ...page, sessionIds }), rows => this.#writer.ruleLogs(rows))
    const named: Array<Pick<Header, 'bodyClass' | 'bodyId'>> = [...headers]
    this.#writer.io([])
    for (const id of archives ? sessionIds : []) {
      const archived = await this.#table(IO_LOG, () => source.io(id, window), rows => this.#writer.io(rows), Infinity)
      named.push(...archived.flatMap(row => [row.input, row.output]).flatMap(ref => bodyOf(ref) ?? []))
    }
    for (const row of headers) if (isUnfinished(row)) this.#unfinished.add(row.sessionId)
    const requested = new Set(headers.filter(row => row.type === 'request').map(row => `${row.bodyClass} ${row.bodyId}`))
    for (const [className, rows] of Map.groupBy(named.filter(row => row.bodyClass !== '' && row.bodyId !== ''), row => row.bodyClass)) {
      for (const body of this.#fresh((await source.bodies(className, [...new Set(rows.map(row => row.bodyId))])).rows)) {
        const written = this.#mask(body)
        this.#writer.body(written)
        const [id, writtenId] = [body, written].map(each => identityOf(each, this.#options.intent?.messageKinds ?? []).id)
        if (id && writtenId && requested.has(`${className} ${body.id}`)) this.#messageIds.set(id, writtenId)
      }
    }
  }

  /** Reads every page, writes the rows that are new, and returns them all. */
  async #table<T extends { ref: string, id: number }> (
    { table }: Shape, read: (page: Page) => Promise<Read<T>>, write: (rows: T[]) => void, limit = PAGE_ROWS
  ): Promise<T[]> {
    const pages: T[][] = []
    for (let more = true; more;) {
      this.#options.signal?.throwIfAborted()
      const { rows, gap } = await read({ limit, afterId: pages.at(-1)?.at(-1)?.id })
      more = gap === 'cut' && rows.length >= limit
      if (gap && !more) this.#gaps.set(table, gap)
      write(this.#mask(this.#fresh(rows)))
      pages.push(rows)
    }
    return pages.flat()
  }

  #fresh<T extends { ref: string }> (rows: T[]): T[] {
    return rows.filter(({ ref }) => !this.#written.has(ref) && this.#written.add(ref))
  }

  /** Two readings some time apart are what shows a stall, so the last pair that was gathered is kept before one of every item. */
  async #readings (gathered: Evidence[], items: string[]): Promise<Manifest['readings']> {
    const earlier = gathered.findLast(each => each.readings.rows.length > 1)?.readings.rows.slice(0, 1) ?? []
    const latest = await this.#source.readings(items)
    return { ...latest, rows: [...earlier, ...latest.rows].map((reading, index) => ({ ...reading, ref: `reading:${index + 1}` })) }
  }

  async #receipts (items: string[], sent: Window): Promise<Receipt[]> {
    const { receipts, signal } = this.#options
    const rows: Receipt[] = []
    if (receipts && this.#messageIds.size > RECEIPT_IDS_MAX) {
      this.#options.onProgress?.(`Destinations are asked about the newest ${RECEIPT_IDS_MAX} messages only. Use --session for an older one.`)
    }
    for (const [id, writtenId] of [...this.#messageIds].slice(-RECEIPT_IDS_MAX)) {
      const answers = this.#mask((await receipts?.(items, id, signal, sent))?.rows ?? [])
      rows.push(...answers.map(receipt => ({ ...receipt, id: writtenId, ref: `receipt:${receipt.target}:${writtenId}` })))
    }
    return rows
  }

  /** Returns what no file can hold. */
  async #documents (definitions: Definitions, classFiles: string[]): Promise<Definitions> {
    for (const name of [...classFiles, ...definitions.schemas.map(schema => `${schema.name}.HL7`)]) {
      const document = await this.#source.document(name)
      if (document) await writeFile(join(this.#directory, fileName(name)), document.text, { mode: 0o600 })
    }
    this.#writer.settings(definitions)
    return { ...noDefinitions(), lookups: definitions.lookups.filter(table => table.entries.length === 0) }
  }
}
