import type { VNode } from 'preact'
import { useMemo, useState } from 'preact/hooks'
import type { MapItem, ProductionMap as Mapped } from '../../harness/views/production-map.ts'
import { Select } from '../parts/controls.tsx'
import { Card, Page } from '../parts/layout.tsx'
import { PortalLink } from '../parts/portal.tsx'
import { Empty, Loaded } from '../parts/states.tsx'
import { Badge, count, Time, words } from '../parts/text.tsx'
import { go, href } from '../shell/address.ts'
import { about, useQuery } from '../shell/query.ts'
import { useVisit } from '../shell/visit.ts'
import type { ViewProps } from '../views.ts'
import { Diagram } from './diagram.tsx'
import { Expectations } from './expectations.tsx'
import { ItemDrawer } from './item.tsx'
import { Limits } from './limits.tsx'
import { Problems } from './problems.tsx'
import './map.css'

/** Queues and states change with no event of ours. */
const READ_EVERY_MS = 15_000

export function ProductionMap ({ path, query }: ViewProps): VNode {
  const names = useVisit().status.connections.map(({ name }) => name)
  const connection = path[0] ?? names[0]
  const map = useQuery('views.map', connection ? { connection } : null, { live: about('plan.', 'incident.'), everyMs: READ_EVERY_MS })
  if (connection === undefined) {
    return (
      <Page title='Production map'>
        <Card><Empty title='No production is connected'>Run <code>isaiah init</code>, or <a href='#/files'>bring a folder of exports</a>.</Empty></Card>
      </Page>
    )
  }
  const item = map.data?.items.find(({ definition }) => definition.name === query.get('item'))
  const options = [...new Set([...names, connection])].map((name): [string, string] => [name, name])
  return (
    <Page
      title='Production map' lead={map.data && `${map.data.origin.production} in ${map.data.origin.namespace}`}
      actions={options.length > 1 && <Select label='Production' value={connection} options={options} onChange={name => go(href(['map', name]))} />}
    >
      <Loaded query={map}>{map => <Items map={map} />}</Loaded>
      {map.data && <Problems problems={map.data.problems} />}
      {map.data && names.includes(connection) && (
        <><Expectations connection={connection} items={map.data.items} /><Limits connection={connection} items={map.data.items} /></>
      )}
      {map.data && item && <ItemDrawer map={map.data} item={item} />}
    </Page>
  )
}

function Items ({ map: { items, state, readAt, connection, origin } }: { map: Mapped }): VNode {
  const [sought, setSought] = useState('')
  const shown = useMemo(() => withNeighbours(items, sought.trim().toLowerCase()), [items, sought])
  return (
    <Card
      title='Items'
      hint={<>{count(items.length, 'item')}{readAt && <>, read at <Time at={readAt} as='clock' /></>}. Calls made in code cannot be drawn.</>}
      actions={(
        <>
          <Badge tone={state === 'running' ? 'good' : state === 'unknown' ? 'plain' : 'bad'}>{state === 'unknown' ? 'State unknown' : words(state)}</Badge>
          <PortalLink connection={connection} to='production' name={origin.production} />
          <input type='search' aria-label='Find an item' placeholder='Find an item' onInput={event => setSought(event.currentTarget.value)} />
        </>
      )}
    >
      {shown.length > 0 ? <Diagram items={shown} /> : <Empty title={items.length > 0 ? 'No item has that name or category' : 'The production’s items could not be read'} />}
    </Card>
  )
}

/** The items that fit, with all that leads to them and all that they lead to. */
function withNeighbours (items: MapItem[], sought: string): MapItem[] {
  if (sought === '') return items
  const fitting = items.filter(({ definition }) => `${definition.name} ${definition.category}`.toLowerCase().includes(sought))
  const [before, after] = [new Set(fitting), new Set(fitting)]
  for (const { definition } of before) items.filter(item => item.targets.includes(definition.name)).forEach(item => before.add(item))
  for (const { targets } of after) items.filter(item => targets.includes(item.definition.name)).forEach(item => after.add(item))
  return items.filter(item => before.has(item) || after.has(item))
}
