import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { canonicalize } from 'json-canonicalize'
import { marked } from 'marked'
import t from 'tap'
import { signed } from '../../harness/access/signature.ts'
import { digestOf } from '../../harness/digest.ts'
import { readEvents } from '../../harness/ledger/events.ts'
import { runExport } from '../../harness/runs/proof-operations.ts'
import { checkProof, parseProof } from '../../harness/runs/proof.ts'
import { toHtml, toMarkdown } from '../../harness/runs/report-formats.ts'
import { invoke } from '../../harness/operation.ts'
import { markedSite } from '../privacy/site.ts'
import { isaiah, temporaryHome } from '../support/home.ts'
import { approver } from '../support/service.ts'

const MARKUP = '<script>alert(1)</script> ![x](https://example.test/x) **bold** | `code`\n# Heading'

const { service, home, sessions, call } = await markedSite(t)
const investigated = async (session: number, more = {}) => (await call('runs.investigate', { session, ...more })).run.runId
const runId = await investigated(sessions.refused, { ticket: MARKUP })
const proof = await call('run.export', { runId, label: 'Night desk' })
const { fingerprint } = checkProof(proof).signer
const copy = () => JSON.parse(JSON.stringify(proof))
const resigned = ({ signature, publicKey, ...content }) =>
  signed(temporaryHome(), 'proof', { ...content, evidenceHash: digestOf(content.evidence) }) as any

t.test('an exported file is canonical, and verifies where there is no home, model or server', async t => {
  const [file, elsewhere] = [join(temporaryHome(), 'proof.json'), temporaryHome()]
  t.match(await isaiah(home, ['run', 'export', runId, '--output', file]), { code: 0, stderr: `Signed by ${fingerprint}` })
  const text = readFileSync(file, 'utf8')
  t.equal(text, `${canonicalize(JSON.parse(text))}\n`)
  t.match(await isaiah(home, ['run', 'export', runId, '--output', file]), { code: 2, stderr: /exists already/ })
  t.match(await isaiah(elsewhere, ['verify', file]), { code: 0, stdout: new RegExp(`^verified: content_refused[^]*${fingerprint}.*do not know`) })
  t.match((await isaiah(home, ['verify', file, '--json'])).json, { verdict: 'verified', masked: true, signer: { trust: 'own' } })

  writeFileSync(file, `\uFEFF${JSON.stringify(proof, null, 2).replaceAll('\n', '\r\n')}`, 'utf16le')
  t.match((await isaiah(elsewhere, ['verify', file, '--signer', fingerprint.toUpperCase(), '--json'])).json,
    { verdict: 'verified', signer: { trust: 'pinned', label: 'Night desk' } }, 'as Windows may have saved it')
  writeFileSync(file, text.replace('To_Lab', 'To_Lob'))
  t.match(await isaiah(elsewhere, ['verify', file]), { code: 3, stdout: /^rejected: The file was changed/ })
  t.strictSame(readdirSync(elsewhere), [])
})

t.test('any edit is noticed, even with the hash recomputed', async t => {
  const leaves = (value, path = []) => typeof value === 'object' && value !== null
    ? Object.entries(value).flatMap(([key, inner]) => leaves(inner, [...path, key]))
    : [path]
  const paths = leaves(copy()).filter(([key]) => !['signature', 'publicKey', 'evidenceHash'].includes(key))
  t.doesNotThrow(() => fc.assert(fc.property(fc.constantFrom(...paths), (path: string[]) => {
    const edited = copy()
    path.slice(0, -1).reduce((value, key) => value[key], edited)[path.at(-1)!] = 'edited'
    return checkProof({ ...edited, evidenceHash: digestOf(edited.evidence) }).problem?.code === 'altered'
  }), { seed: 4, numRuns: 150 }))
})

t.test('one signed anew names its new signer, and is still judged on its records', async t => {
  t.match(checkProof(resigned(copy()), { own: fingerprint }), { verdict: 'verified', signer: { trust: 'unknown' } })
  t.match(checkProof(resigned(copy()), { pinned: fingerprint }), { verdict: 'rejected', problem: { code: 'wrong_signer' } })
  t.match(checkProof({ ...resigned(copy()), publicKey: proof.publicKey }), { verdict: 'rejected', problem: { code: 'altered' } })
  const wrong = resigned({ ...copy(), finding: { ...proof.finding, cause: 'destination_unreachable' } })
  t.match(checkProof(wrong), { verdict: 'inconclusive', problem: { code: 'verdict_differs' }, advice: null })
})

t.test('a masked proof names the field that it needs, and unmasking is for people and is audited', async t => {
  const runId = await investigated(sessions.misrouted)
  const { verdict, needs, problem } = checkProof(await call('run.export', { runId }))
  t.match({ verdict, message: problem?.message }, { verdict: 'inconclusive', message: /--unmask PID:3/ })
  const narrow = await call('run.export', { runId, unmask: needs })
  t.equal(checkProof(narrow).verdict, 'verified')
  t.notMatch(JSON.stringify(narrow), 'Zqfamily')
  t.match(readEvents(service.ledger, { subject: runId }).at(-1), { type: 'data.viewed', data: { unmask: needs }, hash: String })
  t.match(checkProof(await call('run.export', { runId, reveal: true })), { verdict: 'verified', masked: false })
  await t.rejects(invoke(service, { ...approver, via: 'MCP' }, runExport, { runId, reveal: true }), { code: 'forbidden' })
})

t.test('what is no proof is refused by name', async t => {
  const text = JSON.stringify(proof)
  t.throws(() => parseProof(text.slice(0, -10), 'a.json'), /a.json is not a proof.*cut short/)
  t.throws(() => parseProof(text.replace('"version":1', '"version":2'), 'a.json'), /reads version 1/)
  t.throws(() => parseProof(text.replace('{', `{"deep":${'['.repeat(100_000)}${']'.repeat(100_000)},`), 'a.json'), /nested/)
  t.throws(() => checkProof(resigned({ ...copy(), evidence: { version: 1 } })), /not evidence/)
})

t.test('in a report, what people and messages wrote stays text', async t => {
  const report = async (...words: string[]) => (await isaiah(home, ['report', runId, '--reveal', ...words])).stdout
  for (const html of [await report('--format', 'html'), marked.parse(await report()) as string]) {
    t.match(html, /alert\(1\)[^]*Zqack[^]*Zqfamily/)
    t.notMatch(html, /<script|<img|<a |<strong>bold|<h1>Heading/)
  }
  const tagsOf = (text: string) => {
    const blocks = [{ paragraph: text }, { code: text }, { facts: [['Name', text]] }, { columns: ['A', 'B'], rows: [[text, text]] }] as any
    const written = { title: text, verdict: 'verified' as const, notice: text, sections: [{ heading: 'Heading', blocks }] }
    return String([toHtml(written), marked.parse(toMarkdown(written)) as string].map(html => html.match(/<[^>]*>/g)))
  }
  const piece = fc.constantFrom(...'<>*_`[]()!#|\\&~-+=\n "\'', '```', '1.', 'a', '<b>', 'www.example.test', 'https://example.test', 'a@example.test')
  const markup = fc.array(piece, { minLength: 1, maxLength: 8 }).map(pieces => pieces.join('')).filter(text => text.trim() !== '')
  t.doesNotThrow(() => fc.assert(fc.property(markup, text => tagsOf(text) === tagsOf('plain')), { seed: 4, numRuns: 500 }))
})
