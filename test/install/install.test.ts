import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, existsSync, readdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import t from 'tap'
import { root, temporaryHome } from '../support/home.ts'

const env = { ...process.env, ISAIAH_MODEL: '' }
const run = (cwd, program, ...words) => execFileSync(program, words, { cwd, env, encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe'] })

/** The working tree as a repository of its own, so that what is tested is what would be committed. */
function repository () {
  const folder = temporaryHome()
  const files = run(root, 'git', 'ls-files', '--cached', '--others', '--exclude-standard').trim().split('\n')
  for (const file of files.filter(file => existsSync(join(root, file)))) cpSync(join(root, file), join(folder, file))
  run(folder, 'git', 'init', '--quiet')
  run(folder, 'git', 'add', '.')
  run(folder, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.test', 'commit', '--quiet', '--message', 'Test')
  return folder
}

async function works (t, specification) {
  const prefix = temporaryHome()
  run(prefix, 'npm', 'install', '--prefix', prefix, '--no-audit', '--no-fund', '--prefer-offline', specification)
  const command = join(prefix, 'node_modules', '.bin', 'isaiah')
  env.ISAIAH_HOME = temporaryHome()
  const json = (...words) => JSON.parse(run(prefix, command, ...words, '--json'))
  t.match(json('investigate', 'R17', '--demo'), { verdict: 'verified', finding: { cause: 'rule_mismatch' } })
  const agents = json('ask', '--list', '--demo')
  t.ok(agents.length > 0 && agents.every(agent => !agent.error), 'the shipped agents load')

  const demo = spawn(command, ['demo', '--port', '0', '--no-open'], { cwd: prefix, env, stdio: ['ignore', 'pipe', 'inherit'] })
  const ended = once(demo, 'exit')
  t.teardown(async () => { demo.kill(); await ended })
  const [url] = /http:\/\/[\d.:]+/.exec(String((await once(demo.stdout, 'data'))[0]))
  const page = await (await fetch(url)).text()
  t.equal((await fetch(new URL(/<script[^>]* src="([^"]+)"/.exec(page)[1], url))).status, 200, 'the console is served')
}

t.test('installed from a git URL', t => works(t, `git+file://${repository()}`))

t.test('installed from npm pack', async t => {
  const tarball = join(temporaryHome(), 'isaiah.tgz')
  run(root, 'npm', 'pack', '--silent', '--pack-destination', dirname(tarball))
  await works(t, join(dirname(tarball), readdirSync(dirname(tarball))[0]))
})
