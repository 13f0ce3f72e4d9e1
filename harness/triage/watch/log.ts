import { readError } from '../../../production/model/errors.ts'
import type { LogRow, Reading } from '../../../production/model/records.ts'
import { kindOf } from '../../../verifier/answer.ts'
import { fileSightings } from '../intake.ts'
import { gistOf, type Sighting } from '../sighting.ts'
import type { Round } from './round.ts'
import { saveCursor } from './store.ts'

const PAGE_ROWS = 2000

/** Reads on in the event log. It shows alerts, what a service could not take in, and refusals that left a header completed. */
export async function readNewLog (round: Round, reading: Reading): Promise<void> {
  const { ledger, connection, source, cursor, rechecks, now } = round
  const services = new Set(reading.hosts.filter(host => host.type === 'service').map(host => host.item))
  do {
    const read = await source.logs({ afterId: cursor.logId, types: ['error', 'warning', 'alert'], limit: PAGE_ROWS })
    const rows = round.rowsOf(read, 'event log')
    ledger.transaction(() => {
      for (const { sessionId, time } of rows) if (sessionId !== null) rechecks.suspect(sessionId, time < now ? time : now, true)
      fileSightings(ledger, connection, rows.flatMap(row => sightingsOf(row, services)), round.rules)
      cursor.logId = rows.at(-1)?.id ?? cursor.logId
      saveCursor(ledger, connection, cursor)
    })
    if (read.gap !== 'cut') return
  } while (round.mayUse(0.6))
}

function sightingsOf ({ type, item, sessionId, text, time }: LogRow, services: Set<string>): Sighting[] {
  if (type === 'warning' || (type === 'error' && (sessionId !== null || !services.has(item)))) return []
  const error = readError(text)
  const coded = error.codes.length > 0 || error.ack !== null
  // An alert that repeats a message's error waits, with that message, for the native retries.
  if (coded && sessionId !== null) return []
  const seen = { item, errorText: text, at: time }
  if (type === 'alert' && !(coded && services.has(item))) return [{ ...seen, kind: 'alert', traits: [gistOf(text)], title: `${item} raised an alert` }]
  // A sender that stays connected and says nothing has lost nothing.
  if (type === 'alert' || kindOf(error) === 'no-reply') return []
  return [{ ...seen, kind: 'intake-error', traits: coded ? [error.codes, error.systemError] : [gistOf(text)], title: `${item} could not take something in` }]
}
