import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { z } from 'zod'
import { InputError } from '../production/model/input-error.ts'
import { probeSettings, serverSettings } from '../production/read/settings.ts'
import { modelSettings } from './agent/settings.ts'
import { chatSettings } from './chat/settings.ts'
import { httpSettings } from './edges/http/settings.ts'
import { toolSettings } from './iris-tools/settings.ts'
import { knowledgeSettings } from './knowledge/settings.ts'
import { retentionSettings } from './ledger/retention-settings.ts'
import { planSettings, writerSettings } from './plans/settings.ts'
import { messageOf } from './refusal.ts'
import { notificationSettings, policySettings, priceSettings, watchSettings } from './triage/settings.ts'

const name = z.string().min(1).max(220)

export const expectationSettings = z.strictObject({
  name,
  source: name.optional(),
  className: name.optional(),
  when: z.string().max(4000).optional(),
  target: name,
  withinSeconds: z.number().positive().default(300)
})

export const connectionSettings = z.strictObject({
  server: serverSettings,
  /** The URLs of the other members of a mirror set. They share the server's namespace and accounts. */
  mirrors: z.array(serverSettings.shape.url).max(15).default([]),
  writer: writerSettings.optional(),
  plans: planSettings.prefault({}),
  tools: toolSettings.prefault({}),
  probes: z.array(probeSettings).default([]),
  expectations: z.array(expectationSettings).default([]),
  messageKinds: z.array(z.strictObject({ className: name, idField: name, keyFields: z.array(name).default([]) })).default([]),
  declaredSettings: z.array(z.strictObject({ item: name, setting: name, value: z.string() })).default([]),
  processingId: z.string().optional(),
  /** The namespace's pages in the Management Portal, for links. Left out, `/csp/` and the namespace on `server.url`. */
  portalUrl: z.url({ protocol: /^https?$/ }).optional(),
  watch: watchSettings.prefault({}),
  policy: policySettings.prefault({}),
  /** Fields of the site's own message classes that hold no patient data, and so are never masked. */
  plainFields: z.array(name).default([])
})

const configSchema = z.strictObject({
  version: z.literal(1, 'this isaiah reads version 1'),
  connections: z.record(
    z.string().regex(/^(?!demo-|exports-)[\w-]{1,40}$/, 'use letters, digits and hyphens, and do not begin with demo- or exports-'),
    connectionSettings
  ).default({}),
  model: modelSettings.prefault({}),
  knowledge: knowledgeSettings.prefault({}),
  chat: chatSettings.prefault({}),
  retention: retentionSettings.prefault({}),
  notifications: notificationSettings.prefault({}),
  prices: priceSettings.optional(),
  http: httpSettings.prefault({})
})

export type Config = z.output<typeof configSchema>
export type ConfigInput = z.input<typeof configSchema>
export type Connection = z.output<typeof connectionSettings>
export type ConnectionInput = z.input<typeof connectionSettings>

export const defaultHome = (): string => resolve(process.env.ISAIAH_HOME || join(homedir(), '.isaiah'))

export const configFile = (home: string): string => join(home, 'config.json')

export function loadConfig (home: string): Config {
  return parseConfig(readConfig(home), configFile(home))
}

/** The file as it is written, without defaults filled in: the starting point of an edit. */
export function readConfig (home: string): ConfigInput {
  const file = configFile(home)
  if (!existsSync(file)) return { version: 1 }
  try {
    return JSON.parse(new TextDecoder().decode(readFileSync(file)))
  } catch (error) {
    // The parser's message quotes the text around the fault, which may be a password.
    const place = /line \d+ column \d+/.exec(messageOf(error))
    throw new InputError(error instanceof SyntaxError ? `${file} is not valid JSON${place ? ` at ${place[0]}` : ''}.` : messageOf(error))
  }
}

export function saveConfig (home: string, config: ConfigInput): void {
  const file = configFile(home)
  parseConfig(config, file)
  mkdirSync(home, { recursive: true, mode: 0o700 })
  writeFileSync(`${file}.new`, `${JSON.stringify(config, null, 2)}\n`, { mode: 0o600, flush: true })
  renameSync(`${file}.new`, file)
}

function parseConfig (config: unknown, file: string): Config {
  const parsed = configSchema.safeParse(config)
  if (!parsed.success) throw new InputError(`${file}:\n${z.prettifyError(parsed.error)}`)
  return parsed.data
}
