import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { createMask } from '../../harness/access/mask.ts'
import { capture } from '../../production/read/exports/capture.ts'
import { FAULTS, START, startIncident } from '../read/site.ts'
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

t.test('isaiah capture, then investigate --from', async t => {
  const { connection, sessionId } = await startIncident(t, 'rule_mismatch')
  const home = temporaryHome({ connections: { site: connection } })
  const directory = join(newFolder(), 'new', 'folder')
  t.has((await isaiah(home, ['capture', directory, '--since', '2h', '--json'])).json, { directory, sessions: 4, masked: false })
  const run = await isaiah(home, ['investigate', '--from', directory, '--id', 'M1', '--json'])
  t.has(run.json, { verdict: 'verified', finding: { cause: 'rule_mismatch' } }, 'the connection\'s expectations hold for its capture')

  const occupied = folderOf({ 'notes.txt': 'mine' })
  t.match(await isaiah(home, ['capture', occupied]), { code: 2, stderr: /not an empty folder/ })
  t.strictSame(readdirSync(occupied), ['notes.txt'])
  const parent = newFolder()
  t.match(await isaiah(home, ['capture', join(parent, 'x'), '--session', `${sessionId + 100}`]), { code: 2, stderr: /no session/ })
  t.strictSame(readdirSync(parent), [], 'a capture that fails leaves nothing')
})
