import type { RuleTrace } from '../../production/model/rules/types.ts'
import { itemSubject, type ItemSubject } from '../finding.ts'
import { intentCheck } from '../intent.ts'
import { noRouting, routers, routingAt, ruleRan } from '../router-checks.ts'
import { missedBy, type Routing } from '../routings.ts'
import { check } from '../truth.ts'
import type { Cause } from '../types.ts'

export const filtered: Cause<ItemSubject> = {
  id: 'filtered',
  title: 'Filtered on purpose',
  summary: 'A rule deliberately dropped the message: its condition matched, and it returns without sending.',
  example: 'A clause that returns without sending matched.',
  stages: ['routing'],
  subject: itemSubject,
  suspects: routers,
  check ({ item }, evidence) {
    const routing = routingAt(evidence, item)
    if (routing === undefined) return [noRouting(evidence, item)]
    const declared = intentCheck(evidence)
    const keptBack = routing.chosen.length === 0 || missedBy(evidence, routing).length > 0 || (declared.outcome === 'holds' ? false : null)
    const withheld = check(`${item} kept the message from a target.`, keptBack, [routing.header, routing.ruleLog], {
      fails: 'It sent it towards every intended target.', unknown: declared.detail ?? ''
    })
    if (keptBack === false) return [withheld]
    const ran = ruleRan(evidence, routing)
    const matched = ran[1]?.outcome === 'holds' ? filterOf(routing) !== undefined : null
    return [
      check(`A clause of the rule of ${item} that returns without sending matched the message.`, matched, [routing.rule, routing.ruleLog], {
        fails: 'No exclusion matched.', unknown: ran[1]?.detail ?? ''
      }),
      withheld,
      ...ran
    ]
  },
  advice ({ item }, evidence) {
    const routing = routingAt(evidence, item)
    const rule = routing && filterOf(routing)
    return {
      happened: `Rule ${rule?.number}${rule?.name ? ` (${rule.name})` : ''} of ${routing?.ruleName} is written to drop messages like this one, and it did.`,
      next: 'Explain this to whoever asked. Change nothing unless the owner of the rule agrees.',
      resend: { safe: 'no', why: 'Going round the filter may disclose data that it is there to hold back.' }
    }
  }
}

/** An `otherwise`, or an always-true clause of a rule without constraints, only ends the rule: it singles nothing out. */
function filterOf ({ evaluation }: Routing): RuleTrace | undefined {
  return evaluation?.trace.find(rule => rule.clauses.some(clause =>
    clause.holds === true && clause.returns && clause.targets.length === 0 && clause.condition !== null &&
    (clause.values.length > 0 || rule.constraints.some(({ name, wanted }) => name !== 'msgClass' && wanted !== ''))))
}
