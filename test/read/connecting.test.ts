import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { stringify } from 'smol-toml'
import t from 'tap'
import { connectionSettings } from '../../harness/config.ts'
import { findConnections } from '../../harness/connecting/connections.ts'
import { newFolder } from '../exports/folder.ts'
import { isaiah, main } from '../support/home.ts'
import { startIncident } from './site.ts'

const TOML = 'host = "toml.test"\nweb_port = 443\nscheme = "https"\nweb_prefix = "prod/"\nnamespace = "A"\nusername = "u"\npassword = "p"\n'
const VARIABLES = { IRIS_HOST: 'env.test', IRIS_NAMESPACE: 'B', IRIS_USERNAME: 'u', IRIS_PASSWORD: 'p' }
const VS_CODE = {
  '.vscode/settings.json': '\uFEFF{ // the workspace\n "objectscript.conn": { "active": true, "server": "live.eu", "ns": "C" }, }',
  'Code/User/settings.json': JSON.stringify({
    'intersystems.servers': {
      '/default': 'test',
      test: { webServer: { host: 'test.test', port: 80 }, username: 'u' },
      'live.eu': { webServer: { scheme: 'https', host: 'code.test', port: 8443, pathPrefix: '/iris' }, username: 'u', password: 'p' }
    }
  })
}
const server = { url: 'https://config.test', namespace: 'D', username: 'u', passwordFile: 'password' }
const CONFIGURED = {
  first: connectionSettings.parse({ server, expectations: [{ name: 'x', target: 'To_Lab' }] }),
  second: connectionSettings.parse({ server: { ...server, namespace: 'E' } })
}

function found ({ files = {}, env = {}, configured = {}, flags = {} }) {
  const cwd = newFolder()
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true })
    writeFileSync(join(cwd, name), text)
  }
  const result = findConnections('/home', configured, flags, { cwd, env: { XDG_CONFIG_HOME: cwd, ...env } })
  const [first] = Object.values(result.connections)
  return { ...result, names: Object.keys(result.connections), first, server: first?.server }
}

t.test('each place comes before the next', async t => {
  const all = { files: { ...VS_CODE, '.iris-agentic-dev.toml': TOML }, env: VARIABLES }
  const flags = { url: 'http://flag.test', namespace: 'F', username: 'u', passwordEnv: 'SECRET' }
  t.strictSame([
    { ...all, configured: CONFIGURED, flags }, { ...all, configured: CONFIGURED }, all, { ...all, files: VS_CODE }, { files: VS_CODE }, {}
  ].map(each => found(each).server?.url), [
    'http://flag.test', 'https://config.test', 'https://toml.test:443/prod', 'http://env.test:52773', 'https://code.test:8443/iris', undefined
  ])
})

t.test('one of several servers is chosen by name, never by chance', async t => {
  t.has(found({ configured: CONFIGURED, flags: { connection: 'second' } }), { chosen: 'second', server: { passwordFile: '/home/password' } })
  const env = { IRIS_PASSWORD: 'p', IRIS_NAMESPACE: 'N' }
  t.has(found({ files: VS_CODE, env: { ...env, IRIS_SERVER_NAME: 'test' } }), { server: { url: 'http://test.test:80', namespace: 'N' } })
  t.equal(found({ files: VS_CODE, flags: { connection: 'live.eu' } }).chosen, 'live-eu')
  const fleet = { '.iris-agentic-dev.toml': `[instance.a]\n${TOML}[instance.b]\n${TOML.replace('toml.test', 'b.test')}` }
  t.match(found({ files: fleet }), { first: undefined, problem: /names a, b\. Choose one with --connection/ })
  t.has(found({ files: fleet, flags: { connection: 'b' } }), { names: ['b', 'a'] })
  t.match(found({ files: fleet, flags: { connection: 'c' } }), { first: undefined, problem: /and not c/ })
})

t.test('there is no default password, and none is offered to another server or account', async t => {
  const files = { ...VS_CODE, '.iris-agentic-dev.toml': TOML.replace('password = "p"', '') }
  for (const env of [{}, VARIABLES, { IRIS_PASSWORD: 'p', IRIS_USERNAME: 'other' }]) {
    t.match(found({ files, env }), { first: undefined, problem: /toml lacks a password/ })
  }
  t.equal(found({ files, env: { IRIS_PASSWORD: 'p' } }).server.passwordEnv, 'IRIS_PASSWORD')
  t.throws(() => found({ configured: CONFIGURED, flags: { url: 'https://other.test', namespace: 'D', username: 'u' } }), /lacks a password/)
  t.throws(() => found({ configured: CONFIGURED, flags: { username: 'other' } }), /lacks a password/)
})

