import { appendEvent } from '../ledger/events.ts'
import type { Ledger } from '../ledger/ledger.ts'
import type { Risk } from '../plans/change.ts'
import { Refusal } from '../refusal.ts'
import { OPEN_STATUSES, type Incident, type IncidentMessage, type MessageState, type Step } from './incident.ts'

/** The name under which the ledger records what triage does by itself. */
export const TRIAGE = 'triage'

/** An incident with what only triage needs of it. */
export interface Case extends Incident {
  /** Equal for failures that share a cause on one item. */
  signature: string
  /** The work that is next, and when it is due. */
  stage: 'checks' | 'agent' | 'dispatch' | null
  dueMs: number | null
  /** Tries in a row at that work that came to nothing. */
  setbacks: number
  /** When its last automatic resend went. */
  sentMs: number
  /** Its timers belong to this epoch of the ledger. */
  epoch: string
  /** The last notice that was queued. */
  announced: 'started' | 'escalated' | null
  /** What a person asked for when `planId` was sealed. */
  draft: { changed: boolean, note: string, acceptRisks: Risk[], patch: IncidentMessage['patch'] } | null
}

export interface Member extends IncidentMessage {
  incidentId: string
  connection: string
  /** One header can be in several incidents: it failed, and it missed an expectation. */
  topic: string
  /** What the destination asked for with `Retry-After`. */
  waitSeconds: number
}

export const isOpen = ({ status }: Incident): boolean => (OPEN_STATUSES as readonly string[]).includes(status)

export const shown = ({ signature, stage, dueMs, setbacks, sentMs, epoch, announced, draft, ...incident }: Case): Incident => incident

export function saveCase (ledger: Ledger, incident: Case): void {
  const { incidentId, usage, decidedAt, openedAt } = incident
  ledger.transaction(() => {
    ledger.run(
      `INSERT OR REPLACE INTO incidents VALUES ((SELECT position FROM incidents WHERE id = ?1), ?1${', ?'.repeat(18)})`,
      incidentId, incident.connection, incident.signature, incident.kind, incident.item, incident.cause, incident.status, incident.owner,
      incident.count, openedAt, incident.closedAt, decidedAt === null ? null : (Date.parse(decidedAt) - Date.parse(openedAt)) / 1000,
      Number(incident.review !== null), Number(usage.modelRequests > 0), usage.promptTokens, usage.completionTokens,
      incident.stage, incident.dueMs,
      [incidentId, incident.title, incident.cause, incident.key, incident.errorText.slice(0, 300)].join(' ').toLowerCase())
    ledger.run('INSERT OR REPLACE INTO incident_records VALUES (?, ?)', incidentId, JSON.stringify(incident))
  })
}

export function loadCase (ledger: Ledger, incidentId: string): Case {
  const row = ledger.get<{ record: string }>('SELECT record FROM incident_records WHERE id = ?', incidentId)
  if (!row) throw new Refusal('not_found', 'There is no incident with that id. "isaiah incident list" shows them.')
  return JSON.parse(row.record)
}

/** Reads, changes and saves under the write lock, so that what people and other processes did meanwhile is kept. */
export function changeCase<T> (ledger: Ledger, incidentId: string, change: (incident: Case) => T): T {
  return ledger.transaction(() => {
    const incident = loadCase(ledger, incidentId)
    const result = change(incident)
    saveCase(ledger, incident)
    return result
  })
}

/** Newest first. */
export function casesLike (ledger: Ledger, signature: string, { limit = 1, reviewed = false } = {}): Case[] {
  return ledger.all<{ id: string }>(
    'SELECT id FROM incidents WHERE signature = ? AND reviewed >= ? ORDER BY position DESC LIMIT ?', signature, Number(reviewed), limit
  ).map(({ id }) => loadCase(ledger, id))
}

export function casesAt (ledger: Ledger, { connection, item }: Pick<Incident, 'connection' | 'item'>, limit: number): Case[] {
  return ledger.all<{ id: string }>('SELECT id FROM incidents WHERE connection = ? AND item = ? ORDER BY openedAt DESC LIMIT ?', connection, item, limit)
    .map(({ id }) => loadCase(ledger, id))
}

export function countOpenedSince (ledger: Ledger, connection: string, item: string, since: string): number {
  return ledger.get<{ count: number }>(
    'SELECT count(*) AS count FROM incidents WHERE connection = ? AND item = ? AND openedAt >= ?', connection, item, since)?.count ?? 0
}

export const countByStatus = (ledger: Ledger, status: Incident['status']): number =>
  ledger.get<{ count: number }>('SELECT count(*) AS count FROM incidents WHERE status = ?', status)?.count ?? 0

