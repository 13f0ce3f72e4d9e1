import type { Evidence } from '../../production/model/evidence.ts'
import type { Truth } from '../../production/model/rules/types.ts'
import { itemSubject, type ItemSubject } from '../finding.ts'
import { hopsTo, recordsOfHop, type Hop } from '../hops.ts'
import { intentCheck } from '../intent.ts'
import { replayOf, routingsOf } from '../routings.ts'
import { endingOf, fallbackFor, noHop, operations } from '../sending.ts'
import { sessionOf } from '../session.ts'
import { check, not, truthOf } from '../truth.ts'
import type { Cause, Check } from '../types.ts'

export const downstreamFallback: Cause<ItemSubject> = {
  id: 'downstream_fallback',
  title: 'Delivered by a fallback',
  summary: 'The right target was chosen but was unavailable, so another target took the message.',
  example: 'After it failed, the same message was sent to another item instead.',
  stages: ['routing', 'sending', 'reply', 'done'],
  subject: itemSubject,
  suspects: operations,
  check ({ item }, evidence) {
    const ending = endingOf(evidence, item, `${item} was chosen and was unavailable.`, ['busy', 'no-connection'])
    if (ending === undefined) return [noHop(evidence, item)]
    const taken = takenOver(evidence, ending.hop)
    if (ending.check.outcome === 'fails' || taken.outcome === 'fails') return [ending.check, taken]
    const { intended } = sessionOf(evidence)
    const declared = intentCheck(evidence)
    const right = check(`${item} is where it should have gone.`, intended.targets.includes(item), ['intent'], { fails: `${item} is not an intended target.` })
    return [ending.check, taken, declared.outcome === 'holds' ? right : declared]
  },
  advice ({ item }, evidence) {
    const other = hopsTo(evidence, item).map(hop => fallbackFor(evidence, hop)).find(hop => hop !== undefined)?.item
    return {
      happened: `The routing was right: ${item} was chosen. It was unavailable, so ${other} took the message instead.`,
      next: `Review why ${item} was unavailable. Leave the rule alone.`,
      resend: { safe: 'no', why: `It has already gone to ${other}. A resend would have it handled twice.` }
    }
  }
}

/** For causes that leave a message undelivered: their advice to resend would be wrong after a fallback. */
export function noFallback (evidence: Evidence, hop: Hop): Check {
  const taken = takenOver(evidence, hop)
  return check('No other operation took the message instead.', not(truthOf([taken])), taken.evidence, {
    fails: `${fallbackFor(evidence, hop)?.item} took it after ${hop.item} had failed.`, unknown: taken.detail ?? ''
  })
}

function takenOver (evidence: Evidence, hop: Hop): Check {
  const claim = 'Another operation then took the same message in its place.'
  const other = fallbackFor(evidence, hop)
  if (other === undefined) {
    return check(claim, sessionOf(evidence).headersWhole ? false : null, [hop.header], {
      fails: `No request with the same body followed a failure at ${hop.item}.`, unknown: 'All the message headers of the session are needed.'
    })
  }
  const routing = routingsOf(evidence).find(one => one.onward.includes(other.header))
  const cited = [...recordsOfHop(other), routing?.ruleLog, routing?.rule, routing?.header]
  if (other.header.status !== 'completed' || (other.answer && other.answer.kind !== 'accepted')) {
    return check(claim, false, cited, { fails: `${other.item} did not take it either.` })
  }
  // Targets that are called one at a time leave the same headers as a fallback does.
  let anyway: Truth = sessionOf(evidence).intended.targets.includes(other.item)
  if (!anyway && routing?.ruleLog) anyway = routing.chosen.includes(other.item)
  else if (!anyway && routing) {
    const chosen = routing.evaluation?.targets ?? []
    anyway = replayOf({ ...routing, chosen }).faithful && chosen.includes(other.item)
  }
  return check(claim, not(anyway), cited, {
    fails: `${other.item} was to get the message in any case.`,
    unknown: `The rule log of ${routing?.item} (its RuleLogging setting) would show whether the rule itself chose ${other.item}.`
  })
}
