import type { Expectation } from '../../production/model/evidence.ts'
import type { Difference } from '../../production/model/identity.ts'
import type { CauseId } from '../../verifier/types.ts'
import type { Usage } from '../agent/budget.ts'

/** How an incident came to light. `run` and `plan` are what an investigation or a write left for a person. */
export const INCIDENT_KINDS = [
  'failed', 'suspended', 'rejected-but-completed', 'missed-expectation', 'unrouted', 'alert', 'intake-error', 'webhook',
  'queue-ageing', 'silent', 'stopped', 'no-contact', 'run', 'plan'
] as const

/** `waiting` has a proposal to approve; `escalated` has none; `acting` is resending or waiting for the time to. */
export const OPEN_STATUSES = ['triaging', 'waiting', 'escalated', 'acting'] as const
/** `handled` needed no person; `cleared` went away, or was no fault. */
export const STATUSES = [...OPEN_STATUSES, 'handled', 'resolved', 'rejected', 'cleared'] as const
export const ACTIONS = ['retry', 'fix', 'discard', 'escalate'] as const

export type IncidentKind = typeof INCIDENT_KINDS[number]
export type Status = typeof STATUSES[number]
export type Action = typeof ACTIONS[number]

/** What the policy lets happen to a proposal. */
export interface Ruling { policy: 'execute' | 'approval' | 'escalate', why: string }

export interface Decision extends Ruling {
  action: Action
  reason: string
  /** 1 for what checks verified; a model can only lower it. */
  confidence: number
  verified: boolean
  investigator: 'checks' | 'agent'
  model: string | null
  /** Of the first message. Each message has its own. */
  patch: Difference[]
  /** What to tell the sending system, once this has happened more than once. */
  senderAdvice: string | null
  /** Earlier incidents of the same kind that a person reviewed. */
  precedents: Precedent[]
  runbooks: Array<{ title: string, source: string }>
}

export interface Review { outcome: 'approved' | 'approved-with-changes' | 'rejected' | 'resolved', by: string, at: string, note: string }

export interface Precedent extends Review { incidentId: string }

/** One thing that went wrong, for one message or a group that shares a cause. */
export interface Incident {
  incidentId: string
  connection: string
  kind: IncidentKind
  /** The item of the production; empty when it is about the whole. */
  item: string
  title: string
  /** What the destination, the alert or the caller said. */
  errorText: string
  cause: CauseId | null
  status: Status
  /** Its notification repeats until it is acknowledged. */
  urgent: boolean
  owner: string | null
  acknowledgedBy: string | null
  /** How many messages it holds. */
  count: number
  /** The first message's own id, and the field that holds it: masking leaves the id of a plain field readable. */
  key: string | null
  keyField: string | null
  openedAt: string
  /** When the newest failure happened. */
  lastAt: string
  decidedAt: string | null
  closedAt: string | null
  runId: string | null
  /** The plan that was last sealed for a person to approve, or that needs review. */
  planId: string | null
  decision: Decision | null
  review: Review | null
  usage: Usage
}

/**
 * `new` has no decision yet; `scheduled` will be resent; `sending` has a plan under way; `held` waits for a person.
 * `sent` went out without an acknowledgement or receipt that names it; `failed-again` is now in another incident.
 */
export type MessageState = 'new' | 'scheduled' | 'sending' | 'held' | 'delivered' | 'sent' | 'discarded' | 'failed-again' | 'closed'

export interface IncidentMessage {
  /** The header that failed first, and the one that failed last: they differ once a resend has failed. */
  originalId: number
  headerId: number
  sessionId: number
  /** The message's own id, such as its control id or order number. */
  key: string | null
  failedAt: string
  state: MessageState
  why: string
  resends: number
  dueAt: string | null
  planId: string | null
  patch: Difference[]
}

/** One step of an incident's trace. */
export interface Step {
  time: string
  stage: 'failure' | 'run' | 'decision' | 'review' | 'resend' | 'notification' | 'end'
  actor: string
  summary: string
  note?: string
  runId?: string
  planId?: string
}

export interface IncidentDetail extends Incident {
  /** One page of the exact set, in original order. */
  messages: Array<IncidentMessage & Pick<Incident, 'keyField'>>
  states: Partial<Record<MessageState, number>>
  steps: Step[]
  /** Fields that no patch may change. */
  protectedFields: string[]
}

export interface IncidentPage {
  incidents: Incident[]
  total: number
  /** Pass it as `before` for the next page. */
  next: string | null
  /** Over every incident that fits, largest first. */
  groups: Array<{ cause: CauseId | null, incidents: number, messages: number }>
}

export interface Summary {
  open: number
  /** Waiting for approval or escalated, and the caller's own or nobody's. */
  waitingForMe: number
  escalated: number
  /** This and what follows cover the last `hours`. */
  handledAutomatically: number
  /** Messages that were decided with no model run of their own. */
  modelRunsSaved: number
  modelRuns: number
  promptTokens: number
  completionTokens: number
  /** The median. Null when nothing was decided. */
  secondsToDecision: number | null
  /** Null unless prices are set. */
  cost: { amount: number, currency: string } | null
  /** Equal buckets, oldest first. */
  failures: Array<{ from: string, count: number }>
}

export interface KeptExpectation extends Expectation {
  connection: string
  /** Null for one in config.json, which is edited there. */
  addedBy: string | null
}

export interface Suggestion { expectation: Expectation, messages: number, reached: number, slowestSeconds: number }

export interface WatchStatus {
  connection: string
  state: 'not-started' | 'watching' | 'behind' | 'no-contact' | 'stalled' | 'off'
  polledAt: string | null
  headerId: number
  /** Headers and sessions that will be looked at again. */
  rechecks: number
  automatic: Action[]
  /** What watching asked of IRIS. */
  load: { statementsLastPoll: number, rowsLastPoll: number, msLastPoll: number, statementsPerMinute: number, statementsPerPollMax: number }
  problem: string | null
}

/** One failed message, and where triage left it. */
export interface End extends Pick<Decision, 'action' | 'policy' | 'investigator'>, Pick<IncidentMessage, 'key' | 'state'> {
  incidentId: string
  precedents: string[]
}
