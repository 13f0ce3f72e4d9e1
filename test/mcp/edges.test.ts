import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { operatorRemove, operatorSet } from '../../harness/access/operations.ts'
import { signInToken } from '../../harness/access/sign-in.ts'
import { buildApp } from '../../harness/edges/http/app.ts'
import { issueToken, revokeToken } from '../../harness/edges/mcp/tokens.ts'
import { ALL_TOOLS } from '../../harness/edges/mcp/tools.ts'
import { acceptSkillOperation, importSkill, listSkills } from '../../harness/knowledge/skills/operations.ts'
import { listening } from '../support/browser.ts'
import { isaiah, root, temporaryHome } from '../support/home.ts'
import { testService } from '../support/service.ts'
import { typescriptClient } from './clients.ts'

t.setTimeout(400_000)

const holder = { name: 'engineer', role: 'approver', operator: false }

t.test('/mcp takes only its own tokens, which open nothing else', async t => {
  const { service, home, call } = await testService(t)
  const app = await buildApp(service)
  t.teardown(() => app.close())
  const post = (token, { url = '/mcp', method = 'POST', ...headers } = {}) => app.inject({
    method,
    url,
    headers: { authorization: `Bearer ${token}`, accept: 'application/json, text/event-stream', ...headers },
    ...method === 'POST' && { payload: { jsonrpc: '2.0', id: 1, method: 'ping' } }
  })
  const status = async (...given) => (await post(...given)).statusCode
  const { token, tokenId } = issueToken(service.ledger, holder, 1, 'owner')
  t.match(await post(''), { statusCode: 401, headers: { 'www-authenticate': /^Bearer/ } })
  t.equal(await status(signInToken(home)), 401)
  t.equal(await status(token, { origin: 'https://elsewhere.test' }), 403)
  t.equal(await status(token, { host: 'rebound.test' }), 403)
  t.equal(await status(token, { url: '/mcp?tools=nonsense' }), 400)
  for (const url of ['/api/key/issue', '/api/runs/list?reveal=true']) t.equal(await status(token, { url }), 401)
  t.equal((await app.inject({ method: 'POST', url: '/sign-in', payload: { token } })).statusCode, 401)

  // 405 is the answer to a GET that has been let in.
  const isLetIn = async token => await status(token, { method: 'GET' }) === 405
  t.ok(await isLetIn(token))
  revokeToken(service.ledger, tokenId, 'owner')
  t.notOk(await isLetIn(token))
  t.notOk(await isLetIn(issueToken(service.ledger, holder, -1, 'owner').token))
  const approver = { name: 'lead', passphrase: 'a long synthetic passphrase' }
  await call(operatorSet, { ...approver, role: 'approver' })
  await call(operatorSet, { ...approver, name: 'engineer', role: 'approver', approver })
  const theirs = issueToken(service.ledger, { ...holder, operator: true }, 1, 'owner').token
  t.ok(await isLetIn(theirs))
  await call(operatorRemove, { name: 'engineer', approver })
  t.notOk(await isLetIn(theirs))
})

t.test('groups are switched on by name; runbooks and accepted skills are resources and prompts', async t => {
  const { service, call } = await testService(t)
  const { token } = issueToken(service.ledger, holder, 1, 'owner')
  const { client, tools } = await typescriptClient(t, { url: `${(await listening(t, service)).url}/mcp?tools=code,kb`, token })
  t.same([tools.includes('iris_doc'), tools.includes('kb'), tools.includes('investigate')], [true, true, false])
  t.match(await client.callTool({ name: 'investigate', arguments: {} }), { isError: true, structuredContent: { error: { code: 'unknown_tool' } } })

  const text = '---\nname: night-shift\ndescription: What to do at night\n---\n\nRing the laboratory first.\n'
  await call(importSkill, { files: [{ text }] })
  const offered = async () => [(await client.listResources()).resources, (await client.listPrompts()).prompts].map(list => list.some(({ name }) => name === 'night-shift'))
  t.same(await offered(), [false, false])
  await t.rejects(client.readResource({ uri: 'isaiah://skill/night-shift' }), { code: -32002 })
  await call(acceptSkillOperation, { revision: (await call(listSkills, {}))[0].revision })
  t.same(await offered(), [true, true])
  const { resources } = await client.listResources()
  t.ok(resources.length > 31)
  for (const { uri } of resources) t.ok((await client.readResource({ uri })).contents[0].text.length > 50, uri)
  const { messages } = await client.getPrompt({ name: 'night-shift', arguments: { task: 'An order is late' } })
  t.match(messages, [{ content: { text: /Ring the laboratory/ } }, { content: { text: 'An order is late' } }])
  t.match((await client.getPrompt({ name: 'follow_runbook', arguments: { cause: 'lookup_miss' } })).messages[0].content.text, /lookup/i)
})

t.test('the same tools run from the shell, with the command\'s exit codes', async t => {
  const { home } = await testService(t, { demo: true })
  const tool = (...words) => isaiah(home, ['tool', ...words, '--demo', '--json'])
  t.match(await tool('investigate', 'id=R17'), { code: 0, json: { verdict: 'verified' } })
  t.match(await tool('verify_finding', 'id=R17', 'cause=no_fault', 'cites=["header:15"]'), { code: 3, json: { verdict: 'rejected' } })
  t.match(await tool('iris_query', '--args', '{"query":"SELECT 1"}'), { code: 1, json: { error: { code: 'ENV_GATE_BLOCKED' } } })
  t.match(await tool('iris_production', 'action=explode'), { code: 2, json: { error: { code: 'bad_input' } } })
  t.match(await tool('iris_message_body', 'message_id=1', '--connection', 'demo-hospital'), { json: { masked: true, body: { kind: 'hl7' } } })
})

t.test('the skills can be copied out, and they and the manual name real tools', async t => {
  const [home, folder] = [temporaryHome(), temporaryHome()]
  const { folders } = (await isaiah(home, ['mcp', 'skills', folder, '--json'])).json
  t.match(await isaiah(home, ['mcp', 'skills', folder]), { code: 2, stderr: /--force/ })
  const known = ALL_TOOLS.map(({ name }) => name)
  const named = folders.flatMap(each => readFileSync(join(each, 'SKILL.md'), 'utf8').match(/(?<=`)(iris_\w+|\w+_(incidents?|change|plan|finding|evidence))(?=`)/g))
  t.same(named.filter(name => !known.includes(name)), [])
  const manual = ['mcp', 'iris-tools'].map(page => readFileSync(join(root, 'docs', `${page}.md`), 'utf8')).join()
  t.same(known.filter(name => !manual.includes(`\`${name}\``)), [])
})
