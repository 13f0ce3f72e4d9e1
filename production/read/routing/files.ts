import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { mergeDefinitions, parseDefinitions } from '../../model/definitions/parse.ts'
import type { Definitions } from '../../model/definitions/types.ts'
import { InputError } from '../../model/input-error.ts'

const FILE_BYTES_MAX = 500_000_000
const DEFINITION_FILE = /\.(cls|xml|lut)$/i
const REASONS: Record<string, string> = { ENOENT: 'there is no such file or folder', EACCES: 'permission to read it is denied' }

/** The path itself or, for a folder, the files under it in natural order. Hidden entries and links to folders are left out. */
export function filesAt (path: string): string[] {
  if (!reading(path, () => statSync(path)).isDirectory()) return [path]
  const inOrder = new Intl.Collator('en', { numeric: true }).compare
  return reading(path, () => readdirSync(path, { withFileTypes: true }))
    .filter(entry => !/^\.|^(node_modules|Thumbs\.db|desktop\.ini|__MACOSX)$/.test(entry.name))
    .sort((a, b) => inOrder(a.name, b.name))
    .flatMap(entry => {
      const child = join(path, entry.name)
      if (entry.isDirectory()) return filesAt(child)
      return entry.isFile() || statSync(child, { throwIfNoEntry: false })?.isFile() ? [child] : []
    })
}

export function readText (file: string, encoding = 'utf-8'): string {
  if (reading(file, () => statSync(file)).size > FILE_BYTES_MAX) {
    throw new InputError(`${file}: the file is larger than the limit of ${FILE_BYTES_MAX / 1e6} MB. Split it.`)
  }
  const text = new TextDecoder(encoding).decode(reading(file, () => readFileSync(file)))
  if (text.slice(0, 16).includes('\0')) throw new InputError(`${file}:1:1: the file is UTF-16 or binary. Save it as UTF-8.`)
  return text
}

/** The definitions in a file, or in the class and XML files of a folder. */
export function readDefinitions (path: string): Definitions {
  const files = filesAt(path).filter(file => file === path || DEFINITION_FILE.test(file))
  return mergeDefinitions(...files.map(file => parseDefinitions(readText(file), file)))
}

function reading<T> (path: string, read: () => T): T {
  try {
    return read()
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException
    throw new InputError(`${path}: ${REASONS[code] ?? message}`, { cause: error })
  }
}
