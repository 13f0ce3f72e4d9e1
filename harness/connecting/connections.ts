import { resolve } from 'node:path'
import { z } from 'zod'
import { InputError } from '../../production/model/input-error.ts'
import { serverSettings, type ServerSettings } from '../../production/read/settings.ts'
import { configFile, connectionSettings, type Connection } from '../config.ts'
import { discoverServers, type Discovery, type Draft, type Surroundings } from './discovery.ts'

export interface ConnectFlags {
  connection?: string
  url?: string
  namespace?: string
  username?: string
  passwordEnv?: string
  passwordFile?: string
  caFile?: string
}

export interface Connections {
  /** The first is the default. */
  connections: Record<string, Connection>
  /** The flag, file or variable that named them. Null when nothing did. */
  foundIn: string | null
  /** Why a server that something names cannot be used. It is told only to a command that needs a production. */
  problem: string | null
  /** The connection that the flags singled out. */
  chosen?: string
}

export const thisProcess = (): Surroundings => ({ env: process.env, cwd: process.cwd() })

/**
 * The first of these that names a server supplies every connection: flags, our configuration, `.iris-agentic-dev.toml`, the `IRIS_*`
 * variables, VS Code's settings. One that is incomplete never gives way to the next, which may name another server. Nothing is sent.
 */
export function findConnections (
  home: string, configured: Record<string, Connection>, flags: ConnectFlags, surroundings = thisProcess()
): Connections {
  const own = Object.entries(configured).map(([name, connection]) => [name, withPathsFrom(home, connection)] as const)
  if (flags.url === undefined && own.length > 0) return fromConfiguration(own, flags, surroundings, configFile(home))
  try {
    const { foundIn, name, draft, others } = chosenServer(flags, surroundings)
    if (!draft) return { connections: {}, foundIn: null, problem: null }
    const [knownName, known] = own.find(([, { server }]) => sameProduction(server, draft)) ?? []
    if (knownName && known) return fromConfiguration(own, { ...flags, connection: knownName }, surroundings, configFile(home))
    const chosen = connectionSettings.parse({ server: completeServer(draft, foundIn) })
    const usable = others.flatMap(([other, server]) => {
      const parsed = connectionSettings.safeParse({ server })
      return parsed.success ? [[nameOf(other), parsed.data] as const] : []
    })
    const key = nameOf(name || labelOf(chosen.server))
    const connections = Object.fromEntries([[key, chosen], ...usable.filter(([other]) => other !== key)])
    return { connections, foundIn, problem: null, chosen: flags.connection && key }
  } catch (error) {
    if (!(error instanceof InputError) || flags.url !== undefined) throw error
    return { connections: {}, foundIn: null, problem: error.message }
  }
}

/** The server that flags or other tools' settings name, with what the flags and the environment add to it. It may be incomplete. */
export function chosenServer (
  flags: ConnectFlags, surroundings: Surroundings
): { foundIn: string, name: string, draft: Draft | null, others: Array<[string, Draft]> } {
  const found: Discovery | null = flags.url === undefined
    ? discoverServers(surroundings)
    : { foundIn: 'the flags', servers: new Map([[flags.connection ?? '', { url: flags.url }]]) }
  if (!found) return { foundIn: '', name: '', draft: null, others: [] }
  const { foundIn, servers, preferred } = found
  const names = [...servers.keys()]
  const wanted = flags.connection ?? preferred ?? (names.length === 1 ? names[0] : undefined)
  const name = names.find(each => [each, nameOf(each || labelOf(servers.get(each) ?? {}))].includes(wanted ?? '\0'))
  if (name === undefined) {
    const listed = names.map(each => each || labelOf(servers.get(each) ?? {})).join(', ')
    throw new InputError(`${foundIn} names ${listed}${wanted === undefined ? '' : `, and not ${wanted}`}. Choose one with --connection.`)
  }
  const draft = withEnvironment(withFlags(servers.get(name) ?? {}, flags, surroundings), surroundings)
  const others = [...servers].filter(([each]) => each !== name).map(([each, server]): [string, Draft] => [each || labelOf(server), server])
  return { foundIn, name, draft, others }
}

