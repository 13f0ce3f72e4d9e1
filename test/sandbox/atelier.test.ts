import t from 'tap'
import { basicAuthorization } from '../../fixtures/sandbox/destination.ts'
import { idsAt, ruleTo, site } from './site.ts'

/** A bare client, so that each quirk is seen as it travels. It never returns a cookie. */
function client (sandbox, account = 'reader') {
  const authorization = basicAuthorization(sandbox.server('SITE', account))
  const call = async (method, path, body?, headers = {}) => {
    const response = await fetch(`${sandbox.url}/api/atelier/${path}`,
      { method, body: JSON.stringify(body), headers: { authorization, 'content-type': 'application/json', ...headers } })
    const text = await response.text()
    return { status: response.status, headers: response.headers, text, json: text.startsWith('{') ? JSON.parse(text) : undefined }
  }
  return { call, query: (query, parameters = [], suffix = '') => call('POST', `v8/SITE/action/query${suffix}`, { query, parameters }) }
}

t.test('refusals before any handler have no envelope', async t => {
  const { call } = client((await site(t)).sandbox)
  t.has((await call('GET', '')).json.result.content, { api: 8, namespaces: ['SITE'] })
  t.match(await call('GET', '', undefined, { authorization: 'Basic eDp5' }), { status: 401, text: /^<html>/ })
  t.has(await call('GET', 'v8/OTHER/docnames'), { status: 404, json: undefined })
  t.equal((await call('GET', '', undefined, { accept: 'text/html' })).status, 406)
  t.equal((await call('POST', 'v8/SITE/action/query', {}, { 'content-type': 'text/plain' })).status, 415)
})

t.test('each call without a cookie holds a licence slot until it logs out or has been idle', async t => {
  const { sandbox } = await site(t, { licenceSlots: 2 })
  const { call } = client(sandbox)
  const status = async (headers?) => (await call('GET', '', undefined, headers)).status
  const cookie = (await call('GET', '')).headers.getSetCookie().map(each => each.split(';')[0]).join('; ')
  t.strictSame([await status(), await status(), await status({ cookie })], [200, 503, 200])
  await call('HEAD', '?CacheLogout=end', undefined, { cookie })
  t.strictSame([await status(), await status()], [200, 503])
  await sandbox.advance(601_000)
  t.equal(await status(), 200)
})

t.test('SQL errors travel under HTTP 200', async t => {
  const { query } = client((await site(t)).sandbox)
  const failing = [
    ['SELECT * FROM No.Such', -30], ['SELECT FROM', -12], ['DELETE FROM Ens_Util.Log', -99], ['SELECT * FROM sandbox_state', -30]
  ]
  for (const [sql, code] of failing) {
    t.match(await query(sql), { status: 200, json: { result: {}, status: { errors: [{ code: 5540, error: `SQLCODE: ${code} ` }] } } }, sql)
  }
})

t.test('cells are typed as IRIS types them', async t => {
  const { sandbox, namespace, send } = await site(t)
  await send('M1')
  namespace.submit('In', `MSH|^~\\&|||||||ORU^R01|LONG|P|2.5\rOBX|1|ED|||${'x'.repeat(20_000)}`)
  const { query } = client(sandbox)
  const rows = async (...given) => (await query(...given)).json.result.content
  t.strictSame(await rows('SELECT TOP 1 IsError, CorrespondingMessageId, TimeCreated FROM Ens.MessageHeader'),
    [{ IsError: false, CorrespondingMessageId: '', TimeCreated: '2026-11-20 08:00:00' }])
  t.strictSame(await rows('SELECT ? AS Cell, COUNT(*) FROM Ens.MessageHeader', ['{"a": 1}']), [{ Cell: { a: 1 }, Aggregate_2: 3 }])
  t.strictSame(await rows("SELECT ID FROM Ens.MessageHeader WHERE Status = 'Completed'"), [])
  t.strictSame(await rows('SELECT ID FROM Ens.MessageHeader ORDER BY ID', [], '?max=1'), [{ ID: 1 }])
  t.strictSame((await query('SELECT 7 AS n', [], '?positional=1')).json.result[0].content, [[7]])
  const [long] = await rows('SELECT FullSize, RawContent FROM EnsLib_HL7.Message WHERE Identifier = ?', ['LONG'])
  t.strictSame([long.RawContent.length, long.FullSize > 20_000], [10_000, true])
})

