import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { isaiah, served, temporaryHome } from '../support/home.ts'

const home = temporaryHome()
await served(t, home)
const run = (...words) => isaiah(home, words)

t.test('a newcomer takes a run from replay to an applied fix', async t => {
  const { runId } = (await run('investigate', 'R17', '--demo', '--json')).json
  t.match((await run('replay', runId, '--json')).json, { total: 6, changed: 3, uncertain: 0, trace: { targets: ['Express'] } })
  const { planId, plan } = (await run('plan', runId, '--json')).json
  t.equal(plan.replay.total, 6, 'the copy that replay sent is not history')
  t.match(await run('approve', planId), { code: 1, stderr: /takes a key/ })
  const { stdout: key } = await run('key', planId, '--demo')
  t.equal((await isaiah(home, ['approve', planId, '--key', '-'], { input: key })).code, 0)
  t.match(await run('apply', planId), { code: 0, stdout: /Verification: verified.*to Express/ })
  t.match((await run('rollback', planId)).stdout, /\+<when condition=.*PRIORITY[^]*isaiah approve plan-/)
})

t.test('a candidate file is replayed over history, and bad input is named', async t => {
  const file = join(home, 'Wards.xml')
  writeFileSync(file, '\uFEFF<lookupTable>\r\n<entry table="Unused" key="A">1</entry>\r\n</lookupTable>\r\n')
  t.match((await run('replay', '--candidate', file, '--demo', '--connection', 'demo-hospital', '--json')).json, { changed: 0 })
  t.match(await run('plan', 'lookup', 'import', 'Unused', file, '--demo'), { code: 0, stdout: /"A": \(none\) -> "1"/ })
  t.match(await run('plan', 'resend', '1,x', '--demo'), { code: 2, stderr: /whole number/ })
  t.match(await run('apply', 'plan-0000'), { code: 2, stderr: /no plan with that id/ })
})
