import type { Evidence } from '../../../production/model/evidence.ts'
import { fact, type Fact } from '../../agent/facts/fact.ts'
import { investigation, type Guidance, type Investigation } from '../../agent/investigator.ts'
import { shortlist } from '../../agent/shortlist.ts'
import { notesOf } from './format.ts'
import type { ScopedRevision } from './learning.ts'

/**
 * An investigation that tries the selected skill first. At its first miss the skill is put aside and the agent starts again
 * with every fact and the usual causes, so a skill that does not fit costs one attempt and hides nothing.
 */
export async function * guidedInvestigation (
  job: Investigation, select: (evidence: Evidence) => ScopedRevision | null
): ReturnType<typeof investigation> {
  const evidence = await job.read()
  const plain: Investigation = { ...job, read: async () => evidence }
  const skill = job.guidance ? null : select(evidence)
  if (!skill) return yield * investigation(plain)

  const trial = { missed: false }
  const guided = investigation({
    ...plain,
    guidance: guidanceOf(skill, () => { trial.missed = true }),
    async submit (...submitted) {
      const attempt = await job.submit(...submitted)
      // When only the proposal failed, the skill had the cause right.
      trial.missed = attempt.checks.some(check => check.outcome !== 'holds' && check.about !== 'proposal')
      return attempt
    }
  })
  for (let step = await guided.next(); !trial.missed; step = await guided.next(yield step.value)) {
    if (step.done) return step.value
  }
  return yield * investigation(plain)
}

function guidanceOf ({ procedure: { causes, stages }, file }: ScopedRevision, miss: () => void): Guidance {
  const notes = notesOf(file)
  const isRead = (each: Fact): boolean => stages.length === 0 || each.stages.some(stage => stages.includes(stage))
  return {
    facts: facts => [...facts.filter(isRead), ...notes === '' ? [] : [fact(`A reviewed procedure for such incidents advises: ${notes}`, [])]],
    causes (facts, struck) {
      const offered = causes.length > 0 ? causes.filter(cause => !struck.includes(cause)) : shortlist(facts, struck)
      if (offered.length === 0) miss()
      return offered
    }
  }
}
