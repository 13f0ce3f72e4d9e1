import { InputError } from '../../production/model/input-error.ts'
import type { Connection } from '../config.ts'
import type { Service } from '../service.ts'

/** The named connection, or else the first. A folder of exports is never watched or changed. */
export function connectionOf ({ config, productions }: Service, name = productions.names()[0]): { name: string, connection: Connection } {
  if (name === undefined) throw new InputError('No production is configured. Run "isaiah init", or try --demo.')
  const connection = Object.hasOwn(config.connections, name) ? config.connections[name] : undefined
  if (connection) return { name, connection }
  const hint = name.startsWith('demo-') ? 'Add --demo.' : `Configured: ${productions.names().join(', ') || 'none'}.`
  throw new InputError(`There is no connection named ${name}. ${hint}`)
}
