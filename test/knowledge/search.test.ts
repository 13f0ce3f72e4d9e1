import { rmSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import t from 'tap'
import { piecesOf } from '../../harness/knowledge/documents.ts'
import { codesIn, knownCodes, lookUpCode } from '../../harness/knowledge/error-codes.ts'
import { runbooksFor } from '../../harness/knowledge/library.ts'
import { sectionsOf } from '../../harness/knowledge/markdown.ts'
import { addRunbooks, listRunbooks, removeRunbooks } from '../../harness/knowledge/operations.ts'
import { searchKnowledge } from '../../harness/knowledge/search.ts'
import { CAUSE_IDS } from '../../verifier/types.ts'
import { isaiah } from '../support/home.ts'
import { testService, viewer } from '../support/service.ts'
import { folderOf, localServer } from './support.ts'

const idsFor = async (service, text, options?) => (await searchKnowledge(service, text, options)).hits.map(hit => hit.id)
const httpError = (status, reply) => `ERROR <Ens>ErrHTTPStatus: Received non-OK status ${status} from remote HTTP server: '${reply}'`

t.test('every cause has a whole runbook, and those that it refers to exist', async t => {
  const { service } = await testService(t)
  for (const cause of CAUSE_IDS) {
    const [{ markdown }] = runbooksFor(service, cause)
    t.same(sectionsOf(markdown).filter(each => each.text !== '').map(each => each.heading), ['Signs', 'Confirm', 'Do', 'Resend', 'Prevent'], cause)
    t.same(markdown.match(/\b[a-z]+_[a-z_]+\b/g)?.filter(name => !CAUSE_IDS.includes(name)) ?? [], [])
  }
})

t.test('symptoms and pasted errors find their runbook, and no text is query syntax', async t => {
  const { service } = await testService(t)
  t.equal((await idsFor(service, 'tokens expiring'))[0], 'credentials_refused')
  t.equal((await idsFor(service, httpError(429, 'slow down')))[0], 'destination_busy')
  t.equal((await idsFor(service, 'ERROR <EnsEDI>ErrMapSegUnrecog: Unrecognized Segment 8'))[0], 'schema_mismatch')
  t.same(await idsFor(service, 'zebra'), [])
  const syntax = fc.array(fc.oneof(fc.constantFrom('"', '*', '(', 'NEAR', ' AND ', ' NOT ', 'title:', '^', '-', '\0'), fc.string({ unit: 'binary' })))
  await t.resolves(fc.assert(fc.asyncProperty(syntax, async parts => { await searchKnowledge(service, parts.join('')) }), { seed: 3 }))
})

t.test('a code is looked up exactly, and one that a receiver quotes is not taken for IRIS\'s', async t => {
  for (const spelled of ['#6059', '6059', 'ERROR #6059:']) t.equal(lookUpCode(spelled).code, '#6059')
  for (const { code } of knownCodes()) t.equal(lookUpCode(code.toLowerCase()).code, code)
  t.same(['605', 'ErrHTTP', '#60590', ''].map(lookUpCode), [null, null, null, null])
  t.same(codesIn(httpError(422, 'ERROR #6059: x')).map(each => each.code), ['HTTP 422', '<Ens>ErrHTTPStatus'])
})

t.test('the site\'s folder is followed as it changes, and a bad file stops nothing', async t => {
  const { service, home } = await testService(t)
  folderOf({
    'runbooks/lab/night.md': '\uFEFF---\r\nTitle: Night cover\r\nCauses: Destination-Unreachable; job_hung\r\n---\r\nBleep the haematology desk.\r\n',
    'runbooks/typo.md': '---\ncause: destination_down\n---\nText.',
    'runbooks/old.md': Buffer.from('caf\xe9', 'latin1')
  }, home)
  const found = await searchKnowledge(service, 'haematology')
  t.match(found.hits, [{ id: 'site/lab/night.md', title: 'Night cover', excerpt: 'Bleep the haematology desk.' }])
  t.match(found.problems, [/old\.md is not UTF-8/, /typo\.md: "destination_down" is not a cause/])
  t.same(runbooksFor(service, 'job_hung').map(each => each.id), ['site/lab/night.md', 'job_hung'])
  folderOf({ 'runbooks/lab/night.md': 'Bleep the biochemistry desk.' }, home)
  t.same([await idsFor(service, 'haematology'), await idsFor(service, 'biochemistry')], [[], ['site/lab/night.md']])
  rmSync(join(home, 'runbooks'), { recursive: true })
  t.same(await idsFor(service, 'biochemistry'), [])
})

t.test('an added folder is a copy that works offline, and adding it again replaces it', async t => {
  const { service, home, call } = await testService(t)
  const folder = folderOf({ 'a.md': '# Mirrors\n\nArbiter notes.', 'b.HTML': '<nav>Menu</nav><h1>Gateway</h1><script>evil()</script><p>Apache &amp; notes', 'c.png': 'x' })
  t.match(await isaiah(home, ['runbook', 'add', folder, '--docs', '--name', 'manual']), { code: 0, stderr: /Left out 1 of 3/ })
  rmSync(folder, { recursive: true })
  t.match((await searchKnowledge(service, 'apache')).hits, [{ id: 'manual/b.HTML', title: 'Gateway', excerpt: 'Apache & notes' }])
  t.same(await idsFor(service, 'menu evil'), [])

  const again = files => call(addRunbooks, { collection: 'manual', files })
  await t.rejects(again([{ path: 'a.md', text: 'New.' }, { path: 'z.md', text: '---\ncause: nope\n---\nText.' }]), { name: 'InputError' })
  t.same(await idsFor(service, 'arbiter'), ['manual/a.md'], 'a refused folder changes nothing')
  t.match(await again([{ path: 'a.md', text: 'Quorum.' }]), { removed: ['manual/b.HTML'] })
  t.same(await idsFor(service, 'apache arbiter'), [])
  await t.rejects(call(removeRunbooks, { id: 'manual' }, viewer), { code: 'forbidden' })
  await t.rejects(call(removeRunbooks, { id: 'job_hung' }), /ships with isaiah/)
  await call(removeRunbooks, { id: 'manual' })
  t.equal((await call(listRunbooks, {})).documents.length, CAUSE_IDS.length)
})

t.test('cutting into passages loses no word', async t => {
  const text = fc.array(fc.oneof(fc.string(), fc.constantFrom('\n\n', '. ', 'x'.repeat(1000))), { maxLength: 200 }).map(parts => parts.join(''))
  t.doesNotThrow(() => fc.assert(fc.property(text, each =>
    piecesOf(each).join('').replace(/\s/g, '') === each.replace(/\s/g, '') && piecesOf(each).every(piece => piece.length <= 900)), { seed: 5 }))
  t.same(sectionsOf('Title\n=====\n```\n# code\n```\n## Next ##\ntext').map(each => each.heading), ['Title', 'Next'])
})

/** Ollama's wire, with one direction of meaning: texts about stalling. */
const ollamaWith = (t, { remoteHost = undefined, failing = false } = {}) => localServer(t, ({ url }, response, body) => {
  const { model, input } = JSON.parse(body || '{}')
  if (url === '/api/tags') return response.end(JSON.stringify({ models: [{ name: 'chat' }, { name: 'embed', digest: 'd', remote_host: remoteHost }] }))
  if (url === '/api/show') return response.end(JSON.stringify({ capabilities: [model === 'embed' ? 'embedding' : 'completion'] }))
  if (failing) return response.writeHead(500).end('{"error":"out of memory"}')
  response.end(JSON.stringify({ embeddings: input.map(text => /comatose|is hung/.test(text) ? [3, 0] : [0, 3]) }))
})

t.test('embeddings find what words miss, and each passage is embedded once', async t => {
  const ollama = await ollamaWith(t)
  const { service } = await testService(t, { config: { model: { url: ollama.url, local: true } } })
  t.match(await searchKnowledge(service, 'comatose'), { method: 'words+embeddings', hits: { length: 1, 0: { id: 'job_hung' } } })
  const before = ollama.requests.length
  t.same((await idsFor(service, 'comatose FILEFULL')).sort(), ['job_hung', 'resource_exhausted'])
  t.equal(ollama.requests.length, before + 1)
})

t.test('an embedding model that is not known to be local sees only masked text', async t => {
  for (const [local, remoteHost] of [[false, undefined], [true, 'https://cloud.example']]) {
    const ollama = await ollamaWith(t, { remoteHost })
    const { service, home } = await testService(t, { config: { model: { url: ollama.url, local } } })
    folderOf({ 'runbooks/case.md': 'This happened to Testperson.' }, home)
    t.equal((await searchKnowledge(service, 'timeout for Synthetica 7734120')).method, 'words+embeddings')
    t.notMatch(JSON.stringify(ollama.requests), /Synthetica|7734120|Testperson/)
  }
})

t.test('when embedding fails or is switched off, words still answer', async t => {
  const ollama = await ollamaWith(t, { failing: true })
  const off = await testService(t, { config: { model: { url: ollama.url }, knowledge: { embeddingModel: false } } })
  t.same([(await searchKnowledge(off.service, 'FILEFULL')).problems, ollama.requests], [[], []])
  const { service } = await testService(t, { config: { model: { url: ollama.url } } })
  t.match(await searchKnowledge(service, 'FILEFULL'), { method: 'words', hits: [{ id: 'resource_exhausted' }], problems: [/out of memory/] })
  const asked = ollama.requests.length
  t.match(await searchKnowledge(service, 'FILEFULL'), { problems: [/out of memory/] })
  t.equal(ollama.requests.length, asked, 'it is not asked again at once')
})
