import type { Expectation } from '../../../production/model/evidence.ts'
import { identityOf, idFieldOf } from '../../../production/model/identity.ts'
import { distinct } from '../../../production/model/plain.ts'
import { bodyRef, isUnfinished, type Header, type LogRow, type RuleLogRow } from '../../../production/model/records.ts'
import { isTrial } from '../../../production/model/replay.ts'
import { bodiesOf } from '../../../production/read/bodies.ts'
import { shifted } from '../../../production/read/cells.ts'
import { LIST_MAX } from '../../../production/read/statements.ts'
import { isResend } from '../../../verifier/session.ts'
import { fileSightings, noteResent } from '../intake.ts'
import type { Sighting } from '../sighting.ts'
import { readConditions, unreached, type Applies } from './expected.ts'
import { failuresIn, originalOf, type Session } from './failures.ts'
import { ROUTING_GRACE_MS } from './headers.ts'
import { hasFailed, type Round } from './round.ts'
import type { Suspect } from './store.ts'

const HEADERS_MAX = 8000
const LOG_ROWS_MAX = 8000
const LOG_MARGIN_MS = 2000
const OUTAGE_RECHECK_MS = 60_000

/** Reads the sessions that are due, a page at a time, and files what they show. */
export async function examineDue (round: Round): Promise<void> {
  for (;;) {
    const due = round.rechecks.dueSessions(round.now, LIST_MAX)
    if (due.length === 0 || !round.mayUse(0.85)) return
    await examine(round, due)
  }
}

/** A handful of statements for up to a page of sessions. Gives the incidents that they were filed under. */
export async function examine (round: Round, suspects: Suspect[]): Promise<string[]> {
  const { ledger, connection, source, rechecks, rules, intent } = round
  const read = await source.headers({ sessionIds: suspects.map(({ id }) => id), limit: HEADERS_MAX })
  if (read.gap === 'cut' && suspects.length > 1) {
    const half = Math.ceil(suspects.length / 2)
    return [...await examine(round, suspects.slice(0, half)), ...await examine(round, suspects.slice(half))]
  }
  const headers = Map.groupBy(round.rowsOf(read, 'message headers'), header => header.sessionId)
  const bare = suspects.map(({ id, logged }) => {
    const own = headers.get(id)?.some(isTrial) ? [] : headers.get(id) ?? []
    const requests = own.filter(header => header.type === 'request' && header.target !== 'Ens.Alert')
    const troubled = requests.filter(header => hasFailed(header) || (logged === 1 && header.targetType === 'operation' && header.status === 'completed'))
    return { id, logged, headers: own, requests, troubled, deadEnd: deadEndOf(round, requests), unmet: unmetIn(round, id, requests) }
  })
  const inbound = bare.filter(({ deadEnd, unmet }) => deadEnd ?? unmet.some(({ dueAt }) => dueAt <= round.now))
    .flatMap(({ requests }) => requests[0] ?? [])
  const troubled = bare.flatMap(session => session.troubled)
  const [bodies, logs, ruleLogs, applies] = await Promise.all([
    bodiesOf(source, [...troubled, ...inbound]),
    readTrouble(round, troubled),
    source.ruleLogs({ sessionIds: bare.filter(({ deadEnd }) => deadEnd).map(({ id }) => id), limit: LOG_ROWS_MAX }),
    readConditions(round, intent.expectations.some(({ when }) => when !== undefined) ? inbound : [])
  ])
  const byRef = new Map(bodies.rows.map(body => [body.ref, body]))
  const bodyOf: Session['bodyOf'] = header => byRef.get(bodyRef(header.bodyClass, header.bodyId))

  return ledger.transaction(() => {
    const sightings = bare.flatMap(({ deadEnd, unmet, logged, ...rest }) => {
      const session: Session = { ...rest, logs: logs.get(rest.id) ?? [], bodyOf }
      rechecks.dropSession(session.id)
      // The error is logged before the header is marked, so a refusal that will be completed is not yet to be seen.
      const justLogged = logged === 1 && suspects.some(({ id, dueAt }) => id === session.id && shifted(dueAt, LOG_MARGIN_MS) > round.now)
      if (justLogged && session.requests.some(isUnfinished)) rechecks.suspect(session.id, shifted(round.now, 2 * LOG_MARGIN_MS), true)
      for (const resend of session.requests.filter(header => isResend(header) && header.status === 'completed')) {
        noteResent(ledger, connection, { originalId: originalOf(resend), headerId: resend.id }, rules)
      }
      const unrouted = deadEnd ? unroutedIn(round, session, deadEnd, ruleLogs.rows) : []
      const astray = unrouted.length > 0 ? unrouted : missedIn(round, session, unmet, applies)
      return [...failuresIn(session, intent.messageKinds, rules), ...astray]
    })
    return fileSightings(ledger, connection, sightings.toSorted((a, b) => (a.message?.headerId ?? 0) - (b.message?.headerId ?? 0)), rules)
  })
}

