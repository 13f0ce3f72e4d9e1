import { distinct } from '../../production/model/plain.ts'
import { quote } from '../../production/model/sensitive.ts'
import { itemSubject, type ItemSubject } from '../finding.ts'
import { noRouting, routers, routingAt, ruleRan } from '../router-checks.ts'
import { missedBy } from '../routings.ts'
import { sessionOf } from '../session.ts'
import { check, listed } from '../truth.ts'
import type { Cause } from '../types.ts'

export const noRuleApplied: Cause<ItemSubject> = {
  id: 'no_rule_applied',
  title: 'No rule applied',
  summary: 'No rule applied to this source or message type, so the router sent it nowhere.',
  example: 'The constraints of every rule failed, so no condition was tried.',
  stages: ['routing'],
  subject: itemSubject,
  suspects: routers,
  check ({ item }, evidence) {
    const routing = routingAt(evidence, item)
    if (routing === undefined) return [noRouting(evidence, item)]
    const { chosen, header, ruleLog, evaluation, rule, onward } = routing
    const nothing = check(`${item} sent the message nowhere.`, chosen.length + onward.length === 0, [header, ruleLog], {
      fails: `It chose ${listed(chosen)}.`
    })
    if (nothing.outcome === 'fails') return [nothing]
    const ran = ruleRan(evidence, routing)
    const entered = evaluation?.trace.find(one => !one.disabled && one.constraints.every(constraint => constraint.holds))
    const applied = ruleLog?.reason.startsWith('rule#') || (ran[1]?.outcome === 'holds' ? entered !== undefined : null)
    const { intended } = sessionOf(evidence)
    // A router that is offered everything and takes only its own kinds is doing its job.
    const harmless = intended.certain && intended.targets.length > 0 && missedBy(evidence, routing).length === 0
    return [
      nothing,
      ...ran,
      check('The message fails the constraints of every rule.', applied === null ? null : !applied, [rule], {
        fails: 'A rule\'s constraints admit it.', unknown: ran[1]?.detail ?? ''
      }),
      check(`The message needed ${item} to get where it should.`, !harmless, ['intent'], { fails: `No intended target depends on ${item}.` })
    ]
  },
  advice ({ item }, evidence) {
    const trace = routingAt(evidence, item)?.evaluation?.trace ?? []
    const failed = trace.flatMap(rule => rule.constraints.filter(({ holds }) => holds === false))
    const seen = distinct(failed.map(({ name, value }) => `${name} ${quote(value ?? '')}`))
    return {
      happened: `No rule of ${item} applies to this message${seen.length > 0 ? `, with its ${listed(seen)}` : ''}. It stopped there, without an error.`,
      next: 'Correct the rule\'s constraint, or the MessageSchemaCategory of the service that it came in by.',
      resend: { safe: 'after-fix', why: `${item} sent it to no one, so it can be resent to ${item}.` }
    }
  }
}
