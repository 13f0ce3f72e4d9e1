import { chmodSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { checkAudit } from '../../harness/access/audit.ts'
import { applyRetention } from '../../harness/ledger/retention.ts'
import { isaiah, temporaryHome } from '../support/home.ts'
import { scriptedModel } from '../support/scripted-model.ts'
import { markedSite, markersIn, NOTE, workThrough } from './site.ts'

const DAY_MS = 86_400_000
const pathsIn = (home: string) => readdirSync(home, { recursive: true }).map(name => join(home, String(name)))
const markersOnDisk = (home: string) => pathsIn(home).filter(path => statSync(path).isFile())
  .flatMap(path => markersIn(readFileSync(path, 'utf8')).map(marker => `${path}: ${marker}`))

t.test('retention leaves no patient data in any table or any byte of the home', async t => {
  const site = await markedSite(t, { config: { retention: { days: 30 } } })
  const { service, home, time, call, reveal } = site
  const { runIds } = await workThrough(site)
  Object.assign(service, { modelName: 'scripted', model: async () => scriptedModel(['About Zqchat, then.']) })
  await reveal('chat.send', { runId: runIds.refused, text: 'What became of Zqchat?' })
  for (const { incidentId } of (await call('incidents.list', { status: 'open' })).incidents) await call('incidents.resolve', { incidentId, note: NOTE })
  t.notMatch(markersOnDisk(home).join(), /s3cret(?:Passphrase)/, 'a passphrase is never stored')

  time.skippedMs = 29 * DAY_MS
  t.strictSame(await applyRetention(service, service.closing), { runs: 0, events: 0 })
  t.match(JSON.stringify(await reveal('runs.evidence', { runId: runIds.refused })), 'Zqfamily', 'nothing goes early')

  time.skippedMs = 31 * DAY_MS
  t.ok((await applyRetention(service, service.closing)).runs >= 8)
  for (const { name } of service.ledger.all<{ name: string }>('SELECT name FROM sqlite_schema WHERE type = \'table\'')) {
    t.strictSame(markersIn(service.ledger.all(`SELECT * FROM "${name}"`)).slice(0, 4), [], name)
  }
  t.strictSame(markersOnDisk(home).slice(0, 4), [])
  t.match(await reveal('runs.show', { runId: runIds.refused }), { verdict: 'verified', finding: { cause: 'source_data_wrong' } })
  t.match((await call('run.report', { runId: runIds.refused })).document, /holds no records/)
  await t.rejects(call('run.export', { runId: runIds.refused }), /retention has removed them/)
  t.match(await checkAudit(service), { intact: true })
  t.strictSame(await applyRetention(service, service.closing), { runs: 0, events: 0 })
})

t.test('the command applies retention, and says when none is set', async t => {
  t.match(await isaiah(temporaryHome(), ['retention']), { code: 2, stderr: /retention\.days is not set/ })
  t.strictSame((await isaiah(temporaryHome({ retention: { days: 7 } }), ['retention', '--json'])).json, { days: 7, runs: 0, events: 0 })
})

t.test('what isaiah writes is private, whatever the umask and the folder that it is given', async t => {
  const umask = process.umask(0)
  t.teardown(() => { process.umask(umask) })
  const [home, outside] = [temporaryHome(), temporaryHome()]
  chmodSync(home, 0o755)
  const run = async (...words: string[]) => {
    const result = await isaiah(home, words)
    t.equal(result.code, 0, words[0], result)
    return result
  }
  const { runId } = (await run('investigate', 'ORD4472', '--demo', '--json')).json
  await run('capture', join(outside, 'exports'), '--demo', '--connection', 'demo-hospital')
  await run('investigate', 'ORD4472', '--from', join(outside, 'exports'))
  await run('run', 'export', runId, '--output', join(outside, 'proof.json'))
  await run('backup', join(outside, 'backup'))
  t.ok(pathsIn(home).length > 8)
  t.strictSame([...pathsIn(home), ...pathsIn(outside)].filter(path => statSync(path).mode & 0o077), [])
})
