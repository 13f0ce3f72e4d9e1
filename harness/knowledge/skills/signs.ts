import type { ErrorText } from '../../../production/model/errors.ts'
import type { Evidence } from '../../../production/model/evidence.ts'
import { isTrouble } from '../../../verifier/answer.ts'
import { hopsOf } from '../../../verifier/hops.ts'
import { memoised } from '../../../verifier/memo.ts'
import { missedBy, routingsOf, type Routing } from '../../../verifier/routings.ts'
import { sessionOf } from '../../../verifier/session.ts'
import type { Stage } from '../../../verifier/types.ts'
import type { Fact } from '../../agent/facts/fact.ts'
import { factsOf } from '../../agent/facts/facts.ts'
import { lookUpCode } from '../error-codes.ts'
import { ANY, type Procedure } from './skill.ts'

/** What a run looks like before anyone has said why. */
export interface Situation { task: Procedure['task'], production: string, signs: string[], stages: Stage[] }

export const signOf = (who: string, what: string): string => `${who.replace(/\s+/g, ' ').trim()}: ${what}`

/** Signs are made of the production's own names, known codes and fixed words, so no value of a message can be in one. No check is run. */
export const situationOf = memoised((evidence: Evidence): Situation => {
  const { inbound, logs } = sessionOf(evidence)
  const facts = factsOf(evidence)
  const hops = hopsOf(evidence)
  const signs = [
    ...inbound ? [] : [signOf('message', 'not found')],
    ...facts.flatMap(signsOfFact),
    ...routingsOf(evidence).flatMap(routing => routeOf(routing, evidence).map(what => signOf(routing.item, what))),
    ...logs.filter(row => isTrouble(row) && !hops.some(hop => hop.item === row.item)).map(row => signOf(row.item, codeOf(row.error))),
    ...hops.flatMap(({ item, header, answer }) => {
      const trouble = answer && answer.kind !== 'accepted' ? [answer.kind === 'other-id' ? 'ACK for another id' : codeOf(answer.error)] : []
      return trouble.length === 0 && header.status === 'completed' ? [] : [...trouble, `status ${header.status}`].map(what => signOf(item, what))
    })
  ]
  return {
    task: 'investigate',
    production: evidence.origin.production,
    signs: signs.length > 0 ? [...new Set(signs)].sort() : [signOf('message', 'no trouble')],
    stages: [...new Set(facts.flatMap(fact => fact.stages))]
  }
})

/** Every sign of the set must show, and no other: an incident with more wrong than the skill knows of is outside its scope. */
export function inScope (procedure: Procedure, { task, production, signs }: Situation): boolean {
  const fits = (wanted: string, sign: string): boolean => wanted === sign || wanted === forAnyItem(sign)
  return procedure.task === task && [ANY, production].includes(procedure.production) && procedure.when.some(set =>
    set.every(wanted => signs.some(sign => fits(wanted, sign))) && signs.every(sign => set.some(wanted => fits(wanted, sign))))
}

/** The same procedure with no names in its scope, for trying it on generated productions. */
export const anywhere = (procedure: Procedure): Procedure =>
  ({ ...procedure, production: ANY, when: procedure.when.map(set => set.map(forAnyItem)) })

const forAnyItem = (sign: string): string => ANY + sign.slice(sign.lastIndexOf(': '))

/** A fact's text and its `key` hold values from the message, so neither is used. */
function signsOfFact ({ stages: [stage], about: { item, table, transform, setting, field } }: Fact): string[] {
  if (stage === undefined || stage === 'done') return []
  const what = setting ? 'a setting differs' : table ? 'no entry' : field ? `a field differs in ${stage}` : `trouble in ${stage}`
  return [signOf(item ?? table ?? transform ?? 'message', what)]
}

function routeOf (routing: Routing, evidence: Evidence): string[] {
  if (routing.chosen.length > 0) return missedBy(evidence, routing).length > 0 ? ['missed a target'] : []
  const entered = routing.evaluation?.trace.some(rule => !rule.disabled && rule.constraints.every(each => each.holds !== false))
  return [entered === false ? 'entered no rule' : 'sent nowhere']
}

function codeOf ({ httpStatus, ack, systemError, codes }: ErrorText): string {
  if (httpStatus !== null) return `HTTP ${httpStatus}`
  return lookUpCode(ack ? `ACK ${ack.code}` : systemError ?? codes.at(-1) ?? '')?.code ?? 'an error'
}
