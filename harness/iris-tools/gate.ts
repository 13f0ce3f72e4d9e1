import { InputError } from '../../production/model/input-error.ts'
import { Refusal } from '../refusal.ts'
import type { Service } from '../service.ts'
import { toolSettings, type ToolSettings } from './settings.ts'
import type { Needs, Visit } from './tool.ts'

/** Refuses what a connection does not allow. It looks at the configuration only, so a refused call has sent nothing. */
export function passGates (service: Service, needs: Needs, connection: string | undefined): void {
  for (const name of connection === undefined ? service.productions.names() : [connection]) {
    const { allow, dataPolicy, development } = settingsFor(service, name)
    const hint = connection === undefined ? ' Name another connection.' : ''
    const lacking = [needs.category, needs.also].find(category => category && !allow.includes(category))
    if (lacking) {
      throw new Refusal('POLICY_GATE',
        `tools.allow of ${name} does not hold "${lacking}". It holds: ${allow.join(', ') || 'nothing'}.${hint}`)
    }
    if (needs.development && !development) {
      throw new Refusal('ENV_GATE_BLOCKED', `Code writes, compiles, tests and free-form SQL need tools.development, which ${name} does not ` +
        'declare. Change a rule, lookup or setting with a plan.')
    }
    if (needs.development && dataPolicy !== 'allow') {
      throw new Refusal('DATA_POLICY_BLOCKED',
        `Code and SQL can read past any mask, so on ${name} they also need tools.dataPolicy "allow".`)
    }
    if (needs.data && dataPolicy === 'block') {
      throw new Refusal('DATA_POLICY_BLOCKED', `This call reads patient data, and tools.dataPolicy of ${name} is "block".${hint}`)
    }
  }
}

/** A namespace chooses among the connections. It never takes one's account, or its gates, to another namespace. */
export function connectionFor ({ service, connection: usual }: Visit, { connection: named, namespace, spans }: Needs): string | undefined {
  const names = service.productions.names()
  if (namespace === undefined) return named ?? usual ?? (spans && names.length > 1 ? undefined : names[0])
  const fits = (named === undefined ? names : [named])
    .filter(name => service.config.connections[name]?.server?.namespace.toUpperCase() === namespace.toUpperCase())
  const fit = fits.length === 1 ? fits[0] : fits.find(name => name === (usual ?? names[0]))
  if (fit !== undefined) return fit
  const listed = Object.entries(service.config.connections).map(([name, { server }]) => `${name} (${server.namespace})`).join(', ')
  throw new InputError(`${fits.length > 1 ? 'Several connections fit' : 'No connection fits'} that server and namespace. Give as server one of: ${listed}.`)
}

/** A folder of exports, or a connection that the ledger remembers and the configuration lacks, has the defaults. */
export const settingsFor = ({ config: { connections } }: Service, name: string | undefined): ToolSettings =>
  name !== undefined && Object.hasOwn(connections, name) ? connections[name]!.tools : toolSettings.parse({})
