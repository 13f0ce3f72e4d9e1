import { randomBytes, randomUUID } from 'node:crypto'
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

/** 32 random bytes kept in the home, private to its user, and made on first use. */
export function homeSecret (home: string, name: string): Buffer {
  const file = join(home, 'secrets', `${name}.json`)
  if (!existsSync(file)) create(home, file)
  const { version = 1, secret } = fieldsOf(readFileSync(file, 'utf8'))
  if (version !== 1) throw new Error(`A newer isaiah wrote ${file}: upgrade this one.`)
  const bytes = Buffer.from(String(secret), 'base64url')
  if (bytes.length !== 32) throw new Error(`${file} is damaged. Copy it from a backup, or delete it to have a new secret made.`)
  return bytes
}

/** The parser's own error would quote the secret. */
function fieldsOf (text: string): { version?: number, secret?: string } {
  try {
    return { ...JSON.parse(text) }
  } catch {
    return {}
  }
}

/** Linking a finished draft means that two processes agree on one secret, and that neither sees half a file. */
function create (home: string, file: string): void {
  mkdirSync(join(home, 'secrets'), { recursive: true, mode: 0o700 })
  const draft = `${file}.${randomUUID()}`
  writeFileSync(draft, JSON.stringify({ version: 1, secret: randomBytes(32).toString('base64url') }), { mode: 0o600, flush: true })
  try {
    linkSync(draft, file)
  } catch (error) {
    if (!existsSync(file)) throw error
  } finally {
    rmSync(draft)
  }
}
