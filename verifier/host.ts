import type { Evidence } from '../production/model/evidence.ts'
import { isUnfinished, type Header, type HostState, type Reading } from '../production/model/records.ts'
import type { Truth } from '../production/model/rules/types.ts'
import { findItem } from '../production/model/settings.ts'
import { answerOf, isTrouble, type Answer, type Logged } from './answer.ts'
import { nearbyLogsOf, sessionOf } from './session.ts'

export interface HostReading extends HostState { reading: Reading }

/** An item's live state, oldest first. A snapshot from before the message arrived says nothing of it. */
export function statesOf (evidence: Evidence, item: string): HostReading[] {
  const since = sessionOf(evidence).inbound?.created ?? ''
  return evidence.readings.rows.filter(reading => reading.time >= since).toSorted((a, b) => a.time.localeCompare(b.time))
    .flatMap(reading => reading.hosts.filter(host => host.item === item).map(host => ({ ...host, reading })))
}

export const isRetrying = (state: HostState): boolean => /^retry$/i.test(state.status) || state.jobs.some(job => job.retry > 1)

/** Whether the item, or the whole production, is switched off now. Live state outranks the class, which may be out of date. */
export function isSwitchedOff (evidence: Evidence, item: string): Truth {
  const production = evidence.readings.rows.at(-1)?.production
  if (production === 'stopped' || production === 'suspended') return true
  const state = statesOf(evidence, item).at(-1)
  if (state) return /^disabled$/i.test(state.status)
  const defined = findItem(evidence.definitions, item)
  return defined ? !defined.enabled : null
}

/** Other sessions' requests to an item. */
export const othersAt = ({ nearby, scope }: Evidence, item: string): Header[] =>
  nearby.headers.rows.filter(header => header.target === item && header.type === 'request' && header.sessionId !== scope.sessionId)

/** What an item logged as going wrong outside the session. */
export const troublesOf = (evidence: Evidence, item: string): Logged[] =>
  nearbyLogsOf(evidence).filter(row => row.item === item && isTrouble(row) && (row.error.codes.length > 0 || row.error.ack !== null))

/** The failure of another message that still keeps a queued request waiting. */
export function holdingUp (evidence: Evidence, queued: Header): Answer | undefined {
  const item = queued.target
  const row = troublesOf(evidence, item).at(-1)
  if (row === undefined || isSwitchedOff(evidence, item) === true) return undefined
  const others = othersAt(evidence, item)
  if (others.some(header => header.status === 'completed' && (header.processed ?? '') >= row.time)) return undefined
  const state = statesOf(evidence, item).at(-1)
  const current = state
    ? isRetrying(state) || /^error$/i.test(state.status)
    : row.time >= queued.created || others.some(header => header.sessionId === row.sessionId && isUnfinished(header))
  return current ? answerOf(row.error, null, row) : undefined
}
