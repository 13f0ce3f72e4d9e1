// Builds what the package runs: the HL7 tables, the compiled service and the console. It does nothing when they are current.
import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { root } from '../standalone/toolchain.js'

process.chdir(root)
const STAMP = join('dist', 'built-from')
const BUNDLED = ['preact', 'marked', '@fontsource-variable/inter']
const inputs = ['production', 'verifier', 'harness', 'standalone', 'fixtures', 'web', 'scripts']
  .flatMap(folder => readdirSync(folder, { recursive: true, withFileTypes: true }))
  .filter(entry => entry.isFile())
  .map(entry => join(entry.parentPath, entry.name))
const digest = [...inputs.sort(), 'package.json', 'tsconfig.json']
  .reduce((hash, file) => hash.update(file).update(readFileSync(file)), createHash('sha256'))
  .digest('hex')

const node = (...words) => execFileSync(process.execPath, words, { stdio: ['ignore', 2, 2] })

if (!existsSync(STAMP) || readFileSync(STAMP, 'utf8') !== digest || !existsSync('generated')) {
  rmSync('dist', { recursive: true, force: true })
  node(join('scripts', 'hl7-tables.js'))
  node(createRequire(import.meta.url).resolve('typescript/bin/tsc'), '--noCheck')
  node(join('scripts', 'build-web.js'))
  const licences = BUNDLED.map(name => `${name}\n\n${readFileSync(join('node_modules', name, 'LICENSE'), 'utf8')}`)
  writeFileSync(join('dist', 'THIRD-PARTY.txt'), licences.join('\n\n'))
  writeFileSync(STAMP, digest)
}
