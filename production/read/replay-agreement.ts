import type { Ref, RuleLogRow } from '../model/records.ts'
import { EXAMPLES_MAX, without } from '../model/replay.ts'
import { parseReturnValue } from '../model/rules/rule-log.ts'
import type { Evaluation } from '../model/rules/types.ts'
import type { Source } from './source.ts'

/** How often our evaluation of the current rule gives the sends that IRIS logged. `sampled` is the sum of the other five counts. */
export interface Agreement {
  sampled: number
  agreed: number
  disagreed: number
  /** Logged before the rule was last changed, with other sends: an older rule made that decision. */
  superseded: number
  /** We cannot evaluate or read the message. */
  uncertain: number
  /** The rule log has no row that is surely this message's. */
  unlogged: number
  /** Disagreements, with both `ReturnValue`s. */
  examples: Array<{ ref: Ref, ruleLog: Ref, logged: string, evaluated: string }>
}

/** One request to the router, and what we make of it under the current definitions; null when its body is gone. */
export interface Decision { ref: Ref, id: number, sessionId: number, evaluation: Evaluation | null }

const ROWS_PER_SESSION_MAX = 20

export const noAgreement = (): Agreement =>
  ({ sampled: 0, agreed: 0, disagreed: 0, superseded: 0, uncertain: 0, unlogged: 0, examples: [] })

/** Reads the rule log of these decisions, and counts each in `agreement`. */
export async function addAgreement (
  agreement: Agreement, source: Source, decisions: Decision[], { router, ruleChangedAt }: { router: string, ruleChangedAt?: string }
): Promise<void> {
  const sessions = Map.groupBy(decisions, decision => decision.sessionId)
  const { rows } = await source.ruleLogs({ sessionIds: [...sessions.keys()], limit: decisions.length * ROWS_PER_SESSION_MAX })
  // Older servers log neither the item nor the header, and then a row is a message's only when it is alone in its session.
  const logged = Map.groupBy(rows.filter(row => row.item === router || row.item === ''), row => row.sessionId)
  for (const { ref, id, sessionId, evaluation } of decisions) {
    const ofSession = logged.get(sessionId) ?? []
    const alone = ofSession.length === 1 && sessions.get(sessionId)?.length === 1
    const row = ofSession.find(each => each.headerId === id || (each.headerId === null && alone))
    const outcome = outcomeOf(evaluation, row, ruleChangedAt)
    agreement.sampled++
    agreement[outcome]++
    if (outcome === 'disagreed' && row && evaluation && agreement.examples.length < EXAMPLES_MAX) {
      agreement.examples.push({ ref, ruleLog: row.ref, logged: row.returnValue, evaluated: evaluation.returnValue })
    }
  }
}

function outcomeOf (
  evaluation: Evaluation | null, row: RuleLogRow | undefined, ruleChangedAt = ''
): Exclude<keyof Agreement, 'sampled' | 'examples'> {
  if (!row) return 'unlogged'
  if (!evaluation?.certain) return 'uncertain'
  const sendsIn = (returnValue: string): string[] => parseReturnValue(returnValue).map(({ target, transforms }) => `${target}:${transforms.join()}`)
  const [theirs, ours] = [sendsIn(row.returnValue), sendsIn(evaluation.returnValue)]
  const sameSends = theirs.length === ours.length && without(theirs, ours).length === 0
  if (sameSends && !evaluation.invalid && row.isError === (evaluation.error !== undefined)) return 'agreed'
  return row.time < ruleChangedAt ? 'superseded' : 'disagreed'
}
