import { z } from 'zod'
import { findItem } from '../../production/model/settings.ts'
import { part } from '../finding.ts'
import { routingsOf } from '../routings.ts'
import { sessionOf } from '../session.ts'
import { check, found, not } from '../truth.ts'
import type { Cause } from '../types.ts'

export const unknownTarget: Cause<{ item: string, target: string }> = {
  id: 'unknown_target',
  title: 'Rule names an item that does not exist',
  summary: 'The rule chose a target that is not in the production.',
  example: 'The rule names a target, and the production has no item of that name.',
  stages: ['routing'],
  subject: z.strictObject({ item: part, target: part }),
  suspects (evidence) {
    const named = sessionOf(evidence).logs.flatMap(({ item, error }) => error.target === null ? [] : [{ item, target: error.target }])
    const chosen = routingsOf(evidence).flatMap(({ item, chosen, evaluation, ruleLog, onward }) =>
      (ruleLog ? chosen : evaluation?.sends.map(send => send.target) ?? [])
        .filter(target => !onward.some(header => header.target === target)).map(target => ({ item, target })))
    return [...named, ...chosen]
  },
  check ({ item, target }, evidence) {
    const { logs, logsWhole, requests } = sessionOf(evidence)
    const { definitions } = evidence
    const routing = routingsOf(evidence).find(one => one.item === item)
    const row = logs.find(one => one.item === item && one.error.target === target)
    const chosen = routing?.ruleLog !== undefined && routing.chosen.includes(target)
    const possible = routing !== undefined && (routing.ruleLog ? chosen : routing.evaluation?.targets.includes(target) !== false)
    const sent = requests.some(header => header.source === item && header.target === target)
    return [
      check(`${item} chose ${target}, and could not dispatch to it.`, row !== undefined || (possible && !sent && !logsWhole ? chosen || null : false),
        [row, routing?.ruleLog, routing?.header, routing?.rule], {
          fails: `${item} logged no dispatch error for that name.`, unknown: `The event log or rule log of ${item} is needed; it may have been purged.`
        }),
      check(`The production has no item named ${target}.`, not(findItem(definitions, target) ? true : found(false, definitions.productions.length > 0)),
        definitions.productions, { fails: `${target} exists.`, unknown: 'The production\'s class is needed.' })
    ]
  },
  advice: ({ item, target }) => ({
    happened: `${item} tried to send the message to ${target}, and the production has no item of that name.`,
    next: 'Correct the name in the rule. Look for other messages that the same rule has dropped.',
    resend: { safe: 'after-fix', why: 'Send it to the right target only. Any other target has it already.' }
  })
}
