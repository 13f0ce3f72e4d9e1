import type { Origin, Scope } from '../../production/model/evidence.ts'
import type { deliveryOf } from '../../verifier/delivery.ts'
import type { survey } from '../../verifier/survey.ts'
import type { Advice, CauseId, Check, Delivery, Finding, Outcome } from '../../verifier/types.ts'
import type { Limits, Usage } from '../agent/budget.ts'
import type { Halt } from '../agent/loop.ts'
import type { Model } from '../agent/model.ts'
import type { Learned } from '../knowledge/skills/skill.ts'
import type { Statements } from '../productions.ts'
import type { Trace } from './trace.ts'

/** What an investigator submitted, and what the verifier made of it. */
export interface Attempt { finding: Finding, outcome: Outcome, checks: Check[] }

/** One budgeted investigation. A finished run is not a verified one. */
export interface Run extends Learned {
  runId: string
  /** `failed` is a fault of isaiah, the model's server or the production's; it says nothing about the message. */
  status: 'running' | 'finished' | 'cancelled' | 'failed'
  connection: string
  origin: Origin
  scope: Scope
  /** The words that the person asked in. */
  ticket: string | null
  statements: Statements
  investigator: 'agent' | 'checks'
  model: { name: string, digest: string | null, masked: boolean, recording?: Model['recording'] } | null
  startedBy: string
  startedAt: string
  finishedAt: string | null
  /** Why it ended before the investigator was done. */
  halt: { reason: Halt | 'fault' | 'abandoned', message: string } | null
  limits: Limits
  usage: Usage

  /** The message that was investigated, in a few words. Null when there is no session. */
  about: string | null
  /** Its own id, with the field that holds it. Where that field is plain, masking leaves the id readable throughout the run. */
  identity: { field: string, value: string } | null
  /** `inconclusive` until shown otherwise. */
  verdict: Outcome
  finding: Finding | null
  /** The fields of the message from which a proposed edit takes its value. Masking shows the edit only when one of them is plain. */
  proposedFrom: Array<{ field: string, value: string }>
  checks: Check[]
  /** Only for a verified finding. */
  advice: Advice | null
  attempts: Attempt[]
  /** For an incident outside the list of causes: the agent's small claims, each verified by itself. */
  claims: Check[]
  branch: 'diagnostic' | 'review' | null
  /** On the diagnostic branch: what is deployed now, read back from the production. */
  deployed: { name: string, revision: string | null, summary: string } | null
  delivery: Delivery
  deliveries: ReturnType<typeof deliveryOf>['targets']
  /** What the checks find in the same records, besides `finding`. */
  alsoHolds: Array<{ finding: Finding, advice: Advice | null }>
  ruledOut: CauseId[]
  /** Causes that the records can neither prove nor refute, with what would settle each. */
  open: ReturnType<typeof survey>['open']
  /** For a folder of exports: the tables that it lacks, with the SQL that exports them. */
  missing: Array<{ table: string, sql: string }>
  /** Of the evidence that the verifier read last. */
  evidenceHash: string | null
  /** Only on a trace, which has no finding: its verdict is about the last hop. */
  trace?: Trace
}

export interface WorkItem { runId: string, summary: string, openedAt: string }
