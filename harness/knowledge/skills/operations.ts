import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff'
import { z } from 'zod'
import type { Ledger } from '../../ledger/ledger.ts'
import { defineOperation, shaped, type Context } from '../../operation.ts'
import { Refusal } from '../../refusal.ts'
import { wordsOf } from '../search.ts'
import { SKILL_BYTES_MAX, writeSkillFile } from '../skill-file.ts'
import { describeScope, notesOf } from './format.ts'
import { acceptSkill, forgetSkill, importSkills, restoreSkill } from './review.ts'
import type { Effect, Revision } from './skill.ts'
import { acceptedRevision, effectsOf, evidenceCount, evidenceOf, listRevisions, revisionNamed } from './store.ts'

export interface SkillSummary extends Omit<Revision, 'file'> {
  description: string
  /** How many verified runs followed this procedure. */
  runs: number
  /** The latest measurement. */
  effect: Effect | null
}

export interface SkillDetail extends SkillSummary {
  /** The whole `SKILL.md`. */
  markdown: string
  /** When it is loaded, in words, from the scope that is really applied. */
  scope: string[]
  /** What the agent is told, for a scoped skill. */
  notes: string
  evidence: Array<{ runId: string, addedAt: string }>
  effects: Effect[]
  /** The skill's revisions, newest first. */
  history: Array<Pick<Revision, 'revision' | 'status' | 'proposedAt'>>
}

export const IMPORT_FILES_MAX = 500
const EVIDENCE_SHOWN = 20

const id = z.string().min(1).max(100)
const one = z.strictObject({ revision: id })
const named = z.strictObject({ revision: id.describe('A revision, or a skill\'s name') })
const subject = ({ revision }: { revision: string }): string => revision.replace(/[^\w-]/g, '')
const summary = shaped<SkillSummary>('A revision of a skill, with its status, its count of runs and its measured effect')
const decision = z.object({ skill: summary, changed: z.boolean().describe('False when it was the accepted revision already') })

// A skill holds the production's names and what people wrote for others to read, never a message's values.
const reading = { role: 'viewer', effect: 'read', plain: true } as const
const writing = { role: 'approver', effect: 'write', plain: true } as const

export const listSkills = defineOperation({
  name: 'skills.list',
  summary: 'Accepted skills and waiting proposals, newest first',
  ...reading,
  input: z.strictObject({ all: z.boolean().default(false).describe('Also stale and superseded revisions') }),
  output: z.array(summary),
  run: ({ all }, { service: { ledger } }) =>
    listRevisions(ledger).filter(each => all || isCurrent(each)).map(each => summaryOf(ledger, each))
})

export const showSkill = defineOperation({
  name: 'skills.show',
  summary: 'One revision with its procedure, the runs behind it and its measured effect',
  ...reading,
  input: named,
  output: shaped<SkillDetail>('A revision, its `markdown`, `scope`, `evidence`, `effects` and `history`'),
  run ({ revision: asked }, { service: { ledger } }) {
    const revision = revisionNamed(ledger, asked)
    return {
      ...summaryOf(ledger, revision),
      markdown: writeSkillFile(revision.file),
      scope: revision.procedure ? describeScope(revision.procedure) : [],
      notes: revision.procedure ? notesOf(revision.file) : '',
      evidence: evidenceOf(ledger, revision.revision, EVIDENCE_SHOWN),
      effects: effectsOf(ledger, revision.revision),
      history: listRevisions(ledger, revision.name).map(({ revision, status, proposedAt }) => ({ revision, status, proposedAt }))
    }
  }
})

export const diffSkill = defineOperation({
  name: 'skills.diff',
  summary: 'What a revision changes, as a unified diff',
  ...reading,
  input: named.extend({ against: id.optional().describe('Left out, the accepted revision; for that one, the one that it replaced') }),
  output: z.object({ from: z.string().nullable(), to: z.string(), patch: z.string() }),
  run ({ revision, against }, { service: { ledger } }) {
    const to = revisionNamed(ledger, revision)
    const usual = to.status === 'accepted' ? listRevisions(ledger, to.name).find(each => each.revision === to.base) : acceptedRevision(ledger, to.name)
    const from = against === undefined ? usual : revisionNamed(ledger, against)
    const patch = createTwoFilesPatch(from?.revision ?? 'nothing', to.revision, from ? writeSkillFile(from.file) : '', writeSkillFile(to.file),
      undefined, undefined, { headerOptions: FILE_HEADERS_ONLY })
    return { from: from?.revision ?? null, to: to.revision, patch }
  }
})

