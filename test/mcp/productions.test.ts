import fc from 'fast-check'
import t from 'tap'
import { order } from '../../fixtures/demo/erp.ts'
import { keyIssue } from '../../harness/access/operations.ts'
import { conditionsOf } from '../../harness/iris-tools/records.ts'
import { readEvents } from '../../harness/ledger/events.ts'
import { applyOperation, approveOperation, showOperation } from '../../harness/plans/operations.ts'
import { note, site } from './site.ts'

t.setTimeout(400_000)

const ALLOW = { dataPolicy: 'allow' }

async function approve ({ call }, planId) {
  await call(approveOperation, { planId, operator: 'demo', key: (await call(keyIssue, { planId })).key })
}

t.test('iris_production reads the state, and knows of a pending update', async t => {
  const { ask, namespace } = await site(t, 'hospital')
  namespace.enable('To_Lab', false)
  const status = await ask('iris_production', { full_status: true, namespace: namespace.name.toLowerCase() })
  t.match(status, { production: namespace.production, state: 'running' })
  t.equal(status.items.find(({ item }) => item === 'To_Lab').status, 'Disabled')
  t.match(await ask('iris_production', { action: 'check' }), { needsUpdate: false })
  namespace.setSetting('To_Lab', 'RetryInterval', '9', { update: false })
  t.match(await ask('iris_production', { action: 'needs_update' }), { needsUpdate: true })
  t.match(await ask('iris_production', { action: 'stop', production: 'Other.Production', note }), { code: 'bad_input' })
})

t.test('iris_interop_query asks for log types by IRIS\'s own numbers', async t => {
  const { ask, gateway, namespace, sandbox } = await site(t, 'hospital')
  for (const [type, number] of Object.entries({ assert: 1, error: 2, warning: 3, info: 4, trace: 5, alert: 6 })) {
    const { logs } = await ask('iris_interop_query', { what: 'logs', log_type: type.toUpperCase(), limit: 1000 })
    t.same(gateway.calls.at(-1).parameters, [number])
    t.same(logs.map(({ id }) => id), namespace.rows('SELECT ID FROM "Ens_Util.Log" WHERE Type = ? ORDER BY ID DESC', number).map(({ ID }) => ID))
  }
  const { logs } = await ask('iris_interop_query', { what: 'logs', session_id: '7', component: 'To_Lab' })
  t.same([...new Set(logs.map(({ sessionId, item }) => `${sessionId} ${item}`))], ['7 To_Lab'])
  const page = await ask('iris_interop_query', { what: 'messages', since_id: 5, limit: 2 })
  t.match(page, { gap: 'cut', messages: [{ id: 6 }, { id: 7 }] })
  const suspended = await ask('iris_interop_query', { what: 'messages', status: 'suspended' })
  t.same(suspended.messages.map(({ id }) => id), namespace.rows('SELECT ID FROM "Ens.MessageHeader" WHERE Status = 5 ORDER BY ID DESC').map(({ ID }) => ID))

  namespace.enable('To_Lab', false)
  namespace.submit('From_Orders', namespace.message(7))
  await sandbox.advance(1000)
  t.same((await ask('iris_interop_query', { what: 'queues' })).queues[0], { item: 'To_Lab', count: 1 })
})

t.test('body_where compares fields and never reaches SQL', async t => {
  const { ask, gateway, sessions } = await site(t, 'orders')
  const { messages } = await ask('iris_interop_query', { what: 'messages', source: 'OrderIntake', body_where: "OrderId = 'R17' and Quantity=2", body_select: 'Priority' })
  t.match(messages, [{ sessionId: sessions.mismatch, selected: [{ field: 'Priority', value: 'P1' }] }])
  t.equal(messages.length, 1)
  t.notMatch(JSON.stringify(gateway.calls), /R17/)
  t.match(await ask('iris_interop_query', { what: 'messages', body_where: "OrderId = 'R17' OR 1=1" }), { code: 'bad_input' })
  fc.assert(fc.property(fc.array(fc.tuple(fc.constantFrom('A', 'PID:3.1'), fc.string())), pairs => JSON.stringify(pairs) ===
    JSON.stringify(conditionsOf(pairs.map(([field, value]) => `${field}='${value.replaceAll("'", "''")}'`).join(' AND ')))), { seed: 1 })
})

t.test('iris_message_body says when it has cut a body, or the body is gone', async t => {
  const { ask, namespace } = await site(t, 'hospital', ALLOW)
  const asked = { message_id: '1', acknowledge_phi: true }
  const { text } = namespace.message(1).content
  t.hasStrict(await ask('iris_message_body', asked), { masked: false, body: { text, cut: false } })
  t.hasStrict(await ask('iris_message_body', { ...asked, max_bytes: 20 }), { body: { text: text.slice(0, 20), cut: true } })
  namespace.purge(['bodies'])
  t.hasStrict(await ask('iris_message_body', asked), { body: null, gap: 'purged' })
  t.match(await ask('iris_message_body', { ...asked, message_id: 9999 }), { code: 'not_found' })
})

