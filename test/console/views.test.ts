import { readdirSync } from 'node:fs'
import { join, resolve, sep } from 'node:path'
import fc from 'fast-check'
import t from 'tap'
import { OPERATIONS } from '../../harness/operations.ts'
import { uploadPath, uploadsJob } from '../../harness/views/uploads.ts'
import { systemClock } from '../../harness/clock.ts'
import { adt, ruleTo, site } from '../sandbox/site.ts'
import { testService, viewer } from '../support/service.ts'

const { sandbox, namespace, headers, send } = await site(t)
const expectations = [{ name: 'web', target: 'Web' }]
let skippedMs = 0
const clock = { ...systemClock, now: () => Date.now() + skippedMs }
const { service, home, call } = await testService(t, { clock, config: { connections: { site: { server: sandbox.server('SITE'), expectations } } } })
const ask = (name, input, caller?, options?) => call(OPERATIONS.find(operation => operation.name === name), input, caller, options)
const piece = (path, text, offset = 0) => ({ path, offset, base64: Buffer.from(text).toString('base64') })
const session = await send('C1')
const place = { connection: 'site', session }

t.test('a run\'s swimlane keeps what the verifier read, and the live one shows a later resend', async t => {
  const { run } = await ask('runs.investigate', { session })
  const before = headers().length
  const resent = namespace.resend(headers().find(row => row.TargetConfigName === 'Lab').ID)
  await sandbox.settle()
  const [recorded, live] = [await ask('views.swimlane', { place: { runId: run.runId } }), await ask('views.swimlane', { place })]
  t.equal(recorded.arrows.length, before)
  t.same(live.arrows.map(({ id, from, to }) => [id, live.lanes[from].item, live.lanes[to].item]),
    headers().map(row => [row.ID, row.SourceConfigName, row.TargetConfigName]))
  t.same(live.arrows.filter(arrow => arrow.resend && arrow.type === 'request').map(arrow => arrow.id), [resent])
  t.match(live.steps, [{ stage: 'run', runId: run.runId }])
  await t.rejects(ask('views.swimlane', { place: { connection: 'site', session: 999 } }), { code: 'not_found' })
})

t.test('the route expected stands beside the route taken', async t => {
  t.match(await ask('views.route', { place }), { expected: [{ path: ['Web'], missed: true }], taken: [{ path: ['In', 'Router', 'Lab'] }] })
})

t.test('a message has its fields named, is masked, and can be read only through its own session', async t => {
  const input = { place, ref: `header:${session}` }
  const nameIn = view => view.segments.find(({ name }) => name === 'PID').fields.find(({ field }) => field === 'PID:5')
  const name = adt('C1').match(/^PID(?:\|[^|]*){4}\|([^|]*)/m)[1]
  t.same(nameIn(await ask('views.record', input)), { field: 'PID:5', name: 'PatientName', value: name })
  const masked = JSON.stringify(await ask('views.record', input, viewer, {}))
  t.same(name.split('^').filter(part => masked.includes(part)), [])
  await t.rejects(ask('views.record', { place, ref: `header:${await send('C2')}` }), { code: 'not_found' })
})

t.test('only a plain field\'s value is readable beside a condition or in a sentence', async t => {
  const shown = service.mask({
    values: [{ expression: 'HL7.{MSH:10}', value: 'CTRL70011' }, { expression: 'HL7.{PID:5.1}', value: 'Quixote' }],
    patch: [{ field: 'PID:7', before: '19470929', after: '19470930' }],
    incidents: [{ key: 'CTRL70012', keyField: 'MSH:10' }, { key: 'MRN70013', keyField: 'PID:3' }],
    why: 'It said “Quixote 19470929 CTRL70012 MRN70013”.'
  })
  t.same(JSON.stringify(shown).match(/CTRL\d+|MRN\d+|Quixote|1947\d+/g), ['CTRL70011', 'CTRL70012', 'CTRL70012'])
})

t.test('no path that an upload accepts leaves its folder', async t => {
  const part = fc.oneof(fc.constantFrom('..', '.', '', 'a', 'C:', '..\\', 'nul', '.. '), fc.string())
  fc.assert(fc.property(fc.array(part, { minLength: 1, maxLength: 5 }), parts => {
    const path = parts.join('/')
    return !uploadPath.safeParse(path).success || resolve(home, path).startsWith(home + sep)
  }), { seed: 8, numRuns: 3000 })
  t.ok(uploadPath.safeParse('Exports März/Ens.MessageHeader (1).csv').success)
})

t.test('an upload takes pieces only in order, within what it declared, and from its owner', async t => {
  const { uploadId } = await ask('uploads.begin', { kind: 'routing', files: 1, bytes: 4 })
  await ask('uploads.add', { uploadId, pieces: [piece('a', 'ab')] })
  await t.rejects(ask('uploads.add', { uploadId, pieces: [piece('a', 'ab')] }), /out of order/)
  await t.rejects(ask('uploads.add', { uploadId, pieces: [piece('a', 'cde', 2)] }), /more than the upload declared/)
  await t.rejects(ask('uploads.add', { uploadId, pieces: [piece('b', 'c')] }), /more than the upload declared/)
  await t.rejects(ask('uploads.add', { uploadId, pieces: [piece('a/b', 'c')] }), { name: 'InputError' })
  await t.rejects(ask('uploads.add', { uploadId, pieces: [piece('a', 'cd', 2)] }, viewer), { code: 'forbidden' })
  await t.rejects(ask('uploads.remove', { uploadId }, viewer), { code: 'forbidden' })
  await t.rejects(ask('uploads.route', { uploadId }), /did not finish/)
  await t.rejects(ask('uploads.begin', { kind: 'exports', files: 1, bytes: 5e9 }), /at most 4 GB/)
})

async function routed (files, facts = {}) {
  const pieces = Object.entries(files).map(([path, text]) => piece(path, text))
  const bytes = Object.values(files).reduce((sum, text) => sum + Buffer.byteLength(text), 0)
  const { uploadId } = await ask('uploads.begin', { kind: 'routing', files: pieces.length, bytes })
  await ask('uploads.add', { uploadId, pieces })
  return await ask('uploads.route', { uploadId, category: '2.5', ...facts })
}

t.test('uploaded files are known by content, however they were saved', async t => {
  const saved = [text => text, text => `\uFEFF${text.replace(/\r|\n/g, '\r\n')}`, text => `\n${text.replaceAll('\r', '\n')}\n\n`]
  for (const save of saved) {
    const result = await routed({ one: save(ruleTo('Lab')), 'deep/two': save(adt('M1') + adt('M2')), 'README.png': '\0PNG' })
    t.match(result, { total: 2, outcomes: [{ targets: ['Lab'], certain: true, count: 2 }], notes: [/README/] })
  }
  await t.rejects(routed({ two: adt('M1') }), /No routing rule/)
  await t.rejects(routed({ one: ruleTo('Lab') }), /No message/)
  await t.rejects(routed({ 'rule.cls': ruleTo('Lab').replace('</rule>', ''), two: adt('M1') }), { message: /^rule\.cls:\d+/ })
})

t.test('uploads are removed after seven days', async t => {
  skippedMs = 6 * 86_400_000
  await uploadsJob.run(service)
  t.ok((await ask('uploads.list', {})).uploads.every(upload => upload.whole), 'an unfinished one goes sooner')
  t.not(readdirSync(join(home, 'uploads')).length, 0)
  skippedMs = 8 * 86_400_000
  await uploadsJob.run(service)
  t.same([readdirSync(join(home, 'uploads')), (await ask('uploads.list', {})).uploads], [[], []])
})
