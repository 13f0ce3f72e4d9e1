// `npm run bench [-- NAME... --small]`: runs each benchmark in a process of its own, one at a time.
import { spawnSync } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'

const { values, positionals } = parseArgs({ options: { small: { type: 'boolean' } }, allowPositionals: true })
const all = readdirSync(import.meta.dirname).flatMap(file => /^(.*)\.bench\.ts$/.exec(file)?.[1] ?? [])
const stranger = positionals.find(name => !all.includes(name))
if (stranger) {
  console.error(`There is no benchmark named ${stranger}. There are: ${all.join(', ')}.`)
  process.exit(2)
}

/** These need `npm run model` and take many minutes, so they run only when named. */
const WITH_MODEL = ['chat', 'mcp-tokens']

for (const name of positionals.length > 0 ? positionals : all.filter(name => !WITH_MODEL.includes(name))) {
  console.log(`\n## ${name}\n`)
  const words = [join(import.meta.dirname, `${name}.bench.ts`), ...values.small ? ['--small'] : []]
  if (spawnSync(process.execPath, words, { stdio: 'inherit' }).status !== 0) process.exitCode = 1
}
