import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import t from 'tap'
import { ANSWER_CHARACTERS_MAX } from '../../harness/iris-tools/overflow.ts'
import { outlineClasses } from '../../production/model/definitions/class-outline.ts'
import { temporaryHome } from '../support/home.ts'
import { classOf, CODE_PRODUCTION, methodOf, note, OPEN, site } from './site.ts'

t.setTimeout(400_000)

const parametersOf = call => Object.fromEntries(new URL(call.url, 'http://gateway').searchParams)
const names = ({ results }) => results.map(each => each.className ?? each.name ?? each.symbol ?? each)

t.test('iris_doc, iris_symbols and iris_info read and list, and no session is left open', async t => {
  const { ask, sent, namespace } = await site(t, 'code')
  t.same(names(await ask('iris_doc', { mode: 'list', pattern: 'checks.*d.cls', category: 'CLS' })), ['Checks.Bad.cls', 'Checks.Good.cls'])
  t.match(sent('GET', 'docnames')[0].url, '/api/atelier/v8/CODE/docnames/CLS/*?generated=0&filter=checks.')
  t.hasStrict(await ask('iris_symbols', { query: 'Site', limit: 2 }), { total: 5, cut: true, results: ['Site.Base', 'Site.Lab'] })
  t.match(await ask('iris_info', { what: 'metadata' }), { api: 8, namespaces: ['CODE'] })
  t.equal(sent('HEAD', 'Logout=end').length, 3)
  t.match(await ask('iris_info', { what: 'namespace' }), { namespace: 'CODE', production: 'Site.Production' })
  t.match(await ask('iris_info', { what: 'jobs' }), { jobs: [{ item: 'To_Lab' }] })

  t.equal((await ask('iris_doc', { name: 'Site.Lab.cls' })).content, namespace.document('Site.Lab.cls'))
  t.equal((await ask('iris_doc', { mode: 'fragment', name: 'Site.Lab.cls', start: 4, end: 5 })).content, '/// Where results go.\nProperty Ward As %String;')
  t.match(await ask('iris_doc', { names: ['Site.Base.cls', 'No.Such.cls'] }), { documents: [{ content: /^Class Site.Base/ }, { content: null }] })
  t.match(await ask('iris_doc', { mode: 'head', name: 'No.Such.cls' }), { code: 'not_found' })
  for (const [name, input] of [['iris_doc', { name: 'Site.Production.cls' }], ['iris_production_item', { action: 'get_settings', item: 'To_Lab' }]]) {
    t.match(JSON.stringify(await ask(name, input)), /^(?!.*hunter-two).*redacted/)
  }
})

t.test('iris_search states every default that Atelier would take otherwise', async t => {
  const { ask, sent } = await site(t, 'code')
  const search = async input => (await ask('iris_search', { documents: ['*.cls'], ...input })).results?.map(({ document }) => document)
  t.same(await search({ query: 'A.C' }), ['Site.Lab.cls'])
  t.hasStrict(parametersOf(sent('GET', 'action/search')[0]), { query: 'A.C', documents: '*.cls', regex: '0', case: '0', max: '1000' })
  t.same(await search({ query: '"a.c"', regex: true }), ['Other.Mailer.cls', 'Site.Lab.cls'])
  t.same(await search({ query: 'A.C', case_sensitive: true }), [])
  t.same(await search({ query: 'hunter' }), [], 'a secret cannot be guessed at')
  t.match(await ask('iris_search', { query: '(', regex: true, documents: ['Site.*'] }), { code: 'server_refused' })
})

