import type { CauseId, Stage } from '../../../verifier/types.ts'
import type { SkillFile } from '../skill-file.ts'

/** Stands for any production, or any item in a sign. */
export const ANY = '*'

/** When a skill applies, and what it changes for the agent. It has no say in scopes, checks or approvals. */
export interface Procedure {
  task: 'investigate' | 'trace'
  production: string
  /** It applies when a run's signs are exactly one of these sets. A sign reads `ITEM: WHAT`. */
  when: string[][]
  /** The causes that the agent is offered first. */
  causes: CauseId[]
  /** The agent is shown only the facts of these stages; with none, every fact. */
  stages: Stage[]
}

/** One immutable version of a skill. */
export interface Revision {
  revision: string
  name: string
  /** The accepted revision that it was proposed to replace. Once another is accepted, the proposal is stale. */
  base: string | null
  origin: 'run' | 'import'
  /** The run or the place that it came from. */
  from: string
  proposedBy: string
  proposedAt: string
  /** Of its latest acceptance. */
  acceptedBy: string | null
  acceptedAt: string | null
  status: 'proposed' | 'stale' | 'accepted' | 'superseded'
  /** Null for a skill with no scope. No run loads it; chat may, by name. */
  procedure: Procedure | null
  file: SkillFile
}

export interface Arm { correct: number, tokens: number, requests: number }

/** What `isaiah eval --skill` measured: totals over the same cases, without the skill and with it. */
export interface Effect { model: string, cases: number, seed: number, without: Arm, with: Arm, measuredAt: string }

/** What a run says of skills. */
export interface Learned {
  /** The revision that the run selected when it began, whatever has been accepted since. */
  learning: { revision: string | null, name: string | null }
  /**
   * `proposed`: no accepted skill covers the run. `changed`: one would with a wider scope. `unchanged`: `revision` already does.
   * `none`: the run was not verified, or was a measurement.
   */
  learningReview: { status: 'proposed' | 'changed' | 'unchanged' | 'none', revision: string | null }
  skillProposal: { revision: string, name: string } | null
}

export const nothingLearned = (): Learned =>
  ({ learning: { revision: null, name: null }, learningReview: { status: 'none', revision: null }, skillProposal: null })
