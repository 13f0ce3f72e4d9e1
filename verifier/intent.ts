import type { Evidence } from '../production/model/evidence.ts'
import { sessionOf } from './session.ts'
import { check } from './truth.ts'
import type { Check } from './types.ts'

/** The check that people have said, beyond doubt, where this message should go. */
export function intentCheck (evidence: Evidence): Check {
  const { intended, body } = sessionOf(evidence)
  return check('It is declared where the message should go.', intended.certain && intended.targets.length > 0 ? true : null, ['intent', body], {
    unknown: intended.certain
      ? 'Name the intended target with --expected, or configure an expectation for such messages.'
      : `An expectation cannot be evaluated: ${intended.doubts.join('; ')}.`
  })
}
