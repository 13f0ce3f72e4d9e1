import type { Ledger } from '../../ledger/ledger.ts'
import type { Run } from '../../runs/run.ts'
import { deriveFile, deriveProcedure, skillName } from './derive.ts'
import { inScope, type Situation } from './signs.ts'
import type { Procedure, Revision } from './skill.ts'
import { acceptedFor, acceptedRevision, addEvidence, addProposal, loadRevision, proposalOf } from './store.ts'

export type ScopedRevision = Revision & { procedure: Procedure }

/** For a measurement: the only skill that may be selected, accepted or not, or false for none. Nothing is learned from such a run. */
export type SkillTrial = ScopedRevision | false

/** Selects the accepted skill whose scope holds the run, and notes it on the run. `situation` is asked only if there is one to try. */
export function selectSkill (ledger: Ledger, run: Run, situation: () => Situation, trial?: SkillTrial): ScopedRevision | null {
  const candidates = trial === undefined ? acceptedFor(ledger, run.trace ? 'trace' : 'investigate', run.origin.production) : trial ? [trial] : []
  const selected = candidates.find(({ procedure }) => inScope(procedure, situation()))
  if (!selected) return null
  run.learning = { revision: selected.revision, name: selected.name }
  return trial || { ...loadRevision(ledger, selected.revision), procedure: selected.procedure }
}

/**
 * Compares what a verified run did with what is accepted now, and adds the run as evidence to that revision or to a proposal.
 * Call it in the transaction that saves the run, so that neither is recorded without the other.
 */
export function learnFrom (ledger: Ledger, run: Run, situation: Situation): void {
  const cause = run.finding?.cause
  const covering = acceptedFor(ledger, situation.task, situation.production)
    .find(({ procedure }) => inScope(procedure, situation) && (cause === undefined || procedure.causes.includes(cause)))
  if (covering) {
    addEvidence(ledger, covering.revision, run.runId)
    run.learningReview = { status: 'unchanged', revision: covering.revision }
    return
  }
  const name = skillName(run)
  const accepted = acceptedRevision(ledger, name)
  const base = accepted?.revision ?? null
  const procedure = deriveProcedure(run, situation, accepted?.procedure ?? null)
  const revision = proposalOf(ledger, name, base, procedure) ?? addProposal(ledger, {
    file: deriveFile(run, name, procedure, accepted?.file ?? null), procedure, origin: 'run', from: run.runId, proposedBy: run.investigator
  })
  addEvidence(ledger, revision, run.runId)
  run.learningReview = { status: accepted ? 'changed' : 'proposed', revision: base }
  run.skillProposal = { revision, name }
}
