import t from 'tap'
import { keyIssue } from '../../harness/access/operations.ts'
import { ALL_TOOLS, listingOf, toolsNamed } from '../../harness/edges/mcp/tools.ts'
import { readEvents } from '../../harness/ledger/events.ts'
import { note, OPEN, site } from './site.ts'

t.setTimeout(400_000)

const DEVELOPMENT = [
  ['iris_doc', { mode: 'put', name: 'A.B.cls', content: 'Class A.B\n{\n}', note }],
  ['iris_doc', { mode: 'delete', name: 'Demo.Hospital.RoutingRule.cls', note }],
  ['iris_doc', { mode: 'insert', name: 'Demo.Hospital.RoutingRule.cls', content: '//', note }],
  ['iris_doc', { mode: 'delete_lines', name: 'Demo.Hospital.RoutingRule.cls', start: 1, expected: '', note }],
  ['iris_compile', { target: 'Demo.*', note }],
  ['iris_test', { pattern: 'Demo', note }],
  ['iris_query', { query: 'DELETE FROM Ens_Util.LookupTable', mode: 'write', note }],
  ...['read', 'count', 'explain'].map(mode => ['iris_query', { query: 'SELECT * FROM EnsLib_HL7.Message', mode }])
]
const DATA = [
  ['iris_message_body', { message_id: 7, acknowledge_phi: true }],
  ['iris_interop_query', { what: 'logs' }],
  ['iris_interop_query', { what: 'messages', body_select: ['PID:5', 'PID:3.1'] }],
  ['iris_lookup_manage', { action: 'get', table: 'LabTestCodes', key: 'FBC' }],
  ['iris_lookup_manage', { action: 'list_keys', table: 'LabTestCodes' }],
  ['iris_lookup_transfer', { action: 'export', table: 'LabTestCodes' }],
  ['find_messages', { value: 'ORD4471' }],
  ['read_evidence', { id: 'ORD4471' }]
]
const PLANS = [
  ['iris_production', { action: 'stop', note }],
  ['iris_production_item', { action: 'disable', item: 'To_Lab', note }],
  ['iris_production_item', { action: 'set_settings', item: 'To_Lab', settings: { RetryInterval: 7 }, note }],
  ['iris_lookup_manage', { action: 'set', table: 'LabTestCodes', key: 'X', value: 'Y', note }],
  ['iris_lookup_manage', { action: 'delete', table: 'LabTestCodes', key: 'FBC', note }],
  ['iris_lookup_transfer', { action: 'import', table: 'T', xml: '<lookupTable><entry table="T" key="a">b</entry></lookupTable>', note }],
  ['iris_credential_manage', { action: 'create', id: 'Lab', username: 'hub', note }],
  ['plan_change', { change: { kind: 'resend', headers: [8] }, note }]
]
const READS = [
  ['iris_production', {}], ['iris_interop_query', { what: 'queues' }], ['iris_interop_query', { what: 'messages' }],
  ['iris_business_rule_info', { action: 'list' }], ['iris_credential_list', {}], ['iris_doc', { mode: 'list' }], ['iris_symbols', { query: 'Demo' }],
  ['iris_search', { query: 'send', documents: ['Demo.*'] }], ['iris_info', { what: 'jobs' }], ['iris_table_info', { table: 'Ens_Util.Log' }],
  ['docs_introspect', { class_name: 'Demo.Hospital.RoutingRule' }], ['extract_message_map_routing', { class_name: 'Demo.Hospital.RoutingRule' }],
  ['resolve_dynamic_dispatch', { method_name: 'A' }], ['find_subclass_implementations', { method_name: 'A', base_classes: ['B.C'] }],
  ['investigate', { id: 'ORD4471' }], ['investigate', { id: 'ORD4472' }], ['list_incidents', {}], ['incident_summary', {}],
  ['verify_finding', { id: 'ORD4471', cause: 'content_refused', subject: { item: 'To_Lab' }, cites: ['header:8'] }]
]

const unexplained = calls => calls.filter(([, input]) => 'note' in input)
  .map(([name, input]) => [name, { ...input, note: ' ' }])

