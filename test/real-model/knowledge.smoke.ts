import { join } from 'node:path'
import t from 'tap'
import { localServer } from '../knowledge/local-server.ts'
import { isaiah, temporaryHome } from '../support/home.ts'
import { seededHome } from './home.ts'

const MODEL = 'isaiah-small'

t.test('the small model cites the last hop, and its recording answers in another home', async t => {
  const file = join(temporaryHome(), 'answers.jsonl')
  const words = ['trace', '--session', '2', '--demo', '--json', '--model']
  const { json: real } = await isaiah(seededHome(), [...words, MODEL], { env: { ISAIAH_RECORD: file } })
  t.match(real, { investigator: 'agent', verdict: 'verified', delivery: 'recorded-hop-only' })
  const { json: replayed } = await isaiah(temporaryHome(), [...words, `recorded:${file}`])
  t.match(replayed, { verdict: 'verified', model: { recording: { model: MODEL } }, trace: { cited: real.trace.cited } })
})

t.test('it explains a fetched page', async t => {
  const page = '<h1>Sessions</h1><p>A session is every message that follows from one request. Its number is the id of the first.</p>'
  const { url } = await localServer(t, (_request, response) => response.writeHead(200, { 'content-type': 'text/html' }).end(page))
  const home = seededHome({ knowledge: { documentationUrl: url, embeddingModel: false } })
  const { json } = await isaiah(home, ['explain', '--topic', 'session', '--live', '--model', MODEL, '--json'])
  t.match(json, { liveProblem: null, live: { model: MODEL, explanation: /session/i } })
})

t.test('the embedding model finds a runbook that shares no word with the question', async t => {
  const search = async embeddingModel => {
    const home = temporaryHome({ model: { local: true }, knowledge: { embeddingModel } })
    // Adding anything embeds the whole index, with no limit of time.
    await isaiah(home, ['runbook', 'add', join(import.meta.dirname, '..', '..', 'docs', 'recorded-mode.md'), '--docs'])
    return (await isaiah(home, ['runbook', 'search', 'authentication', 'passphrase', '--limit', '3', '--json'])).json
  }
  t.same((await search(false)).hits, [])
  const { method, hits } = await search('isaiah-embed')
  t.equal(method, 'words+embeddings')
  t.ok(hits.some(hit => hit.id === 'credentials_refused'))
})
