import { quote } from '../../production/model/sensitive.ts'
import type { Decision, IncidentDetail, IncidentPage, WatchStatus } from '../../harness/triage/incident.ts'
import type { InterfaceSettings } from '../../harness/triage/settings.ts'
import { table } from '../output.ts'

const moment = (time: string): string => time.slice(0, 19).replace('T', ' ')

export function listLines ({ incidents, total, next }: IncidentPage): string[] {
  if (total === 0) return ['No incident fits. "isaiah serve" finds them; "isaiah demo --run quick" makes some.']
  return [
    ...table([['INCIDENT', 'OPENED (UTC)', 'STATUS', 'COUNT', 'FIRST', 'OWNER', 'WHAT'], ...incidents.map(each => [
      each.incidentId, moment(each.openedAt), each.status, each.count || '', each.key ?? '', each.owner ?? '', each.title
    ])]),
    ...next === null ? [] : [`${total} in all. For the next page add --before ${next}.`]
  ]
}

export function incidentLines (incident: IncidentDetail): string[] {
  const { incidentId, title, connection, status, cause, owner, errorText, decision, messages, count, steps, runId } = incident
  const indented = (rows: Array<Array<string | number>>): string[] => table(rows).map(line => `  ${line}`)
  return [
    `${incidentId}: ${title}`,
    ...indented([
      ['Status', `${status} on ${connection}${owner === null ? '' : `, owned by ${owner}`}`],
      ['Cause', `${cause ?? 'none proved'}${runId === null ? '' : ` (isaiah run show ${runId})`}`],
      ...errorText === '' ? [] : [['Error', quote(errorText, 400)]],
      ...decision ? decisionRows(decision) : []
    ]),
    ...count === 0
      ? []
      : ['', `Messages (${messages.length < count ? `${messages.length} of ` : ''}${count})`, ...indented(messages.map(message => [
          message.key ?? '', `header ${message.originalId}`, message.state, message.dueAt === null ? message.why : `not before ${moment(message.dueAt)}`
        ]))],
    '',
    'Trace',
    ...indented(steps.map(step => [moment(step.time), step.stage, step.actor, `${step.summary}${step.note ? ` ${quote(step.note, 4000)}` : ''}`])),
    ...status === 'waiting' ? ['', `Next: isaiah incident approve ${incidentId}, or reject it with --note.`] : [],
    ...status === 'escalated' ? ['', `Next: put the cause right, then isaiah incident resolve ${incidentId} --note TEXT.`] : []
  ]
}

function decisionRows (decision: Decision): string[][] {
  const { action, policy, why, reason, confidence, investigator, model, patch, senderAdvice, precedents, runbooks } = decision
  return [
    ['Decision', `${action} (${policy}), by ${investigator}${model === null ? '' : ` with ${model}`}, confidence ${confidence}. ${why}`],
    ['Reason', reason],
    ...patch.map(({ field, before, after }) => ['Patch', `${field}: ${quote(before)} to ${quote(after)}`]),
    ...senderAdvice === null ? [] : [['Sender', senderAdvice]],
    ...precedents.map(({ incidentId, outcome, by, note }) => ['Before', `${incidentId}, ${outcome} by ${by}${note && `: ${quote(note, 400)}`}`]),
    ...runbooks.map(({ title }) => ['Runbook', title])
  ]
}

export function watchLines (statuses: WatchStatus[]): string[] {
  if (statuses.length === 0) return ['No production is configured. Run "isaiah init", or add --demo.']
  return table([['CONNECTION', 'STATE', 'LAST READ (UTC)', 'HEADER', 'RECHECKS', 'STATEMENTS/POLL', '/MINUTE', 'AUTOMATIC', ''], ...statuses.map(each => [
    each.connection, each.state, moment(each.polledAt ?? ''), each.headerId, each.rechecks, each.load.statementsLastPoll,
    each.load.statementsPerMinute, each.automatic.join(',') || 'nothing', each.problem ?? ''
  ])])
}

export function interfaceLines (interfaces: Array<InterfaceSettings & { connection: string }>): string[] {
  const when = (hours: InterfaceSettings['limits'][number]['hours']): string => hours ? `${hours.days?.join(',') ?? 'daily'} ${hours.from}-${hours.to}` : 'always'
  const rows = interfaces.flatMap(({ connection, item, limits, outages, contacts }) => [
    ...limits.map(({ hours, ...limit }) => ['limit', when(hours), Object.entries(limit).map(entry => entry.join(' ')).join(', ')]),
    ...outages.map(outage => ['outage', 'hours' in outage ? when(outage.hours) : `${outage.from} to ${outage.to}`, outage.note ?? '']),
    ...contacts.map(({ hours, ...contact }) => ['contact', when(hours), Object.values(contact).join(', ')])
  ].map(row => [connection, item, ...row]))
  return rows.length === 0 ? ['No limits, outages or contacts are set.'] : table([['CONNECTION', 'ITEM', 'WHAT', 'WHEN', ''], ...rows])
}
