import type { Item } from '../../production/model/definitions/types.ts'
import type { Origin } from '../../production/model/evidence.ts'
import { inspectDefinitions } from '../../production/model/inspect.ts'
import type { Problem } from '../../production/model/inspection/problem.ts'
import type { HostState, HostType, Reading } from '../../production/model/records.ts'
import { effectiveSetting, findItem, hostType, linksOf } from '../../production/model/settings.ts'
import type { Service } from '../service.ts'
import { openIncidentsByItem } from './store.ts'

export interface MapItem {
  definition: Item
  type: HostType
  targets: string[]
  ruleName: string | null
  /** Null when live state could not be read, or does not list the item. */
  state: Pick<HostState, 'status' | 'queued' | 'completed' | 'lastActivity'> | null
  openIncidents: number
}

export interface ProductionMap {
  connection: string
  origin: Origin
  state: Reading['production']
  readAt: string | null
  items: MapItem[]
  problems: Problem[]
}

export async function productionMap ({ productions, ledger }: Service, name: string | undefined): Promise<ProductionMap> {
  const { source, name: connection } = await productions.open(name)
  const [origin, definitions, readings] = await Promise.all([source.origin(), source.definitions(), source.readings([])])
  const reading = readings.rows.at(-1)
  const hosts = new Map(reading?.hosts.map(host => [host.item, host]))
  const names = new Set(definitions.productions.flatMap(production => production.items.map(item => item.name)))
  const incidents = openIncidentsByItem(ledger, connection)
  const items = [...names].map((name): MapItem => {
    const definition = findItem(definitions, name)!
    const host = hosts.get(name)
    return {
      definition,
      type: host && host.type !== 'unknown' ? host.type : hostType(definition),
      targets: linksOf(definitions, definition),
      ruleName: effectiveSetting(definitions, name, 'BusinessRuleName')?.value || null,
      state: host ? { status: host.status, queued: host.queued, completed: host.completed, lastActivity: host.lastActivity } : null,
      openIncidents: incidents.get(name) ?? 0
    }
  })
  const problems = inspectDefinitions(definitions, definitions).filter(problem => problem.severity !== 'note')
    .sort((a, b) => a.severity.localeCompare(b.severity))
  return { connection, origin, state: reading?.production ?? 'unknown', readAt: reading?.time ?? null, items, problems }
}
