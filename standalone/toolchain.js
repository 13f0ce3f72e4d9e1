// Plain JavaScript, because it runs before a Node that can run the rest has been found.
import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const NODE_MAJOR = 24

export const root = fileURLToPath(new URL('..', import.meta.url))

/** Inside a checkout; for an installed package, whose folder may be read-only, in the user's cache. */
export function toolsDirectory () {
  return existsSync(join(root, 'tsconfig.json')) ? join(root, '.tools') : join(homedir(), '.cache', 'isaiah')
}

/** The path of a program from conda-forge, installed on first use. Null when there is no micromamba to install it with. */
export function provision (program, specification) {
  const prefix = join(toolsDirectory(), program)
  const path = process.platform === 'win32' ? join(prefix, `${program}.exe`) : join(prefix, 'bin', program)
  if (existsSync(path)) return path
  if (spawnSync('micromamba', ['--version']).status !== 0) return null
  console.error(`Installing ${specification} in ${prefix}...`)
  spawnSync('micromamba', ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', specification], { stdio: ['ignore', 2, 2] })
  return existsSync(path) ? path : null
}

/** The path of a Node that is new enough. Exits with one line of advice when there is none. */
export function suitableNode () {
  if (parseInt(process.versions.node) >= NODE_MAJOR) return process.execPath
  const node = provision('node', `nodejs=${NODE_MAJOR}`)
  if (node) return node
  console.error(`isaiah needs Node ${NODE_MAJOR} or later, and this is ${process.version}: install it from https://nodejs.org.`)
  process.exit(1)
}
