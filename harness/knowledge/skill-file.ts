import { basename, dirname, join } from 'node:path'
import { stringify } from 'yaml'
import { z } from 'zod'
import { InputError } from '../../production/model/input-error.ts'
import { filesUnder, isFolder, readTextFile } from './files.ts'
import { splitFrontMatter } from './markdown.ts'

/** A `SKILL.md` of the Agent Skills format. `allowed-tools` is never read: a skill grants nothing. */
export interface SkillFile {
  name: string
  description: string
  license?: string
  compatibility?: string
  metadata: Record<string, string>
  body: string
}

export const SKILL_BYTES_MAX = 200_000

export const isSkillFile = (file: string): boolean => basename(file).toLowerCase() === 'skill.md'

const frontMatter = z.object({
  name: z.string('it is missing').trim().max(64).regex(/^[a-z0-9]+(-[a-z0-9]+)*$/, 'use lower-case letters, digits and single hyphens'),
  description: z.string('it is missing').trim().min(1, 'it is empty').max(1024),
  license: z.string().trim().max(1024).optional(),
  compatibility: z.string().trim().max(1024).optional(),
  metadata: z.union([z.literal('').transform(() => ({})), z.record(z.string(), z.unknown())], 'it must be a map of names to text').default({})
})

/** `where` names the file in messages. */
export function parseSkillFile (text: string, where = 'SKILL.md'): SkillFile {
  const { fields, body } = splitFrontMatter(text, where)
  if (!fields) throw new InputError(`${where} must begin with front matter: a line ---, then name: and description:, then another ---.`)
  const parsed = frontMatter.safeParse(fields)
  if (!parsed.success) throw new InputError(`${where}: ${parsed.error.issues.map(issue => `${issue.path.join('.')}: ${issue.message}`).join('; ')}.`)
  // The format allows only text here, but published skills also hold lists and maps.
  const metadata = Object.entries(parsed.data.metadata).map(([key, value]) => [key, typeof value === 'string' ? value.trim() : JSON.stringify(value)])
  return { ...parsed.data, metadata: Object.fromEntries(metadata), body: body.split('\n').map(line => line.trimEnd()).join('\n') }
}

export function writeSkillFile ({ name, description, license, compatibility, metadata, body }: SkillFile): string {
  const fields = { name, description, license, compatibility, metadata: Object.keys(metadata).length > 0 ? metadata : undefined }
  return `---\n${stringify(fields, { lineWidth: 0 })}---\n\n${body}\n`
}

export function readSkillFolder (folder: string): SkillFile {
  const file = filesUnder(folder).find(each => isSkillFile(each) && join(folder, basename(each)) === each)
  if (!file) throw new InputError(`${folder} holds no SKILL.md.`)
  return parseSkillFile(readTextFile(file, SKILL_BYTES_MAX), file)
}

/** The folders at or under `root` that hold a `SKILL.md`. */
export const findSkillFolders = (root: string): string[] =>
  isFolder(root) ? [...new Set(filesUnder(root).filter(isSkillFile).map(file => dirname(file)))] : []
