import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { temporaryHome } from '../support/home.ts'

/** A home's secret decides how masked words are spelt, and a small model's answer can turn on that. So here it is seeded. */
export function seededHome (config?) {
  const home = temporaryHome(config)
  mkdirSync(join(home, 'secrets'))
  writeFileSync(join(home, 'secrets', 'mask.json'), JSON.stringify({ version: 1, secret: Buffer.alloc(32, 1).toString('base64url') }))
  return home
}
