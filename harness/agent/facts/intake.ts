import type { Evidence } from '../../../production/model/evidence.ts'
import { differences, identityOf, valueOf } from '../../../production/model/identity.ts'
import { quote } from '../../../production/model/sensitive.ts'
import { findItem } from '../../../production/model/settings.ts'
import { isTrouble, kindOf } from '../../../verifier/answer.ts'
import { isFraming, isGarbled, servicesAwaited } from '../../../verifier/intake.ts'
import { bodyOf, nearbyLogsOf, relatedInbound, sessionOf } from '../../../verifier/session.ts'
import { errorInWords } from './errors.ts'
import { fact, type Fact } from './fact.ts'

/** How the message came in, or what there is in place of one. */
export function intakeFacts (evidence: Evidence): Fact[] {
  const { inbound, body } = sessionOf(evidence)
  if (!inbound) return absence(evidence)
  const facts = [fact(`The message came in through ${inbound.source}.`, [inbound.ref, ...body ? [body.ref] : []])]
  if (!body) return [...facts, fact('Its body is no longer stored.', [inbound.ref])]
  if (isGarbled(body)) facts.push(fact('The stored message holds garbled characters.', [body.ref], ['intake'], { item: inbound.source }))
  const { processingId, corrections } = evidence.intent
  const stated = valueOf(body, 'MSH:11.1')
  if (processingId !== null && stated !== undefined && stated !== processingId) {
    facts.push(fact(`Its processing id is ${quote(stated)}, but the value declared for this environment is ${quote(processingId)}.`,
      [body.ref, 'intent'], ['intake'], { item: inbound.source, setting: 'ProcessingId' }))
  }
  for (const { field, value } of corrections) {
    facts.push(fact(`The data's owner says that ${field} should be ${quote(value)}; it arrived as ${quote(valueOf(body, field) ?? '')}.`,
      [body.ref, 'intent'], ['intake', 'routing'], { field }))
  }
  return [...facts, ...copies(evidence)]
}

function copies (evidence: Evidence): Fact[] {
  const { body, identity } = sessionOf(evidence)
  if (!body || !identity?.id) return []
  return relatedInbound(evidence).flatMap(header => {
    const other = bodyOf(evidence, header)
    if (!other || identityOf(other, evidence.intent.messageKinds).id !== identity.id) return []
    const content = differences(body, other).every(({ field }) => field === 'MSH:7') ? 'the same content' : 'other content'
    return [fact(`The sender sent a second message to ${header.source} with the same id and ${content}.`,
      [header.ref, other.ref], ['intake'], { item: header.source })]
  })
}

function absence (evidence: Evidence): Fact[] {
  const { search } = evidence
  const troubles = nearbyLogsOf(evidence).filter(row => isTrouble(row) && row.sessionId === null)
  const errors = troubles.map(row => {
    const limit = kindOf(row.error) === 'exhausted' ? `met ${errorInWords(row.error)}` : undefined
    const what = isFraming(row) ? 'discarded input with the wrong framing' : limit ?? 'logged an error while reading its input, and made no message'
    return fact(`Service ${row.item} ${what}.`, [row.ref], ['intake'], { item: row.item })
  })
  errors.push(...servicesAwaited(evidence).filter(item => findItem(evidence.definitions, item)?.enabled === false)
    .map(item => fact(`Service ${item} is disabled.`, [`item:${item}`], ['intake'], { item })))
  if (!search) return [fact('No header of the session is stored.', []), ...errors]
  const found = search.complete
    ? `No inbound record has this id, in a period that is fully kept${errors.length === 0 ? ', and no service logged an error' : ''}.`
    : 'No inbound record with this id was found, but not all of the period could be searched.'
  return [fact(found, [search.ref], ['intake']), ...errors]
}
