import type { ZodType } from 'zod'
import type { Evidence } from '../production/model/evidence.ts'
import type { Ref } from '../production/model/records.ts'

export const CAUSE_IDS = [
  'credentials_refused', 'sender_duplicate', 'intake_error', 'refused_after_accept', 'failure_recorded_as_success',
  'framing_mismatch', 'code_error', 'queue_blocked', 'lookup_miss', 'outcome_unknown', 'rule_mismatch', 'schema_mismatch',
  'transform_damage', 'job_hung', 'destination_unreachable', 'resource_exhausted', 'wrong_setting', 'item_disabled',
  'ack_mismatch', 'source_data_wrong', 'content_refused', 'no_rule_applied', 'filtered', 'dead_connection', 'out_of_order',
  'duplicate_route', 'downstream_fallback', 'never_received', 'destination_busy', 'unknown_target', 'no_fault'
] as const
export type CauseId = typeof CAUSE_IDS[number]

export const DELIVERIES = ['not-sent', 'refused', 'unknown', 'recorded-hop-only', 'acknowledged', 'received'] as const
export type Delivery = typeof DELIVERIES[number]

/** What a finding is about. Each cause's schema requires the few parts that it needs, and admits no others. */
export interface Subject {
  item?: string
  /** A rule class. */
  rule?: string
  /** The target that the message was meant for, or that a rule named. */
  target?: string
  transform?: string
  table?: string
  key?: string
  /** An HL7 path such as `PID:8`, or a property of the body. */
  field?: string
  setting?: string
}

export type Proposal =
  /** In one condition of the rule class, the literal `from` becomes `to`. */
  | { kind: 'edit-rule', rule: string, from: string, to: string }
  | { kind: 'change-setting', item: string, setting: string, to: string }
  /** A person must look, as the advice says. */
  | { kind: 'review' }
  | { kind: 'none' }

export interface Finding {
  cause: CauseId
  subject: Subject
  cites: Ref[]
  proposal: Proposal
}

export interface Check {
  /** What must be so, in plain words. Values from messages stand in `quote`. */
  claim: string
  outcome: 'holds' | 'fails' | 'unknown'
  /** What the records show instead when it fails; which record or setting would settle it when unknown. */
  detail?: string
  /** The records that decided it. */
  evidence: Ref[]
  /** Set on the checks of the proposal, which can fail while the cause holds. */
  about?: 'proposal'
}

export interface Advice {
  happened: string
  next: string
  resend: { safe: 'yes' | 'no' | 'plan-first' | 'after-fix' | 'ask-destination', why: string }
}

/** Where in a message's path a cause shows. */
export type Stage = 'intake' | 'routing' | 'transform' | 'queue' | 'sending' | 'reply' | 'done'

export interface Cause<S extends Subject = Subject> {
  id: CauseId
  title: string
  /** All that a model is shown of a cause. One short line. */
  summary: string
  /** What the records of such an incident tend to say, a sentence for each sign. The shortlist compares facts with these. */
  example: string
  stages: Stage[]
  subject: ZodType<S>
  /** For the checks investigator. Never reaches a prompt. */
  suspects (evidence: Evidence): S[]
  check (subject: S, evidence: Evidence): Check[]
  /** The proposal that checks make. Left out: `review`. */
  propose? (subject: S, evidence: Evidence): Proposal
  /** The one kind of change that can mend it, and the checks that such a change does. Left out, any change is refused. */
  remedy?: { kind: 'edit-rule' | 'change-setting', check (proposal: Proposal, subject: S, evidence: Evidence): Check[] }
  /** Its signs lie outside the session's headers and log, so having no suspect does not rule it out. */
  needsMore?: true
  advice (subject: S, evidence: Evidence): Advice
}

export type Outcome = 'verified' | 'rejected' | 'inconclusive'

export interface Verdict {
  outcome: Outcome
  checks: Check[]
  /** Only for a verified finding. */
  advice: Advice | null
}
