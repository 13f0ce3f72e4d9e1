import { findMessages } from '../../../production/read/find.ts'
import { timeOf } from '../../clock.ts'
import type { Service } from '../../service.ts'
import { connectionOf } from '../connections.ts'
import { fileSightings } from '../intake.ts'
import { rulesOf } from '../policy.ts'
import { gistOf } from '../sighting.ts'
import { openRound } from './poll.ts'
import { examine, unsent } from './sessions.ts'

export interface Report { connection?: string, sessionId?: number, key?: string, item: string, text: string }

/** Takes a report from outside. The caller only says where to look: what is done about it follows from the records. */
export async function takeReport (service: Service, report: Report, signal: AbortSignal): Promise<string> {
  const { name, connection } = connectionOf(service, report.connection)
  const { key, item, text } = report
  const file = (message?: ReturnType<typeof unsent>): string => fileSightings(service.ledger, name, [{
    kind: 'webhook',
    item,
    traits: [message?.sessionId ?? key ?? gistOf(text)],
    title: `A problem${item && ` at ${item}`} was reported`,
    errorText: text,
    at: timeOf(service.clock),
    key,
    message
  }], rulesOf(connection)).join()
  if (report.sessionId === undefined && key === undefined) return file()

  const { round } = await openRound(service, name, connection)
  const [found] = report.sessionId === undefined && key
    ? await findMessages(round.source, [key], { kinds: round.intent.messageKinds, signal })
    : []
  const id = report.sessionId ?? found?.matches[0]?.sessionId
  const [inbound] = id === undefined ? [] : (await round.source.headers({ sessionIds: [id], limit: 1 })).rows
  if (!inbound) return file()
  const [incidentId] = await examine(round, [{ id: inbound.sessionId, dueAt: round.now, logged: 1 }])
  return incidentId ?? file(unsent('reported', inbound))
}