export const searchSkills = defineOperation({
  name: 'skills.search',
  summary: 'Accepted skills and waiting proposals that hold these words, best first',
  ...reading,
  input: z.strictObject({ query: z.string().min(1).max(2000) }),
  output: z.array(summary),
  run ({ query }, { service: { ledger } }) {
    const words = wordsOf(query)
    return listRevisions(ledger).filter(isCurrent)
      .map(revision => ({ revision, whole: JSON.stringify(revision.file).toLowerCase() }))
      .map(({ revision, whole }) => ({ revision, held: words.filter(word => whole.includes(word)).length }))
      .filter(({ held }) => held > 0)
      .sort((a, b) => b.held - a.held)
      .map(({ revision }) => summaryOf(ledger, revision))
  }
})

export const exportSkill = defineOperation({
  name: 'skills.export',
  summary: 'A revision as the text of a SKILL.md',
  ...reading,
  input: named,
  output: z.object({ revision: z.string(), name: z.string(), markdown: z.string() }),
  run ({ revision: asked }, { service }) {
    const { revision, name, file } = revisionNamed(service.ledger, asked)
    return { revision, name, markdown: writeSkillFile(file) }
  }
})

export const importSkill = defineOperation({
  name: 'skills.import',
  summary: 'Propose skills from the text of SKILL.md files. Nothing is used until it is accepted',
  ...writing,
  input: z.strictObject({
    files: z.array(z.strictObject({ text: z.string().max(SKILL_BYTES_MAX), from: z.string().max(2000).default('SKILL.md') })).min(1).max(IMPORT_FILES_MAX)
  }),
  output: z.array(summary),
  run: ({ files }, { service: { ledger }, actor }) => importSkills(ledger, files, actor).map(each => summaryOf(ledger, each))
})

export const acceptSkillOperation = defineOperation({
  name: 'skills.accept',
  summary: 'Accept a proposed revision, so that runs in its scope use it',
  ...writing,
  input: one,
  output: decision,
  subject,
  run: ({ revision }, context) => decided(context, acceptSkill, revision)
})

export const restoreSkillOperation = defineOperation({
  name: 'skills.restore',
  summary: 'Bring back a revision that was accepted before',
  ...writing,
  input: one,
  output: decision,
  subject,
  run: ({ revision }, context) => decided(context, restoreSkill, revision)
})

export const forgetSkillOperation = defineOperation({
  name: 'skills.forget',
  summary: 'Delete a revision, or every revision of a named skill',
  ...writing,
  input: named,
  output: z.array(z.object({ revision: z.string(), name: z.string(), status: z.string() })),
  subject,
  run: ({ revision }, { service, actor }) =>
    forgetSkill(service.ledger, revision, actor).map(({ revision, name, status }) => ({ revision, name, status }))
})

function decided ({ service: { ledger }, caller, actor }: Context, decide: typeof acceptSkill, id: string): z.output<typeof decision> {
  if (caller.via !== 'command' && caller.via !== 'console') throw new Refusal('forbidden', 'Only a person can put a skill to use.')
  const { revision, changed } = decide(ledger, id, actor)
  return { skill: summaryOf(ledger, revision), changed }
}

const isCurrent = ({ status }: Revision): boolean => status === 'accepted' || status === 'proposed'

function summaryOf (ledger: Ledger, { file, ...revision }: Revision): SkillSummary {
  const [effect = null] = effectsOf(ledger, revision.revision)
  return { ...revision, description: file.description, runs: evidenceCount(ledger, revision.revision), effect }
}

export const skillOperations = [
  listSkills, showSkill, diffSkill, searchSkills, exportSkill,
  importSkill, acceptSkillOperation, restoreSkillOperation, forgetSkillOperation
] as const