t.test('a setting is planned for the adapter that owns it, and reaches the class once a person applies it', async t => {
  const opened = await site(t, 'orders')
  const { ask, call, namespace } = opened
  const { settings } = await ask('iris_production_item', { action: 'get_settings', item: 'Express' })
  t.match(settings.find(({ setting }) => setting === 'HTTPPort'), { value: '8080', layer: 'item', belongsTo: 'Adapter' })
  const change = settings => ask('iris_production_item', { action: 'set_settings', item: 'Express', settings, note })
  t.match(await change({ A: '1', B: '2' }), { code: 'bad_input' })
  t.match(await change({ ProxyServer: 'a' }), { code: 'bad_input', message: /Host or the Adapter/ })
  const { planId } = await change({ 'Adapter.ProxyServer': 'proxy.sandbox.test' })
  await approve(opened, planId)
  await call(applyOperation, { planId })
  t.match(namespace.document(`${namespace.production}.cls`), '<Setting Target="Adapter" Name="ProxyServer">proxy.sandbox.test</Setting>')
})

t.test('rules are read from their classes, not from the legacy table', async t => {
  const { ask, gateway, namespace, rule, ruleName } = await site(t, 'orders')
  namespace.edit(rule('P9').replace(ruleName, 'Demo.Orders.Unused'))
  t.same((await ask('iris_business_rule_info', { action: 'list' })).rules, [{ rule: ruleName, usedBy: ['OrderRouter'] }, { rule: 'Demo.Orders.Unused', usedBy: [] }])
  const got = await ask('iris_business_rule_info', { action: 'get', rule_name: ruleName })
  t.same(got.targets, ['Express', 'Standard'])
  t.equal(got.definition.sets[0].steps[0].clauses[0].condition, 'Document.Priority="PRIORITY"')
  t.notMatch(JSON.stringify(gateway.calls), /RuleSet/)
  t.match(await ask('extract_message_map_routing', { class_name: ruleName }), { hasMessageMap: false, sends: [{ targets: ['Express'] }, { targets: ['Standard'] }] })
})

t.test('a lookup table goes out and comes back in whole; a masked one cannot come back', async t => {
  const opened = await site(t, 'hospital', ALLOW)
  const { ask, call, namespace, service } = opened
  namespace.setLookup('LabTestCodes', 'A&"B', '<{x}>')
  t.same(await ask('iris_lookup_manage', { action: 'list_tables' }), { tables: [{ table: 'LabTestCodes', entries: 5 }] })
  t.match(await ask('iris_lookup_manage', { action: 'get', table: 'LabTestCodes', key: 'FBC' }), { entry: ['FBC', 'HAEM01'] })
  t.match(await ask('iris_lookup_manage', { action: 'get', table: 'LabTestCodes', key: 'fbc' }), { found: false })
  const exported = async () => (await ask('iris_lookup_transfer', { action: 'export', table: 'LabTestCodes' })).xml.replaceAll('LabTestCodes', 'Copy')
  const { planId } = await ask('iris_lookup_transfer', { action: 'import', table: 'Copy', xml: await exported(), note })
  await approve(opened, planId)
  await call(applyOperation, { planId })
  const rows = table => namespace.rows('SELECT KeyName, DataValue FROM "Ens_Util.LookupTable" WHERE TableName = ? ORDER BY 1', table)
  t.same(rows('Copy'), rows('LabTestCodes'))
  service.config.connections['demo-site'].tools.dataPolicy = 'redact'
  t.match(await ask('iris_lookup_transfer', { action: 'import', table: 'Copy', xml: await exported(), note }), { message: /masked value/ })
})

t.test('a credential\'s password is typed at apply, reaches the destination, and is kept nowhere', async t => {
  const opened = await site(t, 'erp', ALLOW)
  const { ask, call, gateway, namespace, service, erp, send, sandbox } = opened
  t.same(await ask('iris_credential_list'), { credentials: [{ id: 'ErpPartners', username: 'partners' }] })
  t.notMatch(JSON.stringify(gateway.calls.map(({ sql }) => sql)), /Password|\* FROM Ens_Config.Credentials/)
  t.match(await ask('iris_credential_manage', { action: 'create', id: 'ErpPartners', username: 'x', note }), { code: 'bad_input' })

  const password = 'synthetic "new" secret'
  const { planId } = await ask('iris_credential_manage', { action: 'update', id: 'ErpPartners', note })
  await approve(opened, planId)
  await t.rejects(call(applyOperation, { planId }), { code: 'secret_needed' })
  t.match(await call(applyOperation, { planId, password }), { status: 'applied', outcome: { verification: { state: 'unconfirmed' } } })
  t.notMatch(JSON.stringify([await call(showOperation, { planId }), readEvents(service.ledger, {}), namespace.rows('SELECT * FROM sandbox_state')]), /synthetic/)
  namespace.setSetting('To_ERP', 'Credentials', 'ErpPartners', { target: 'Adapter' })
  erp.behave({ kind: 'demand-credentials', credentials: { username: 'partners', password } })
  send(order('SO-1', 'C-201'))
  await sandbox.advance(1000)
  t.match(erp.arrivals('SO-1'), [{ outcome: 'held' }])

  t.match(await ask('iris_credential_manage', { action: 'delete', id: 'ErpPartners', note }), { code: 'not_possible', message: /To_ERP/ })
  for (const input of [{ action: 'create', username: 'spare' }, { action: 'delete' }]) {
    const { planId } = await ask('iris_credential_manage', { ...input, id: 'Spare', note })
    await approve(opened, planId)
    t.match(await call(applyOperation, { planId, ...input.username && { password } }), { status: 'applied' })
    t.equal(namespace.rows('SELECT 1 FROM "Ens_Config.Credentials" WHERE SystemName = ?', 'Spare').length, input.username ? 1 : 0)
  }
})
