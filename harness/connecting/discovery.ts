import { existsSync, readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { parse as parseJsonc, type ParseError } from 'jsonc-parser'
import { parse as parseToml, TomlError } from 'smol-toml'
import { z } from 'zod'
import { InputError } from '../../production/model/input-error.ts'
import type { ServerSettings } from '../../production/read/settings.ts'

export type Draft = Partial<ServerSettings>

export interface Surroundings { env: NodeJS.ProcessEnv, cwd: string }

/** A server that has no name is under the empty one. */
export interface Discovery { foundIn: string, servers: Map<string, Draft>, preferred?: string }

/** Where the tools that own these settings look when no port is given. */
const PRIVATE_WEB_SERVER_PORT = 52773

const word = z.string().optional().transform(text => text || undefined)
const port = z.coerce.number().int().min(1).max(65535).optional()
const scheme = z.enum(['http', 'https']).optional()
const account = { username: word, password: word }

const tomlServer = z.object({ host: word, web_port: port, port, web_prefix: word, scheme, namespace: word, ...account })
const tomlFile = tomlServer.extend({ container: word, instance: z.record(z.string(), tomlServer).default({}) })

const vsCodeServer = z.object({ webServer: z.object({ host: z.string(), port, scheme, pathPrefix: word }), ...account })
const vsCodeFile = z.object({
  'objectscript.conn': z.object({
    active: z.boolean().optional(), server: word, ns: word, host: word, port, https: z.boolean().optional(), pathPrefix: word, ...account
  }).optional(),
  // Keys that begin with a slash, such as `/default`, are the extension's own options.
  'intersystems.servers': z.record(z.string(), z.union([vsCodeServer, z.string(), z.boolean()])).default({})
})

/** The servers in other tools' settings. Only files and variables are read: no keychain, no container, no port. */
export function discoverServers ({ env, cwd }: Surroundings): Discovery | null {
  const workspace = env.OBJECTSCRIPT_WORKSPACE || cwd
  return fromToml(join(workspace, '.iris-agentic-dev.toml'), env) ?? fromVariables(env) ?? fromVsCode(workspace, env)
}

function fromToml (file: string, env: NodeJS.ProcessEnv): Discovery | null {
  if (!existsSync(file)) return null
  const { instance, container, ...top } = checked(tomlFile, readToml(file), file)
  const servers = new Map([['', top] as const, ...Object.entries(instance)].flatMap(([name, server]) => {
    const { host, web_port: webPort = server.port, web_prefix: prefix, namespace, username, password } = server
    return host ? [[name, { url: urlOf(server.scheme, host, webPort, prefix), namespace, username, password }] as const] : []
  }))
  if (servers.size > 0) return { foundIn: file, servers, preferred: env.IRIS_SERVER_NAME || (servers.has('') ? '' : undefined) }
  if (container && !env.IRIS_HOST) throw new InputError(`${file} names a container and no host. Add host and web_port, or use --url.`)
  return null
}

function fromVariables (env: NodeJS.ProcessEnv): Discovery | null {
  if (!env.IRIS_HOST) return null
  const foundIn = 'the IRIS_* variables'
  const given = checked(z.object({ IRIS_SCHEME: scheme, IRIS_WEB_PORT: port }),
    { IRIS_SCHEME: env.IRIS_SCHEME?.toLowerCase() || undefined, IRIS_WEB_PORT: env.IRIS_WEB_PORT || undefined }, foundIn)
  const url = urlOf(given.IRIS_SCHEME, env.IRIS_HOST, given.IRIS_WEB_PORT, env.IRIS_WEB_PREFIX)
  const passwordEnv = env.IRIS_PASSWORD ? 'IRIS_PASSWORD' : undefined
  return { foundIn, servers: new Map([['', { url, namespace: env.IRIS_NAMESPACE, username: env.IRIS_USERNAME, passwordEnv }]]) }
}

function fromVsCode (workspace: string, env: NodeJS.ProcessEnv): Discovery | null {
  const files = [join(userSettingsRoot(env), 'Code', 'User', 'settings.json'), join(workspace, '.vscode', 'settings.json')]
    .filter(file => existsSync(file) && /"(objectscript\.conn|intersystems\.servers)"/.test(readText(file)))
  const layers = files.map(file => checked(vsCodeFile, readJsonc(file), file))
  const conn = layers.map(layer => layer['objectscript.conn']).findLast(Boolean)
  const active = conn?.active === false ? undefined : conn
  const servers = new Map<string, Draft>()
  for (const [name, server] of layers.flatMap(layer => Object.entries(layer['intersystems.servers']))) {
    if (typeof server !== 'object') continue
    const { webServer: web, username, password } = server
    const namespace = name === active?.server ? active.ns : undefined
    servers.set(name, { url: urlOf(web.scheme, web.host, web.port, web.pathPrefix), namespace, username, password })
  }
  if (active?.host && !active.server) {
    const { https, host, pathPrefix, ns: namespace, username, password } = active
    servers.set('', { url: urlOf(https ? 'https' : 'http', host, active.port, pathPrefix), namespace, username, password })
  }
  if (servers.size === 0) return null
  const preferred = env.IRIS_SERVER_NAME || active?.server || (servers.has('') ? '' : undefined)
  return { foundIn: files.toReversed().join(' and '), servers, preferred }
}

function userSettingsRoot (env: NodeJS.ProcessEnv): string {
  if (env.XDG_CONFIG_HOME) return env.XDG_CONFIG_HOME
  if (process.platform === 'win32') return env.APPDATA ?? homedir()
  return process.platform === 'darwin' ? join(homedir(), 'Library', 'Application Support') : join(homedir(), '.config')
}

function urlOf (protocol = 'http', host: string, webPort = PRIVATE_WEB_SERVER_PORT, prefix = ''): string {
  const path = prefix.split('/').filter(Boolean).map(part => `/${part}`).join('')
  return `${protocol}://${/^[\da-f]*:[\da-f]*:[\da-f:]*$/i.test(host) ? `[${host}]` : host}:${webPort}${path}`
}

function checked<Schema extends z.ZodType> (schema: Schema, value: unknown, place: string): z.output<Schema> {
  const parsed = schema.safeParse(value)
  if (!parsed.success) throw new InputError(`Cannot use ${place}:\n${z.prettifyError(parsed.error)}`)
  return parsed.data
}

function readText (file: string): string {
  try {
    return new TextDecoder().decode(readFileSync(file))
  } catch (cause) {
    throw new InputError(`Cannot read ${file} (${(cause as NodeJS.ErrnoException).code}).`, { cause })
  }
}

function readToml (file: string): unknown {
  try {
    return parseToml(readText(file))
  } catch (error) {
    // The parser's message quotes the lines around the fault, which may hold a password.
    throw error instanceof TomlError ? new InputError(`${file} is not valid TOML at line ${error.line}.`) : error
  }
}

function readJsonc (file: string): unknown {
  const [text, errors] = [readText(file), [] as ParseError[]]
  const value: unknown = parseJsonc(text, errors, { allowTrailingComma: true })
  if (errors[0]) throw new InputError(`${file} is not valid JSON at line ${text.slice(0, errors[0].offset).split('\n').length}.`)
  return value
}
