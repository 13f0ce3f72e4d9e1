import { renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { checkAudit, checkAuditExport, exportAudit, signHead } from '../../harness/access/audit.ts'
import { operatorSet } from '../../harness/access/operations.ts'
import { appendEvent, linkHash, readEvents } from '../../harness/ledger/events.ts'
import { listRunsOperation } from '../../harness/runs/operations.ts'
import { openSite } from '../plans/site.ts'
import { isaiah, temporaryHome } from '../support/home.ts'
import { testService, viewer } from '../support/service.ts'

const add = ({ ledger }, subject: string) => appendEvent(ledger, { type: 'plan.made', subject, actor: 'lead', audited: true })

async function audited (t) {
  const opened = await testService(t)
  for (const subject of ['one', 'two', 'three', 'four']) add(opened.service, subject)
  signHead(opened.service)
  return opened
}

t.test('plans, approvals, refusals, writes and views of patient data are in the chain', async t => {
  const { service, call, plan, carryOut } = await openSite(t)
  await carryOut(plan({ kind: 'set-lookup', table: 'Wards', key: 'EAST', value: '1' }))
  await t.rejects(call(operatorSet, { name: 'other' }, viewer), { code: 'forbidden' })
  const types = () => readEvents(service.ledger, {}).filter(({ hash }) => hash).map(({ type }) => type)
  await call(listRunsOperation, {}, viewer, { reveal: false })
  t.notOk(types().includes('data.viewed'))
  await call(listRunsOperation, {}, viewer)
  t.match(types().join(' '), /plan\.\w+ .*key\.issued key\.spent plan\.approved .*plan\.applied .*operation\.refused data\.viewed/)
  t.match(await checkAudit(service), { intact: true, events: types().length })
  t.throws(() => service.ledger.run('UPDATE events SET actor = \'other\''), /append-only/)
  t.throws(() => service.ledger.run('DELETE FROM events'), /audited events are kept/)
})

const DAMAGE = {
  'an edit': ['chain_broken', ({ ledger }) => ledger.run('UPDATE events SET actor = \'other\' WHERE subject = \'two\'')],
  'a removal': ['chain_broken', ({ ledger }) => ledger.run('DELETE FROM events WHERE subject = \'two\'')],
  'a cut end': ['truncated', ({ ledger }) => ledger.run('DELETE FROM events WHERE subject = \'four\'')],
  'an emptied table': ['truncated', ({ ledger }) => ledger.run('DELETE FROM events')],
  'a lost head': ['head_missing', ({ home }) => rmSync(join(home, 'audit-head.json'))],
  'an edit with the hashes recomputed': ['rewritten', ({ ledger }) => {
    let hash = ''
    for (const event of readEvents(ledger, {})) {
      hash = linkHash(hash, { ...event, actor: 'other' })
      ledger.run('UPDATE events SET actor = \'other\', hash = ? WHERE id = ?', hash, event.id)
    }
  }]
} as const

for (const [name, [code, damage]] of Object.entries(DAMAGE)) {
  t.test(`${name} is noticed, and later events do not cover it`, async t => {
    const { service } = await audited(t)
    service.ledger.db.exec('DROP TRIGGER events_never_change; DROP TRIGGER audited_events_stay')
    damage(service)
    t.match(await checkAudit(service), { intact: false, problem: { code } })
    for (let count = 0; count < 5; count++) add(service, 'later')
    t.match(await checkAudit(service), { intact: false })
  })
}

t.test('a first signing that was cut off is finished by the next', async t => {
  const { service, home } = await audited(t)
  renameSync(join(home, 'audit-head.json'), join(home, 'audit-head.json.new'))
  t.match(await checkAudit(service), { intact: true, events: 4 })
})

t.test('an export is checked anywhere', async t => {
  const { service, home } = await audited(t)
  const { signer } = (await checkAudit(service)).head!
  const lines = (await isaiah(home, ['audit', 'export'])).stdout.trimEnd().split('\n')
  const file = join(temporaryHome(), 'audit.jsonl')
  async function problemOf (text: string[], pinned = signer) {
    writeFileSync(file, text.join('\n'))
    return (await checkAuditExport(file, pinned)).problem?.code ?? null
  }
  t.equal(await problemOf([`\uFEFF${lines.join('\r\n')}\r\n`]), null)
  t.equal(await problemOf(lines.slice(0, -1)), 'truncated')
  t.equal(await problemOf(lines.with(4, lines[4]!.slice(0, 40))), 'chain_broken')
  t.equal(await problemOf(lines.with(2, lines[2]!.replace('lead', 'other'))), 'chain_broken')
  t.equal(await problemOf(lines.with(0, lines[0]!.replace('"signedAt":"2', '"signedAt":"1'))), 'head_altered')
  add(service, 'five')
  t.equal(await problemOf([...lines, (await Array.fromAsync(exportAudit(service))).at(-1)!]), 'unsigned_events')
  t.equal(await problemOf(await Array.fromAsync(exportAudit((await audited(t)).service))), 'wrong_signer')
  t.match(await isaiah(temporaryHome(), ['audit', 'check', file, '--signer', signer]), { code: 3, stdout: /NOT intact.*another key/ })
  t.match(await isaiah(home, ['audit', 'check']), { code: 0, stdout: /intact: 5 events/ })
  await t.rejects(problemOf(['not an audit']), /line 1/)
})
