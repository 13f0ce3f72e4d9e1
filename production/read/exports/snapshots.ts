import type { DatabaseSync } from 'node:sqlite'
import { HOST_TYPES, type HostState, type JobState, type Read, type Reading } from '../../model/records.ts'
import { shifted } from '../cells.ts'
import { HOSTS, JOBS, PRODUCTION_STATUS, QUEUE_ITEMS, QUEUES, type Shape } from './shapes.ts'
import { all, column, ofShape, type Staged } from './staging.ts'
import { timeIfCertain } from './times.ts'

interface HostRow extends Partial<Record<'Type' | 'Status' | 'AdapterState' | 'LastActivity' | 'ElapsedTime', string>> {
  Name: string
  Queue: number | null
  Count?: number
}

const STATES = ['unknown', 'running', 'stopped', 'suspended', 'troubled', 'stopped'] as const

/**
 * One reading for each snapshot of the hosts. A snapshot is dated by a host's last activity and the time elapsed since; one that cannot
 * be dated is taken as of the newest record, and only when it is the only one. Jobs and queues belong to the latest.
 */
export function readSnapshots (
  db: DatabaseSync, files: Staged[], clock: { server: string | number | undefined, now: string }, notes: string[]
): Read<Reading> {
  const rowsOf = <T>(shape: Shape, select: string): T[] => ofShape(files, shape).flatMap(({ name }) => all<T>(db, select.replace('%', name)))
  const queues = rowsOf<HostRow>(QUEUES, 'SELECT Name, Count AS Queue FROM %')
  const tables = ofShape(files, HOSTS).map(({ name }) => all<HostRow>(db, `SELECT * FROM ${name}`))
  const taken = (tables.length > 0 ? tables : [queues]).filter(rows => rows.length > 0)
    .map(rows => ({ rows, time: takenAt(rows, clock.server) }))
  const usable = taken.flatMap(({ rows, time }) => time === null && taken.length > 1 ? [] : [{ rows, time: time ?? clock.now }])
  if (usable.length < taken.length) notes.push('Snapshots of the hosts could not be put in order, and were not used. They need LastActivity, ElapsedTime and --time-zone.')
  if (usable.length === 0) return { rows: [], gap: 'unavailable' }

  const jobs = rowsOf<JobState & { item: string }>(JOBS,
    'SELECT Name AS item, Job AS job, coalesce(Status, \'\') AS status, nullif(ActiveMessage, 0) AS activeMessage, coalesce(Retry, 0) AS retry FROM %')
  const waiting = rowsOf<{ id: number, item: string }>(QUEUE_ITEMS,
    'SELECT ID AS id, TargetConfigName AS item FROM % AS queue JOIN "Ens.MessageHeader" ON ID = MessageId ORDER BY queue.rowid')
  const [state] = ofShape(files, PRODUCTION_STATUS).flatMap(({ name }) => column<number>(db, `SELECT StatusEnum FROM ${name} ORDER BY StatusEnum = 2`))
  const hostOf = (row: HostRow, latest: boolean): HostState => ({
    item: row.Name,
    type: HOST_TYPES.find((type, number) => row.Type === String(number) || row.Type?.toLowerCase().endsWith(type)) ?? 'unknown',
    status: row.Status ?? '',
    adapterState: row.AdapterState ?? '',
    lastActivity: timeIfCertain(row.LastActivity ?? '', clock.server),
    completed: row.Count ?? 0,
    queued: row.Queue ?? 0,
    queueHead: latest ? waiting.filter(each => each.item === row.Name).map(each => each.id) : [],
    jobs: latest ? jobs.filter(job => job.item === row.Name).map(({ item, ...job }) => job) : []
  })
  return {
    rows: usable.sort((a, b) => a.time.localeCompare(b.time)).map(({ rows, time }, index) => ({
      ref: `reading:${index + 1}`,
      time,
      production: state !== undefined && state < 0 ? 'backup' : STATES[state ?? 0] ?? 'unknown',
      hosts: rows.map(row => hostOf(row, index === usable.length - 1))
    }))
  }
}

function takenAt (rows: HostRow[], zone: string | number | undefined): string | null {
  for (const row of rows) {
    const last = timeIfCertain(row.LastActivity ?? '', zone)
    if (last !== null && /^\d{1,9}(?:\.\d+)?$/.test(row.ElapsedTime ?? '')) return shifted(last, Number(row.ElapsedTime) * 1000)
  }
  return null
}
