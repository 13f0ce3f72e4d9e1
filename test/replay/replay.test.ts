import t from 'tap'
import { EXAMPLES_MAX, GROUPS_MAX, Replay, type ReplayReport } from '../../production/model/replay.ts'
import { admission, definitionsOf, FACILITY, itemXml, lookupXml, productionXml, ruleXml, when } from './production.ts'

const NORTH_TO_LAB = when(`${FACILITY}="NORTH"`, 'Lab')
const SOUTH_TO_WARD = when(`${FACILITY}="SOUTH"`, 'Ward')
const BASE = { production: productionXml(), 'Site.Rule': ruleXml(NORTH_TO_LAB, SOUTH_TO_WARD), table: lookupXml('Codes', { a: '1' }) }
const NEW_TABLE = { table: lookupXml('Codes', { a: '2' }) }
const MESSAGES = { north: admission('NORTH'), south: admission('SOUTH'), east: admission('EAST'), broken: admission('SOUTH', '') }

type Files = Record<string, string>

function replayed (change: Files, base: Files = {}, messages: Record<string, string> = MESSAGES): ReplayReport {
  const replay = new Replay({ router: 'Router', current: definitionsOf({ ...BASE, ...base }), candidate: definitionsOf({ ...BASE, ...base, ...change }) })
  for (const [ref, text] of Object.entries(messages)) {
    replay.add(ref, { content: { kind: 'hl7', docType: '2.5:ADT_A01', text }, className: 'EnsLib.HL7.Message', source: 'In' })
  }
  return replay.report()
}

const doubted = (change: Files, base: Files = {}): string[] => replayed(change, base).doubts.flatMap(doubt => doubt.examples).sort()
const dtl = (body: string): string => `<transform sourceClass="A" targetClass="A">${body}</transform>`
const looksUp = (table: string): string => `<assign property="target.X" value='..Lookup("${table}",source.X)'/>`

t.test('no change changes nothing', async t => {
  t.strictSame(replayed({}), { total: 4, changed: 0, unchanged: 4, uncertain: 0, groups: [], doubts: [] })
  t.equal(replayed({ 'Site.Rule': ruleXml(SOUTH_TO_WARD, NORTH_TO_LAB) }).unchanged, 4, 'nor does the order of rules')
})

t.test('a changed rule gives groups by what is gained and lost', async t => {
  t.strictSame(replayed({ 'Site.Rule': ruleXml(when(`${FACILITY}!="NORTH"`, 'Lab')) }).groups, [
    { gained: ['Lab'], lost: ['Ward'], count: 2, examples: ['south', 'broken'] },
    { gained: [], lost: ['Lab'], count: 1, examples: ['north'] },
    { gained: ['Lab'], lost: [], count: 1, examples: ['east'] }
  ])
  t.strictSame(replayed({ 'Site.Rule': ruleXml(NORTH_TO_LAB, NORTH_TO_LAB, SOUTH_TO_WARD) }).groups,
    [{ gained: ['Lab'], lost: [], count: 1, examples: ['north'] }], 'a second copy is a gain')
  t.strictSame(replayed({ 'Site.Rule': ruleXml(when('1/0', 'Lab')) }, {}, { east: MESSAGES.east }).groups,
    [{ gained: [], lost: [], error: 'starts', count: 1, examples: ['east'] }], 'a new error is a change')
})

t.test('a changed lookup or validation setting is evaluated', async t => {
  const base = { 'Site.Rule': ruleXml(when(`Exists("Codes",${FACILITY})`, 'Lab')) }
  t.has(replayed({ table: lookupXml('Codes', { EAST: '1' }) }, base), { changed: 1, uncertain: 0, groups: [{ gained: ['Lab'], examples: ['east'] }] })
  t.has(replayed({ production: productionXml({ Validation: 'dm-z', BadMessageHandler: 'Bad' }) }),
    { changed: 1, unchanged: 3, groups: [{ gained: ['Bad'], lost: ['Ward'], examples: ['broken'] }] })
})

t.test('a path through code that is not evaluated is uncertain', async t => {
  const all = Object.keys(MESSAGES).sort()
  const mapped = { 'Site.Rule': ruleXml(when(`${FACILITY}="NORTH"`, 'Lab', 'Site.Map'), SOUTH_TO_WARD) }
  const lab = (className: string, settings = {}): Files => ({ production: productionXml({}, { Lab: itemXml('Lab', className, settings) }) })
  const secondRouter = lab('EnsLib.HL7.MsgRouter.RoutingEngine', { BusinessRuleName: 'Site.Second' })
  const cases: Array<[string, Files, Files, string[]]> = [
    ['a custom function', { 'Site.Rule': ruleXml(when('IsOurs(1)', 'Lab')) }, {}, all],
    ['another transform list', mapped, {}, ['north']],
    ['a lookup that the transform reads', NEW_TABLE, { ...mapped, 'Site.Map': dtl(looksUp('Codes')) }, ['north']],
    ['a lookup that it does not read', NEW_TABLE, { ...mapped, 'Site.Map': dtl(looksUp('Other')) }, []],
    ['a lookup in a subtransform', NEW_TABLE, { ...mapped, 'Site.Map': dtl('<subtransform class="Site.Sub"/>'), 'Site.Sub': dtl(looksUp('Codes')) }, ['north']],
    ['a transform with code', NEW_TABLE, { ...mapped, 'Site.Map': dtl('<code>quit</code>') }, ['north']],
    ['a transform that was not given', NEW_TABLE, mapped, ['north']],
    ['a changed transform', { 'Site.Map': dtl(looksUp('Other')) }, { ...mapped, 'Site.Map': dtl('') }, ['north']],
    ['a lookup in a later router', NEW_TABLE, { ...secondRouter, 'Site.Second': ruleXml(when('Lookup("Codes","a")=1', 'Ward')) }, ['north']],
    ['a later router that does not read it', NEW_TABLE, { ...secondRouter, 'Site.Second': ruleXml(SOUTH_TO_WARD) }, []],
    ['a target of the site\'s own class', NEW_TABLE, lab('Site.LabOperation'), ['north']],
    ['a setting of a target', lab('EnsLib.HL7.Operation.TCPOperation', { Port: '1' }), {}, ['north']],
    ['a setting of the router', { production: productionXml({ ForceSyncSend: '1' }) }, {}, all],
    ['a setting of the service', { production: productionXml().replace('>2.5<', '>2.3<') }, {}, all]
  ]
  for (const [name, change, base, expected] of cases) t.strictSame(doubted(change, base), expected, name)
})

t.test('the report stays small', async t => {
  const messages = Object.fromEntries(Array.from({ length: 50 }, (_, index) => [`m${index}`, MESSAGES.north]))
  t.match(replayed({ 'Site.Rule': ruleXml(SOUTH_TO_WARD) }, {}, messages).groups, [{ count: 50, examples: { length: EXAMPLES_MAX } }])
  const replay = new Replay({ rule: 'Site.Rule', current: definitionsOf(BASE), candidate: definitionsOf(BASE) })
  for (let index = 0; index <= GROUPS_MAX; index++) replay.addUnread('m', `reason ${index}`)
  t.match(replay.report(), { uncertain: GROUPS_MAX + 1, doubts: { length: GROUPS_MAX } })
})

t.test('an unknown router is refused', async t => {
  t.throws(() => new Replay({ router: 'Ruoter', current: definitionsOf(BASE), candidate: definitionsOf(BASE) }), { name: 'InputError' })
})
