import { execFile } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempDisposableSync, readFileSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, relative, resolve, sep } from 'node:path'
import { promisify } from 'node:util'
import { redactSecrets } from '../../harness/access/mask.ts'
import { filesUnder, isFolder, readTextFile } from '../../harness/knowledge/files.ts'
import { isSkillFile, SKILL_BYTES_MAX } from '../../harness/knowledge/skill-file.ts'
import { IMPORT_FILES_MAX } from '../../harness/knowledge/skills/operations.ts'
import { InputError } from '../../production/model/input-error.ts'

export interface FoundSkills {
  files: Array<{ text: string, from: string }>
  /** The scripts and other files that lie beside them. */
  leftOut: string[]
}

const GIT_URL = /^(?:(?:https?|ssh|git|file):\/\/|[\w.-]+@[\w.-]+:)/
const CLONE_TIMEOUT_MS = 120_000

/** The `SKILL.md` files at a path or in a git repository. `within` narrows either to one folder. */
export async function readSkillsAt (place: string, within = '', signal?: AbortSignal): Promise<FoundSkills> {
  if (within.split(/[\\/]/).includes('..')) throw new InputError('--path must name a folder inside the repository.')
  if (!GIT_URL.test(place)) return skillsUnder(resolve(join(place, within)), file => file)

  const [url = '', branch] = place.split('#')
  using clone = mkdtempDisposableSync(join(tmpdir(), 'isaiah-skills-'))
  const git = async (...words: string[]): Promise<string> => {
    // Links are checked out as plain files, so that none can lead to a file of this machine.
    const options = { signal, timeout: CLONE_TIMEOUT_MS, env: { ...process.env, GIT_TERMINAL_PROMPT: '0', GIT_LFS_SKIP_SMUDGE: '1' } }
    return (await promisify(execFile)('git', ['-c', 'core.symlinks=false', ...words], options)).stdout.trim()
  }
  await git('clone', '--quiet', '--depth=1', ...branch ? [`--branch=${branch}`] : [], '--', url, clone.path).catch(error => {
    const { code, killed, stderr = '' } = error as { code?: string, killed?: boolean, stderr?: string }
    const why = code === 'ENOENT' ? 'git is not installed' : killed ? 'it took too long' : stderr.trim().split('\n')[0]
    throw new InputError(redactSecrets(`Cannot clone ${url}: ${why}`))
  })
  const origin = `${redactSecrets(url)} at ${await git('-C', clone.path, 'rev-parse', '--short', 'HEAD')}`
  if (!existsSync(join(clone.path, within))) throw new InputError(`${origin} has no folder ${within}.`)
  return skillsUnder(join(clone.path, within), file => `${relative(clone.path, file).replaceAll(sep, '/') || 'the top folder'} in ${origin}`)
}

/** Never writes over a file that says something else, since it may hold a person's edits. */
export function writeSkillFolder (parent: string, name: string, markdown: string): string {
  const file = resolve(parent, name, 'SKILL.md')
  if (existsSync(file) && readFileSync(file, 'utf8') !== markdown) throw new InputError(`${file} exists and differs. Move it, or name another folder.`)
  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(file, markdown)
  return file
}

function skillsUnder (path: string, named: (file: string) => string): FoundSkills {
  const all = isFolder(path) ? filesUnder(path) : [path]
  const skills = isFolder(path) ? all.filter(isSkillFile) : all
  if (skills.length === 0) throw new InputError(`There is no SKILL.md under ${named(path)}.`)
  if (skills.length > IMPORT_FILES_MAX) throw new InputError(`${named(path)} holds more than ${IMPORT_FILES_MAX} skills. Name one of its folders.`)
  const folders = skills.map(skill => dirname(skill) + sep)
  return {
    files: skills.map(file => ({ text: readTextFile(file, SKILL_BYTES_MAX), from: named(file) })),
    leftOut: all.filter(file => !skills.includes(file) && folders.some(folder => file.startsWith(folder))).map(file => relative(path, file))
  }
}
