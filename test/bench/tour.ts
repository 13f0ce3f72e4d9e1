// What `tour.bench.ts` asks for, in an order in which each step has what it needs.
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { admission } from '../../fixtures/sandbox/hl7-samples.ts'

const RULE = 'Demo.Hospital.RoutingRule'
const PASSPHRASE = 'a passphrase for the benchmark only'
const PIECE_BYTES = 4_000_000
const lead = { name: 'lead', passphrase: PASSPHRASE }

export async function tourCommands ({ namespace, folder, lost, incidentId }, run) {
  const at = name => join(folder, name)
  writeFileSync(at('rule.cls'), namespace.document(`${RULE}.cls`))
  writeFileSync(at('candidate.cls'), namespace.document(`${RULE}.cls`).replace('RAD', 'IMG'))
  writeFileSync(at('message.hl7'), admission({ controlId: 'A1', patient: 1, timeMs: Date.now() }))

  await run('doctor', [])
  await run('operator add', ['lead', '--passphrase-stdin'], PASSPHRASE)
  await run('find', ['LOST'])
  const { runId } = await run('investigate', ['LOST'])
  await run('run list', [])
  await run('run show', [runId])
  await run('run export', [runId, '--output', at('proof.json')])
  await run('verify', [at('proof.json')])
  await run('report', [runId])
  await run('inspect', [at('rule.cls')])
  await run('route', [at('rule.cls'), at('message.hl7')])
  await run('replay --candidate', [at('candidate.cls')])
  await run('capture', [at('exports'), '--since', '1d'])
  await run('investigate --from', [at('exports'), 'LOST'])
  await run('grant give', ['--session', String(lost)])
  await run('trace', ['--session', String(lost)])
  await run('skill list', [])
  await run('runbook search', ['queue keeps growing'])
  await run('explain', ['--topic', 'delivery'])
  await run('teach', ['focus'])
  await run('incident list', [])
  await run('incident show', [incidentId])
  await run('expect suggest', [])
  await run('tool', ['iris_interop_query', 'what=logs', 'log_type=error'])
  await run('mcp token', [])
  await run('ask --list', [])
  const { planId } = await run('plan lookup set', ['LabTestCodes', 'ESR', 'HAEM02'])
  const { key } = await run('key', [planId, '--operator', 'lead', '--passphrase-stdin'], PASSPHRASE)
  await run('approve', [planId, '--operator', 'lead', '--key', key])
  await run('apply', [planId])
  await run('rollback', [planId])
  await run('audit check', [])
  await run('retention', [])
  await run('backup', [at('backup')])
  await run('restore', [at('backup'), '--approver', 'lead', '--passphrase-stdin'], PASSPHRASE)
}

export async function tourRoutes (site, call) {
  const { run: { runId } } = await call('runs.investigate', { session: site.lost })
  await reading(site, call, runId)
  await uploading(site, call)
  await learning(site, call)
  await triaging(site, call)
  await changing(site, call)
}

async function reading ({ lost }, call, runId) {
  const bare = ['status.show', 'views.names', 'views.map', 'runs.list', 'operator.list', 'audit.check', 'agents.list', 'chat.list', 'watch.status']
  for (const name of bare) await call(name)
  for (const name of ['runs.show', 'runs.evidence', 'run.export', 'run.report', 'views.again']) await call(name, { runId })
  const place = { connection: 'site', session: lost }
  for (const name of ['views.swimlane', 'views.route']) await call(name, { place })
  await call('views.record', { place, ref: `header:${lost}` })
  await call('views.rule', { connection: 'site', rule: RULE })
  await call('messages.find', { values: ['LOST'] })
  await call('messages.find with no match', { values: ['NOWHERE'] })
  await call('runs.investigate a ticket', { ticket: 'the lab never got order FBC00000042' })
  await call('operator.set', { name: 'nights', role: 'viewer', passphrase: PASSPHRASE, approver: lead })
  await call('operator.remove', { name: 'nights', approver: lead })
}

