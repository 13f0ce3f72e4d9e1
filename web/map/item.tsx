import type { VNode } from 'preact'
import type { MapItem, ProductionMap } from '../../harness/views/production-map.ts'
import { Drawer } from '../parts/drawer.tsx'
import { Facts, More } from '../parts/layout.tsx'
import { PortalLink } from '../parts/portal.tsx'
import { Badge, count, Prose, Time } from '../parts/text.tsx'
import { href, hrefWith } from '../shell/address.ts'
import { stateOf } from './diagram.tsx'

export function ItemDrawer ({ map: { connection, items, origin }, item }: { map: ProductionMap, item: MapItem }): VNode {
  const { definition: { name, className, poolSize, settings }, state, targets, ruleName, openIncidents } = item
  const [tone, says] = stateOf(item)
  const senders = items.filter(other => other.targets.includes(name)).map(other => other.definition.name)
  const links = (names: string[]): VNode | false =>
    names.length > 0 && <span class='row'>{names.map(each => <a key={each} href={hrefWith({ item: each })}>{each}</a>)}</span>
  const change = (query: Record<string, string>): string => href(['changes', 'new'], { connection, ...query })
  return (
    <Drawer title={name} parameter='item'>
      <Facts facts={[
        ['State', <Badge key='state' tone={tone}>{says}</Badge>],
        ['Open incidents', openIncidents > 0 && <a key='open' href={href(['inbox'], { connection, item: name })}>{count(openIncidents, 'incident')}</a>],
        ['Queued', state?.queued.toLocaleString()],
        ['Completed', state?.completed.toLocaleString()],
        ['Last active', state?.lastActivity && <Time key='active' at={state.lastActivity} as='exact' />],
        ['Class', className],
        ['Pool size', poolSize],
        ['Rule', ruleName],
        ['Receives from', links(senders)],
        ['Sends to', links(targets)]
      ]}
      />
      <div class='row'>
        {origin.kind !== 'exports' && <a class='button' href={change({ kind: 'change-setting', item: name })}>Change a setting</a>}
        {origin.kind !== 'exports' && ruleName && <a class='button' href={change({ kind: 'replace-rule', rule: ruleName })}>Edit the rule</a>}
        <PortalLink connection={connection} to='item' name={name} />
        {ruleName && <PortalLink connection={connection} to='rule' name={ruleName} />}
      </div>
      <More title={`Its own settings (${settings.length})`}>
        <Facts facts={settings.map(setting => [setting.name, <code key={setting.name}><Prose>{setting.value}</Prose></code>])} />
      </More>
    </Drawer>
  )
}
