import type { Origin } from '../../production/model/evidence.ts'
import type { Ref } from '../../production/model/records.ts'
import type { HistoryReport } from '../../production/read/replay.ts'
import type { Write } from '../../production/write/types.ts'
import type { Check, Delivery } from '../../verifier/types.ts'
import type { Change, Risk } from './change.ts'

/** A change with everything that it assumes. It never changes once sealed: its id is the start of its digest. */
export interface Plan {
  version: 1
  connection: string
  origin: Pick<Origin, 'kind' | 'instance' | 'namespace' | 'production'>
  change: Change
  /** One line. It holds no patient data. */
  summary: string
  steps: Step[]
  undo: { possible: boolean, why: string }
  /** Null for a change that cannot alter a route. */
  replay: Trial | null
  /** What an approver must accept by name. A plan with any cannot be approved by a policy. */
  risks: Risk[]
  /** Why isaiah may not apply it, such as a source-control lock. It can still be exported. */
  obstacles: Obstacle[]
  runId: string | null
  incidentId: string | null
  /** Of the run's evidence, or else of the records that planning read. */
  evidenceHash: string
  rollbackOf: string | null
  plannedBy: string
  plannedAt: string
  /** Makes two plans of one change, made in one moment, differ. */
  nonce: string
}

export interface Obstacle { code: string, message: string }

export interface Step {
  /** Such as `Resend message 12 to To_ERP`. */
  title: string
  /** Exact before and after, for people. */
  differences: Difference[]
  /** The checks before a resend; empty for any other step. One that cannot be answered has failed. */
  checks: ResendCheck[]
  write: Write
}

/** Null is "absent". The shapes are those that masking knows. */
export type Difference =
  | { kind: 'text', name: string, diff: string }
  | { kind: 'entry', table: string, key: string, before: string | null, after: string | null }
  | { kind: 'state', name: string, setting: string, before: string | null, after: string | null }
  | { kind: 'field', field: string, before: string, after: string }

export interface ResendCheck extends Check { risk: Risk }

/** A candidate, tried without changing anything. The counts are sums over `routers`. */
export interface Trial {
  total: number
  changed: number
  uncertain: number
  routers: HistoryReport[]
  /** What becomes of the run's own message. Null without a run, or when its message met none of these routers. */
  message: TriedMessage | null
  /** On the sandbox only: a copy of that message, really sent through the candidate in a session of its own. */
  trace: { sessionId: number, targets: string[], delivery: Delivery } | null
}

export interface TriedMessage {
  ref: Ref
  router: string
  was: string[]
  would: string[]
  certain: boolean
  intended: string[]
  /** Null when no target is declared, or the rule cannot be evaluated with certainty. */
  reachesIntended: boolean | null
}

export interface Approval {
  digest: string
  /** An operator's name, or the policy's. */
  by: string
  via: 'key' | 'authenticator' | 'policy'
  accepted: Risk[]
  note: string
  approvedAt: string
  expiresAt: string
  epoch: string
}

/**
 * - `waiting`: not tried. `claimed`: in the ledger, and perhaps made.
 * - `done`: made and read back. `refused`: surely not made. `unknown`: the records cannot tell.
 */
export interface StepOutcome {
  state: 'waiting' | 'claimed' | 'done' | 'refused' | 'unknown'
  code: string | null
  message: string
  /** For a resend: the new header, and how far it has got. */
  headerId: number | null
  delivery: Delivery | null
}

export interface Verification {
  /** `watching`: no message has shown it yet. `unconfirmed`: nothing went wrong, and no acknowledgement or receipt proves it. */
  state: 'verified' | 'watching' | 'unconfirmed' | 'failed'
  why: string
  /** Where the message that showed it was delivered. */
  targets: string[]
  evidence: Ref[]
}

export interface Outcome {
  /** `failed`: nothing was changed. `review`: a person must look, and nothing more will be written. */
  result: 'applying' | 'applied' | 'failed' | 'review'
  code: string | null
  message: string
  /** One for each step of the plan. */
  steps: StepOutcome[]
  verification: Verification | null
  appliedBy: string
  startedAt: string
  finishedAt: string | null
  /** Verification looks at the messages after this header. Null until it has begun. */
  afterHeaderId: number | null
  /** A person's word that closes a review. */
  resolution: { by: string, note: string, at: string } | null
}

export const PLAN_STATUSES = [
  'planned', 'approved', 'applying', 'applied', 'failed', 'review', 'resolved', 'withdrawn', 'exported', 'deployed', 'reverted',
  'rolled-back', 'expired'
] as const
export type PlanStatus = typeof PLAN_STATUSES[number]

/** A plan and what has become of it. Every plan function and operation returns one. */
export interface PlanRecord {
  planId: string
  digest: string
  status: PlanStatus
  plan: Plan
  /** The latest. One that has expired leaves the status `planned`. */
  approval: Approval | null
  outcome: Outcome | null
}

export interface PlanSummary extends Pick<Plan, 'connection' | 'summary' | 'risks' | 'runId' | 'incidentId' | 'plannedBy' | 'plannedAt'> {
  planId: string
  status: PlanStatus
  kind: Change['kind']
  verification: Verification['state'] | null
}
