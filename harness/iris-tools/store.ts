import { appendEvent, readEvents } from '../ledger/events.ts'
import type { Ledger } from '../ledger/ledger.ts'

export interface Call { tool: string, connection: string | null, sessionId: string, outcome: string, durationMs: number }

export interface AuditedCall extends Call { time: string, actor: string }

export interface CallFilter { tool?: string, sessionId?: string, since?: string, until?: string, limit: number }

const SUBJECT = 'tools'
const CALLS = `FROM events WHERE subject = '${SUBJECT}' AND type = 'tool.called'`

export function recordCall (ledger: Ledger, actor: string, call: Call): void {
  appendEvent(ledger, { type: 'tool.called', subject: SUBJECT, actor, data: { ...call }, audited: true })
}

/** A note may hold patient data, so it stays out of the audit's chain, which is kept for ever. */
export function recordNote (ledger: Ledger, actor: string, about: string | undefined, tool: string, note: string): void {
  appendEvent(ledger, { type: 'tool.noted', subject: about ?? SUBJECT, actor, data: { tool, note } })
}

export const notesOn = (ledger: Ledger, subject: string): Array<{ by: string, time: string, note: string }> =>
  readEvents(ledger, { subject }).filter(({ type }) => type === 'tool.noted')
    .map(({ actor, time, data }) => ({ by: actor, time, note: String(data.note) }))

/** Newest first. */
export function listCalls (ledger: Ledger, { tool, sessionId, since, until, limit }: CallFilter): AuditedCall[] {
  return ledger.all<{ time: string, actor: string, data: string }>(
    `SELECT time, actor, data ${CALLS} AND data ->> 'tool' = coalesce(?, data ->> 'tool')
     AND data ->> 'sessionId' = coalesce(?, data ->> 'sessionId') AND time >= coalesce(?, time) AND time <= coalesce(?, time)
     ORDER BY id DESC LIMIT ?`, tool ?? null, sessionId ?? null, since ?? null, until ?? null, limit
  ).map(({ time, actor, data }) => ({ time, actor, ...JSON.parse(data) }))
}

export const countCalls = (ledger: Ledger): Array<{ tool: string, calls: number, failed: number, meanMs: number }> =>
  ledger.all<{ tool: string, calls: number, failed: number, meanMs: number }>(
    `SELECT data ->> 'tool' AS tool, count(*) AS calls, sum(data ->> 'outcome' <> 'done') AS failed,
     round(avg(data ->> 'durationMs')) AS meanMs ${CALLS} GROUP BY 1 ORDER BY 2 DESC, 1`).map(row => ({ ...row }))