t.test('classes and tables are described', async t => {
  const { ask } = await site(t, 'code')
  t.match(await ask('docs_introspect', { class_name: 'Site.Lab.cls' }), {
    extends: ['Site.Middle'],
    members: [{ kind: 'property', name: 'Ward', comment: 'Where results go.' }, { signature: 'Method Send(text As %String) As %Status' }, { kind: 'xdata' }]
  })
  t.same((await ask('extract_message_map_routing', { class_name: 'Site.Lab' })).routes, [{ messageType: 'Site.Order', method: 'OnOrder' }])
  t.same(names(await ask('resolve_dynamic_dispatch', { method_name: 'Send' })), ['Other.Mailer', 'Site.Base', 'Site.Lab'])
  t.same(names(await ask('resolve_dynamic_dispatch', { method_name: 'Send', package_prefix: 'Other' })), ['Other.Mailer'])
  const under = async base => names(await ask('find_subclass_implementations', { method_name: 'Send', base_classes: [base] }))
  t.same(await under('Ens.BusinessOperation'), ['Site.Base', 'Site.Lab'])
  t.same(await under('Site.Base'), ['Site.Lab'])
  t.same(await under('%Library.RegisteredObject'), ['Other.Mailer'])
  const table = await ask('iris_table_info', { table: 'Site.Order', include_row_count: true })
  t.hasStrict(table, { className: 'Site.Order', rowCount: 0 })
  t.ok(table.columns.some(({ column }) => column === 'OrderId'))
  t.match(await ask('iris_table_info', { table: 'Site.Nothing' }), { code: 'not_found' })
})

t.test('the checkout is searched and compared, and no path leads out of it', async t => {
  const [workspace, outside] = [temporaryHome(), temporaryHome()]
  const { ask, visit, namespace } = await site(t, 'code', {}, { workspace })
  t.match(await ask('iris_production_diff'), { code: 'NO_SCM' })
  mkdirSync(join(workspace, 'src'))
  writeFileSync(join(workspace, 'src', 'Any.cls'), `\uFEFF${CODE_PRODUCTION.replaceAll('\n', '\r\n')}`)
  writeFileSync(join(workspace, 'src', 'Lab.cls'), namespace.document('Site.Lab.cls'))
  symlinkSync(outside, join(workspace, 'link'))
  t.same((await ask('iris_production_diff')).changes, [])
  namespace.setSetting('To_Lab', 'RetryInterval', '30')
  namespace.setSetting('To_Lab', 'Password', 'another')
  t.same((await ask('iris_production_diff')).changes, [{
    item: 'To_Lab',
    status: 'modified',
    settings: [{ setting: 'RetryInterval', before: '9', after: '30' }, { setting: 'Adapter.Password', before: '‹redacted›', after: '‹redacted›' }]
  }])
  t.match(await ask('iris_symbols_local', { query: 'lab', kinds: ['method'] }), { total: 1, results: [{ symbol: 'Site.Lab.Send', line: 7 }] })
  for (const path of ['..', outside, 'link']) t.match(await ask('iris_symbols_local', { query: 'a', workspace_path: path }), { code: 'bad_input' })
  visit.workspace = undefined
  t.match(await ask('iris_symbols_local', { query: 'lab' }), { code: 'NO_SCM' })
})

