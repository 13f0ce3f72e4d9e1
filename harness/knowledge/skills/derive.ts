import { hash } from 'node:crypto'
import { QUOTED } from '../../../production/model/sensitive.ts'
import { CAUSES } from '../../../verifier/causes.ts'
import type { Run } from '../../runs/run.ts'
import type { SkillFile } from '../skill-file.ts'
import { describeScope, HEADINGS, metadataOf, noteSectionsOf, SIGN_SETS_MAX } from './format.ts'
import type { Situation } from './signs.ts'
import type { Procedure } from './skill.ts'

const RECORDS: Record<string, string> = {
  header: 'The message headers',
  log: 'The event log',
  rulelog: 'The rule log',
  io: 'The I/O archive',
  body: 'The message bodies',
  class: 'The rule or transformation class',
  item: 'The item\'s settings',
  lookup: 'The lookup table',
  schema: 'The schema',
  reading: 'The live state of queues and jobs',
  receipt: 'The destination\'s own records',
  search: 'The search for the id',
  intent: 'The declared intent'
}

/** A skill is about one cause at one place in one production, or about that production's traces. */
export function skillName (run: Run): string {
  const place = placeOf(run)
  const words = `${run.finding?.cause ?? 'trace'} ${place}`.toLowerCase().replace(/[^a-z0-9]+/g, '-').slice(0, 57).replace(/-$/, '')
  return `${words}-${hash('sha256', `${run.origin.production}\n${place}`).slice(0, 6)}`
}

/** What the run did, added to what is accepted. */
export function deriveProcedure ({ finding }: Run, { task, production, signs, stages }: Situation, accepted: Procedure | null): Procedure {
  const kept = accepted?.task === task ? accepted : { when: [], causes: [], stages: [] }
  const read = finding ? CAUSES[finding.cause].stages.filter(stage => stages.includes(stage)) : []
  return {
    task,
    production,
    when: [...kept.when.filter(set => set.join('\n') !== signs.join('\n')), signs].slice(-SIGN_SETS_MAX),
    causes: [...new Set([...kept.causes, ...finding ? [finding.cause] : []])],
    stages: [...new Set([...kept.stages, ...read])]
  }
}

/** The procedure as a `SKILL.md`. A person's notes in the accepted revision are carried over. */
export function deriveFile (run: Run, name: string, procedure: Procedure, accepted: SkillFile | null): SkillFile {
  const { finding, checks } = run
  const title = finding ? `${CAUSES[finding.cause].title}, in ${placeOf(run)}` : `Trace a session of ${placeOf(run)}`
  const kinds = new Set(checks.flatMap(check => check.evidence).map(ref => ref.split(':')[0] ?? ''))
  const first = finding
    ? `The agent is first shown only the facts about ${procedure.stages.join(', ') || 'any stage'}, and offered ${procedure.causes.join(', ')}.`
    : 'The agent is shown only the requests, without responses, statuses or times.'
  const section = (heading: string, items: string[]): string => `## ${heading}\n\n${[...new Set(items)].map(item => `- ${item}`).join('\n')}`
  const body = [
    `# ${title}`,
    section(HEADINGS.when, describeScope(procedure)),
    section(HEADINGS.read, [...[...kinds].flatMap(kind => RECORDS[kind] ?? []), first]),
    section(HEADINGS.check, checks.map(check => withoutValues(check.claim))),
    ...(accepted ? noteSectionsOf(accepted) : []).map(({ heading, level, text }) => `## ${level > 1 ? heading : 'Notes'}\n\n${text}`)
  ].join('\n\n')
  const description = accepted?.description ?? `${title}. Use it for ${finding ? 'an incident' : 'a trace'} with the signs that it lists.`
  return { ...accepted, name, description, metadata: { ...accepted?.metadata, ...metadataOf(procedure) }, body }
}

/** A finding's `key` is a value from the message, so it is never used. */
const placeOf = ({ finding, origin }: Run): string =>
  finding?.subject.item ?? finding?.subject.transform ?? finding?.subject.table ?? origin.production

/** Values from messages always stand in quotes. Times would tie the skill to one patient's message. */
const withoutValues = (claim: string): string => claim.replace(QUOTED, '(the value)').replace(/\d{4}-\d\d-\d\d[T ][\d:.]*\dZ?/g, '(the time)')
