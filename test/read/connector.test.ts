import t from 'tap'
import { withSignal } from '../../production/read/cancellation.ts'
import { findMessages } from '../../production/read/find.ts'
import { gather } from '../../production/read/gather.ts'
import { connect } from '../../production/read/iris.ts'
import { toSqlite } from '../../production/read/sqlite-dialect.ts'
import { survey } from '../../verifier/survey.ts'
import { refuseSql, startGateway } from './gateway.ts'
import { admission, intent, order, START, startIncident, startSite } from './site.ts'

async function behindGateway (t, started, settings = {}) {
  const gateway = await startGateway(t, started.sandbox.url)
  const source = connect({ ...started.server, url: gateway.url, ...settings })
  t.teardown(() => source.close())
  const evidence = (sessionId = started.sessionId) =>
    gather(source, { sessionId, id: null, window: null }, { intent, pause: started.sandbox.advance })
  return { ...started, gateway, source, evidence }
}

t.test('calls that start together share one login, return every cookie, and log out', async t => {
  const { gateway, source, server } = await behindGateway(t, await startSite(t, { licenceSlots: 1 }))
  await Promise.all(Array.from({ length: 20 }, () => source.now()))
  const [login, ...rest] = gateway.calls
  t.match(login.headers.authorization, /^Basic /)
  t.ok(rest.every(({ headers }) => !headers.authorization && /CSPSESSIONID/.test(headers.cookie) && /CSPWSERVERID/.test(headers.cookie)))
  const second = connect(server)
  await t.rejects(second.now(), { code: 'no_licence' })
  await source.close()
  t.equal(await second.now(), START, 'the slot is free again')
  await second.close()
})

t.test('an expired session logs in once more', async t => {
  const { gateway, source, sandbox } = await behindGateway(t, await startSite(t))
  await source.now()
  await sandbox.advance(3_600_000)
  await Promise.all([source.now(), source.now(), source.now()])
  t.equal(gateway.calls.filter(call => call.headers.authorization).length, 2)
})

t.test('a refused password is offered only once', async t => {
  const { gateway, source } = await behindGateway(t, await startSite(t), { password: 'not the password' })
  for (let tries = 0; tries < 5; tries++) await t.rejects(source.now(), { code: 'login_refused' })
  t.equal(gateway.calls.length, 1)
})

t.test('an unknown namespace and a redirect are named, and the redirect is not followed', async t => {
  const started = await startSite(t)
  await t.rejects((await behindGateway(t, started, { namespace: '%other' })).source.now(), { code: 'namespace_not_found' })
  const { gateway, source } = await behindGateway(t, started)
  gateway.intercept = (_, response) => response.writeHead(302, { location: `${gateway.url}/elsewhere` }).end()
  await t.rejects(source.now(), { code: 'bad_answer', message: /redirects/ })
  t.equal(gateway.calls.length, 1)
})

t.test('an error under HTTP 200 is a gap, never an empty table', async t => {
  const { gateway, source, evidence } = await behindGateway(t, await startIncident(t, 'content_refused'))
  await t.rejects(source.atelier.query('SELECT 1 AS One FROM No.Such'), { code: 'sql_failed', sqlCode: -30 })
  for (const [code, gap] of [[-99, 'denied'], [-30, 'unavailable']]) {
    gateway.intercept = ({ sql }, response) => sql.includes('Ens_Util.Log') && refuseSql(response, code)
    const read = await evidence()
    t.strictSame(read.session.logs, { rows: [], gap })
    t.strictSame(survey(read).holding, [], 'nothing is verified without the log')
  }
})

t.test('a long read goes by keyset pages, and says when rows are left', async t => {
  const { gateway, source, site } = await behindGateway(t, await startSite(t))
  for (let number = 0; number < 2100; number++) site.submit('From_Shop', order(`O${number}`))
  const ids = site.rows('SELECT ID FROM "Ens.MessageHeader" ORDER BY ID').map(row => row.ID)
  const idsOf = ({ rows, gap }) => [rows.map(row => row.id), gap]
  t.strictSame(idsOf(await source.headers({ limit: 2100 })), [ids, undefined])
  t.equal(gateway.calls.filter(call => call.sql).length, 2)
  t.strictSame(idsOf(await source.headers({ limit: 2099, newestFirst: true })), [ids.slice(1).reverse(), 'cut'])
  t.strictSame(idsOf(await source.headers({ ids: ids.slice(0, 500), limit: 500 })), [ids.slice(0, 500), undefined])
  t.ok(gateway.calls.every(call => (call.parameters?.length ?? 0) <= 256))
})

t.test('bodies keep their bytes, and a cut one says so', async t => {
  const { send, evidence } = await startSite(t)
  const bodyOf = async message => (await evidence(await send(message))).session.bodies.rows[0]
  const long = await bodyOf(admission('L1', { more: `NTE|1||${'x'.repeat(12_000)}\r` }))
  t.strictSame([long.cut, long.text.length], [true, 10_000])
  const whole = admission('L2', { more: `NTE|1||${'é'.repeat(9000)}\r` })
  t.has(await bodyOf(whole), { cut: false, text: whole })
  const json = '{ "amount": 1.10, "amount": 2 }'
  t.strictSame((await bodyOf(order('0042', json))).fields, { OrderId: '0042', Note: json })
})

