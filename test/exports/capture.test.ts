import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import t from 'tap'
import { createMask } from '../../harness/access/mask.ts'
import { capture } from '../../production/read/exports/capture.ts'
import { admission, FAULTS, order, START, startIncident, startSite } from '../read/site.ts'
import { isaiah, temporaryHome } from '../support/home.ts'
import { folderOf, investigateFolder, newFolder } from './folder.ts'

const textOf = directory => readdirSync(directory).map(name => readFileSync(join(directory, name), 'utf8')).join()

for (const cause of Object.keys(FAULTS)) {
  t.test(`a capture of an injected ${cause} proves it`, async t => {
    const { source, sessionId, reading, evidence } = await startIncident(t, cause)
    const live = await evidence(sessionId)
    const captured = async options => {
      const { directory } = await capture(source, newFolder(), { ...reading, ...options })
      return { directory, ...await investigateFolder(directory, sessionId) }
    }
    for (const scope of [{ sessionIds: [sessionId] }, { window: { from: START, to: await source.now() } }]) {
      const read = await captured(scope)
      t.equal(read.causes[0], cause)
      t.strictSame([read.evidence.session, read.evidence.receipts], [live.session, live.receipts])
    }
    const masked = await captured({ sessionIds: [sessionId], mask: createMask({ key: Buffer.alloc(32, 1) }) })
    t.notMatch(textOf(masked.directory), /Synthetica|Testperson|19700101|PM1|PH1/)
    t.equal(masked.causes[0], cause, 'also when masked')
  })
}

t.test('a stream, a formula and a cut body come back as they were read', async t => {
  const { source, send } = await startSite(t)
  const file = { className: 'Ens.StreamContainer', content: { kind: 'fields', fields: { OriginalFilename: 'a.csv', StreamGC: '007;"x"\r\n=1' } } }
  for (const message of [file, order('-1e5', '\'=cmd|x'), admission('L1', { more: `NTE|1||${'x'.repeat(12_000)}\r` })]) {
    const sessionId = await send(message)
    const { directory } = await capture(source, newFolder(), { sessionIds: [sessionId] })
    const { bodies } = (await investigateFolder(directory, sessionId)).evidence.session
    const [{ className, id }] = bodies.rows
    t.ok(isDeepStrictEqual(bodies, await source.bodies(className, [id])), className)
    t.notMatch(textOf(directory), /,"?[=@+-]/)
  }
})

t.test('isaiah capture, then investigate --from', async t => {
  const { connection, sessionId } = await startIncident(t, 'rule_mismatch')
  const home = temporaryHome({ connections: { site: connection } })
  const directory = join(newFolder(), 'new', 'folder')
  t.has((await isaiah(home, ['capture', directory, '--since', '2h', '--json'])).json, { directory, sessions: 4, masked: false })
  const run = await isaiah(newFolder(), ['investigate', '--from', directory, '--id', 'M1', '--json'])
  t.has(run.json, { verdict: 'verified', finding: { cause: 'rule_mismatch' } }, 'the expectations travel with it')

  const occupied = folderOf({ 'notes.txt': 'mine' })
  t.match(await isaiah(home, ['capture', occupied]), { code: 2, stderr: /not an empty folder/ })
  t.strictSame(readdirSync(occupied), ['notes.txt'])
  const parent = newFolder()
  t.match(await isaiah(home, ['capture', join(parent, 'x'), '--session', `${sessionId + 100}`]), { code: 2, stderr: /no session/ })
  t.strictSame(readdirSync(parent), [], 'a capture that fails leaves nothing')
})
