import type { Evidence } from '../../production/model/evidence.ts'
import { quote } from '../../production/model/sensitive.ts'
import { isTrouble, type Logged } from '../answer.ts'
import { itemSubject, type ItemSubject } from '../finding.ts'
import { routingsOf } from '../routings.ts'
import { sessionOf } from '../session.ts'
import { check, found } from '../truth.ts'
import type { Cause } from '../types.ts'

const refusals = (evidence: Evidence): Logged[] =>
  sessionOf(evidence).logs.filter(row => isTrouble(row) && row.error.codes.some(code => code.startsWith('ErrMap')))

export const schemaMismatch: Cause<ItemSubject> = {
  id: 'schema_mismatch',
  title: 'Structure does not fit the schema',
  summary: 'The message failed validation because its segments do not fit the schema.',
  example: 'The router logged a segment that does not fit the schema.',
  stages: ['intake', 'routing'],
  subject: itemSubject,
  suspects: evidence => [...routingsOf(evidence), ...refusals(evidence)].map(({ item }) => ({ item })),
  check ({ item }, evidence) {
    const claim = `${item} refused the message because it does not fit its document type.`
    const routing = routingsOf(evidence).find(one => one.item === item)
    const row = refusals(evidence).find(one => one.item === item)
    const cited = [row, routing?.header, routing?.body]
    const { logsWhole } = sessionOf(evidence)
    if (row || routing === undefined) {
      return [check(claim, found(row !== undefined, logsWhole), cited, { fails: `${item} logged no schema error.`, unknown: 'The session\'s event log is needed.' })]
    }
    const { evaluation, ruleLog, onward } = routing
    const fits = evaluation?.certain === true && evaluation.invalid === undefined
    const sentOn = onward.some(header => !(evaluation?.invalid && evaluation.targets.includes(header.target)))
    const passed = ruleLog !== undefined || sentOn || fits || (logsWhole && evaluation?.invalid === undefined)
    // With the log gone, the bad message handler's copy still shows the refusal.
    const handled = evaluation?.invalid !== undefined && evaluation.certain && onward.length > 0
    return [check(claim, passed ? false : handled || null, [...cited, ...onward], {
      fails: 'The message passed validation.', unknown: `The event log of ${item} for this session is needed; it may have been purged.`
    })]
  },
  advice ({ item }, evidence) {
    const reason = refusals(evidence).find(row => row.item === item)?.error.reply
    return {
      happened: `The message does not fit the schema of its document type, so ${item} did not route it.${reason ? ` IRIS reported ${quote(reason)}.` : ''}`,
      next: 'Have the sender mend the message, or extend a custom schema to admit it. Do not switch validation off.',
      resend: { safe: 'after-fix', why: 'A stored body keeps its old document type, so it may have to come in through the service again.' }
    }
  }
}
