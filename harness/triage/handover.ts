import { timeOf } from '../clock.ts'
import type { Service } from '../service.ts'
import { listIncidents, summarise } from './inbox.ts'
import type { Incident, Summary, WatchStatus } from './incident.ts'
import { listInterfaces } from './interfaces.ts'
import { countFailingNotices } from './notices.ts'
import { counted, timeAfter } from './store.ts'
import { watchStatus } from './watch/status.ts'

export interface Handover { document: string, open: Incident[], closed: Incident[], summary: Summary, watch: WatchStatus[] }

const LISTED_MAX = 100

/** What the next shift must know. The document is meant to be passed on, so it is always masked. */
export function handover (service: Service, hours: number, caller: string): Handover {
  const { ledger, clock, mask } = service
  const open = listIncidents(ledger, { status: 'open', limit: LISTED_MAX }, caller)
  const closed = listIncidents(ledger, { closedSince: timeAfter(ledger, -hours * 3600), limit: LISTED_MAX }, caller)
  const summary = summarise(service, { hours }, caller)
  const watch = watchStatus(service)
  const section = (title: string, lines: string[], total = lines.length): string[] => [
    `## ${title}`, '', ...lines.length > 0 ? lines.map(line => `- ${asText(line)}`) : ['None.'], ...total > lines.length ? [`- and ${total - lines.length} more`] : [], ''
  ]
  const interfaces = watch.flatMap(({ connection }) => listInterfaces(ledger, connection).map(settings => ({ connection, ...settings })))
  const outages = interfaces.flatMap(({ connection, item, outages }) => outages.flatMap(outage =>
    'from' in outage && Date.parse(outage.to) > clock.now() && Date.parse(outage.from) < clock.now() + 86_400_000
      ? [`${connection}, ${item === '*' ? 'every interface' : item}: ${outage.from} to ${outage.to}`]
      : []))
  const failing = countFailingNotices(ledger)
  const document = [
    `# Hand-over, ${timeOf(clock).slice(0, 16).replace('T', ' ')} UTC`,
    '',
    `In the last ${counted(hours, 'hour')}, ${counted(summary.failures.reduce((sum, { count }) => sum + count, 0), 'message')} failed or went astray. ` +
      `Incidents: ${summary.open} open, of which ${summary.escalated} escalated; ${summary.handledAutomatically} handled automatically.`,
    '',
    ...section('Open', mask(open.incidents).toSorted((a, b) => Number(b.urgent) - Number(a.urgent)).map(openLine), open.total),
    ...section('Closed', mask(closed.incidents).map(closedLine), closed.total),
    ...section('Planned outages in the next day', outages),
    ...section('Watching', [
      ...mask(watch).map(({ connection, state, polledAt, problem }) => `${connection}: ${state}${polledAt ? `, last read ${polledAt}` : ''}. ${problem ?? ''}`),
      ...failing > 0 ? [`${counted(failing, 'notification')} could not be sent.`] : []
    ])
  ].join('\n')
  return { document, open: open.incidents, closed: closed.incidents, summary, watch }
}

const about = ({ incidentId, connection, title, count }: Incident): string =>
  `${incidentId} on ${connection}: ${title}${count > 0 ? ` (${counted(count, 'message')})` : ''}.`

function openLine (incident: Incident): string {
  const { status, urgent, acknowledgedBy, owner, decision } = incident
  const state = status === 'waiting' ? `Waits for approval to ${decision?.action}` : status === 'acting' ? 'Being resent' : status === 'triaging' ? 'Being triaged' : 'Escalated'
  return `${about(incident)} ${state}${urgent && acknowledgedBy === null ? ', not acknowledged' : ''}; owner: ${owner ?? 'nobody'}. ${decision?.reason ?? ''}`
}

const closedLine = (incident: Incident): string =>
  `${about(incident)} ${incident.review ? `${incident.review.outcome} by ${incident.review.by}. ${incident.review.note}` : `${incident.status}.`}`

/** An underscore inside a word, as in an item's name, is no emphasis and needs no escape. */
const asText = (line: string): string => line.trim().replace(/\s+/g, ' ').replace(/[\\`*[\]<>&~]|(?<!\w)_|_(?!\w)/g, '\\$&')
