import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { openProbes } from '../../production/read/probes/index.ts'
import { probeSettings } from '../../production/read/settings.ts'
import { temporaryHome } from '../support/home.ts'
import { listening } from './gateway.ts'
import { needsPostgres, startPostgres } from './postgres.ts'
import { admission, startSite } from './site.ts'

function probe (t, ...settings) {
  const { receipts, close } = openProbes(settings.map(each => probeSettings.parse({ target: 'To_Lab', ...each })))
  t.teardown(close)
  const ask = async (id, sent = undefined) => (await receipts(['To_Lab'], id, undefined, sent)).rows[0]
  return Object.assign(ask, { statuses: (...ids) => Promise.all(ids.map(async id => (await ask(id)).status)) })
}

const json = (response, status, body) => response.writeHead(status).end(JSON.stringify(body))

t.test('HTTP: the answer is what the destination recorded', async t => {
  const { lab, send, reading } = await startSite(t)
  const ask = probe(t, { kind: 'http', url: lab.receiptUrl })
  for (const id of ['M1', 'M1', 'a/b?c#d']) await send(admission(id))
  lab.behave({ kind: 'refuse', code: 'AE', text: 'No' })
  await send(admission('M2'))
  t.has(await ask('M1'), { status: 'held', copies: 2, via: 'http' })
  t.strictSame(await ask.statuses('M2', 'M3', 'a/b?c#d', '..', ''), ['rejected', 'absent', 'held', 'unknown', 'unknown'])
  lab.answerLookups(false)
  t.equal((await ask('M3')).status, 'unknown')
  t.strictSame(await reading.receipts(['No_Probe'], 'M1'), { rows: [] })
})

t.test('HTTP: neither a bare 404 nor a bare 200 is believed', async t => {
  const url = await listening(t, ({ url, headers }, response) => {
    const [, place, id] = url.split('/')
    if (place === 'slow') return
    if (headers.authorization !== 'Bearer key') return json(response, 401, {})
    if (place === 'login') return response.end('<html>Sign in</html>')
    if (place === 'echo' || (place === 'orders' && id === 'O1')) return json(response, 200, { order: { number: id }, state: 'Filed' })
    json(response, 404, { message: place === 'orders' ? 'No such order' : 'No such page' })
  })
  const at = (place, more = {}) => probe(t, { kind: 'http', url: `${url}/${place}/{id}`, password: 'key', ...more })
  t.strictSame(await at('orders').statuses('O1', 'O2'), ['held', 'unknown'])
  for (const proof of [{ knownId: 'O1' }, { absentText: 'No such order' }]) {
    t.strictSame([...await at('orders', proof).statuses('O2'), ...await at('typo', proof).statuses('O2')], ['absent', 'unknown'])
  }
  t.has(await at('orders', { statusField: 'state' })('O1'), { status: 'held', text: 'Filed' })
  for (const ask of [at('login'), at('echo'), at('orders', { password: 'old' }), at('slow', { timeoutSeconds: 0.1 })]) {
    t.equal((await ask('O1')).status, 'unknown')
  }
})

t.test('FHIR: only a resource that has the identifier counts', async t => {
  const stored = [['O1', 'active'], ['O2', 'entered-in-error'], ['a,b', 'active']]
    .map(([value, status]) => ({ resourceType: 'ServiceRequest', status, identifier: [{ system: 'urn:orders', value }] }))
  const url = await listening(t, (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://127.0.0.1')
    if (pathname.startsWith('/typo')) return json(response, 404, { resourceType: 'OperationOutcome' })
    const found = stored.filter(({ identifier: [{ value }] }) =>
      pathname.startsWith('/lenient') || searchParams.get('identifier') === `urn:orders|${value.replace(',', '\\,')}`)
    json(response, 200, { resourceType: 'Bundle', type: 'searchset', entry: found.map(resource => ({ resource })) })
  })
  const at = place => probe(t, { kind: 'fhir', url: `${url}/${place}`, resource: 'ServiceRequest', system: 'urn:orders' })
  t.strictSame(await at('fhir').statuses('O1', 'O2', 'O3', 'a,b'), ['held', 'rejected', 'absent', 'held'])
  t.strictSame([...await at('lenient').statuses('O3'), ...await at('typo').statuses('O1')], ['unknown', 'unknown'])
})

