/** An `error` will misroute or lose a message, a `warning` very likely is not what was meant, a `note` limits what can be told. */
const SEVERITIES = {
  unreadable: 'error',
  bad_expression: 'error',
  bad_dates: 'error',
  unknown_target: 'error',
  swallows_rejection: 'error',
  swallows_error: 'error',
  unknown_source: 'warning',
  unreachable: 'warning',
  always_true: 'warning',
  always_false: 'warning',
  suspect_expression: 'warning',
  unresolved_path: 'warning',
  overlapping_sets: 'warning',
  bad_reply_action: 'warning',
  replies_unread: 'warning',
  no_bad_message_handler: 'warning',
  duplicate: 'warning',
  bad_structure: 'warning',
  schema_mismatch: 'warning',
  spaces_in_key: 'warning',
  not_evaluated: 'note',
  not_given: 'note'
} as const

export type ProblemCode = keyof typeof SEVERITIES

export interface Problem {
  code: ProblemCode
  severity: typeof SEVERITIES[ProblemCode]
  /** The rule and clause, item, table or message. */
  where: string
  message: string
}

export const problem = (code: ProblemCode, where: string, message: string): Problem =>
  ({ code, severity: SEVERITIES[code], where, message })
