import { z } from 'zod'
import { InputError } from '../../../production/model/input-error.ts'
import { CAUSE_IDS, type Stage } from '../../../verifier/types.ts'
import { sectionsOf } from '../markdown.ts'
import type { SkillFile } from '../skill-file.ts'
import { ANY, type Procedure } from './skill.ts'

/** These sections are for the reviewer. Whatever else a scoped skill's body says is told to the agent. */
export const HEADINGS = { when: 'When it applies', read: 'Evidence to read', check: 'What to check' } as const

export const SIGN_SETS_MAX = 50
const NOTES_CHARACTERS_MAX = 1500
const PREFIX = 'isaiah-'
const STAGES = ['intake', 'routing', 'transform', 'queue', 'sending', 'reply', 'done'] as const satisfies Stage[]

const words = z.string().default('').transform(text => text.split(/[\s,]+/).filter(Boolean))
const sign = z.string().regex(/^.+: [^:]+$/, 'each line must read ITEM: WHAT')

const scopeMetadata = z.strictObject({
  version: z.literal('1', 'this isaiah reads version 1'),
  task: z.enum(['investigate', 'trace']),
  production: z.string('name a production, or "*" for any').min(1),
  when: z.string('list the signs, one a line')
    .transform(text => text.split(/\n\s*\n/).map(set => [...new Set(set.split('\n').map(line => line.trim()))].sort()))
    .pipe(z.array(z.array(sign)).max(SIGN_SETS_MAX)),
  causes: words.pipe(z.array(z.enum(CAUSE_IDS, 'each must be a cause that "isaiah runbook list" shows'))),
  stages: words.pipe(z.array(z.enum(STAGES)))
})

/** The scope that a file's `isaiah-` metadata states; null when it has none. An unknown key is refused, never ignored. */
export function procedureOf (file: SkillFile, where: string): Procedure | null {
  const ours = Object.entries(file.metadata).filter(([key]) => key.toLowerCase().startsWith(PREFIX))
  if (ours.length === 0) return null
  const parsed = scopeMetadata.safeParse(Object.fromEntries(ours.map(([key, value]) => [key.slice(PREFIX.length).toLowerCase(), value])))
  if (!parsed.success) {
    const faults = parsed.error.issues.map(issue => issue.code === 'unrecognized_keys'
      ? `a skill cannot set ${issue.keys.map(key => PREFIX + key).join(' or ')}`
      : `${PREFIX}${String(issue.path[0])}: ${issue.message}`)
    throw new InputError(`${where}: ${[...new Set(faults)].join('; ')}.`)
  }
  if (notesOf(file).length > NOTES_CHARACTERS_MAX) {
    throw new InputError(`${where}: the agent can be told ${NOTES_CHARACTERS_MAX} characters at most. Put what is for people under "${HEADINGS.check}".`)
  }
  const { version, ...procedure } = parsed.data
  return procedure
}

export function metadataOf ({ task, production, when, causes, stages }: Procedure): Record<string, string> {
  const fields = { version: '1', task, production, when: when.map(signs => signs.join('\n')).join('\n\n'), causes: causes.join(' '), stages: stages.join(' ') }
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== '').map(([key, value]) => [PREFIX + key, value]))
}

export const noteSectionsOf = ({ body }: SkillFile): ReturnType<typeof sectionsOf> =>
  sectionsOf(body).filter(({ heading, text }) => text !== '' && !Object.values<string>(HEADINGS).includes(heading))

/** What the agent is told, on one line. */
export const notesOf = (file: SkillFile): string => noteSectionsOf(file).map(section => section.text).join(' ').replace(/\s+/g, ' ')

export function describeScope ({ task, production, when }: Procedure): string[] {
  const where = production === ANY ? 'any production' : production
  return when.map(signs => `${task === 'trace' ? 'A trace' : 'An investigation'} in ${where} whose signs are exactly: ${signs.join('; ')}`)
}
