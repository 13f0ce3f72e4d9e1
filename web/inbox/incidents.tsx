import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Incident, IncidentPage } from '../../harness/triage/incident.ts'
import { Select } from '../parts/controls.tsx'
import { Card } from '../parts/layout.tsx'
import { Pager } from '../parts/pager.tsx'
import { Empty, Loaded } from '../parts/states.tsx'
import { Badge, count, Prose, Sentence, Time, type Tone } from '../parts/text.tsx'
import { go, href, hrefWith } from '../shell/address.ts'
import type { Input } from '../shell/api.ts'
import { about, useQuery } from '../shell/query.ts'
import { useVisit } from '../shell/visit.ts'

type Options = Array<[string, string]>

export const STATUSES: Record<Incident['status'], [Tone, string]> = {
  triaging: ['plain', 'Being triaged'],
  waiting: ['info', 'Waits for approval'],
  escalated: ['warn', 'Escalated'],
  acting: ['plain', 'Resending'],
  handled: ['good', 'Handled automatically'],
  resolved: ['good', 'Resolved'],
  rejected: ['plain', 'Rejected'],
  cleared: ['plain', 'Cleared']
}

const STATUS_FILTERS: Options = [
  ['open', 'Open'], ['mine', 'Waiting for me'], ['closed', 'Closed'], ['all', 'Open and closed'],
  ...Object.entries(STATUSES).map(([status, [, title]]): [string, string] => [status, title])
]
const NO_CAUSE = 'No cause proved'

export const StatusBadge = ({ status }: Pick<Incident, 'status'>): VNode => <Badge tone={STATUSES[status][0]}>{STATUSES[status][1]}</Badge>

export function Incidents ({ query }: { query: URLSearchParams }): VNode {
  // What is sought may be a patient's number, so it stays out of the address.
  const [sought, setSought] = useState('')
  const [status = 'open', cause, connection, item, owner, before] =
    ['status', 'cause', 'connection', 'item', 'owner', 'before'].map(name => query.get(name) ?? undefined)
  const filter = { status: status === 'all' ? undefined : status, cause, connection, item, owner, before, query: sought.trim() || undefined }
  const page = useQuery('incidents.list', filter as Input<'incidents.list'>, { live: about('incident.', 'run.finished', 'plan.review'), keep: true })
  const narrowed = Boolean(cause ?? connection ?? item ?? owner ?? filter.query) || status !== 'open'
  return (
    <Card title='Incidents' actions={page.data && <small role='status'>{count(page.data.total, 'incident')}</small>}>
      <div class='row filters'>
        <input
          type='search' class='grow' aria-label='Search incidents' placeholder='Search by words or a message’s id' maxLength={300}
          onInput={event => setSought(event.currentTarget.value)}
        />
        <Filters status={status} cause={cause} connection={connection} owner={owner} groups={page.data?.groups ?? []} />
        {item && <a class='button' href={hrefWith({ item: null, before: null })}>Stop showing only {item}</a>}
      </div>
      <Loaded query={page}>
        {page => (
          <>
            {page.incidents.length === 0 && (narrowed
              ? <Empty title='No incident fits'><a href={href(['inbox'], { status: 'all' })}>Look in all incidents, open and closed</a></Empty>
              : <Empty title='Nothing is open'>A message that fails or misses its target appears here within seconds.</Empty>)}
            <Groups page={page} />
            <Pager before={before} next={page.next} />
          </>
        )}
      </Loaded>
    </Card>
  )
}

interface FiltersProps { status: string, cause?: string, connection?: string, owner?: string, groups: IncidentPage['groups'] }

function Filters ({ status, cause = '', connection = '', owner = '', groups }: FiltersProps): VNode {
  const { status: { connections, caller }, names: { causes } } = useVisit()
  const operators = useQuery('operator.list', {}).data ?? []
  const set = (name: string) => (value: string) => go(hrefWith({ [name]: value, before: null }))
  const among = (any: string, names: string[]): Options => [['', any], ...[...new Set(names)].filter(Boolean).map((name): [string, string] => [name, name])]
  const titles: Record<string, string> = { ...causes, none: NO_CAUSE }
  const found = groups.map((group): [string, string] => [group.cause ?? 'none', `${titles[group.cause ?? 'none']} (${group.incidents.toLocaleString()})`])
  const chosen: Options = cause === '' || found.some(([each]) => each === cause) ? [] : [[cause, titles[cause] ?? cause]]
  return (
    <>
      <Select label='Status' value={status} options={STATUS_FILTERS} onChange={set('status')} />
      <Select label='Cause' value={cause} options={[['', 'Any cause'], ...found, ...chosen]} onChange={set('cause')} />
      <Select label='Owner' value={owner} options={among('Any owner', [caller.name, ...operators.map(each => each.name), owner])} onChange={set('owner')} />
      {connections.length > 1 && (
        <Select label='Production' value={connection} options={among('Any production', connections.map(each => each.name))} onChange={set('connection')} />
      )}
    </>
  )
}

/** The cause with the newest incident comes first. */
function Groups ({ page: { incidents, groups } }: { page: IncidentPage }): VNode {
  const { causes } = useVisit().names
  return (
    <>
      {[...Map.groupBy(incidents, incident => incident.cause)].map(([cause, same]) => {
        const all = groups.find(group => group.cause === cause)?.incidents ?? same.length
        return (
          <div key={cause} class='group'>
            <h3 class='row spread'>
              {cause ? causes[cause] : NO_CAUSE}
              {groups.length > 1 && all > same.length && <a href={hrefWith({ cause: cause ?? 'none', before: null })}>All {all.toLocaleString()}</a>}
            </h3>
            <ul>{same.map(incident => <Row key={incident.incidentId} incident={incident} />)}</ul>
          </div>
        )
      })}
    </>
  )
}

function Row ({ incident }: { incident: Incident }): VNode {
  const { incidentId, title, key, connection, count: messages, owner, lastAt, status, decision } = incident
  const urgent = incident.urgent && !incident.acknowledgedBy && !incident.closedAt
  return (
    <li>
      <a href={href(['inbox', incidentId])}>
        <span>
          <strong>{key && <><Prose>{key}</Prose>{messages > 1 && ` and ${(messages - 1).toLocaleString()} more`} · </>}<Sentence>{title}</Sentence></strong>
          <small><Sentence>{decision?.reason ?? incident.errorText}</Sentence></small>
        </span>
        <span class='row'>{urgent && <Badge tone='bad'>Urgent</Badge>}<StatusBadge status={status} /></span>
        <small>{connection}{owner && ` · ${owner}`}<br /><Time at={lastAt} /></small>
      </a>
    </li>
  )
}
