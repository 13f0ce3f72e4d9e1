// `npm start`, `npm test` and their like: finds a Node that is new enough, installs and builds when needed, and then runs
// the given Node arguments with that Node first on the PATH.
import { spawn, spawnSync } from 'node:child_process'
import { statSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { root, suitableNode } from '../standalone/toolchain.js'

const node = suitableNode()
const env = { ...process.env, PATH: [dirname(node), process.env.PATH].join(delimiter) }
const changedAt = path => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0

function step (program, words, options) {
  const { status } = spawnSync(program, words, { cwd: root, env, stdio: ['ignore', 2, 2], ...options })
  if (status !== 0) process.exit(status ?? 1)
}

if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) {
  // Through a shell, because on Windows npm is a batch file.
  step('npm ci --ignore-scripts --include=dev', [], { shell: true })
}
step(node, [join(root, 'scripts', 'build.js')])

const child = spawn(node, process.argv.slice(2), { env, stdio: 'inherit' })
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => child.kill(signal))
child.on('exit', code => process.exit(code ?? 1))
