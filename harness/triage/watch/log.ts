import type { LogRow, Reading } from '../../../production/model/records.ts'
import { kindOf, withError } from '../../../verifier/answer.ts'
import { isFraming } from '../../../verifier/intake.ts'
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
  } while (round.mayUse(0.7))
}

function sightingsOf (row: LogRow, services: Set<string>): Sighting[] {
  const { type, item, sessionId, text, time } = row
  if (type !== 'alert' && (sessionId !== null || !services.has(item))) return []
  const { error } = withError(row)
  const seen = { item, errorText: text, at: time }
  // The parser throws away what is not framed as it expects, with a mere warning.
  if (type !== 'alert' && isFraming(withError(row))) {
    return [{ ...seen, kind: 'intake-error', traits: ['framing'], title: `${item} discarded data that was not framed as it expects` }]
  }
  if (type === 'warning') return []
  const coded = error.codes.length > 0 || error.ack !== null
  // An alert that repeats a message's error waits, with that message, for the native retries.
  if (coded && sessionId !== null) return []
  if (type === 'alert' && !(coded && services.has(item))) return [{ ...seen, kind: 'alert', traits: [gistOf(text)], title: `${item} raised an alert` }]
  // A sender that stays connected and says nothing has lost nothing.
  if (type === 'alert' || kindOf(error) === 'no-reply') return []
  return [{ ...seen, kind: 'intake-error', traits: coded ? [error.codes, error.systemError] : [gistOf(text)], title: `${item} could not take something in` }]
}
