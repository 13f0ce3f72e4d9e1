import type { Evidence } from '../../production/model/evidence.ts'
import { distinct } from '../../production/model/plain.ts'
import { isTrouble, kindOf, type Logged } from '../answer.ts'
import { noSubject } from '../finding.ts'
import { hopsOf } from '../hops.ts'
import { absenceCheck, intakeTroubles } from '../intake.ts'
import { nearbyLogsOf, sessionOf } from '../session.ts'
import { check, found } from '../truth.ts'
import type { Cause } from '../types.ts'

const TOGETHER_MS = 15 * 60_000

const atLimit = (rows: Logged[]): Logged[] => rows.filter(row => isTrouble(row) && kindOf(row.error) === 'exhausted')

const ownRows = (evidence: Evidence): Logged[] =>
  atLimit(evidence.scope.sessionId === null ? intakeTroubles(evidence) : sessionOf(evidence).logs)

export const resourceExhausted: Cause = {
  id: 'resource_exhausted',
  title: 'Disk, journal or connections exhausted',
  summary: 'The server ran out of disk, memory or licences, and several items failed together.',
  example: 'Items met a system limit at the same time: disk, memory or licence full.',
  stages: ['intake', 'routing', 'transform', 'queue', 'sending'],
  subject: noSubject,
  suspects: () => [{}],
  check (_, evidence) {
    const { logs, logsWhole, requests } = sessionOf(evidence)
    const [own] = ownRows(evidence)
    const wentThrough = hopsOf(evidence).length > 0 && requests.every(header => header.status === 'completed')
    const whole = evidence.scope.sessionId === null ? evidence.nearby.logs.gap === undefined : logsWhole || wentThrough
    const met = check('The message met a system limit.', found(own !== undefined, whole), [own, ...requests.filter(({ target }) => target === own?.item)], {
      fails: 'No system limit error is logged for it.', unknown: 'The event log of that time is needed.'
    })
    if (own === undefined) return [met]
    const together = atLimit([...logs, ...nearbyLogsOf(evidence)])
      .filter(row => Math.abs(Date.parse(row.time) - Date.parse(own.time)) <= TOGETHER_MS)
    // Memory runs out for one job and one oversized message. A full disk or licence is the whole server's.
    const general = own.error.systemError !== 'STORE' || distinct(together.map(row => row.item)).length > 1
    return [
      met,
      check('The limit is the server\'s, not one job\'s.', general, together.slice(0, 10), { fails: `Only ${own.item} ran out of memory.` }),
      ...(evidence.scope.sessionId === null ? [absenceCheck(evidence)] : [])
    ]
  },
  advice: (_, evidence) => ({
    happened: `The server reached a limit (<${ownRows(evidence)[0]?.error.systemError}>), and the message failed because of it.`,
    next: 'Call the system administrator. Save the logs before anything is purged to make room.',
    resend: { safe: 'ask-destination', why: 'Records written at that time may be incomplete. Reconcile what was in flight first.' }
  })
}
