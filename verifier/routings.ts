import type { Definitions, RuleDefinition } from '../production/model/definitions/types.ts'
import type { Evidence } from '../production/model/evidence.ts'
import { distinct } from '../production/model/plain.ts'
import type { Body, Header, RuleLogRow } from '../production/model/records.ts'
import { parseReturnValue } from '../production/model/rules/rule-log.ts'
import { compileRouter } from '../production/model/rules/router.ts'
import type { Evaluation, RoutedMessage, Truth } from '../production/model/rules/types.ts'
import { isMasked } from '../production/model/sensitive.ts'
import { effectiveSetting, findItem, linksOf } from '../production/model/settings.ts'
import type { Logged } from './answer.ts'
import { memoised } from './memo.ts'
import { bodyOf, isResend, logsOf, requestInHand, routedMessage, sessionOf } from './session.ts'

/** One request to a router, and what the router made of it. */
export interface Routing {
  item: string
  header: Header
  body: Body | undefined
  ruleName: string
  /** Today's rule. */
  rule: RuleDefinition | undefined
  ruleLog: RuleLogRow | undefined
  logs: Logged[]
  /** The requests that the router made for it. */
  onward: Header[]
  /** What the rule chose at the time: from the rule log where there is one, else from the onward requests. */
  chosen: string[]
  /** Today's rule, run again on the stored message. Undefined when the body is gone. */
  evaluation: Evaluation | undefined
}

export const routingsOf = memoised((evidence: Evidence): Routing[] => {
  const { requests } = sessionOf(evidence)
  const { definitions, session } = evidence
  return requests.flatMap(header => {
    const item = header.target
    const ruleLog = session.ruleLogs.rows.findLast(row => requestInHand(requests, { ...row, messageId: row.headerId }) === header)
    const configured = effectiveSetting(definitions, item, 'BusinessRuleName')?.value ?? ''
    const ruleName = ruleLog?.ruleName || configured
    // A business process may call a rule too, but only a router sends by it.
    if (ruleName === '' || (configured === '' && findItem(definitions, item) !== undefined)) return []
    const next = requests.find(other => other.target === item && other.id > header.id)?.id ?? Infinity
    const onward = requests.filter(other => other.source === item && other.id > header.id && other.id < next && !isResend(other))
    const body = bodyOf(evidence, header)
    return [{
      item,
      header,
      body,
      ruleName,
      rule: definitions.rules.find(rule => rule.name === ruleName),
      ruleLog,
      logs: logsOf(evidence, header),
      onward,
      chosen: distinct(ruleLog ? parseReturnValue(ruleLog.returnValue).map(send => send.target) : onward.map(other => other.target)),
      evaluation: body && evaluate(definitions, item, routedMessage(evidence, header, body))
    }]
  })
})

export const evaluate = (definitions: Definitions, item: string, message: RoutedMessage): Evaluation =>
  compileRouter(definitions, item)(message, { explain: true })

/** Whether a message handed to these items can get to `target`, by the links of today's production. */
export function leadsTo (definitions: Definitions, items: string[], target: string): boolean {
  const seen = new Set(items)
  for (const name of seen) {
    const item = findItem(definitions, name)
    for (const next of item ? linksOf(definitions, item) : []) seen.add(next)
  }
  return seen.has(target)
}

/** The intended targets that this router left out: it chose neither them nor an item that leads to them. */
export function missedBy (evidence: Evidence, routing: Routing): string[] {
  const { definitions } = evidence
  return sessionOf(evidence).missed.filter(target => {
    if (leadsTo(definitions, routing.chosen, target)) return false
    if (leadsTo(definitions, [routing.item], target)) return true
    return !routingsOf(evidence).some(other => leadsTo(definitions, [other.item, ...other.chosen], target))
  })
}

/** Whether today's rule is, as far as the records show, the one that decided; if not, why that cannot be said. */
export function replayOf (routing: Routing): { faithful: Truth, doubt: string } {
  const { rule, ruleLog, evaluation, header, chosen, ruleName } = routing
  const doubtful = (doubt: string): { faithful: Truth, doubt: string } => ({ faithful: null, doubt })
  if (rule === undefined) return doubtful(`The rule class ${ruleName} is needed.`)
  if (evaluation === undefined) return doubtful(`The body of message ${header.id} is needed; it may have been purged.`)
  if (!evaluation.certain) return doubtful(`The rule cannot be run again with certainty: ${evaluation.doubts.join('; ')}.`)
  const earlier = `The version of ${ruleName}, and of its lookup tables, in force at ${header.created} would settle it.`
  if (rule.changedAt !== undefined && rule.changedAt > (ruleLog?.time ?? header.processed ?? header.created)) {
    return doubtful(`The rule was changed at ${rule.changedAt}, after the message passed. ${earlier}`)
  }
  const targets = evaluation.targets.filter(target => target !== 'Ens.Alert')
  const sameTargets = targets.every(target => chosen.includes(target)) && chosen.every(target => evaluation.targets.includes(target))
  const sameReason = ruleLog === undefined || isMasked(ruleLog.reason) || ruleLog.reason === evaluation.reason
  return sameTargets && sameReason ? { faithful: true, doubt: '' } : doubtful(`Today's rule decides otherwise than the records show. ${earlier}`)
}
