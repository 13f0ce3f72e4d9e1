import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import t from 'tap'
import { attachDemo } from '../../fixtures/demo/process.ts'
import { placesIn, takeLock } from '../../fixtures/demo/rendezvous.ts'
import { temporaryHome } from '../support/home.ts'

function runs (home) {
  const lock = takeLock(placesIn(home).lock)
  lock?.close()
  return lock === null
}

async function until (holds) {
  while (!holds()) await setTimeout(20)
}

/** A command of its own that attaches and stays. */
function command (t, home) {
  const script = `import { attachDemo } from '${new URL('../../fixtures/demo/process.ts', import.meta.url)}'
    console.log((await attachDemo(process.argv[1])).pid)`
  const child = spawn(process.execPath, ['--input-type=module', '-e', script, home], { env: { ...process.env, NODE_OPTIONS: '' } })
  const exited = once(child, 'exit')
  const kill = async () => { child.kill('SIGKILL'); await exited }
  t.teardown(kill)
  return { kill, sandboxPid: once(child.stdout, 'data').then(([line]) => Number(String(line))) }
}

t.test('it lives for as long as a client is attached, and its state outlasts it', async t => {
  const home = temporaryHome()
  const first = await attachDemo(home)
  const second = await attachDemo(home)
  t.equal(second.pid, first.pid)
  t.strictSame(Object.keys(first.connections), ['demo-orders', 'demo-hospital', 'demo-erp', 'demo-trace'])
  await first.stop()
  const played = await second.play('quick')
  await t.rejects(second.play('other'), { message: /no demo script named other/ })
  await second.stop()
  await second.stop()
  t.notOk(runs(home))

  const later = await attachDemo(home)
  t.strictSame(await later.play('quick'), played.map(each => ({ ...each, sent: false })))
  await later.stop()
})

t.test('commands that start at once share one sandbox, which outlives all but the last kill', async t => {
  const home = temporaryHome()
  const commands = [command(t, home), command(t, home), command(t, home)]
  const pids = await Promise.all(commands.map(each => each.sandboxPid))
  const own = await attachDemo(home)
  t.strictSame(pids, [own.pid, own.pid, own.pid])
  for (const each of commands) await each.kill()
  t.equal((await own.play('quick')).length, 3)
  const last = command(t, home)
  await last.sandboxPid
  await own.stop()
  t.ok(runs(home))
  await last.kill()
  await until(() => !runs(home))
})

t.test('a command that is killed while the sandbox starts leaves no orphan', async t => {
  const home = temporaryHome()
  const { state } = placesIn(home)
  const starter = command(t, home)
  await until(() => existsSync(`${state}.new`) || existsSync(state))
  await starter.kill()
  await until(() => !runs(home))
  t.ok(existsSync(state))
})

t.test('a sandbox that was killed says so, and the next command starts another', async t => {
  const home = temporaryHome()
  const demo = await attachDemo(home)
  process.kill(demo.pid, 'SIGKILL')
  await until(() => !runs(home))
  await t.rejects(demo.play('quick'), { message: /The sandbox has stopped/ })
  await demo.stop()
  const next = await attachDemo(home)
  t.not(next.pid, demo.pid)
  await next.stop()
})

t.test('damaged state gives an error that says what to do', async t => {
  const home = temporaryHome()
  const { state } = placesIn(home)
  mkdirSync(state, { recursive: true })
  writeFileSync(join(state, 'server.sqlite'), 'not a database, though long enough to be read as the header of one')
  await t.rejects(attachDemo(home), { message: /could not start .*not a database.*Remove .*state to start the demo afresh/ })
})
