import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { pino, type Logger } from 'pino'
import { z } from 'zod'
import { signHead } from './access/audit.ts'
import { homeSecret } from './access/home-secret.ts'
import { createMask, type Mask } from './access/mask.ts'
import type { Model } from './agent/model.ts'
import { modelName, openModel } from './agent/models.ts'
import { recordingFile, recordingModel, replayingModel } from './agent/recording.ts'
import type { AgentFolder } from './chat/catalog.ts'
import { systemClock, type Clock } from './clock.ts'
import { connectionSettings, loadConfig, type Config, type ConnectionInput } from './config.ts'
import { findConnections, type ConnectFlags } from './connecting/connections.ts'
import { Ledger } from './ledger/ledger.ts'
import { Productions } from './productions.ts'
import { messageOf } from './refusal.ts'
import { SCHEMAS } from './schemas.ts'

/** What the command hands the service in place of the configured connections. Their names begin `demo-`. */
export interface Demo {
  connections: Record<string, ConnectionInput>
  examples: Array<{ title: string, id: string, connection: string }>
  /** The sessions that may be traced from the start. */
  grants?: Array<{ connection: string, session: number }>
  play (script: 'quick' | 'full' | 'follow-up'): Promise<unknown>
}

/** What every feature works with. It holds no feature's state: that lives in the ledger. */
export interface Service {
  home: string
  config: Config
  ledger: Ledger
  clock: Clock
  /** Give it fixed sentences, ids and counts. Whatever else it is given is masked. */
  log: Logger
  /** Logs an error, and the same one again only after a minute: a full disk must not be met with a flood. */
  logFailure (entry: { message: string, job?: string, route?: string }, sentence: string): void
  mask: Mask
  productions: Productions
  demo: Demo | null
  /** The example agents, when the command hands them over. */
  exampleAgents: AgentFolder | null
  /** The model that is used when none is named; null when checks investigate. */
  modelName: string | null
  /** The named model, or else the configured one; null when there is neither. */
  model (name?: string): Promise<Model | null>
  /** Aborts when the service is closing. */
  closing: AbortSignal
  /** Lets work go on after its request has been answered. `close` waits for it, and a failure is logged. */
  detach (work: Promise<unknown>): void
  /** Aborts `closing`, and leaves the ledger open for the work to record how it ended. */
  interrupt (): void
  close (): Promise<void>
}

export interface ServiceOptions {
  home: string
  demo?: Demo
  exampleAgents?: AgentFolder
  clock?: Clock
  /** A name overrides the configured model, `false` means none, and tests pass a model itself. */
  model?: string | false | Model
  logLevel?: string
  /** Given, servers are also looked for in these flags, other tools' settings and the environment. */
  connect?: ConnectFlags
}

const REPEAT_AFTER_MS = 60_000

export function openService ({ home, demo, exampleAgents, clock = systemClock, model, logLevel = 'warn', connect }: ServiceOptions): Service {
  mkdirSync(home, { recursive: true, mode: 0o700 })
  const config = loadConfig(home)
  if (demo) config.connections = z.record(z.string(), connectionSettings).parse(demo.connections)
  const found = connect && !demo ? findConnections(home, config.connections, connect) : undefined
  if (found) config.connections = found.connections
  const ledger = new Ledger(join(home, 'ledger.sqlite'), SCHEMAS, clock)
  const mask = createMask({ key: homeSecret(home, 'mask'), plainFields: Object.values(config.connections).flatMap(each => each.plainFields) })
  const log = pino({
    level: process.env.ISAIAH_LOG_LEVEL ?? logLevel,
    base: undefined,
    formatters: { log: entry => mask(entry) },
    serializers: { err: (error: unknown) => ({ message: mask((error as Partial<Error> | null)?.message ?? String(error)) }) }
  }, process.stderr)
  const closing = new AbortController()
  const productions = new Productions({ home, config, ledger, found, closing: closing.signal })
  const interrupt = (): void => closing.abort(new Error('The service is stopping.'))
  const logFailure = withoutRepeats(log)
  const detached = new Set<Promise<unknown>>()
  const defaultName = model === false ? null : typeof model === 'object' ? model.name : model ?? modelName(config.model)
  return {
    home,
    config,
    ledger,
    clock,
    log,
    logFailure,
    mask,
    productions,
    demo: demo ?? null,
    exampleAgents: exampleAgents ?? null,
    modelName: defaultName,
    closing: closing.signal,
    async model (name = defaultName ?? undefined) {
      if (typeof model === 'object') return model
      if (name === undefined) return null
      // Only whoever starts the service can name a file: to anyone else, `recorded:FILE` is a model that does not exist.
      const recorded = name === defaultName ? recordingFile(name) : null
      if (recorded !== null) return replayingModel(recorded)
      const opened = await openModel(config.model, name)
      return process.env.ISAIAH_RECORD ? recordingModel(opened, process.env.ISAIAH_RECORD, clock) : opened
    },
    detach (work) {
      const settled = work.catch(error => logFailure({ message: messageOf(error) }, 'Background work failed')).finally(() => detached.delete(settled))
      detached.add(settled)
    },
    interrupt,
    async close () {
      interrupt()
      while (detached.size > 0) await Promise.all(detached)
      await productions.close()
      try {
        signHead({ home, ledger })
      } catch (error) {
        log.warn({ message: messageOf(error) }, 'The audit\'s head could not be signed; the next command will sign it')
      }
      ledger.close()
    }
  }
}

function withoutRepeats (log: Logger): Service['logFailure'] {
  const recent = new Set<string>()
  return (entry, sentence) => {
    if (recent.has(entry.message)) return
    recent.add(entry.message)
    setTimeout(() => recent.delete(entry.message), REPEAT_AFTER_MS).unref()
    log.error(entry, sentence)
  }
}
