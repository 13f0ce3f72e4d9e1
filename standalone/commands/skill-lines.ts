import type { SkillDetail, SkillSummary } from '../../harness/knowledge/skills/operations.ts'
import type { Effect, Learned } from '../../harness/knowledge/skills/skill.ts'
import { table } from '../output.ts'

export function learnedLines ({ learning, learningReview, skillProposal }: Learned): string[] {
  const unchanged = learningReview.status === 'unchanged'
  return [
    ...learning.revision ? [`Skill:     ${learning.name} (${learning.revision}) was selected.`] : [],
    ...unchanged ? [`Learning:  Unchanged. This run was added as evidence to ${learningReview.revision}.`] : [],
    ...skillProposal
      ? [`Learning:  ${learningReview.status === 'changed' ? 'A wider revision' : 'A skill'} is proposed. Review it: isaiah skill show ${skillProposal.revision}`]
      : []
  ]
}

export const skillTable = (skills: SkillSummary[]): string[] => table([
  ['REVISION', 'SKILL', 'STATUS', 'FOR', 'RUNS', 'EFFECT'],
  ...skills.map(({ revision, name, status, procedure, runs, effect }) =>
    [revision, name, status, procedure?.task ?? 'chat', runs, effect ? briefEffect(effect) : 'not measured'])
])

export function skillLines (skill: SkillDetail): string[] {
  const { revision, name, status, origin, from, runs, evidence, effects, scope, notes, history, acceptedBy, acceptedAt } = skill
  const others = history.filter(each => each.revision !== revision).map(each => `${each.revision} (${each.status})`)
  const unmeasured = scope.length > 0 ? [`Effect:    Not measured. "isaiah eval --skill ${revision} --model NAME" measures it.`] : []
  return [
    skill.markdown,
    `Revision:  ${revision} of ${name}, ${status}${status === 'accepted' ? ` by ${acceptedBy} at ${acceptedAt}` : ''}`,
    `From:      ${origin === 'run' ? from : `an import of ${from}`}`,
    ...(scope.length > 0 ? scope : ['No run. It has no scope, so only chat can load it.']).map(line => `Loaded in: ${line}`),
    ...notes ? [`Tells:     ${notes}`] : [],
    `Evidence:  ${runs} verified ${runs === 1 ? 'run' : 'runs'}${runs > 0 ? `: ${evidence.slice(0, 5).map(each => each.runId).join(', ')}` : ''}`,
    ...others.length > 0 ? [`Others:    ${others.join(', ')}`] : [],
    ...effects.length > 0 ? effects.flatMap(effect => ['', ...effectLines(effect)]) : unmeasured,
    ...status === 'proposed' ? ['', `Nothing uses it until: isaiah skill accept ${revision}`] : []
  ]
}

export function effectLines ({ model, cases, seed, measuredAt, without, with: guided }: Effect): string[] {
  const perRun = (total: number, digits: number): string => (total / cases).toFixed(digits)
  return [
    `Effect on ${cases} generated ${cases === 1 ? 'case' : 'cases'} in its scope (${model}, seeds from ${seed}, ${measuredAt.slice(0, 10)})`,
    ...table([
      ['', 'WITHOUT', 'WITH', 'CHANGE'],
      ['  correct', `${without.correct} of ${cases}`, `${guided.correct} of ${cases}`, signed(guided.correct - without.correct)],
      ['  tokens a run', perRun(without.tokens, 0), perRun(guided.tokens, 0), percent(without.tokens, guided.tokens)],
      ['  requests a run', perRun(without.requests, 1), perRun(guided.requests, 1), percent(without.requests, guided.requests)]
    ])
  ]
}

export const briefEffect = ({ cases, without, with: guided }: Effect): string =>
  `tokens ${percent(without.tokens, guided.tokens)}, correct ${signed(guided.correct - without.correct)} in ${cases} cases`

const signed = (change: number): string => `${change > 0 ? '+' : ''}${change}`

const percent = (before: number, after: number): string => before === 0 ? '-' : `${signed(Math.round((after - before) / before * 100))}%`
