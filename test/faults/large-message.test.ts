// An HL7 message of 20 MB that holds a document, through everything that reads messages.
import { randomBytes } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { createMask } from '../../harness/access/mask.ts'
import { csv, folderOf } from '../exports/folder.ts'
import { admission, openSite, ruleFor } from '../plans/site.ts'
import { isaiah, temporaryHome } from '../support/home.ts'

const document = randomBytes(15_000_000).toString('base64')
const options = { sex: 'X', tail: `OBX|1|ED|DOC||^application^pdf^Base64^${document}\rOBX|2|TX|END||wrong\r` }
const message = admission('BIG1', options)
const capped = { env: { NODE_OPTIONS: '--max-old-space-size=400' } }

t.test('route, inspect and replay', async t => {
  const folder = folderOf({ 'big.hl7': message, 'rule.cls': ruleFor('NORTH'), 'candidate.cls': ruleFor('SOUTH') })
  const [file, rule, candidate] = ['big.hl7', 'rule.cls', 'candidate.cls'].map(name => join(folder, name))
  const [routed, inspected, replayed] = await Promise.all([['route', rule, file], ['inspect', file], ['replay', rule, candidate, file]]
    .map(words => isaiah(temporaryHome(), [...words, '--json'], capped)))
  t.match(routed.json, [{ targets: ['To_Lab'] }])
  t.match(inspected.json, [{ messages: 1 }])
  t.match(replayed.json, { total: 1 })
  t.equal(replayed.json.changed + replayed.json.uncertain, 1)
})

t.test('masking leaves none of the document, and all of the structure', async t => {
  const mask = createMask({ key: Buffer.alloc(32) })
  for (const { text } of [mask({ kind: 'hl7', text: message }), mask({ text: message })]) {
    t.ok(text.length < 2000)
    t.match(text.slice(0, 2000), /\|BIG1\|.*\rOBX\|2\|TX\|/s)
  }
})

t.test('investigate, a proof, exports and edit-and-resend', async t => {
  const site = await openSite(t)
  const { sessionId, headerId } = await site.send('BIG1', { kind: 'refuse', code: 'AE', text: 'Bad sex code' }, options)
  const run = (...words) => isaiah(site.home, [...words, '--json'], capped)
  const rowsOf = table => site.namespace.rows(`SELECT * FROM "${table}"`)
  const files = {
    'headers.csv': csv(rowsOf('Ens.MessageHeader')),
    'log.csv': csv(rowsOf('Ens_Util.Log')),
    'hl7.csv': csv(rowsOf('EnsLib_HL7.Message').map(row => row.RawContent.includes('^Base64^') ? { ...row, RawContent: message } : row)),
    'production.cls': site.namespace.document('Site.Production.cls')
  }
  t.ok(files['hl7.csv'].length > 20e6)

  await Promise.all([[], ['--from', folderOf(files)]].map(async from => {
    const { json } = await run('investigate', '--session', String(sessionId), ...from)
    t.match(json, { verdict: 'verified', finding: { cause: 'content_refused' } })
    const proof = join(temporaryHome(), 'proof.json')
    const { stdout } = await run('run', 'export', json.runId)
    t.notOk(stdout.includes(document.slice(0, 40)))
    writeFileSync(proof, stdout)
    t.match((await run('verify', proof)).json, { verdict: 'verified' })
  }))

  const planned = await site.plan({ kind: 'edit-and-resend', headers: [headerId], patch: [{ field: 'OBX(2):5', value: 'right' }] })
  t.ok(JSON.stringify(planned).length < 100_000, 'the plan does not carry the document')
  t.equal((await site.carryOut(planned)).outcome.verification.state, 'verified')
  t.equal(site.held('BIG1'), 1)
  t.ok(site.lab.arrivals('BIG1').at(-1).text === message.replace('END||wrong', 'END||right'), 'the destination holds every byte')
})