t.test('what was declared for one production does not follow to another', async t => {
  t.has(found({ configured: CONFIGURED, flags: { url: 'https://config.test/', namespace: 'e' } }), { chosen: 'second' })
  const { names, first } = found({ configured: CONFIGURED, flags: { namespace: 'OTHER' } })
  t.strictSame([names, first.expectations], [['other-config-test'], []])
})

t.test('a broken file is named without its text, and does not give way to the next place', async t => {
  const { problem, names } = found({ files: { '.iris-agentic-dev.toml': 'host = "a"\npassword = hunter2' }, env: VARIABLES })
  t.match(problem, /toml is not valid TOML at line 2\.$/)
  t.strictSame(names, [])
  t.match(found({ files: { '.vscode/settings.json': '{\n"objectscript.conn": {' } }).problem, /not valid JSON at line 2/)
  t.match(found({ env: { ...VARIABLES, IRIS_WEB_PORT: 'http' } }).problem, /IRIS_WEB_PORT/)
  t.equal(found({ files: { '.vscode/settings.json': '{ broken, and about other things' } }).problem, null)
})

t.test('the command connects by variables, with no configuration', async t => {
  const { server, sessionId } = await startIncident(t, 'content_refused')
  const env = { IRIS_HOST: '127.0.0.1', IRIS_WEB_PORT: new URL(server.url).port, IRIS_NAMESPACE: 'site', IRIS_USERNAME: server.username }
  const words = ['investigate', '--session', `${sessionId}`, '--json']
  t.equal((await isaiah(newFolder(), words, { env: { ...env, IRIS_PASSWORD: server.password } })).json.finding.cause, 'content_refused')
  t.match(await isaiah(newFolder(), words, { env: { ...env, IRIS_PASSWORD: '' } }), { code: 2, stderr: /tries no default/ })
})

t.test('isaiah init, with no terminal', async t => {
  const { server, lab, sessionId } = await startIncident(t, 'rule_mismatch')
  const home = newFolder()
  const file = join(home, 'config.json')
  const base = ['init', '--url', server.url, '--namespace', 'SITE', '--username', server.username]
  const init = (...more) => isaiah(home, [...base, '--password-stdin', ...more], { input: `${server.password}\r\n` })
  t.match(await isaiah(home, base), { code: 2, stderr: /lacks a password/ })
  t.match(await init('--probe', 'To_Lab=http://lab.test/'), { code: 2, stderr: /must hold \{id\}/ })
  t.notOk(existsSync(file))

  t.match(await init('--expect', 'From_PAS=To_Lab', '--probe', `To_Lab=${lab.receiptUrl}`), { code: 0, stdout: /%Development:USE/ })
  const written = readFileSync(file, 'utf8')
  t.has(JSON.parse(written), { version: 1, connections: { site: { probes: [{ kind: 'http' }], expectations: [{ target: 'To_Lab' }] } } })
  t.notMatch(written, server.password)
  t.strictSame([file, join(home, 'passwords', 'site')].map(each => statSync(each).mode & 0o777), [0o600, 0o600])
  t.equal((await isaiah(home, ['investigate', '--session', `${sessionId}`, '--json'])).json.finding.cause, 'rule_mismatch')

  t.match(await init(), { code: 2, stderr: /already has a connection named site/ })
  t.equal(readFileSync(file, 'utf8'), written)
  const { earlier } = (await init('--replace', '--time-zone', 'Europe/Rome', '--json')).json
  t.equal(readFileSync(earlier, 'utf8'), written)
  t.has(JSON.parse(readFileSync(file, 'utf8')).connections.site, { server: { timeZone: 'Europe/Rome' }, expectations: [{ target: 'To_Lab' }] })
})

t.test('isaiah mcp connects by a workspace\'s own file', async t => {
  const { server } = await startIncident(t, 'content_refused')
  const home = newFolder()
  const settings = { host: '127.0.0.1', port: Number(new URL(server.url).port), namespace: 'SITE', username: server.username }
  writeFileSync(join(home, '.iris-agentic-dev.toml'), stringify(settings))
  const env = { ISAIAH_HOME: home, OBJECTSCRIPT_WORKSPACE: home, IRIS_PASSWORD: server.password }
  const client = new Client({ name: 'test', version: '1' })
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [main, 'mcp'], env, stderr: 'ignore' }))
  t.teardown(() => client.close())
  t.match(JSON.stringify(await client.callTool({ name: 'find_messages', arguments: { value: 'M1' } })), 'To_Lab')
})
