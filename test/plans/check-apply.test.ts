import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import t from 'tap'
import { root, served, temporaryHome } from '../support/home.ts'

t.test('docker/check-apply passes on a new demo, passes again, and keeps its record', async t => {
  const home = temporaryHome()
  const { url } = await served(t, home)
  const env = { ...process.env, ISAIAH_HOME: home, ISAIAH_URL: new URL(url).origin }
  for (const again of [false, true]) {
    const { stdout } = await promisify(execFile)(process.execPath, [join(root, 'docker/check-apply')], { env }).catch(error => error)
    const record = JSON.parse(readFileSync(/record is in (.+)/.exec(stdout)[1], 'utf8'))
    t.same([record.passed, record.steps.length, stdout.includes('note:')], [true, 16, again], 'it passed', { stdout })
  }
})
