import { copyFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { InputError } from '../../production/model/input-error.ts'
import type { ServerSettings } from '../../production/read/settings.ts'
import { configFile, connectionSettings, loadConfig, readConfig, saveConfig, type ConnectionInput } from '../config.ts'

export interface NewConnection extends Pick<ConnectionInput, 'probes' | 'expectations' | 'messageKinds'> {
  name: string
  server: ServerSettings
  model?: string
  /** Changes a connection of that name. What is not given here stays, unless it was declared for another production. */
  replace?: boolean
}

export interface Initialised {
  file: string
  name: string
  url: string
  namespace: string
  username: string
  /** The copy of the configuration as it was. */
  earlier: string | null
  privileges: Array<{ grant: string, why: string }>
  withhold: string[]
}

/** Adds a connection to the configuration. Nothing is written unless all of it is valid, and nothing is sent to the server. */
export function addConnection (home: string, { name, server: given, model, replace, ...lists }: NewConnection): Initialised {
  const file = configFile(home)
  // A file that cannot be read must not be written over.
  loadConfig(home)
  const config = readConfig(home)
  const old = Object.entries(config.connections ?? {}).find(([each]) => each === name)?.[1]
  if (old && !replace) {
    throw new InputError(`${file} already has a connection named ${name}. Give another --name, or --replace to change it.`)
  }
  if (!/^[\w-]+$/.test(name)) throw new InputError('A connection\'s name holds only letters, digits and hyphens.')
  // People paste their configuration into tickets, so a password goes into a file of its own.
  const { password, ...open } = given
  const server = password === undefined ? open : { ...open, passwordFile: join('passwords', name) }
  const same = old?.server.url === server.url && old.server.namespace.toUpperCase() === server.namespace.toUpperCase()
  const { password: _, passwordEnv, passwordFile, ...kept } = same ? old.server : {} as Partial<ServerSettings>
  const connection = {
    ...same && old,
    server: { ...kept, ...server },
    probes: lists.probes ?? (same ? old.probes : undefined) ?? [],
    expectations: lists.expectations ?? (same ? old.expectations : undefined) ?? [],
    messageKinds: lists.messageKinds ?? (same ? old.messageKinds : undefined) ?? []
  }
  const checked = connectionSettings.safeParse(connection)
  if (!checked.success) throw new InputError(z.prettifyError(checked.error))
  const earlier = old || (model && config.model?.name) ? freeName(file) : null
  if (earlier) copyFileSync(file, earlier)
  const connections = { ...config.connections, [name]: connection }
  saveConfig(home, { ...config, connections, ...model && { model: { ...config.model, name: model } } })
  if (password !== undefined) {
    mkdirSync(join(home, 'passwords'), { recursive: true, mode: 0o700 })
    writeFileSync(join(home, 'passwords', name), password, { mode: 0o600, flush: true })
  }
  const { url, namespace, username } = server
  return { file, name, url, namespace, username, earlier, ...leastPrivileges(namespace.toUpperCase()) }
}

function freeName (file: string): string {
  let number = 1
  while (existsSync(`${file}.${number}`)) number++
  return `${file}.${number}`
}

/** Current servers skip SQL privilege checks on the Atelier API, so it is the rights on databases that keep the account read-only. */
const leastPrivileges = (namespace: string): Pick<Initialised, 'privileges' | 'withhold'> => ({
  privileges: [
    { grant: '%Development:USE', why: 'to use /api/atelier' },
    { grant: '%DB_<code>:READ', why: `the database that holds the classes of ${namespace}` },
    { grant: '%DB_<data>:READ', why: `the database that holds the messages and logs of ${namespace}` },
    { grant: 'SELECT and EXECUTE', why: 'only on older servers: the tables and procedures that "isaiah doctor" reports as denied' }
  ],
  withhold: [
    'any WRITE permission',
    `the secondary database of ${namespace}, which holds the passwords of credentials`,
    'the roles %All, %Developer and %EnsRole_Operator'
  ]
})
