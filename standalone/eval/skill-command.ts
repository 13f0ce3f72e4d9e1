import { timeOf } from '../../harness/clock.ts'
import { addEffect, loadRevision, revisionNamed } from '../../harness/knowledge/skills/store.ts'
import { appendEvent } from '../../harness/ledger/events.ts'
import { InputError } from '../../production/model/input-error.ts'
import { withService, type ServiceFlags } from '../command.ts'
import { effectLines } from '../commands/skill-lines.ts'
import { print } from '../output.ts'
import { evaluateSkill, type SkillEvaluation } from './skill.ts'

/** Enough to show a large effect in a few minutes of a small model. */
export const SKILL_CASES = 20

/** `isaiah eval --skill`: measures a revision, accepted or not, and keeps the figure where its reviewer will see it. */
export async function measureSkill (named: string, flags: ServiceFlags, evaluation: Omit<SkillEvaluation, 'model' | 'signal'>): Promise<void> {
  await withService(flags, async ({ service, caller, signal }) => {
    const { ledger } = service
    const revision = revisionNamed(ledger, named)
    const model = await service.model()
    if (!model) throw new InputError('A skill guides only the agent, so measuring one needs a model. Give --model NAME.')
    const { seeds, checksCorrect, ...measured } = await evaluateSkill(revision, { ...evaluation, model, signal })
    const effect = { ...measured, measuredAt: timeOf(service.clock) }
    ledger.transaction(() => {
      addEffect(ledger, loadRevision(ledger, revision.revision).revision, effect)
      appendEvent(ledger, { type: 'skill.measured', subject: revision.revision, actor: caller.name, data: { ...effect } })
    })
    print(flags, { revision: revision.revision, name: revision.name, ...effect, seeds, checksCorrect }, () => [
      `${revision.revision} of ${revision.name}`, ...effectLines(effect), `Checks, with no model, got ${checksCorrect} of ${effect.cases}.`
    ])
  })
}
