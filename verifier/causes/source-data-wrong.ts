import { z } from 'zod'
import type { Evidence } from '../../production/model/evidence.ts'
import { isNumericPath, withField } from '../../production/model/hl7/message.ts'
import { valueOf } from '../../production/model/identity.ts'
import { intendedTargets } from '../../production/model/intent.ts'
import type { Body } from '../../production/model/records.ts'
import type { Truth } from '../../production/model/rules/types.ts'
import { quote } from '../../production/model/sensitive.ts'
import { part } from '../finding.ts'
import { evaluate, leadsTo, routingsOf } from '../routings.ts'
import { routedMessage, sessionOf } from '../session.ts'
import { all, check, not, same } from '../truth.ts'
import type { Cause } from '../types.ts'

export const sourceDataWrong: Cause<{ field: string }> = {
  id: 'source_data_wrong',
  title: 'Source data is wrong',
  summary: 'The sender put a wrong value in the message, and the rule handled that value correctly.',
  example: 'The data\'s owner says that a field should be one value, and it arrived as another.',
  stages: ['intake', 'routing', 'done'],
  subject: z.strictObject({ field: part }),
  needsMore: true,
  suspects: ({ intent }) => intent.corrections.map(({ field }) => ({ field })),
  check ({ field }, evidence) {
    const { body, inbound } = sessionOf(evidence)
    const correction = evidence.intent.corrections.find(one => one.field === field)
    const claim = `The owner of the data says that ${field} came in wrong.`
    if (evidence.scope.sessionId === null) return [check(claim, false, [], { fails: 'No inbound message is on record.' })]
    if (correction === undefined) return [check(claim, null, [], { unknown: `The data owner's word on what ${field} should have held would settle it.` })]
    const value = body && valueOf(body, field)
    const differs = check(claim, body?.cut && value === '' ? null : not(same(value, correction.value)), ['intent', body, inbound], {
      fails: 'It came in with the very value that the owner gives.', unknown: `${field} of the inbound message is needed, whole and unmasked.`
    })
    if (differs.outcome !== 'holds') return [differs]
    const routings = routingsOf(evidence).flatMap(routing => [routing.rule, routing.ruleLog, routing.header])
    return [differs, check('With the right value, the rules send it where it should go.', routesWhenCorrected(evidence), routings, {
      fails: 'It would miss an intended target even then.', unknown: 'The rules, their lookup tables and the unmasked fields that they read are needed.'
    })]
  },
  advice ({ field }, evidence) {
    const { body } = sessionOf(evidence)
    const correction = evidence.intent.corrections.find(one => one.field === field)
    return {
      happened: `${field} came in as ${quote((body && valueOf(body, field)) ?? '')}, and its owner says that it should be ${quote(correction?.value ?? '')}.`,
      next: 'Have the sender correct it and send a new message. Leave the rule alone.',
      resend: { safe: 'no', why: 'The same body carries the same wrong value, and takes the same route.' }
    }
  }
}

function routesWhenCorrected (evidence: Evidence): Truth {
  const { intent, definitions } = evidence
  const { inbound, body } = sessionOf(evidence)
  if (inbound === undefined || body === undefined) return null
  const { targets } = intendedTargets(intent, routedMessage(evidence, inbound, corrected(evidence, body)), definitions)
  return all(routingsOf(evidence).filter(routing => routing.body === body).map(({ item, header }) => {
    const evaluation = evaluate(definitions, item, routedMessage(evidence, header, corrected(evidence, body)))
    const own = targets.filter(target => leadsTo(definitions, [item], target))
    return own.length === 0 || (evaluation.certain ? own.every(target => leadsTo(definitions, evaluation.targets, target)) : null)
  }))
}

function corrected ({ intent }: Evidence, original: Body): Body {
  return intent.corrections.reduce<Body>((body, { field, value }) => {
    if (body.kind === 'fields') return { ...body, fields: { ...body.fields, [field]: value } }
    return body.kind === 'hl7' && isNumericPath(field) ? { ...body, text: withField(body.text, field, value) } : body
  }, original)
}
