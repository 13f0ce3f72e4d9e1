import type { Evidence } from '../production/model/evidence.ts'
import { isTrouble } from './answer.ts'
import type { ItemSubject } from './finding.ts'
import { replayOf, routingsOf, type Routing } from './routings.ts'
import { sessionOf } from './session.ts'
import { check, found } from './truth.ts'
import type { Check } from './types.ts'

export const routers = (evidence: Evidence): ItemSubject[] => routingsOf(evidence).map(({ item }) => ({ item }))

/** A resend may pass the same router again. The incident is about the first pass. */
export const routingAt = (evidence: Evidence, item: string): Routing | undefined =>
  routingsOf(evidence).find(routing => routing.item === item)

/** The check that there is no such routing. */
export function noRouting (evidence: Evidence, item: string): Check {
  const { inbound, headersWhole, requests } = sessionOf(evidence)
  const known = evidence.definitions.productions.length > 0 || !requests.some(header => header.target === item)
  return check(`The message passed the router ${item}.`, found(false, headersWhole && known), [inbound], {
    fails: `No request of this session went to a router named ${item}.`, unknown: 'The session\'s headers and the production\'s class are needed.'
  })
}

/** The checks that the rule ran to its end on this message, and that running today's rule again shows what it did. */
export function ruleRan (evidence: Evidence, routing: Routing): Check[] {
  const { item, header, ruleLog, logs, evaluation, onward, rule, body } = routing
  const broke = ruleLog?.isError === true ||
    (evaluation?.certain === true && (evaluation.invalid ?? evaluation.error) !== undefined && ruleLog === undefined)
  const erred = ruleLog === undefined && onward.length === 0 && logs.some(isTrouble)
  const reached = ruleLog !== undefined || onward.length > 0 || header.status === 'completed'
  const { faithful, doubt } = replayOf(routing)
  return [
    check(`${item} ran its rule on the message, without error.`, broke || erred || !reached ? false : sessionOf(evidence).headersWhole || null, [header, ruleLog], {
      fails: reached ? 'The rule was not reached, or ended in an error.' : `Its status at ${item} is ${header.status}.`,
      unknown: 'All the message headers of the session are needed.'
    }),
    check('Running the rule again gives the recorded route.', faithful, [rule, body, ruleLog, ...onward, `item:${item}`], { unknown: doubt })
  ]
}