t.test('times are UTC, also those that the server gives in its own zone', async t => {
  const started = await startSite(t)
  await started.send(admission('M1'))
  for (const timeZone of ['Europe/Rome', undefined]) {
    const { evidence } = await behindGateway(t, started, { timeZone })
    const { origin, session, readings } = await evidence(1)
    t.equal(origin.utcOffsetMinutes, 60)
    t.equal(session.headers.rows[0].created, START)
    t.match(readings.rows[0].hosts.find(host => host.item === 'To_Lab').lastActivity, /^2026-11-20T08:00:0/)
  }
})

t.test('NULL as 0, and the empty string as NUL, read as nothing', async t => {
  const started = await startIncident(t, 'content_refused')
  const expected = (await started.evidence(started.sessionId)).session.headers
  const { gateway, evidence } = await behindGateway(t, started)
  gateway.rewrite = ({ sql }, json) => {
    for (const row of sql.includes('CorrespondingMessageId') ? json.result.content : []) {
      Object.assign(row, { CorrespondingMessageId: row.CorrespondingMessageId || 0, ReturnQueueName: row.ReturnQueueName || '\0' })
      if (row.Description === '~') row.Description = '~\0'
    }
  }
  t.strictSame((await evidence()).session.headers, expected)
})

t.test('every statement only reads, takes values as parameters, and scans no table of records', async t => {
  const { gateway, source, evidence, site } = await behindGateway(t, await startIncident(t, 'job_hung'))
  await evidence()
  await findMessages(source, ['M1', 'x\' OR 1=1 --'], { kinds: intent.messageKinds })
  const statements = gateway.calls.filter(call => call.sql)
  t.ok(gateway.calls.every(({ method, url }) => method === 'GET' || url.endsWith('/action/query')))
  t.strictSame(statements.filter(({ sql }) => !sql.startsWith('SELECT ') || /M1|1=1|To_Lab|Credentials|Job_Enumerate/.test(sql)), [])
  const onRecords = statements.filter(({ sql }) => /FROM (Ens\.MessageHeader|Ens_Util\.Log|Ens_Rule\.Log|EnsLib_HL7)/.test(sql))
  const scans = (sql, parameters) => site.rows(`EXPLAIN QUERY PLAN ${toSqlite(sql)}`, ...parameters).some(row => /^SCAN (?!CONSTANT)/.test(row.detail))
  t.ok(onRecords.length > 20)
  t.strictSame(onRecords.filter(({ sql, parameters }) => scans(sql, parameters)).map(call => call.sql), [])
  t.ok(scans('SELECT ID FROM Ens_Util.Log WHERE SessionId = ?', [1]), 'the log has no index by session, here as on IRIS')
})

t.test('the password column is never asked for', async t => {
  const { gateway, source } = await behindGateway(t, await startSite(t))
  for (const sql of ['SELECT * FROM Ens_Config.Credentials', 'select password from "Ens_Config" . "Credentials"']) {
    await t.rejects(source.atelier.query(sql), /never reads the password/)
  }
  t.strictSame(gateway.calls, [])
  gateway.rewrite = ({ sql }, json) => {
    if (sql.includes('CompiledClass')) json.result.content = [{ SqlSchemaName: 'Ens_Config', SqlTableName: 'Credentials' }]
  }
  t.strictSame(await source.bodies('Ens.Config.Credentials', ['lab']), { rows: [], gap: 'denied' }, 'not even as a message\'s body')
  t.notOk(gateway.calls.some(call => call.sql.includes('Credentials')))
})

t.test('a server that is slow, away or half-answering fails the read, and the next read works', async t => {
  const { gateway, evidence } = await behindGateway(t, await startIncident(t, 'content_refused'))
  const troubles = [
    ['unreachable', response => response.destroy()],
    ['unreachable', response => response.writeHead(200, { 'content-length': 500 }).write('{"status":{', () => response.destroy())],
    ['bad_answer', response => response.end('{"status":{"errors":[],"summary":""},"result":{"content":[{"ID":')],
    ['bad_answer', response => response.end('<html>Please sign in</html>')],
    ['bad_answer', response => response.end('{"status":{"errors":[],"summary":""},"result":{}}')],
    ['bad_answer', response => response.writeHead(502).end('Bad gateway')],
    ['no_licence', response => response.writeHead(503).end()]
  ]
  for (const [code, answer] of troubles) {
    gateway.intercept = ({ sql }, response) => sql.includes('Ens_Rule.Log WHERE SessionId') && (answer(response), true)
    await t.rejects(evidence(), { code })
  }
  gateway.intercept = null
  t.equal(survey(await evidence()).holding[0].cause, 'content_refused')
})

t.test('a deadline covers the whole answer, and cancelling does not wait for it', async t => {
  const started = await startSite(t)
  const hasty = await behindGateway(t, started, { timeoutSeconds: 0.2 })
  hasty.gateway.intercept = (_, response) => response.write(' ')
  await t.rejects(hasty.source.now(), { code: 'timeout' })

  const { gateway, source } = await behindGateway(t, started, { timeoutSeconds: 3600 })
  const cancel = new AbortController()
  gateway.intercept = ({ sql }) => sql !== '' && (cancel.abort(new Error('Cancelled')), true)
  await t.rejects(withSignal(cancel.signal, () => source.now()), { message: 'Cancelled' })
  gateway.intercept = null
  t.equal(await source.now(), START)
})

t.test('a class is fetched again only when it has changed', async t => {
  const { source, site } = await startSite(t)
  const first = await source.document('Site.Rule.cls')
  t.equal(await source.document('Site.Rule.cls'), first)
  site.edit(first.text.replace('Inpatients', 'Admitted'))
  t.match((await source.document('Site.Rule.cls')).text, 'Admitted')
  t.equal(await source.document('Site.Missing.cls'), null)
})