export function completeServer (draft: Draft, foundIn: string): ServerSettings {
  const lacking = [
    !draft.url && 'a URL (--url)',
    !draft.namespace && 'a namespace (--namespace or IRIS_NAMESPACE)',
    !draft.username && 'an account (--username or IRIS_USERNAME)',
    !hasSecret(draft) && 'a password (--password-env, --password-file or IRIS_PASSWORD; isaiah tries no default)'
  ].filter(Boolean)
  if (lacking.length > 0) throw new InputError(`The server from ${foundIn} lacks ${lacking.join('; ')}.`)
  const parsed = serverSettings.safeParse(draft)
  if (!parsed.success) throw new InputError(`The server from ${foundIn} cannot be used:\n${z.prettifyError(parsed.error)}`)
  return parsed.data
}

export const hasSecret = (draft: Draft): boolean => Boolean(draft.password ?? draft.passwordEnv ?? draft.passwordFile)

export const nameOf = (text: string): string => text.replace(/[^\w-]+/g, '-').replace(/^(demo|exports)-/, '$1_').slice(0, 40)

/** Runs remember their connection by name, so a server without one is named after what it is. */
function labelOf ({ url = '', namespace = '' }: Draft): string {
  const { host = '', pathname = '' } = URL.parse(url) ?? {}
  return nameOf(`${namespace}-${host}${pathname}`.toLowerCase().replace(/^-|\/+$/g, ''))
}

function fromConfiguration (
  own: Array<readonly [string, Connection]>, flags: ConnectFlags, surroundings: Surroundings, foundIn: string
): Connections {
  const [name, connection] = own.find(([each]) => each === (flags.connection ?? each)) ?? []
  if (name === undefined || !connection) return { connections: Object.fromEntries(own), foundIn, problem: null }
  const server = completeServer(withEnvironment(withFlags(connection.server, flags, surroundings), surroundings), foundIn)
  const others = Object.fromEntries(own.filter(([each]) => each !== name))
  if (sameProduction(server, connection.server)) {
    const chosen = (flags.connection ?? flags.namespace) && name
    return { connections: { [name]: { ...connection, server }, ...others }, foundIn, problem: null, chosen }
  }
  // Probes, expectations and the right to write were declared for one production, and do not follow to another.
  const elsewhere = connectionSettings.parse({ server: { ...server, production: undefined } })
  return { connections: { [labelOf(server)]: elsewhere }, foundIn: `the flags and ${foundIn}`, problem: null, chosen: labelOf(server) }
}

function withFlags (draft: Draft, flags: ConnectFlags, { cwd }: Surroundings): Draft {
  const { password, passwordEnv, passwordFile, ...rest } = draft
  const { namespace = draft.namespace, username = draft.username } = flags
  const path = (file: string | undefined) => file && resolve(cwd, file)
  const given = { passwordEnv: flags.passwordEnv, passwordFile: path(flags.passwordFile) }
  // One account's password is never offered for another: a few refusals lock an account.
  const kept = draft.username === undefined || username === draft.username ? { password, passwordEnv, passwordFile } : {}
  const whole = { ...rest, namespace, username, caFile: path(flags.caFile) ?? draft.caFile, ...hasSecret(given) ? given : kept }
  return Object.fromEntries(Object.entries(whole).filter(([, value]) => value !== undefined))
}

/** The variables fill gaps, unless they are plainly meant for another server or account. */
function withEnvironment (draft: Draft, { env }: Surroundings): Draft {
  if (env.IRIS_HOST && env.IRIS_HOST.toLowerCase() !== URL.parse(draft.url ?? '')?.hostname) return draft
  const username = draft.username ?? env.IRIS_USERNAME
  const fits = !hasSecret(draft) && env.IRIS_PASSWORD && (env.IRIS_USERNAME || username) === username
  return { ...draft, namespace: draft.namespace ?? env.IRIS_NAMESPACE, username, ...fits && { passwordEnv: 'IRIS_PASSWORD' } }
}

function sameProduction (a: Draft, b: Draft): boolean {
  const keyOf = ({ url = '', namespace = '' }: Draft) => `${URL.parse(url)?.href.replace(/\/+$/, '')} ${namespace.toUpperCase()}`
  return keyOf(a) === keyOf(b)
}

/** A relative path in the configuration starts at its folder, wherever the command is run. */
function withPathsFrom (home: string, connection: Connection): Connection {
  const anchored = <T extends object>(settings: T): T => Object.fromEntries(Object.entries(settings).map(([key, value]) =>
    [key, ['caFile', 'passwordFile', 'file', 'directory'].includes(key) ? resolve(home, value) : value])) as T
  const { server, probes, writer } = connection
  return { ...connection, server: anchored(server), probes: probes.map(anchored), ...writer && { writer: anchored(writer) } }
}
