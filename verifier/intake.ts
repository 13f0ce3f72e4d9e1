import type { Evidence } from '../production/model/evidence.ts'
import { distinct } from '../production/model/plain.ts'
import type { Content } from '../production/model/records.ts'
import type { Truth } from '../production/model/rules/types.ts'
import { isMasked } from '../production/model/sensitive.ts'
import { findItem, hostType } from '../production/model/settings.ts'
import { isTrouble, kindOf, type Logged } from './answer.ts'
import { leadsTo } from './routings.ts'
import { nearbyLogsOf } from './session.ts'
import { check } from './truth.ts'
import type { Check } from './types.ts'

/** With no session: the services that the missing message could have come in by. */
export function servicesAwaited ({ scope, intent, definitions }: Evidence): string[] {
  if (scope.sessionId !== null) return []
  const services = definitions.productions.flatMap(production => production.items).filter(item => hostType(item) === 'service').map(item => item.name)
  const leading = services.filter(service => intent.expected.some(target => leadsTo(definitions, [service], target)))
  return distinct(leading.length > 0 ? leading : services)
}

/** With no session: what services logged as going wrong in the window searched. */
export function intakeTroubles (evidence: Evidence): Logged[] {
  if (evidence.scope.sessionId !== null) return []
  return nearbyLogsOf(evidence).filter(row => {
    const item = findItem(evidence.definitions, row.item)
    return isTrouble(row) && row.sessionId === null && row.item !== '' && (item === undefined || ['service', 'unknown'].includes(hostType(item)))
  })
}

/** The HL7 parser has no code for bytes outside the framing. It counts them in brackets, or names the marks that it wanted by number. */
export const isFraming = ({ error, sourceClass, text }: Logged): boolean => kindOf(error) === 'unframed' ||
  (sourceClass === 'EnsLib.HL7.Parser' && error.codes.every(code => code === 'ErrGeneral') &&
    (/^[^']*\(\d+\) '|\(\p{L}+ \d\d/u.test(text) || isMasked(text)))

/** Bytes decoded in the wrong character set leave the replacement character, or UTF-8 read as Latin-1. */
export const isGarbled = (body: Content): boolean =>
  /\uFFFD|[\u00C2-\u00C5][\u0080-\u00BF]/.test(body.kind === 'fields' ? Object.values(body.fields).join(' ') : body.text)

/** Whether a row is about the message sought. One that does not hold the id may still be: a parse can fail before the id. */
export function concernsSought ({ scope }: Evidence, row: Logged): Truth {
  if (scope.id === null) return true
  const id = scope.id.replace(/[^\p{L}\p{N}]/gu, character => `\\u{${character.codePointAt(0)?.toString(16)}}`)
  return new RegExp(`(?<![\\p{L}\\p{N}])${id}(?![\\p{L}\\p{N}])`, 'u').test(row.text) || null
}

/** The check that a service logged such an error for the message sought. */
export function intakeCheck (evidence: Evidence, claim: string, rows: Logged[]): Check {
  const row = rows.find(one => concernsSought(evidence, one)) ?? rows[0]
  if (row === undefined) {
    return check(claim, evidence.nearby.logs.gap && evidence.scope.sessionId === null ? null : false, [], {
      fails: 'It logged no such error.', unknown: 'The services\' event log for the window is needed.'
    })
  }
  return check(claim, concernsSought(evidence, row), [row], {
    unknown: isMasked(row.text)
      ? `The text of log row ${row.id} is needed unmasked.`
      : `Log row ${row.id} does not name this message. The archived file, or the sender's log of that moment, would settle it.`
  })
}

/** The check that no message with the id sought is on record. */
export function absenceCheck ({ scope, search }: Evidence): Check {
  const present = scope.sessionId !== null || (search?.sessionIds.length ?? 0) > 0
  return check('No inbound message with this id is on record.', present ? false : search?.complete || null, [search], {
    fails: 'The message came in.',
    unknown: 'A search that covers every message of the window would settle it. Part of the window is purged, not indexed or too large to scan.'
  })
}
