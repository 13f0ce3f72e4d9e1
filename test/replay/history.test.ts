import { join } from 'node:path'
import t from 'tap'
import { openExports } from '../../production/read/exports/open.ts'
import { type HistoryOptions, replayHistory, type ReplayProgress } from '../../production/read/replay.ts'
import { replayInWorker } from '../../production/read/replay-thread.ts'
import { admission, definitionsOf, productionXml, ruleXml, when } from './production.ts'
import { type Passage, timeOf, writeExports } from './records.ts'

const ORDINARY = 1200
const ruleFor = (...facilities: string[]) => definitionsOf({
  production: productionXml(),
  'Site.Rule': ruleXml(when(`In(HL7.{MSH:4},"${facilities.join()}")&&HL7.{PV1:2}="I"`, 'Lab'))
})
const passage = (facility: string, logged: string | null, rest: Partial<Passage> = {}): Passage =>
  ({ text: admission(facility), docType: '2.5:ADT_A01', logged, ...rest })
const refOf = (index: number): string => `header:${2 * index + 1}`

const home = t.testdir()
const folder = { kind: 'exports', directory: join(home, 'exports'), cacheDirectory: join(home, 'cache'), timeZone: 'UTC' } as const
await writeExports(folder.directory, [
  ...Array.from({ length: ORDINARY }, (_, index) => index % 3 === 0 ? passage('EAST', '') : passage('NORTH', 'send:Lab:')),
  passage('NORTH', 'send:Ward:'),
  passage('NORTH', null),
  passage('NORTH', 'send:Lab:', { text: null }),
  passage('NORTH', 'send:Lab:', { text: admission('NORTH').replace(/ANN.*/s, 'N'.repeat(10_000)).slice(0, 10_000), fullSize: 20_000 })
])
const { source } = await openExports(folder.directory, folder)
t.teardown(() => source.close())
const options: HistoryOptions = { router: 'Router', current: ruleFor('NORTH'), candidate: ruleFor('NORTH', 'EAST') }

t.test('every request to the router is replayed once, and compared with the rule log', async t => {
  const seen: ReplayProgress[] = []
  const report = await replayHistory(source, { ...options, onProgress: progress => seen.push(progress) })
  t.has(report, {
    total: ORDINARY + 4, changed: ORDINARY / 3, uncertain: 2, gap: null, covered: { from: timeOf(0), to: timeOf(ORDINARY + 3) }
  })
  t.has(report.groups, [{ gained: ['Lab'], lost: [], count: ORDINARY / 3, examples: [refOf(ORDINARY - 3)] }])
  t.strictSame(report.doubts.map(doubt => doubt.examples), [[refOf(ORDINARY + 3)], [refOf(ORDINARY + 2)]],
    'a cut body, and one that is gone')
  t.strictSame(report.agreement, {
    sampled: ORDINARY + 4,
    agreed: ORDINARY,
    disagreed: 1,
    superseded: 0,
    uncertain: 2,
    unlogged: 1,
    examples: [{ ref: refOf(ORDINARY), ruleLog: `rulelog:${ORDINARY + 1}`, logged: 'send:Ward:', evaluated: 'send:Lab:' }]
  })
  t.strictSame(seen.map(progress => progress.total), [512, 1024, ORDINARY + 4])
  t.strictSame(await replayInWorker(folder, options), report, 'a worker gives the same report')
})

t.test('a decision from before the rule was changed is no disagreement', async t => {
  const current = { ...options.current, rules: options.current.rules.map(rule => ({ ...rule, changedAt: timeOf(ORDINARY + 1) })) }
  t.has((await replayHistory(source, { ...options, current, limit: 5 })).agreement, { agreed: 1, disagreed: 0, superseded: 1 })
})

t.test('a limit and a window say what they leave out', async t => {
  t.has(await replayHistory(source, { ...options, limit: 600 }), { total: 600, gap: 'cut', covered: { to: timeOf(ORDINARY + 3) } })
  t.has(await replayHistory(source, { ...options, window: { from: timeOf(30), to: timeOf(59) } }), { total: 30, changed: 10, gap: null })
  t.has(await replayHistory(source, { ...options, window: { from: timeOf(-60), to: timeOf(2) } }), { total: 3, gap: 'purged' })
})

t.test('cancelling stops the reading', async t => {
  const cancelled = new AbortController()
  let pages = 0
  const onProgress = () => { pages++; cancelled.abort() }
  await t.rejects(replayHistory(source, { ...options, signal: cancelled.signal, onProgress }), { name: 'AbortError' })
  t.equal(pages, 1)
  const inWorker = new AbortController()
  await t.rejects(replayInWorker(folder, { ...options, signal: inWorker.signal, onProgress: () => inWorker.abort() }),
    { name: 'AbortError' })
})

t.test('bad input in a worker is still bad input', async t => {
  await t.rejects(replayInWorker(folder, { ...options, router: 'Ruoter' }), { name: 'InputError', message: /no item named Ruoter/ })
})
