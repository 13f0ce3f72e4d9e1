import { execFileSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseXml } from '@rgrove/parse-xml'
import t from 'tap'
import { MODULE_FUNCTIONS } from '../../fixtures/sandbox/atelier/module.ts'
import { MODULE_VERSION } from '../../production/write/module-calls.ts'
import { root, temporaryHome } from '../support/home.ts'

const python = join(root, '.tools/python/bin/python')
const folder = join(root, 'production/write/module')
const files = readdirSync(join(folder, 'src/Isaiah')).map(name => join(folder, 'src/Isaiah', name))
const entry = readFileSync(join(folder, 'src/Isaiah/Module.cls'), 'utf8')
const parse = paths => JSON.parse(execFileSync(python, [join(import.meta.dirname, 'parse-objectscript.py'), ...paths], { encoding: 'utf8' }))
const skip = !existsSync(python) && !process.env.CI && 'needs the Python peers that .ci/run installs'

t.test('every class of the module parses as ObjectScript, and a broken one does not', { skip }, async t => {
  t.same(parse(files), files.map(file => ({ ok: true, errors: [], methods: readFileSync(file, 'utf8').match(/^ClassMethod /gm).length })))
  const broken = join(temporaryHome(), 'Broken.cls')
  writeFileSync(broken, entry.replace('Set claim = $Get(', 'Set claim = = $Get('))
  t.equal(parse([broken])[0].ok, false)
})

t.test('the module, its manifest and the sandbox offer the same calls', async t => {
  const procedures = [...entry.matchAll(/^ClassMethod (\w+)\(.*\[ SqlProc \]$/gm)].map(([, name]) => `Isaiah.Module_${name}`)
  t.same(procedures, Object.keys(MODULE_FUNCTIONS).filter(name => name.startsWith('Isaiah.Module_')))
  t.match(entry, `Parameter VERSION = ${MODULE_VERSION};`)
  t.match(parseXml(readFileSync(join(folder, 'module.xml'), 'utf8')).root.text, new RegExp(`\\s${MODULE_VERSION}\\.\\d+\\.\\d+\\s`))
})