export function dueCases (ledger: Ledger, connections: string[]): Array<Pick<Case, 'incidentId' | 'connection' | 'item' | 'stage'>> {
  return ledger.all(
    `SELECT id AS incidentId, connection, item, stage FROM incidents INDEXED BY incidents_due
     WHERE dueMs <= ? AND connection IN (SELECT value FROM json_each(?)) ORDER BY dueMs, position LIMIT 1000`,
    ledger.clock.now(), JSON.stringify(connections))
}

export function saveMember (ledger: Ledger, member: Member): void {
  ledger.run(`INSERT OR REPLACE INTO incident_messages VALUES (?${', ?'.repeat(14)})`,
    member.incidentId, member.originalId, member.connection, member.topic, member.headerId, member.sessionId, member.key, member.failedAt,
    member.state, member.why, member.resends, member.waitSeconds, member.dueAt, member.planId, JSON.stringify(member.patch))
}

export function removeMember (ledger: Ledger, { incidentId, originalId }: Member): void {
  ledger.run('DELETE FROM incident_messages WHERE incidentId = ? AND originalId = ?', incidentId, originalId)
}

type MemberRow = Omit<Member, 'patch'> & { patch: string }
const memberOf = (row: MemberRow): Member => ({ ...row, patch: JSON.parse(row.patch) })

/** In original order. */
export function membersOf (
  ledger: Ledger, incidentId: string, { state, afterId = 0, limit = -1 }: { state?: MessageState, afterId?: number, limit?: number } = {}
): Member[] {
  return ledger.all<MemberRow>(
    `SELECT * FROM incident_messages WHERE incidentId = ? AND ${state ? 'state = ?' : '? IS NULL'} AND originalId > ? ORDER BY originalId LIMIT ?`,
    incidentId, state ?? null, afterId, limit
  ).map(memberOf)
}

export function membersIn (ledger: Ledger, connection: string, sessionIds: number[]): Member[] {
  return ledger.all<MemberRow>(
    'SELECT * FROM incident_messages WHERE connection = ? AND sessionId IN (SELECT value FROM json_each(?)) ORDER BY sessionId, headerId',
    connection, JSON.stringify(sessionIds)
  ).map(memberOf)
}

/** Where a message was filed last. */
export function latestMember (ledger: Ledger, { connection, originalId, topic }: Pick<Member, 'connection' | 'originalId' | 'topic'>): Member | undefined {
  const row = ledger.get<MemberRow>(
    'SELECT * FROM incident_messages WHERE connection = ? AND originalId = ? AND topic = ? ORDER BY failedAt DESC, headerId DESC LIMIT 1',
    connection, originalId, topic)
  return row && memberOf(row)
}

export function statesOf (ledger: Ledger, incidentId: string): Partial<Record<MessageState, number>> {
  return Object.fromEntries(ledger.all<{ state: string, count: number }>(
    'SELECT state, count(*) AS count FROM incident_messages WHERE incidentId = ? GROUP BY state', incidentId).map(row => [row.state, row.count]))
}

/** A held message with no `why` waits for approval; one with a `why` has met something that a person must judge. */
export const hasObstacle = (ledger: Ledger, incidentId: string): boolean =>
  ledger.get('SELECT 1 FROM incident_messages WHERE incidentId = ? AND state = \'held\' AND why != \'\'', incidentId) !== undefined

export function moveMembers (ledger: Ledger, incidentId: string, from: MessageState[], to: MessageState, why: string): void {
  for (const state of from) {
    ledger.run('UPDATE incident_messages SET state = ?, why = ?, dueAt = NULL WHERE incidentId = ? AND state = ?', to, why, incidentId, state)
  }
}

/** Adds a step to the incident's trace. It is also the event that tells the console. */
export function addStep (ledger: Ledger, incidentId: string, type: string, step: Omit<Step, 'time' | 'actor'>, actor = TRIAGE): void {
  appendEvent(ledger, { type: `incident.${type}`, subject: incidentId, actor, data: { ...step } })
}

export function readMark<T> (ledger: Ledger, name: string): T | undefined {
  const row = ledger.get<{ mark: string }>('SELECT mark FROM triage_marks WHERE name = ?', name)
  return row && JSON.parse(row.mark)
}

export function saveMark (ledger: Ledger, name: string, mark: unknown): void {
  ledger.run('INSERT OR REPLACE INTO triage_marks VALUES (?, ?)', name, JSON.stringify(mark))
}

export const timeAfter = (ledger: Ledger, seconds: number): string =>
  new Date(ledger.clock.now() + seconds * 1000).toISOString()

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`
