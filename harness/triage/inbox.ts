import type { SQLInputValue } from 'node:sqlite'
import type { Ledger } from '../ledger/ledger.ts'
import type { Service } from '../service.ts'
import { OPEN_STATUSES, type IncidentDetail, type IncidentPage, type Step, type Summary } from './incident.ts'
import { rulesOf } from './policy.ts'
import { senderAdviceFor } from './propose.ts'
import { loadCase, membersOf, shown, statesOf, timeAfter } from './store.ts'

export interface Filter {
  status?: string
  cause?: string
  kind?: string
  connection?: string
  item?: string
  owner?: string
  query?: string
  closedSince?: string
}

const OPEN = `status IN (${OPEN_STATUSES.map(status => `'${status}'`).join(', ')})`
const MINE = 'status IN (\'waiting\', \'escalated\') AND coalesce(owner, ?) = ?'
const BUCKETS = 24
/** A storm leaves a step for every resend. The first and the last tell its story. */
const STEPS_EACH_END = 100

/** Newest first. */
export function listIncidents (ledger: Ledger, filter: Filter & { limit: number, before?: string }, caller: string): IncidentPage {
  const { sql, values } = whereOf(filter, caller)
  const groups = ledger.all<IncidentPage['groups'][number]>(
    `SELECT cause, count(*) AS incidents, sum(count) AS messages FROM incidents WHERE ${sql} GROUP BY cause ORDER BY 2 DESC, cause`, ...values)
  const total = groups.reduce((sum, group) => sum + group.incidents, 0)
  const ids = ledger.all<{ id: string }>(
    `SELECT id FROM incidents WHERE ${sql} AND position < coalesce((SELECT position FROM incidents WHERE id = ?), 1 << 62)
     ORDER BY position DESC LIMIT ?`, ...values, filter.before ?? null, Math.min(total, filter.limit + 1))
  const incidents = ids.slice(0, filter.limit).map(({ id }) => shown(loadCase(ledger, id)))
  const next = ids.length > filter.limit ? incidents.at(-1)?.incidentId ?? null : null
  return { incidents, total, next, groups: groups.map(group => ({ ...group })) }
}

export function showIncident (
  { ledger, config }: Service, incidentId: string, page: { limit: number, afterId?: number } = { limit: 100 }
): IncidentDetail {
  const incident = shown(loadCase(ledger, incidentId))
  const { decision, cause, count } = incident
  const recurring = decision && count > 1 ? senderAdviceFor(cause, decision.patch) : null
  const connection = config.connections[incident.connection]
  return {
    ...incident,
    decision: decision && { ...decision, senderAdvice: decision.senderAdvice ?? recurring },
    messages: membersOf(ledger, incidentId, page).map(({ incidentId, connection, topic, waitSeconds, ...message }) =>
      ({ ...message, keyField: incident.keyField })),
    states: statesOf(ledger, incidentId),
    steps: stepsOf(ledger, incidentId),
    protectedFields: connection ? rulesOf(connection).protectedFields : []
  }
}

