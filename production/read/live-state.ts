import { HOST_TYPES, type HostState, type HostType, type JobState, type Read, type Reading } from '../model/records.ts'
import { count, localTime, optionalId, text } from './cells.ts'
import { type Query, readRows, type Row } from './database.ts'
import { readOf } from './reads.ts'
import { HOST_STATUS, selectJobs, selectQueueHead } from './statements.ts'

/** In IRIS's order: the stored number is the position. */
const STATES = ['unknown', 'running', 'stopped', 'suspended', 'troubled', 'stopped'] as const
const STOPPED = 2

/** Their times are server-local, so the rows are finished once the server's zone or offset is known. */
export async function readHosts (query: Query, items: string[]): Promise<(zone: string | number) => Read<HostState>> {
  const [hosts, details] = await Promise.all([
    readRows(query, HOST_STATUS),
    Promise.all(items.map(async item => {
      const [jobs, queue] = await Promise.all([readRows(query, selectJobs(item)), readRows(query, selectQueueHead(item))])
      return { item, jobs, queue }
    }))
  ])
  const gap = [hosts, ...details.flatMap(({ jobs, queue }) => [jobs, queue])].find(read => read.gap)?.gap
  return zone => readOf(hosts.rows.map(row => {
    const detail = details.find(({ item }) => item === text(row.Name))
    return {
      item: text(row.Name),
      type: hostTypeOf(text(row.Type)),
      status: text(row.Status),
      adapterState: text(row.AdapterState),
      lastActivity: localTime(row.LastActivity, zone),
      completed: count(row.Count),
      queued: count(row.Queue),
      queueHead: (detail?.queue.rows ?? []).map(entry => count(entry.MessageId)).filter(id => id > 0),
      jobs: (detail?.jobs.rows ?? []).map(jobOf)
    }
  }), gap)
}

/** The one that is not stopped, or else the one that started last. */
export const currentProduction = (rows: Row[]): Row | undefined =>
  rows.find(row => ![0, STOPPED].includes(Math.abs(count(row.StatusEnum)))) ??
  rows.toSorted((a, b) => text(b.LastStartTime).localeCompare(text(a.LastStartTime)))[0]

export function stateOf (rows: Row[], production: string | undefined): Reading['production'] {
  if (rows.some(row => count(row.StatusEnum) < 0)) return 'backup'
  return STATES[count(rows.find(row => text(row.Production) === production)?.StatusEnum)] ?? 'unknown'
}

const hostTypeOf = (word: string): HostType => HOST_TYPES.find((type, position) => word === `${position}` || word.toLowerCase().endsWith(type)) ?? 'unknown'

const jobOf = (row: Row): JobState =>
  ({ job: text(row.Job), status: text(row.Status), activeMessage: optionalId(row.ActiveMessage), retry: count(row.Retry) })
