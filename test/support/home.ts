import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import processOnSpawn from 'process-on-spawn'

// tap would put its loaders and signal handlers into every child process. Ours must run as they do for users.
processOnSpawn.removeAllListeners()
delete process.env.NODE_OPTIONS

export const root = fileURLToPath(new URL('../..', import.meta.url))
export const main = join(root, 'standalone', 'main.ts')

const homes = []
process.once('exit', () => { for (const home of homes) rmSync(home, { recursive: true, force: true, maxRetries: 3 }) })

/** An empty ISAIAH_HOME, removed when the process ends, by which time whatever used it has closed. */
export function temporaryHome (config?) {
  const home = mkdtempSync(join(tmpdir(), 'isaiah-'))
  homes.push(home)
  if (config) writeFileSync(join(home, 'config.json'), JSON.stringify({ version: 1, ...config }))
  return home
}

/** A test must not find the servers in its developer's own settings. */
const noServers = home => ({ IRIS_HOST: '', IRIS_SERVER_NAME: '', OBJECTSCRIPT_WORKSPACE: home, XDG_CONFIG_HOME: home })
export const environment = (home, env) => ({ ...process.env, ...noServers(home), ISAIAH_MODEL: '', ISAIAH_HOME: home, ...env })

/** Runs the command to its end. `json` is its standard output, parsed. */
export function isaiah (home, words, { env = {}, input = '' } = {}): Promise<{ code, stdout, stderr, json }> {
  return new Promise(resolve => {
    const options = { env: environment(home, env), maxBuffer: 1 << 28 }
    const child = execFile(process.execPath, [main, ...words], options, (_error, stdout, stderr) =>
      resolve({ code: child.exitCode, stdout, stderr, get json () { return JSON.parse(stdout) } }))
    child.stdin.end(input)
  })
}

/** Starts `isaiah demo` or `isaiah serve` on a free port, and stops it when the test ends. */
export async function served (t, home, words = ['demo'], env = {}) {
  const child = spawn(process.execPath, [main, ...words, '--port', '0', '--json'], { env: environment(home, env), stdio: ['ignore', 'pipe', 'inherit'] })
  const ended = once(child, 'exit')
  t.teardown(async () => { child.kill(); await ended })
  let text = ''
  for await (const piece of child.stdout.iterator({ destroyOnReturn: false })) {
    text += piece
    if (text.endsWith('\n}\n')) break
  }
  return { ...JSON.parse(text), child, ended }
}
