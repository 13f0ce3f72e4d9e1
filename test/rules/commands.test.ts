import { spawnSync } from 'node:child_process'
import { join } from 'node:path'
import t from 'tap'
import { readMessages } from '../../production/read/routing/messages.ts'
import { constraint, item, OPERATION, otherwise, productionClass, RESULT, ROUTER, rule, ruleClass, send, SERVICE, when } from './samples.ts'

const condition = 'Lookup("Sites",HL7.{MSH:4})="near"'
const folder = t.testdir({
  site: {
    'rule.cls': ruleClass(rule('lab', constraint('source', 'In'), constraint('docCategory', '2.5'), when(condition, send('Out')))),
    'production.cls': productionClass(item('In', SERVICE, { TargetConfigNames: 'Router', MessageSchemaCategory: '2.5' }), item('Out', OPERATION),
      item('Router', ROUTER, { BusinessRuleName: 'Site.Rule', Validation: 'dm', BadMessageHandler: 'Bad' }), item('Bad', OPERATION)),
    'sites.xml': '<lookupTable><entry table="Sites" key="NORTH">near</entry><entry table="Sites" key="SÜD">near</entry></lookupTable>',
    'broken.xml': '<lookupTable>\n<entry>',
    'README.md': 'Notes.'
  },
  'orders.cls': ruleClass(rule('', when('(Document.Items.GetAt(1).Price=.5)&&Document.Rush', send('Fast')), otherwise(send('Slow')))),
  'two.hl7': `\uFEFF${RESULT}\x1cMSH|^~\\&|LAB|NORTH|||2025||ORU^R01|C2|P|2.5\rPV2|1\r`.replaceAll('\r', '\r\n'),
  'latin.hl7': Buffer.from(RESULT.replace('NORTH', 'SÜD'), 'latin1'),
  'orders.json': '[{ "Items": [{ "Price": 0.50 }], "Rush": true }, { "Items": [{ "Price": 2 }] }, {}]',
  'orders.xml': '<?xml version="1.0"?><Order id="1"><Line><Sku>a</Sku></Line><Line><Sku>b</Sku></Line></Order>\n<Order><Rush>true</Rush></Order>',
  'broken.json': '{\n  "a": 1,\n}'
})

function isaiah (...args: string[]) {
  const main = join(import.meta.dirname, '../../standalone/main.ts')
  return spawnSync(process.execPath, [main, ...args], { cwd: folder, encoding: 'utf8', env: { ...process.env, NODE_OPTIONS: '' } })
}

const routed = (...args: string[]): Array<{ targets: string[], certain: boolean, doubts: string[] }> =>
  JSON.parse(isaiah('route', ...args, '--json').stdout)
const KNOWN = ['--source', 'In', '--schema', '2.5', '--lookup', 'site/sites.xml']

t.test('route explains each constraint and condition', async t => {
  const { stdout, status } = isaiah('route', 'site/rule.cls', 'two.hl7', ...KNOWN)
  t.equal(status, 0)
  t.match(stdout, /#1 {2}ORU_R01 {2}C1 {2}as 2\.5:ORU_R01\n {2}Goes to Out\n {2}Reason +rule#1\(lab\):when#1\n {2}ReturnValue +send:Out:/)
  t.match(stdout, /yes +source In\n[^]*HL7\.\{MSH:4\} is “NORTH”/)
})

t.test('what is left out makes the answer uncertain, and the option is named', async t => {
  const [guessed] = routed('site/rule.cls', 'two.hl7', '--lookup', 'site/sites.xml')
  t.match(guessed, { targets: ['Out'], certain: false, doubts: [/Pass --source$/, /Pass --schema$/] })
  t.match(routed('site/rule.cls', 'two.hl7', ...KNOWN.slice(0, 4))[0], { certain: false, possibleTargets: ['Out'], doubts: [/Pass --lookup$/] })
  t.match(routed('site/rule.cls', 'latin.hl7', ...KNOWN)[0], { certain: false, doubts: [/Pass --encoding$/] })
  t.match(routed('site/rule.cls', 'latin.hl7', ...KNOWN, '--encoding', 'latin1')[0], { certain: true, targets: ['Out'] })
})

t.test('a production gives the router, its validation and the service\'s schema', async t => {
  const results = routed('site/rule.cls', 'two.hl7', '--production', 'site/production.cls', '--source', 'In', '--lookup', 'site/sites.xml')
  t.strictSame(results.map(({ targets, certain }) => [targets, certain]), [[['Out'], true], [['Bad'], true]])
})

t.test('JSON and XML bodies', async t => {
  t.strictSame(routed('orders.cls', 'orders.json').map(({ targets, certain }) => [targets, certain]), [[['Fast'], true], [['Slow'], true], [[], false]])
  t.strictSame([...readMessages([join(folder, 'orders.xml')])].map(({ content }) => content), [
    { kind: 'fields', fields: { id: '1', 'Line(1).Sku': 'a', 'Line(2).Sku': 'b' } }, { kind: 'fields', fields: { Rush: 'true' } }
  ])
})

t.test('bad input exits 2 and names the file and place', async t => {
  for (const [args, message] of [
    [['site/rule.cls', 'site/README.md'], /README\.md.*1/],
    [['site/rule.cls', 'broken.json'], /broken\.json:3:1: broken JSON/],
    [['site/rule.cls', 'absent.hl7'], /absent\.hl7: there is no such file/],
    [['site/sites.xml', 'two.hl7'], /holds no rule/],
    [['site/rule.cls', 'two.hl7', '--router', 'Router'], /--router needs --production/]
  ] as const) t.match(isaiah('route', ...args), { status: 2, stderr: message })
})

t.test('inspect reports a broken file and reads the rest', async t => {
  const { stdout, status } = isaiah('inspect', 'site', 'two.hl7', '--json')
  const reports: Array<{ file: string, kind: string, problems: Array<{ code: string, message: string }> }> = JSON.parse(stdout)
  t.equal(status, 2)
  t.strictSame(reports.map(({ kind, problems }) => [kind, ...problems.map(({ code }) => code)]),
    [['unreadable', 'unreadable'], ['production'], ['other'], ['rule'], ['lookup'], ['hl7', 'schema_mismatch']])
  t.match(reports[0]!.problems[0]!.message, /broken\.xml:2:8: broken XML/)
  t.equal(isaiah('inspect', 'site/rule.cls').status, 0)
})