t.test('an edit names the revision that it replaces, and a failure under HTTP 200 is a failure', async t => {
  const { ask, sent, namespace, gateway } = await site(t, 'code', OPEN)
  const edit = input => ask('iris_doc', { name: 'Site.New.cls', note, ...input })
  t.match(await edit({ mode: 'put', content: 'Class Site.New\r\n{\r\n}\r\n' }), { created: true, compiled: false })
  t.same((await ask('iris_info', { what: 'modified' })).documents.map(({ name }) => name), ['Site.New.cls'])
  const { revision } = await edit({ mode: 'head' })
  t.match(await edit({ mode: 'insert', line: 3, expected: '}', content: 'Parameter A;', compile: true }), { compiled: true })
  t.equal(sent('PUT', 'doc/Site.New.cls').at(-1).headers['if-none-match'], revision)
  t.equal(namespace.document('Site.New.cls'), 'Class Site.New\n{\nParameter A;\n}')
  t.match(await edit({ mode: 'delete_lines', start: 3, expected: 'Parameter B;' }), { code: 'STALE_CONTENT' })
  t.match(await edit({ mode: 'put', content: 'Class Site.New\n{\n‹redacted›\n}' }), { code: 'bad_input' })
  t.match(await edit({ mode: 'put', name: 'Site.Stored.cls', content: classOf('Site.Stored') }), { code: 'STORAGE_STRIP_BLOCKED' })
  t.equal(sent('PUT', 'doc/').length, 2)
  t.match(await edit({ mode: 'put', content: classOf('Site.Misnamed') }), { code: 'server_refused', message: /16023/ })
  t.match(await edit({ mode: 'delete_lines', start: 3, expected: 'Parameter A;' }), { saved: true })
  t.equal(namespace.document('Site.New.cls'), 'Class Site.New\n{\n}')

  gateway.intercept = ({ method }) => { if (method === 'PUT') namespace.edit(classOf('Site.New', 'Parameter THEIRS;')) }
  t.match(await edit({ mode: 'put', content: classOf('Site.New') }), { code: 'STALE_CONTENT' })
  t.match(namespace.document('Site.New.cls'), 'THEIRS')
  gateway.intercept = ({ method }, response) => method === 'PUT' && Boolean(response.destroy())
  t.ok((await edit({ mode: 'put', content: classOf('Site.New') })).code)
  t.equal(sent('PUT', 'doc/').length, 6, 'a write whose answer is lost is not sent again')
  gateway.intercept = null
  t.match(await edit({ mode: 'delete' }), { deleted: true })
  t.equal(namespace.document('Site.New.cls'), undefined)

  t.match(await ask('iris_compile', { target: 'Slow.*', note }), { compiled: true, documents: ['Slow.Endless.cls', 'Slow.Unwritten.cls'] })
  t.hasStrict(parametersOf(sent('POST', 'action/compile').at(-1)), { flags: 'cuk' })
  t.match(await ask('iris_compile', { target: 'No.Such', note }), { compiled: false, errors: [/#5030/] })
})

t.test('iris_test succeeds only when tests ran and none failed', async t => {
  const { ask, sent, gateway } = await site(t, 'code', OPEN)
  const test = (pattern, more) => ask('iris_test', { pattern, note, ...more })
  t.hasStrict(await test('Checks.Good'), { success: true, passed: 2, failed: 0 })
  const all = await test('Checks')
  t.hasStrict(all, { success: false, passed: 2, failed: 1 })
  t.same(all.results[0], { className: 'Checks.Bad', method: 'TestSum', status: 'failed', failures: ['AssertEquals: 1+1 == 3'] })
  t.hasStrict(await test('Slow.Unwritten'), { success: false, skipped: 1 })
  t.match(await test('Checks.Helper'), { code: 'NO_TESTS_FOUND' })
  t.match(await test('Slow.Endless', { timeout: 0.1 }), { code: 'timeout' })
  t.equal(sent('DELETE', '/work/').length, 1)
  gateway.rewrite = (_, { result }) => { if (result.content?.api) result.content.api = 7 }
  t.match(await test('Checks.Good'), { code: 'not_possible' })
})

t.test('iris_query reads as the reader, with a cap, and writes as the writer', async t => {
  const { ask, sent, namespace, connection } = await site(t, 'code', OPEN)
  const account = () => atob(sent('GET', '/api/atelier/').at(-1).headers.authorization.slice('Basic '.length)).split(':')[0]
  const query = 'INSERT INTO Ens_Util.LookupTable VALUES (?, ?, ?), (\'T\', \'b\', \'2\')'
  t.match(await ask('iris_query', { query, parameters: ['T', 'a', '1'] }), { code: 'bad_input' })
  t.same(await ask('iris_query', { query, parameters: ['T', 'a', '1'], mode: 'write', note }), { executed: true })
  t.equal(account(), connection.writer.username)
  t.equal(namespace.rows('SELECT * FROM "Ens_Util.LookupTable"').length, 2)
  const select = 'SELECT KeyName FROM Ens_Util.LookupTable;'
  t.same(await ask('iris_query', { query: select, limit: 1 }), { cut: true, rows: [{ KeyName: 'a' }] })
  t.equal(account(), connection.server.username)
  t.same(parametersOf(sent('POST', 'action/query').at(-1)), { max: '2' })
  t.same(await ask('iris_query', { mode: 'count', table: 'Ens_Util.LookupTable' }), { count: 2 })
  t.match(await ask('iris_query', { mode: 'explain', query: select }), { plan: /LookupTable/ })
  t.match(await ask('iris_query', { query: 'SELECT 1 FROM No.Such' }), { code: 'sql_failed', message: /-30/ })
  t.match(await ask('iris_query', { query: 'SELECT * FROM Ens_Config.Credentials' }), { message: /never reads the password/ })
})

t.test('a long answer is cut, and iris_get_log gives the rest to the same session only', async t => {
  const { ask, namespace, visit } = await site(t, 'code', {}, { cuts: true })
  const whole = classOf('Site.Long', ...Array.from({ length: 2000 }, (_, index) => methodOf(`M${index}()`)))
  namespace.edit(whole)
  const first = await ask('iris_doc', { name: 'Site.Long.cls' })
  t.ok(first.truncated && first.content.length <= ANSWER_CHARACTERS_MAX)
  const lines = first.content.split('\n')
  for (let page = first; page.next_offset !== null;) {
    page = await ask('iris_get_log', { id: first.log_id, offset: page.next_offset, limit: 10_000 })
    lines.push(...page.rows)
  }
  t.equal(lines.join('\n'), whole)
  t.equal((await ask('iris_doc', { name: 'Site.Long.cls', inline: true })).content, whole)
  visit.sessionId = 'session-2'
  t.match(await ask('iris_get_log', { id: first.log_id }), { code: 'not_found' })
})

t.test('the tools about isaiah itself tell of calls and gates, and of no secret', async t => {
  const { ask, visit, connection } = await site(t, 'code', { allow: ['docs'] })
  const config = await ask('check_config')
  t.match(config, { actor: 'engineer via MCP', connections: [{ server: 'demo-site', allow: ['docs'], dataPolicy: 'redact', development: false }] })
  t.notMatch(JSON.stringify(config), connection.server.password)
  await ask('iris_production')
  visit.sessionId = 'session-2'
  await ask('no_such_tool')
  const calls = async (name, input) => (await ask(name, input)).calls.map(({ tool, outcome }) => `${tool} ${outcome}`)
  t.same(await calls('agent_history'), ['(unknown) unknown_tool'])
  t.same(await calls('telemetry_export_trace', { session_id: 'session-1' }), ['check_config done', 'iris_production POLICY_GATE'])
  t.same(await calls('telemetry_query', { tool_name: 'iris_production', since: '2020-01-01' }), ['iris_production POLICY_GATE'])
  t.same(await calls('telemetry_query', { until: '2020-01-01' }), [])
  t.match((await ask('agent_stats')).tools.find(({ tool }) => tool === 'iris_production'), { calls: 1, failed: 1 })
  t.same((await ask('skill', { action: 'search', query: 'DTL unit' })).skills.map(({ name }) => name), ['change-transformation'])
  t.ok((await ask('kb', { query: 'lookup table has no entry' })).hits.some(({ causes }) => causes.includes('lookup_miss')))
})

t.test('an outline finds each member, whatever its body or comments hold', async t => {
  const line = fc.constantFrom('Method Hidden()', 'Class Not.One', '  }', ' If a {', '/* ', 'Property P;', '')
  fc.assert(fc.property(fc.array(fc.array(line)), fc.constantFrom('\n', '\r\n'), (bodies, ending) => {
    const members = bodies.map((body, index) => `/*\nMethod Old()\n*/\nClassMethod M${index}(\n  a As %String = {$H}) [ Private ]\n{\n${body.join('\n')}\n}`)
    const [only, other] = outlineClasses(classOf('A.B', ...members).replaceAll('\n', ending))
    return !other && JSON.stringify(only.members.map(({ name, body }) => [name, body])) === JSON.stringify(bodies.map((body, index) => [`M${index}`, body.join('\n')]))
  }), { seed: 1 })
  t.same(outlineClasses('not a class'), [])
})
