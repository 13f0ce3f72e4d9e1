import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { root } from '../support/home.ts'

const read = (...path) => readFileSync(join(root, ...path), 'utf8')

t.test('NOTICE.md names each dependency under its licence, and no other', async t => {
  const rows = read('NOTICE.md').split('## Installed with it')[1].matchAll(/^\| ([\w.-]+) \| (`.*`) \|$/gm)
  const noticed = [...rows].flatMap(([, licence, names]) => names.split(', ').map(name => [name.slice(1, -1), licence]))
  const installed = Object.keys(JSON.parse(read('package.json')).dependencies)
    .map(name => [name, JSON.parse(read('node_modules', name, 'package.json')).license])
  t.strictSame(Object.fromEntries(noticed), Object.fromEntries(installed))
})
