import t from 'tap'
import { INCIDENT_TOOLS } from '../../harness/chat/tools/incident.ts'
import { sendOperation } from '../../harness/chat/operations.ts'
import { readEvents } from '../../harness/ledger/events.ts'
import { showOperation } from '../../harness/plans/operations.ts'
import { investigateOperation, runEvidenceOperation } from '../../harness/runs/operations.ts'
import { scriptedModel } from '../support/scripted-model.ts'
import { testService, viewer } from '../support/service.ts'
import { lastTurn } from './site.ts'

const model = scriptedModel([])
const { call, service } = await testService(t, { demo: true, model })
const investigated = async id => (await call(investigateOperation, { id, model: false })).run
const r17 = await investigated('R17')

async function ask (input, script, { caller = undefined, ...abilities } = {}) {
  Object.assign(model, scriptedModel(script, { windowTokens: 16_000, ...abilities }))
  return lastTurn(await call(sendOperation, { text: 'Tell me', ...input }, caller))
}

t.test('a chat about an incident reads its records, and can reach no other message', async t => {
  const { results } = await ask({ runId: r17.runId }, [
    ['read_verdict', {}], ['read_rule', { item: 'OrderRouter' }], ['others_affected', {}], ['earlier_incidents', {}], ['explain_code', { code: '422' }],
    ['search_runbooks', { words: 'routing rule mismatch' }], ['read_headers', { session: r17.scope.sessionId + 1 }], ['investigate', { id: 'R29' }],
    ['read_facts', {}], ['find_messages', { id: 'R29' }], 'Done.'
  ])
  t.match(results, [
    ['read_verdict', /Verified cause[^]*Change “PRIORITY” to “P1”/], ['read_rule', /PRIORITY/], ['others_affected', /would have routed [1-9]/],
    ['earlier_incidents', /same cause: 0/], ['explain_code', /HTTP 422/], ['search_runbooks', /rule/i], ['read_headers', 'out_of_scope'],
    ['investigate', 'unknown_tool'], ['read_facts', /Standard/], ['find_messages', 'unknown_tool']
  ])
  await t.rejects(ask({ runId: 'run-none' }, ['No.']), { code: 'not_found' })
})

t.test('an open chat investigates only an id that somebody gave', async t => {
  const { results, chat } = await ask({ text: 'What happened to ORD4471?' }, [
    ['read_verdict', {}], ['investigate', { id: 'ORD447' }], ['find_messages', { id: 'ORD4471' }], ['investigate', { id: 'ORD4471' }],
    ['read_facts', {}], ['open_incidents', {}], 'Done.'
  ])
  t.match(results, [
    ['read_verdict', /No message has been investigated/], ['investigate', 'unknown_id'], ['find_messages', /found/],
    ['investigate', /Verified cause.*lookup/i], ['read_facts', /\[header/], ['open_incidents', /Open incidents in the inbox: \d/]
  ])
  t.match(chat, { runId: /^run-/, scoped: false })
})

t.test('the only way to a write is a plan that waits for a person', async t => {
  const script = [['propose_plan', {}], ['propose_resend', { target: 'Express' }], ['propose_resend', { target: 'Standard' }], 'Proposed.']
  const { calls } = await ask({ runId: r17.runId }, script)
  t.strictSame(calls.map(each => each.refused), [null, 'out_of_scope', null])
  t.match(await call(showOperation, calls[0].made), { status: 'planned', approval: null, plan: { plannedBy: 'approver via chat', change: { to: 'P1' } } })
  t.match(calls[2].text, /failed these checks: .*duplicate/)
  t.equal((await investigated('R17')).finding.cause, 'rule_mismatch', 'the rule is as it was')
  t.equal((await ask({ runId: r17.runId }, script, { caller: viewer })).calls[0].refused, 'forbidden')
  const written = readEvents(service.ledger, {}).filter(event => event.type === 'operation.done').map(event => event.data.operation)
  t.strictSame([...new Set(written)], ['plans.create'])
})

t.test('no tool of ours shows a remote model a patient', async t => {
  for (const id of ['ORD4471', 'ORD4472', 'ADT2005', 'ADT2008']) {
    const { runId } = await investigated(id)
    const { session } = await call(runEvidenceOperation, { runId })
    const pid = session.bodies.rows[0].text.split('\r').find(segment => segment.startsWith('PID')).split('|')
    const patient = new RegExp([pid[3].split('^')[0], pid[5].split('^')[0], pid[7]].join('|'))
    const input = { field: 'PID:5', item: session.headers.rows.at(-1).target, target: session.headers.rows[0].target, words: 'error', code: '422' }
    const only = { read_field: 'field', read_log: 'item', read_rule: 'item', read_settings: 'item', propose_resend: 'target', search_runbooks: 'words' }
    const tools = INCIDENT_TOOLS.filter(name => !['find_messages', 'investigate', 'explain_code'].includes(name))
    const script = [...tools.map(name => [name, only[name] ? { [only[name]]: input[only[name]] } : {}]), 'Done.']
    const { calls, error } = await ask({ runId }, script, { remote: true })
    t.equal(error, null)
    t.match(JSON.stringify(calls), patient, `${id}: the person sees the patient`)
    t.notMatch(JSON.stringify(model.requests), patient, `${id}: the model does not`)
  }
})

t.test('a small model is handed what the question needs, and what it adds is pointed out', async t => {
  const { calls, notices } = await ask({ runId: r17.runId, text: 'Has this happened before?' }, ['Yes, 737 times.'], { tools: false })
  t.strictSame(calls.map(({ name, by }) => [name, by]), [['read_verdict', 'code'], ['earlier_incidents', 'code']])
  t.match(notices, [{ code: 'unsupported_figures', message: /737/ }])
  t.equal((await ask({ text: 'Who else was affected?' }, ['Everyone.'], { tools: false })).error.code, 'no_investigation')
  const reviewed = await ask({ runId: r17.runId, text: 'Review your answer' }, ['A draft.', 'Supported.', 'Harmless.', 'Final.'], { tools: false })
  t.strictSame(reviewed.calls.slice(1).map(({ value, text }) => [value.agent, text]), [['evidence-reviewer', 'Supported.'], ['safety-reviewer', 'Harmless.']])
  t.match(JSON.stringify(model.requests[2]), /Verified cause.*A draft/)
})
