import { spawnSync } from 'node:child_process'
import { join } from 'node:path'
import t from 'tap'
import { admission, FACILITY, lookupXml, productionXml, ruleXml, when } from './production.ts'

const cwd = t.testdir({
  'Site.Rule.xml': ruleXml(when(`Exists("Sites",${FACILITY})`, 'Lab')),
  'candidate.xml': ruleXml(when(`${FACILITY}="EAST"`, 'Ward')),
  'custom.xml': ruleXml(when('IsOurs(1)', 'Ward')),
  'sites.xml': lookupXml('Sites', { NORTH: '1' }),
  'more-sites.xml': lookupXml('Sites', { NORTH: '1', EAST: '1' }),
  'production.xml': productionXml(),
  'strict.xml': productionXml({ Validation: 'dm-z', BadMessageHandler: 'Bad' }),
  'notes.txt': 'not a message',
  feed: { 'a.hl7': admission('NORTH') + admission('EAST'), 'b.hl7': admission('SOUTH', '') }
})

function replay (...args: string[]) {
  const main = join(import.meta.dirname, '../../standalone/main.ts')
  return spawnSync(process.execPath, [main, 'replay', 'Site.Rule.xml', ...args, '--lookup', 'sites.xml', '--schema', '2.5'], { cwd, encoding: 'utf8' })
}

const reportOf = (...args: string[]): unknown => JSON.parse(replay(...args, '--json').stdout)

t.test('a candidate rule, lookup table or production', async t => {
  t.strictSame(replay('candidate.xml', 'feed').stdout.split('\n'), [
    '3 messages: 2 changed, 0 uncertain, 1 unchanged', '', 'Changed',
    '  1  loses Lab', `       ${join('feed', 'a.hl7')} #1`, '  1  gains Ward', `       ${join('feed', 'a.hl7')} #2`, ''
  ])
  t.has(reportOf('more-sites.xml', 'feed'), { total: 3, changed: 1, uncertain: 0, groups: [{ gained: ['Lab'] }] })
  t.has(reportOf('strict.xml', 'feed', '--production', 'production.xml'), { changed: 1, uncertain: 0, groups: [{ gained: ['Bad'] }] })
  t.has(reportOf('custom.xml', 'feed'), { total: 3, changed: 0, uncertain: 3 })
})

t.test('bad input is refused, and names its cause', async t => {
  t.match(replay('candidate.xml'), { status: 2, stderr: /at least one file or folder of messages/ })
  t.match(replay('candidate.xml', 'notes.txt'), { status: 2, stderr: /notes\.txt, line 1: not an HL7 v2 message/ })
  t.match(replay('strict.xml', 'feed'), { status: 2, stderr: /--production/ })
})