for (const [title, code, tools, calls, visiting] of [
  ['a category that is not allowed', 'POLICY_GATE', { ...OPEN, allow: [] }, [...READS, ...DATA, ...PLANS, ...DEVELOPMENT]],
  ['a compile by way of a save', 'POLICY_GATE', { ...OPEN, allow: ['edit'] }, [['iris_doc', { ...DEVELOPMENT[0][1], compile: true }]]],
  ['code or SQL outside development', 'ENV_GATE_BLOCKED', { dataPolicy: 'allow' }, DEVELOPMENT],
  ['code or SQL where data must be masked', 'DATA_POLICY_BLOCKED', { development: true }, DEVELOPMENT],
  ['patient data where it is blocked', 'DATA_POLICY_BLOCKED', { dataPolicy: 'block' }, [...DATA, ['replay_change', { change: { kind: 'x' } }]]],
  ['an unmasked body that was not acknowledged', 'PHI_ACK_REQUIRED', OPEN, [['iris_message_body', { message_id: 7 }]]],
  ['a write with a blank note', 'note_required', OPEN, unexplained([...PLANS, ...DEVELOPMENT])],
  ['a viewer\'s write', 'forbidden', OPEN, [...PLANS, ...DEVELOPMENT], { role: 'viewer' }],
  ['a search with no scope', 'SCOPE_REQUIRED', {}, [['iris_search', { query: 'a' }]]],
  ['a trace with no grant', 'not_granted', {}, [['trace_session', { session: 7 }]]],
  ['another namespace, a password or a document of data', 'bad_input', OPEN, [
    ['iris_production', { namespace: '%SYS' }], ['iris_production', { server: 'elsewhere' }], ['iris_doc', { name: 'LabTestCodes.LUT' }],
    ['iris_credential_manage', { ...PLANS[6][1], password: 'hunter-two' }], ['investigate', { id: 'ORD4471', expected: ['To_Lab'] }]
  ]]
]) {
  t.test(`${title} is refused with ${code}, audited, and nothing is sent`, async t => {
    const { ask, gateway, service } = await site(t, 'hospital', tools, visiting)
    for (const [name, input] of calls) t.equal((await ask(name, input)).code, code, `${name} ${JSON.stringify(input)}`)
    t.same(gateway.calls, [])
    const events = readEvents(service.ledger, { subject: 'tools' })
    t.same(events.map(({ actor, hash, data }) => [actor, hash !== null, data.tool, data.outcome]), calls.map(([name]) => ['engineer via MCP', true, name, code]))
    t.notMatch(JSON.stringify(readEvents(service.ledger, {})), /hunter-two|ORD4471/)
  })
}

t.test('a change to a production gives a plan and writes nothing, even on a development connection', async t => {
  const { ask, gateway, namespace } = await site(t, 'hospital', OPEN)
  const state = () => ['sandbox_document', 'sandbox_state', 'Ens_Util.LookupTable', 'Ens_Config.Credentials', 'Ens.MessageHeader']
    .map(table => namespace.rows(`SELECT * FROM "${table}"`))
  const before = state()
  for (const [name, input] of PLANS) {
    const { planId, ...plan } = await ask(name, input)
    t.match(plan, { status: 'planned', next: /^Nothing has been changed/ }, name)
    t.match(await ask('show_plan', { planId }), { notes: [{ by: 'engineer via MCP', note }] })
  }
  t.same(state(), before)
  t.same(gateway.calls.filter(({ method, sql }) => !['GET', 'HEAD'].includes(method) && (!sql.startsWith('SELECT') || sql.includes('Module_Run'))), [])
})

t.test('patient data is masked by default, and shown only where the connection allows it', async t => {
  const answers = async tools => {
    const { ask, namespace } = await site(t, 'hospital', tools)
    const results = []
    for (const [name, input] of [...DATA, ...READS, ...PLANS]) results.push(await ask(name, input))
    t.same(results.filter(result => result.code), [], 'every call is answered')
    const patients = namespace.rows('SELECT RawContent FROM "EnsLib_HL7.Message"').map(row => /\rPID\|[^\r]*/.exec(row.RawContent)?.[0].split('|'))
    const values = new Set([...patients.filter(Boolean).flatMap(fields => [3, 5, 7].map(field => fields[field].split('^')[0])), 'HAEM01'])
    return [...values].filter(value => value.length > 3 && JSON.stringify(results).includes(value))
  }
  t.same(await answers({}), [])
  t.ok((await answers({ dataPolicy: 'allow' })).length > 5)
})

t.test('no tool issues a key, and the operation that does refuses an assistant', async t => {
  const { call, visit } = await site(t, 'erp')
  t.same(ALL_TOOLS.map(listingOf).filter(tool => /passphrase|reveal|acceptRisks|"password"/.test(JSON.stringify(tool.inputSchema))), [])
  await t.rejects(call(keyIssue, { planId: 'plan-1' }, visit.caller), { code: 'forbidden' })
})

t.test('a tool that says it only reads has no input that writes', async t => {
  const writers = new Set([...PLANS, ...DEVELOPMENT].map(([name]) => name))
  t.same(ALL_TOOLS.map(listingOf).filter(({ name, annotations }) => annotations.readOnlyHint && writers.has(name)), [])
  t.same(ALL_TOOLS.map(listingOf).filter(({ inputSchema, annotations }) => annotations.readOnlyHint && inputSchema.properties.note), [])
})

t.test('the default list stays within its budget', async t => {
  // This JSON takes a token for every three characters or more, and the budget is 2,500 tokens.
  t.ok(JSON.stringify(toolsNamed().map(listingOf)).length < 7000)
  t.same(toolsNamed('kb, kb,check_config').map(({ name }) => name), ['kb', 'check_config'])
  t.throws(() => toolsNamed('constructor'), /groups incidents, productions/)
})