t.test('live state is in the server\'s zone, and tables are in UTC', async t => {
  const { sandbox, namespace, send } = await site(t, { timeZone: 'Europe/Rome' })
  namespace.breakJobs('Lab', 'dead')
  await send('M1')
  await send('M2')
  const rows = async (...given) => (await client(sandbox).query(...given)).json.result.content
  t.match(await rows('SELECT * FROM Ens_Config.Production_ProductionStatus()'), [{ StatusEnum: 1, LastStartTime: '2026-11-20 09:00:00' }])
  t.match(await rows('SELECT TOP 1 TimeCreated FROM Ens.MessageHeader'), [{ TimeCreated: '2026-11-20 08:00:00' }])
  t.strictSame((await rows('SELECT * FROM Ens_Util.Statistics_EnumerateHostStatus()')).map(row => row.Queue), ['', '', 1, ''])
  t.has(await rows('SELECT * FROM Ens_Util.Statistics_EnumerateJobStatus(?)', ['Lab']), [{ Status: 'Dead', ActiveMessage: 2 }])
  t.has(await rows('SELECT * FROM Ens.Queue_EnumerateItem(?)', ['Lab']), [{ MessageId: 4 }])
})

t.test('a document is replaced only at its present revision, and runs only once compiled', async t => {
  const { sandbox, namespace, send, lab, web } = await site(t)
  const { call } = client(sandbox, 'writer')
  const path = 'v8/SITE/doc/Site.Rule.cls'
  const put = (text, revision, using = call) => using('PUT', path, { enc: false, content: text.split('\n') }, { 'if-none-match': revision })
  const compile = () => call('POST', 'v8/SITE/action/compile', ['Site.Rule.cls'])
  const { ts } = (await call('GET', path)).json.result
  t.equal((await call('GET', path, undefined, { 'if-none-match': ts })).status, 304)
  t.equal((await put(ruleTo('Web'), ts, client(sandbox).call)).status, 403)
  t.equal((await put(ruleTo('Web'), 'stale')).status, 409)
  namespace.lock('Site.Rule.cls', true)
  t.equal((await put(ruleTo('Web'), ts)).status, 423)
  namespace.lock('Site.Rule.cls', false)
  t.match(await put('Class Other.Name {}', ts), { status: 200, json: { result: { status: /#16023/ } } })
  const saved = await put(ruleTo('Web'), ts)
  await send('SAVED')
  await compile()
  await send('COMPILED')
  await put(ruleTo('Lab', undefined, '(1='), saved.json.result.ts)
  t.has(await compile(), { status: 200, json: { status: { errors: [{ code: 5030 }] } } })
  await send('BROKEN')
  t.strictSame([idsAt(lab), idsAt(web)], [['SAVED'], ['COMPILED', 'BROKEN']])
})

t.test('documents are listed and deleted', async t => {
  const { call } = client((await site(t)).sandbox, 'writer')
  t.strictSame((await call('GET', 'v8/SITE/docnames/CLS?filter=Rule')).json.result.content.map(({ name }) => name), ['Site.Rule.cls'])
  t.equal((await call('DELETE', 'v8/SITE/doc/Site.Rule.cls')).status, 200)
  t.match(await call('GET', 'v8/SITE/doc/Site.Rule.cls'), { status: 404, json: { result: { status: /#16005/ } } })
  t.equal((await call('GET', 'v8/SITE/doc/no-extension')).status, 400)
})

t.test('a lookup changed by SQL routes the next message', async t => {
  const { sandbox, namespace, send, lab } = await site(t, { deployment: { lookups: { Gate: { open: '0' } } } })
  namespace.edit(ruleTo('Lab', undefined, 'Lookup("Gate","open")="1"'))
  await send('M1')
  const answer = await client(sandbox, 'writer').query('UPDATE Ens_Util.LookupTable SET DataValue = ? WHERE TableName = ?', ['1', 'Gate'])
  await send('M2')
  t.strictSame([answer.json.result.content, idsAt(lab)], [[], ['M2']])
})