async function uploading ({ folder }, call) {
  const upload = async (kind, directory, paths) => {
    const bytes = paths.reduce((sum, path) => sum + statSync(join(directory, path)).size, 0)
    const { uploadId } = await call('uploads.begin', { kind, files: paths.length, bytes })
    for (const path of paths) {
      const content = readFileSync(join(directory, path))
      for (let offset = 0; offset < content.length; offset += PIECE_BYTES) {
        await call('uploads.add', { uploadId, pieces: [{ path, offset, base64: content.toString('base64', offset, offset + PIECE_BYTES) }] })
      }
    }
    return { uploadId }
  }
  const saved = join(folder, 'exports')
  const exports = await upload('exports', saved, readdirSync(saved, { recursive: true }).filter(path => statSync(join(saved, path)).isFile()))
  await call('uploads.open', exports)
  await call('uploads.route', await upload('routing', folder, ['rule.cls', 'message.hl7']))
  await call('uploads.list')
  await call('uploads.remove', exports)
}

async function learning ({ lost }, call) {
  for (const name of ['runbooks.list', 'lessons.list', 'style.show', 'grants.list']) await call(name)
  const { added: [id] } = await call('runbooks.add', { collection: 'wiki', files: [{ path: 'lab.md', text: '# The lab\n\nRing the lab.' }] })
  await call('runbooks.search', { query: 'queue keeps growing' })
  for (const name of ['runbooks.show', 'runbooks.remove']) await call(name, { id })
  await call('codes.explain', { code: '#6059' })
  await call('lessons.explain', { topic: 'session', live: true })
  await call('style.set', { style: 'coach' })
  const { grantId } = await call('grants.give', { session: lost })
  await call('runs.trace', { session: lost })
  await call('grants.revoke', { grantId })
  const [{ revision }] = await call('skills.list')
  for (const name of ['skills.show', 'skills.diff', 'skills.accept']) await call(name, { revision })
  await call('skills.search', { query: 'lookup' })
  const { markdown } = await call('skills.export', { revision })
  await call('skills.forget', { revision })
  await call('skills.import', { files: [{ text: markdown }] })
}

async function triaging ({ incidentId, lost }, call) {
  const bare = ['incidents.summary', 'incidents.list', 'incidents.handover', 'expectations.list', 'expectations.suggest', 'interfaces.list']
  for (const name of bare) await call(name)
  await call('incidents.list a search', { query: 'refused nowhere' })
  for (const name of ['incidents.show', 'incidents.acknowledge']) await call(name, { incidentId })
  await call('incidents.assign', { incidentId, owner: 'lead' })
  await call('incidents.resolve', { incidentId, note: 'Entered by hand.' })
  await call('incidents.report', { sessionId: lost, text: 'The lab rang.' })
  await call('expectations.add', { name: 'Billing', source: 'From_PAS', target: 'To_Billing' })
  await call('expectations.remove', { name: 'Billing' })
  await call('interfaces.set', { item: 'To_Lab', limits: [{ queueAgeSeconds: 120 }] })
}

async function changing ({ namespace, systems, order }, call) {
  const carryOut = async (planId, what) => {
    const { key } = await call('key.issue', { planId, operator: 'lead', passphrase: PASSPHRASE })
    await call('plans.approve', { planId, operator: 'lead', key })
    await call(`plans.apply ${what}`, { planId })
  }
  const change = { kind: 'edit-rule', rule: RULE, from: 'RAD', to: 'IMG' }
  await call('plans.replay', { change })
  const { planId } = await call('plans.create a rule edit', { change })
  for (const name of ['plans.show', 'plans.export', 'views.writable']) await call(name, { planId })
  await carryOut(planId, 'a rule edit')
  await call('plans.check', { planId })
  await call('plans.withdraw', { planId: (await call('plans.rollback', { planId })).planId })
  await call('plans.list')

  await systems.lab.close()
  const session = await order('UNSENT', 'FBC^Full blood count')
  await systems.lab.open()
  const [{ ID }] = namespace.rows('SELECT ID FROM "Ens.MessageHeader" WHERE SessionId = ? AND TargetConfigName = ? AND Type = 1', session, 'To_Lab')
  await call('plans.create a resend', { change: { kind: 'resend', headers: [ID] } })
}