export function summarise (
  { ledger, config: { prices } }: Service, { hours, connection }: { hours: number, connection?: string }, caller: string
): Summary {
  const since = timeAfter(ledger, -hours * 3600)
  const count = (filter: Filter): number => {
    const { sql, values } = whereOf({ ...filter, connection }, caller)
    return ledger.get<{ count: number }>(`SELECT count(*) AS count FROM incidents WHERE ${sql}`, ...values)?.count ?? 0
  }
  const recent = 'FROM incidents WHERE openedAt >= ?1 AND connection = coalesce(?2, connection)'
  const values = [since, connection ?? null]
  const { decided = 0, modelRunsSaved = 0, modelRuns = 0, promptTokens = 0, completionTokens = 0 } = ledger.get<Record<string, number>>(
    `SELECT count(decisionSeconds) AS decided, total(iif(decisionSeconds IS NULL, 0, max(0, count - modelRuns))) AS modelRunsSaved,
       total(modelRuns) AS modelRuns, total(promptTokens) AS promptTokens, total(completionTokens) AS completionTokens ${recent}`, ...values) ?? {}
  const median = ledger.get<{ seconds: number }>(
    `SELECT decisionSeconds AS seconds ${recent} AND decisionSeconds IS NOT NULL ORDER BY 1 LIMIT 1 OFFSET ?3`, ...values, Math.floor(decided / 2))
  const bucketSeconds = hours * 3600 / BUCKETS
  const filled = new Map(ledger.all<{ bucket: number, count: number }>(
    `SELECT min(${BUCKETS - 1}, cast((unixepoch(failedAt, 'subsec') - unixepoch(?1, 'subsec')) / ?3 AS INTEGER)) AS bucket, count(*) AS count
     FROM incident_messages WHERE failedAt >= ?1 AND connection = coalesce(?2, connection) GROUP BY 1`, ...values, bucketSeconds
  ).map(row => [row.bucket, row.count]))
  return {
    open: count({ status: 'open' }),
    waitingForMe: count({ status: 'mine' }),
    escalated: count({ status: 'escalated' }),
    handledAutomatically: count({ status: 'handled', closedSince: since }),
    modelRunsSaved,
    modelRuns,
    promptTokens,
    completionTokens,
    secondsToDecision: median?.seconds ?? null,
    cost: prices
      ? {
          currency: prices.currency,
          amount: (promptTokens * prices.promptPerMillion + completionTokens * prices.completionPerMillion) / 1e6
        }
      : null,
    failures: Array.from({ length: BUCKETS }, (_, bucket) =>
      ({ from: new Date(Date.parse(since) + bucket * bucketSeconds * 1000).toISOString(), count: filled.get(bucket) ?? 0 }))
  }
}

function whereOf (filter: Filter, caller: string): { sql: string, values: SQLInputValue[] } {
  const { status, cause, closedSince } = filter
  const parts: Array<[string, ...SQLInputValue[]]> = [['1']]
  if (status === 'open') parts.push([OPEN])
  else if (status === 'closed') parts.push([`NOT ${OPEN}`])
  else if (status === 'mine') parts.push([MINE, caller, caller])
  else if (status !== undefined) parts.push(['status = ?', status])
  if (cause !== undefined) parts.push(['cause IS ?', cause === 'none' ? null : cause])
  if (closedSince !== undefined) parts.push(['closedAt >= ?', closedSince])
  for (const column of ['kind', 'connection', 'item', 'owner'] as const) {
    const value = filter[column]
    if (value !== undefined) parts.push([`${column} = ?`, value])
  }
  const query = filter.query?.trim() ?? ''
  if (query !== '') {
    const words = query.toLowerCase().split(/\s+/)
    const holdsAll = words.map(() => 'instr(words, ?)').join(' AND ')
    parts.push([`(${holdsAll} OR id IN (SELECT incidentId FROM incident_messages WHERE key = ?))`, ...words, query])
  }
  return { sql: parts.map(([sql]) => sql).join(' AND '), values: parts.flatMap(([, ...values]) => values) }
}

function stepsOf (ledger: Ledger, incidentId: string): Step[] {
  const end = (order: string): string => `SELECT * FROM (SELECT * FROM steps ORDER BY id ${order} LIMIT ${STEPS_EACH_END})`
  return ledger.all<{ time: string, actor: string, data: string }>(
    `WITH steps AS (SELECT id, time, actor, data FROM events WHERE subject = ? AND data ->> 'stage' IS NOT NULL)
     ${end('ASC')} UNION ${end('DESC')} UNION SELECT * FROM steps WHERE data ->> 'stage' = 'review' ORDER BY id`, incidentId
  ).map(({ time, actor, data }) => ({ time, actor, ...JSON.parse(data) }))
}
