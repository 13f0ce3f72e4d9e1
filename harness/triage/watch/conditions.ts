import { distinct } from '../../../production/model/plain.ts'
import type { Reading } from '../../../production/model/records.ts'
import { LIST_MAX } from '../../../production/read/statements.ts'
import { timeOf } from '../../clock.ts'
import type { Ledger } from '../../ledger/ledger.ts'
import type { IncidentKind } from '../incident.ts'
import { openCase } from '../intake.ts'
import { close } from '../progress.ts'
import { changeCase } from '../store.ts'
import { recheck } from './headers.ts'
import type { Round } from './round.ts'
import type { Pulse } from './store.ts'

/** Something that is wrong for as long as it lasts. A null title: this poll cannot tell, so it stays as it was. */
export interface Condition { kind: IncidentKind, item: string, title: string | null, errorText?: string }

/** `current` is false while headers are still unread, when silence cannot be judged. */
export async function conditionsOf (round: Round, reading: Reading, queueAgeSeconds: number, current: boolean): Promise<Condition[]> {
  const { schedule, cursor, rechecks } = round
  const nowMs = Date.parse(round.now)
  const secondsSince = (time: string): number => (nowMs - Date.parse(time)) / 1000
  const ageLimit = (item: string): number => schedule.limit(item, 'queueAgeSeconds', nowMs) ?? queueAgeSeconds
  const old = rechecks.queueHeads().filter(({ item, since }) => secondsSince(since) > ageLimit(item) && !schedule.inOutage(item, nowMs))
  const waiting = new Set((await recheck(round, old.slice(0, LIST_MAX))).map(({ id }) => id))
  const ageing = old.map(({ id, item }): Condition =>
    ({ kind: 'queue-ageing', item, title: waiting.has(id) ? `A message has waited at ${item} for more than ${spanOf(ageLimit(item))}` : null }))

  const services = reading.hosts.filter(host => host.type === 'service').map(host => host.item)
  const silent = distinct([...schedule.items, ...services]).flatMap((item): Condition[] => {
    const seconds = schedule.limit(item, 'silenceSeconds', nowMs)
    if (seconds === undefined || secondsSince(cursor.heard[item] ?? cursor.startedAt) <= seconds) return []
    // A quiet night or outage does not count against the morning.
    const excused = [nowMs, nowMs - seconds * 1000].some(atMs => schedule.inOutage(item, atMs) || !schedule.limit(item, 'silenceSeconds', atMs))
    return [{ kind: 'silent', item, title: current && !excused ? `${item} has been silent for more than ${spanOf(seconds)}` : null }]
  })
  if (!['stopped', 'suspended', 'troubled'].includes(reading.production)) return [...ageing, ...silent]
  // Every queue and interface is still, and one incident says so.
  const title = schedule.inOutage('*', nowMs) ? null : `The production is ${reading.production}`
  return [{ kind: 'stopped', item: '', title }, ...[...ageing, ...silent].map(condition => ({ ...condition, title: null }))]
}

/** Opens an incident when a condition begins, and clears it when it ends. One that a person has closed is not raised again until then. */
export function trackConditions (ledger: Ledger, connection: string, pulse: Pulse, holding: Condition[], { partial = false } = {}): void {
  const byName = new Map(holding.map(condition => [`${condition.kind} ${condition.item}`, condition]))
  for (const [name, { kind, item, title, errorText = '' }] of byName) {
    if (title === null) continue
    pulse.conditions[name] ??=
      openCase(ledger, connection, { kind, item, traits: [], title, errorText, at: timeOf(ledger.clock) }).incidentId
  }
  if (partial) return
  const ended = Object.entries(pulse.conditions).filter(([name]) => !byName.has(name))
  for (const [, incidentId] of ended) changeCase(ledger, incidentId, incident => close(ledger, incident, 'cleared'))
  pulse.conditions = Object.fromEntries(Object.entries(pulse.conditions).filter(([name]) => byName.has(name)))
}

const spanOf = (seconds: number): string => seconds < 120 ? `${seconds} seconds` : `${Math.round(seconds / 60)} minutes`
