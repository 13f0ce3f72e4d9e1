import type { Evidence } from '../../production/model/evidence.ts'
import { kindOf, type Logged } from '../answer.ts'
import { itemSubject, type ItemSubject } from '../finding.ts'
import { absenceCheck, intakeCheck, intakeTroubles, isFraming } from '../intake.ts'
import type { Cause } from '../types.ts'

const readErrors = (evidence: Evidence): Logged[] => intakeTroubles(evidence)
  .filter(row => row.type === 'error' && !isFraming(row) && kindOf(row.error) !== 'exhausted')

export const intakeError: Cause<ItemSubject> = {
  id: 'intake_error',
  title: 'File or row lost at intake',
  summary: 'The service could not read the file or row, so no message was created.',
  example: 'The service logged an error while reading its input, and made no message.',
  stages: ['intake'],
  subject: itemSubject,
  suspects: evidence => readErrors(evidence).map(({ item }) => ({ item })),
  check: ({ item }, evidence) => [
    intakeCheck(evidence, `${item} logged an error while reading it.`, readErrors(evidence).filter(row => row.item === item)),
    absenceCheck(evidence)
  ],
  advice: ({ item }) => ({
    happened: `${item} met an error while reading the input, and no message was made from it.`,
    next: 'Recover the input from the archive or the sender. If it was read while half written, have the writer rename files only when they are finished.',
    resend: { safe: 'after-fix', why: 'Feed in only the missing records: part of a batch may have passed.' }
  })
}
