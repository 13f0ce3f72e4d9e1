// Input past each limit, in a process with a cap on its memory and on its processor time.
import { join } from 'node:path'
import t from 'tap'
import { ruleClass } from '../../fixtures/sandbox/classes.ts'
import { folderOf } from '../exports/folder.ts'
import { admission } from '../plans/site.ts'
import { temporaryHome } from '../support/home.ts'
import { testService } from '../support/service.ts'
import { apiOf, started } from './site.ts'

const CAPS = {
  env: { NODE_OPTIONS: '--max-old-space-size=200' },
  before: process.platform === 'win32' ? [] : ['sh', '-c', 'ulimit -t 20; exec "$@"', 'sh']
}

const ruleWhen = when => ruleClass('Site.Rule', [{ name: 'One', clauses: [{ when, send: [{ target: 'To_Lab' }] }] }])
const entities = Array.from({ length: 30 }, (_, level) => `<!ENTITY e${level + 1} "&e${level};&e${level};">`).join('')
const MESSAGE = admission('A1').replace('PV1|', `NK1|1||${'a'.repeat(100_000)}!\rPV1|`)

async function route (t, rule, message = MESSAGE) {
  const folder = folderOf({ rule, message })
  const words = ['route', join(folder, 'rule'), join(folder, 'message'), '--schema', '2.5', '--json']
  return await started(t, temporaryHome(), words, CAPS).ended
}

const REFUSED = {
  'XML nested 200,000 deep': [['<a>'.repeat(200_000) + '</a>'.repeat(200_000)], /nested deeper than the limit of 256/],
  'entities that multiply': [[`<!DOCTYPE a [<!ENTITY e0 "x">${entities}]><ruleDefinition>&e30;</ruleDefinition>`], /broken XML.*&e30;/],
  'an entity that names a file': [['<!DOCTYPE a [<!ENTITY e SYSTEM "message">]><ruleDefinition>&e;</ruleDefinition>'], /broken XML.*&e;/],
  'JSON nested 200,000 deep': [[ruleWhen('1'), `${'{"a":'.repeat(200_000)}1${'}'.repeat(200_000)}`], /nested deeper than the limit of 256/]
}

const UNCERTAIN = {
  'brackets 50,000 deep': [`${'('.repeat(50_000)}1${')'.repeat(50_000)}`, /200 levels/],
  'an expression of 600,000 characters': [`1${'+1'.repeat(300_000)}`, /200000 characters/],
  'a pattern that is too costly': ['RegexMatch(HL7.{NK1(1):3},"(a{0,30}){30}b")', /cost too much/]
}

t.jobs = 2

for (const [name, [files, stderr]] of Object.entries(REFUSED)) {
  t.test(`refused: ${name}`, async t => t.match(await route(t, ...files), { code: 2, stderr }))
}

const routed = async (t, when) => JSON.parse((await route(t, ruleWhen(when))).stdout)

for (const [name, [when, why]] of Object.entries(UNCERTAIN)) {
  t.test(`uncertain: ${name}`, async t => {
    const answers = await routed(t, when)
    t.match(answers, [{ certain: false }])
    t.ok(why.test(JSON.stringify(answers)), 'it says why')
  })
}

t.test('a pattern that would backtrack for ever is answered', async t => {
  t.match(await routed(t, 'RegexMatch(HL7.{NK1(1):3},"(a+)+b")'), [{ certain: true, targets: [] }])
})

t.test('the API refuses a body that is too large, too deep or cut short, and goes on', async t => {
  const { post } = await apiOf(t, (await testService(t)).service)
  t.match(await post('runs/list', { before: 'x'.repeat(33 * 2 ** 20) }), { status: 413, error: { message: /limit of 33554432 bytes/ } })
  for (const body of [`{"limit":${'['.repeat(200_000)}${']'.repeat(200_000)}}`, '{"limit":', '{"__proto__":{"limit":1}}']) {
    t.match(await post('runs/list', body), { status: 400, error: { code: 'bad_input' } })
  }
  t.equal((await post('runs/list')).status, 200)
})
