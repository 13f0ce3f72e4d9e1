import { join } from 'node:path'
import { noIntent, type Evidence, type Intent, type Scope } from '../production/model/evidence.ts'
import { InputError } from '../production/model/input-error.ts'
import { currentSignal, unlessAborted } from '../production/read/cancellation.ts'
import { gather } from '../production/read/gather.ts'
import type { Receipts, Source } from '../production/read/source.ts'
import type { Config, Connection } from './config.ts'
import type { Connections } from './connecting/connections.ts'
import { folderNamed, type Folder } from './ledger/folders.ts'
import type { Ledger } from './ledger/ledger.ts'
import { keptExpectations } from './triage/expectations.ts'

/** One production that can be read: a configured connection, or a folder of exports. */
export interface Production {
  name: string
  /** Null for a folder. */
  connection: Connection | null
  folder: Folder | null
  source: Source
  /** A connection of its own, so that the verifier shares nothing with the investigator. */
  verifierSource: Source
  /** The watcher's own connection, so that its load can be counted and bounded. It logs in at its first read. Not for a folder. */
  watcher?: { source: Source, sent: { statements: number } }
  receipts: Receipts
  /** For a folder, the tables that it lacks and the SQL that exports them. */
  missing: Array<{ table: string, sql: string }>
  /** Lets time pass between two readings of live state. Only a production on a virtual clock has its own. */
  pause?: (durationMs: number) => Promise<void>
  intent (): Intent
  close (): Promise<void>
}

/** Opens each production once, on first use: every login to IRIS holds a licence slot. */
export class Productions {
  readonly #home: string
  readonly #config: Config
  readonly #ledger: Ledger
  readonly #closing: AbortSignal | undefined
  readonly #open = new Map<string, Promise<Production>>()
  /** Where the connections were found, or why none can be used. */
  readonly found: Omit<Connections, 'connections'>
  /** Told how a folder's first reading is going. */
  onProgress: (line: string) => void = () => {}

  constructor (
    { home, config, ledger, found, closing }: { home: string, config: Config, ledger: Ledger, found?: Connections, closing?: AbortSignal }
  ) {
    this.#closing = closing
    this.found = found ?? { foundIn: null, problem: null }
    this.#home = home
    this.#config = config
    this.#ledger = ledger
  }

  /** The configured connections. The first is the default. */
  names (): string[] {
    return Object.keys(this.#config.connections)
  }

  async open (name = this.names()[0]): Promise<Production> {
    if (this.found.problem && !name?.startsWith('exports-')) throw new InputError(this.found.problem)
    if (name === undefined) {
      throw new InputError('No production is configured. Run "isaiah init", read exports with --from DIR, or try --demo.')
    }
    let production = this.#open.get(name)
    if (!production) {
      this.#open.set(name, production = this.#connect(name))
      production.catch(() => this.#open.delete(name))
    }
    return await unlessAborted(production, currentSignal())
  }

  /** Closes one, so that its files can be removed. */
  async forget (name: string): Promise<void> {
    const production = this.#open.get(name)
    this.#open.delete(name)
    await Promise.allSettled([production?.then(open => open.close())])
  }

  async close (): Promise<void> {
    await Promise.allSettled([...this.#open.values()].map(async production => await (await production).close()))
  }

  async #connect (name: string): Promise<Production> {
    const folder = folderNamed(this.#ledger, name)
    if (folder) return await this.#openFolder(folder)
    const connection = Object.hasOwn(this.#config.connections, name) ? this.#config.connections[name] : undefined
    if (!connection) {
      const hint = name.startsWith('demo-') ? 'Add --demo.' : `Configured: ${this.names().join(', ') || 'none'}.`
      throw new InputError(`There is no connection named ${name}. ${hint}`)
    }
    const [{ connectToPrimary }, { openProbes }] =
      await Promise.all([import('../production/read/mirror.ts'), import('../production/read/probes/index.ts')])
    const connect = () => connectToPrimary(connection.server, connection.mirrors)
    const [source, verifierSource] = [connect(), connect()]
    const watcher = connect()
    const probes = openProbes(connection.probes)
    return {
      name,
      connection,
      folder: null,
      source,
      verifierSource,
      watcher: { source: watcher, sent: watcher.sent },
      receipts: probes.receipts,
      missing: [],
      intent: () => this.#intentOf(name, connection),
      close: async () => { await Promise.all([source.close(), verifierSource.close(), watcher.close(), probes.close()]) }
    }
  }

  async #openFolder (folder: Folder): Promise<Production> {
    const { openExports } = await import('../production/read/exports/open.ts')
    const clock = { timeZone: folder.timeZone ?? undefined, dateOrder: folder.dateOrder ?? undefined }
    const options = { cacheDirectory: join(this.#home, 'exports'), signal: this.#closing, ...clock }
    const { source, receipts, missing, intent } =
      await openExports(folder.directory, { ...options, onProgress: line => this.onProgress(line) })
    const verifierSource = (await openExports(folder.directory, options)).source
    // Exports of a configured production are judged by that production's expectations.
    const { production, namespace } = await source.origin()
    const [configured, rival] = Object.entries(this.#config.connections)
      .filter(([, { server }]) => server.production ? server.production === production : server.namespace.toUpperCase() === namespace)
    return {
      name: folder.name,
      connection: null,
      folder,
      source,
      verifierSource,
      receipts,
      missing,
      intent: () => configured && !rival ? this.#intentOf(...configured) : intent,
      close: async () => { await Promise.all([source.close(), verifierSource.close()]) }
    }
  }

  #intentOf (name: string, { expectations, messageKinds, declaredSettings, processingId }: Connection): Intent {
    const kept = keptExpectations(this.#ledger, name).map(({ expectation }) => expectation)
    const declared = { messageKinds, settings: declaredSettings, processingId: processingId ?? null }
    return { ...noIntent(), ...declared, expectations: [...expectations, ...kept] }
  }
}

/** What a person adds for one incident. */
export interface Statements {
  expected?: string[]
  corrections?: Intent['corrections']
  /** A named person's word on whether a destination holds the message. */
  words?: Array<{ target: string, status: 'held' | 'absent' | 'rejected', by: string }>
}

/** Reads a scope's evidence, on the investigator's connection or on the verifier's. */
export async function readEvidence (
  production: Production, scope: Scope,
  options: { reader: 'investigator' | 'verifier', statements?: Statements, signal?: AbortSignal, reachMax?: number }
): Promise<Evidence> {
  const { expected = [], corrections = [], words = [] } = options.statements ?? {}
  const receipts: Receipts = async (targets, id, signal, sent) => {
    const probed = await production.receipts(targets, id, signal, sent)
    // A destination's own records outrank anyone's word about them.
    const answered = new Set(probed.rows.filter(row => row.status !== 'unknown').map(row => row.target))
    const spoken = words.filter(word => !answered.has(word.target))
      .map(word => ({ ...word, ref: `receipt:${word.target}:${id}`, id, copies: null, time: null, via: 'person' as const, text: '' }))
    return { ...probed, rows: [...probed.rows.filter(row => !spoken.some(word => word.target === row.target)), ...spoken] }
  }
  const source = options.reader === 'verifier' ? production.verifierSource : production.source
  const intent = { ...production.intent(), expected, corrections }
  return await gather(source, scope, { intent, receipts, signal: options.signal, reachMax: options.reachMax, pause: production.pause })
}