async function readTrouble (round: Round, headers: Header[]): Promise<Map<number | null, LogRow[]>> {
  const times = headers.flatMap(({ created, processed }) => [created, processed ?? round.now]).sort()
  const [from, to] = [times[0], times.at(-1)]
  if (from === undefined || to === undefined) return new Map()
  const read = await round.source.logs({
    sessionIds: distinct(headers.map(header => header.sessionId)),
    items: distinct(headers.map(header => header.target)),
    types: ['error', 'warning'],
    window: { from: shifted(from, -LOG_MARGIN_MS), to: shifted(to, LOG_MARGIN_MS) },
    limit: LOG_ROWS_MAX,
    newestFirst: true
  })
  return Map.groupBy(round.rowsOf(read, 'event log').toReversed(), row => row.sessionId)
}

/** The router at which a session ended, when it reached no operation and raised no error. */
function deadEndOf ({ cursor, schedule, now }: Round, requests: Header[]): Header | undefined {
  if (requests.some(header => header.targetType === 'operation' || header.status !== 'completed')) return undefined
  const ends = requests.filter(header => !requests.some(other => other.source === header.target))
  const allowed = (header: Header): boolean => schedule.limit(header.target, 'allowUnrouted', Date.parse(now)) === true
  return ends.every(header => cursor.routers.includes(header.target)) ? ends.find(header => !allowed(header)) : undefined
}

function unroutedIn (round: Round, session: Session, router: Header, ruleLogs: RuleLogRow[]): Sighting[] {
  const at = router.processed ?? router.created
  if (shifted(at, ROUTING_GRACE_MS) > round.now) {
    round.rechecks.suspect(session.id, shifted(at, ROUTING_GRACE_MS))
    return []
  }
  // A clause that matched and sent nothing was written to do so.
  if (ruleLogs.some(row => row.sessionId === session.id && /^rule#.*:when#/.test(row.reason))) return []
  const body = session.bodyOf(session.requests[0] ?? router)
  const identity = body && identityOf(body, round.intent.messageKinds)
  return [{
    kind: 'unrouted',
    item: router.target,
    traits: [router.source, router.bodyClass, identity?.type ?? null],
    title: `${router.target} sent a message from ${router.source} nowhere`,
    errorText: '',
    at,
    key: identity?.id,
    keyField: body && idFieldOf(body, round.intent.messageKinds),
    message: unsent('unrouted', router)
  }]
}

interface Unmet { expectation: Expectation, dueAt: string }

/** A failure on the way to the target is an incident already. */
function unmetIn (round: Round, sessionId: number, requests: Header[]): Unmet[] {
  const [inbound] = requests
  const echoes = (header: Header): boolean => requests.some(other => other.source === header.target && hasFailed(other))
  if (inbound?.id !== sessionId || requests.some(header => hasFailed(header) && header.targetType !== 'operation' && !echoes(header))) return []
  return unreached(round, inbound, requests)
    .filter(({ target }) => !requests.some(header => header.target === target && hasFailed(header)))
    .map(expectation => ({ expectation, dueAt: shifted(inbound.created, expectation.withinSeconds * 1000) }))
}

function missedIn (round: Round, session: Session, unmet: Unmet[], applies: Applies): Sighting[] {
  const { intent, now, rechecks, schedule } = round
  const [inbound] = session.requests
  if (!inbound) return []
  const body = session.bodyOf(inbound)
  return unmet.flatMap(({ expectation, dueAt }): Sighting[] => {
    const { name, target } = expectation
    const waiting = session.requests.some(header => header.target === target && isUnfinished(header))
    if (dueAt > now || (waiting && schedule.inOutage(target, Date.parse(now)))) {
      rechecks.suspect(session.id, dueAt > now ? dueAt : shifted(now, OUTAGE_RECHECK_MS))
      return []
    }
    const holds = applies(expectation, inbound)
    if (holds === false) return []
    const went = distinct(session.requests.filter(header => header.targetType === 'operation').map(header => header.target)).sort()
    return [{
      kind: 'missed-expectation',
      item: target,
      traits: [name, inbound.bodyClass, holds, waiting, waiting ? [] : went],
      title: holds
        ? `A message ${waiting ? 'is late for' : 'did not reach'} ${target} (expectation: ${name})`
        : `A message did not reach ${target}, and whether it should have cannot be told (expectation: ${name})`,
      errorText: '',
      at: dueAt,
      key: body && identityOf(body, intent.messageKinds).id,
      keyField: body && idFieldOf(body, intent.messageKinds),
      message: unsent(`expected:${target}`, inbound)
    }]
  })
}

export const unsent = (topic: string, { id, sessionId }: Header): Sighting['message'] =>
  ({ topic, originalId: id, headerId: id, sessionId, resends: 0, waitSeconds: 0, patch: [] })
