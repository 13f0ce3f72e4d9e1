import type { VNode } from 'preact'
import { useMemo, useState } from 'preact/hooks'
import type { MapItem } from '../../harness/views/production-map.ts'
import { Badge, count, type Tone } from '../parts/text.tsx'
import { hrefWith } from '../shell/address.ts'

/** As in map.css: an item's height with the space below it, and the space between columns as a share of one column. */
const ROW_PX = 74
const GUTTER = 0.3
const PROCESS_COLUMNS_MAX = 3

const nameOf = (item: MapItem): string => item.definition.name

export function Diagram ({ items }: { items: MapItem[] }): VNode {
  const columns = useMemo(() => columnsOf(items), [items])
  const [pointed, setPointed] = useState('')
  const places = new Map(columns.flatMap((column, x) =>
    column.map((item, y) => [nameOf(item), { x: x * (1 + GUTTER), y: (y + 0.43) * ROW_PX }])))
  const height = Math.max(...columns.map(column => column.length)) * ROW_PX
  const links = items.flatMap(item => item.targets.flatMap(target => {
    const [from, to] = [places.get(nameOf(item)), places.get(target)]
    if (!from || !to) return []
    const bend = Math.max(Math.abs(to.x - from.x - 1) / 2, GUTTER / 2)
    const curve = `M${from.x + 1} ${from.y}C${from.x + 1 + bend} ${from.y} ${to.x - bend} ${to.y} ${to.x} ${to.y}`
    return [<path key={`${nameOf(item)} ${target}`} d={curve} class={pointed === target || pointed === nameOf(item) ? 'lit' : ''} />]
  }))
  return (
    <div class='diagram' style={{ '--columns': columns.map(() => '1fr').join(` ${GUTTER}fr `), '--height': `${height}px` }}>
      <svg viewBox={`0 0 ${columns.length * (1 + GUTTER) - GUTTER} ${height}`} preserveAspectRatio='none' aria-hidden='true'>{links}</svg>
      {columns.map((column, index) => (
        <div key={index} style={{ '--column': index * 2 + 1 }}>
          <h3>{column[0]?.type === 'service' ? 'Services' : column[0]?.type === 'operation' ? 'Operations' : 'Processes'}</h3>
          <ul>{column.map(item => <Node key={nameOf(item)} item={item} onPoint={setPointed} />)}</ul>
        </div>
      ))}
    </div>
  )
}

/** Services, processes by their distance from a service, then operations. Each column follows the order of its senders. */
function columnsOf (items: MapItem[]): MapItem[][] {
  const byName = new Map(items.map(item => [nameOf(item), item]))
  const depths = new Map(items.filter(item => item.type === 'service').map(item => [item, 0]))
  for (const [item, depth] of depths) {
    for (const next of item.targets.flatMap(target => byName.get(target) ?? [])) if (!depths.has(next)) depths.set(next, depth + 1)
  }
  const columnOf = (item: MapItem): number => {
    if (item.type === 'service') return 0
    return item.type === 'operation' || (item.type === 'unknown' && item.targets.length === 0)
      ? PROCESS_COLUMNS_MAX + 1
      : Math.min(depths.get(item) ?? 1, PROCESS_COLUMNS_MAX)
  }
  const ordered = [...depths.keys(), ...items.filter(item => !depths.has(item))]
  return [...Map.groupBy(ordered, columnOf)].sort(([a], [b]) => a - b).map(([, column]) => column)
}

export function stateOf ({ definition, state }: MapItem): [Tone, string] {
  if (!definition.enabled) return ['plain', 'Disabled']
  if (!state) return ['plain', 'State unknown']
  return [state.status === 'OK' ? 'good' : state.status === 'Error' ? 'bad' : 'warn', state.status]
}

function Node ({ item, onPoint }: { item: MapItem, onPoint (name: string): void }): VNode {
  const name = nameOf(item)
  const [tone, state] = stateOf(item)
  const [point, leave] = [() => onPoint(name), () => onPoint('')]
  return (
    <li>
      <a
        class={`node ${tone}`} href={hrefWith({ item: name })} title={name} data-enabled={item.definition.enabled}
        onMouseEnter={point} onFocus={point} onMouseLeave={leave} onBlur={leave}
      >
        <strong>{name}</strong>
        <span class='node-state'>
          <span class='dot' />{state}
          {item.state !== null && item.state.queued > 0 && <Badge tone='warn'>{item.state.queued.toLocaleString()} queued</Badge>}
          {item.openIncidents > 0 && <Badge tone='bad'>{count(item.openIncidents, 'incident')}</Badge>}
        </span>
        {item.targets.length > 0 && <small class='sends'>Sends to {item.targets.join(', ')}</small>}
      </a>
    </li>
  )
}
