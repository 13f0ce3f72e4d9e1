import { isUnfinished } from '../../production/model/records.ts'
import { newestEventId, readEvents } from '../ledger/events.ts'
import type { Service } from '../service.ts'
import type { End } from './incident.ts'
import { loadCase, membersIn } from './store.ts'
import { loadPulse } from './watch/store.ts'
import { startDueWork } from './work.ts'

const TURN_MS = 250
const PLAY_MS_MAX = 15 * 60_000

/** Does a service's work on one connection until these sessions have ended and nothing more will happen to them unless a person acts. */
export async function playOut (
  service: Service, connection: string, sessionIds: number[], { signal, progress }: { signal: AbortSignal, progress (line: string): void }
): Promise<End[]> {
  const { ledger, clock } = service
  const { source } = await service.productions.open(connection)
  const untilMs = clock.now() + PLAY_MS_MAX
  let afterId = newestEventId(ledger)
  for (let quietSinceMs = Infinity; ; await clock.sleep(TURN_MS, signal)) {
    for (const work of startDueWork(service, [connection])) service.detach(work)
    for (const { id, subject, type, data } of readEvents(ledger, { afterId })) {
      afterId = id
      if (type.startsWith('incident.') && data.stage) progress(`${subject}  ${service.mask(data.summary)}`)
    }
    const { rows } = await source.headers({ sessionIds, limit: 10_000 })
    // Before the messages: a service in another process may finish a poll between the two reads.
    const { triedMs, problem, behind } = loadPulse(ledger, connection)
    const members = membersIn(ledger, connection, sessionIds)
    const busy = rows.some(isUnfinished) || members.some(({ state }) => ['new', 'scheduled', 'sending'].includes(state))
    quietSinceMs = busy ? Infinity : Math.min(quietSinceMs, clock.now())
    // Only a poll that began after the last header ended has seen everything.
    if (triedMs > quietSinceMs && problem === null && !behind) {
      return members.filter(({ state }) => state !== 'failed-again').map(({ key, state, why, incidentId }) => {
        const { decision } = loadCase(ledger, incidentId)
        const { action, policy } = decision && !(state === 'held' && why) ? decision : { action: 'escalate', policy: 'escalate' } as const
        const precedents = decision?.precedents.map(earlier => earlier.incidentId) ?? []
        return { key, action, policy, state, investigator: decision?.investigator ?? 'checks', incidentId, precedents }
      })
    }
    if (clock.now() > untilMs) throw new Error(`The messages had not come to rest after ${PLAY_MS_MAX / 60_000} minutes. ${problem ?? ''}`)
  }
}