t.test('file: a missing file proves absence only in an archive', async t => {
  const directory = temporaryHome()
  const settings = { kind: 'file', directory, name: '*{id}*.hl7' }
  const archive = probe(t, { ...settings, consumed: false })
  t.equal((await archive('123')).status, 'unknown', 'an empty folder may be a share that is not mounted')
  for (const [name, text] of [['in_123_a.hl7', 'MSH'], ['in_123_b.hl7', 'MSH'], ['in_77.hl7', '']]) writeFileSync(join(directory, name), text)
  t.has(await archive('123'), { status: 'held', copies: 2 })
  t.strictSame(await archive.statuses('12', '77', '../123', '1.3'), ['absent', 'rejected', 'unknown', 'absent'])
  t.equal((await probe(t, settings)('12')).status, 'unknown')
  t.equal((await probe(t, { ...settings, directory: join(directory, 'gone'), consumed: false })('12')).status, 'unknown')
})

t.test('table: a missing row proves absence only when the table spans the time', async t => {
  const file = join(temporaryHome(), 'receipts.csv')
  writeFileSync(file, '\uFEFFReceived this week\r\nDestination;ID;Status;Time\r\nto_lab;M1;Received;2026-11-20 09:00:00\r\n' +
    'To_Lab;M2;AE;2026-11-20 11:00:00\r\nTo_Lab;42;OK;\r\nTo_Lab;M4;pending;\r\nTo_Lab;M5;not received;\r\nTo_ERP;M3;OK;\r\n')
  const ask = probe(t, { kind: 'table', file, timeZone: 'Europe/Rome' })
  const at = time => ({ from: `2026-11-20T${time}:00Z`, to: `2026-11-20T${time}:30Z` })
  t.has(await ask('M1'), { status: 'held', time: '2026-11-20T08:00:00.000Z' })
  t.strictSame(await ask.statuses('M2', '0042', 'M4', 'M5', 'M3'), ['rejected', 'unknown', 'unknown', 'absent', 'unknown'])
  const statuses = await Promise.all(['07:30', '09:00', '10:30'].map(async time => (await ask('M3', at(time))).status))
  t.strictSame(statuses, ['unknown', 'absent', 'unknown'])
  t.equal((await probe(t, { kind: 'table', file })('M3', at('10:00'))).status, 'unknown', 'nor when its zone is in doubt')
  const second = probe(t, { kind: 'file', directory: temporaryHome(), name: '{id}' }, { kind: 'table', file })
  t.has(await second('M1'), { status: 'held', via: 'table' }, 'of several probes, the first that can tell answers')
})

t.test('SQL, on PostgreSQL', needsPostgres, async t => {
  const { url, query, stop } = await startPostgres(t)
  await query(`CREATE TABLE inbox (id text, state text, at timestamptz);
    INSERT INTO inbox VALUES ('M1', 'filed', '2026-11-20 09:00+01'), ('M1', 'filed', '2026-11-20 09:00+01'), ('M2', 'rejected', NULL);
    CREATE FUNCTION forget (text) RETURNS text LANGUAGE sql AS 'DELETE FROM inbox WHERE id = $1 RETURNING state'`)
  const asking = (sql, more = {}) => probe(t, { kind: 'sql', url, query: sql, ...more })
  const ask = asking('SELECT state AS status, at AS time FROM inbox WHERE id = $1;')
  t.has(await ask('M1'), { status: 'held', copies: 2, time: '2026-11-20T08:00:00.000Z', via: 'sql' })
  t.strictSame(await ask.statuses('M2', 'M3', 'x\' OR \'1\' = \'1'), ['rejected', 'absent', 'absent'])
  for (const sql of ['SELECT count(*) FROM inbox WHERE id = $1', 'SELECT count(*) AS n FROM inbox WHERE id = $1', 'SELECT 1 FROM typo WHERE $1 = \'\'']) {
    t.equal((await asking(sql)('M3')).status, 'unknown', sql)
  }
  t.match(await asking('SELECT forget($1) AS status')('M1'), { status: 'unknown', text: /read-only/ })
  t.equal((await query('SELECT * FROM inbox')).rowCount, 3)
  t.equal((await asking('SELECT pg_sleep(60), $1::text', { timeoutSeconds: 0.5 })('M1')).status, 'unknown')
  await stop()
  t.equal((await ask('M3')).status, 'unknown', 'a database that is away says nothing')
})
