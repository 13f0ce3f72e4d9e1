import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { InputError } from '../../production/model/input-error.ts'
import { messageOf } from '../refusal.ts'

const ENTRIES_MAX = 50_000
const DEPTH_MAX = 20
const LEFT_OUT = /^\.|^~\$|^(node_modules|__MACOSX)$/

/** A text file that a person saved, with its line ends made plain. */
export function readTextFile (file: string, bytesMax: number): string {
  const stats = reading(file, () => statSync(file))
  if (!stats.isFile()) throw new InputError(`${file} is not a file.`)
  if (stats.size > bytesMax) throw new InputError(`${file} is larger than the limit of ${bytesMax / 1000} kB.`)
  const bytes = reading(file, () => readFileSync(file))
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes)
    if (text.includes('\0')) throw new Error('It holds NUL bytes.')
    return plainLines(text)
  } catch (cause) {
    throw new InputError(`${file} is not UTF-8 text. Save it as UTF-8.`, { cause })
  }
}

/** Text copied from a web page holds no-break spaces, which YAML does not take for spaces. */
export const plainLines = (text: string): string => text.replace(/^\uFEFF/, '').replace(/\r\r?\n?/g, '\n').replaceAll('\u00A0', ' ')

/** The files under a folder, in order of path. Hidden entries are left out, and so are links, which could lead out of it. */
export function filesUnder (folder: string): string[] {
  const files: string[] = []
  let entries = 0
  const visit = (directory: string, depth: number): void => {
    if (depth > DEPTH_MAX) throw new InputError(`${folder} is nested more than ${DEPTH_MAX} folders deep.`)
    for (const entry of reading(directory, () => readdirSync(directory, { withFileTypes: true }))) {
      if (++entries > ENTRIES_MAX) throw new InputError(`${folder} holds more than ${ENTRIES_MAX} entries. Name a folder inside it.`)
      if (LEFT_OUT.test(entry.name)) continue
      if (entry.isDirectory()) visit(join(directory, entry.name), depth + 1)
      else if (entry.isFile()) files.push(join(directory, entry.name))
    }
  }
  visit(folder, 0)
  return files.sort()
}

export const isFolder = (path: string): boolean => reading(path, () => statSync(path)).isDirectory()

function reading<T> (path: string, read: () => T): T {
  try {
    return read()
  } catch (cause) {
    const missing = (cause as NodeJS.ErrnoException).code === 'ENOENT'
    throw new InputError(missing ? `There is no file or folder ${path}.` : `Cannot read ${path}: ${messageOf(cause)}`, { cause })
  }
}
