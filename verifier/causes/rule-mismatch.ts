import { z } from 'zod'
import { part } from '../finding.ts'
import { intentCheck } from '../intent.ts'
import { noRouting, routingAt, ruleRan } from '../router-checks.ts'
import { missedBy, routingsOf } from '../routings.ts'
import { editChecks, findEdit } from '../rule-edit.ts'
import { excluding } from '../trial.ts'
import { check, decide, listed } from '../truth.ts'
import type { Cause } from '../types.ts'
import { filtered } from './filtered.ts'
import { lookupMiss, lookUpsInRule } from './lookup-miss.ts'
import { noRuleApplied } from './no-rule-applied.ts'
import { sourceDataWrong } from './source-data-wrong.ts'
import { unknownTarget } from './unknown-target.ts'

export const ruleMismatch: Cause<{ item: string, rule: string }> = {
  id: 'rule_mismatch',
  title: 'Rule condition is wrong',
  summary: 'A condition in the routing rule is wrong, so the intended target was never chosen.',
  example: 'The rule\'s condition was false, and the message has another value. The router chose one target, not the other.',
  stages: ['routing'],
  subject: z.strictObject({ item: part, rule: part }),
  suspects: evidence => routingsOf(evidence).map(({ item, ruleName }) => ({ item, rule: ruleName })),
  check ({ item, rule }, evidence) {
    const routing = routingAt(evidence, item)
    if (routing === undefined) return [noRouting(evidence, item)]
    const declared = intentCheck(evidence)
    const missed = missedBy(evidence, routing)
    const checks = [
      check(`${item} routes by ${rule}.`, routing.ruleName === rule, [routing.header, routing.ruleLog], { fails: `Its rule is ${routing.ruleName}.` }),
      check('The rule did not choose an intended target.', missed.length > 0 || (declared.outcome === 'holds' ? false : null), declared.evidence, {
        fails: `The rule chose ${listed(routing.chosen)}, and left out no intended target.`, unknown: declared.detail ?? ''
      }),
      ...ruleRan(evidence, routing)
    ]
    if (decide(checks) === 'rejected') return checks
    const tables = lookUpsInRule(evidence, routing).map(miss => miss.table)
    const rivals = routingsOf(evidence)
      .filter(other => other.item !== item && missedBy(evidence, other).some(target => missed.includes(target)))
    return [
      ...checks,
      check('No other router could have been meant to send it there.', rivals.length === 0 || null, [], {
        unknown: `${listed(rivals.map(other => other.item))} also left the target out. The owner of the rules can say which should send to it.`
      }),
      excluding('No filter, constraint or missing item explains the route.', [noRuleApplied, filtered, unknownTarget], evidence, other => other.item === item),
      excluding('No missing lookup entry explains the route.', [lookupMiss], evidence, other => tables.includes(other.table ?? '')),
      excluding('Nobody has said that the message itself is wrong.', [sourceDataWrong], evidence)
    ]
  },
  propose ({ item }, evidence) {
    const routing = routingAt(evidence, item)
    return (routing && findEdit(evidence, routing)) ?? { kind: 'review' }
  },
  remedy: {
    kind: 'edit-rule',
    check (proposal, { item }, evidence) {
      const routing = routingAt(evidence, item)
      return routing && proposal.kind === 'edit-rule' ? editChecks(evidence, routing, proposal) : [noRouting(evidence, item)]
    }
  },
  advice ({ item, rule }, evidence) {
    const routing = routingAt(evidence, item)
    const missed = listed(routing ? missedBy(evidence, routing) : [])
    const chosen = routing?.chosen ?? []
    return {
      happened: `${rule} ${chosen.length > 0 ? `sent the message to ${listed(chosen)} and not` : 'did not send the message'} to ${missed}. ` +
        'This takes the values in the message as right.',
      next: 'Replay the change on this message, and on messages that must not move, before you apply it.',
      resend: { safe: 'after-fix', why: `Send it to ${missed} only.${chosen.length > 0 ? ` The copy sent to ${listed(chosen)} stays there, and may have to be withdrawn.` : ''}` }
    }
  }
}
