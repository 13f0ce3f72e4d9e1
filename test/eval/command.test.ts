import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { isaiah, temporaryHome } from '../support/home.ts'

t.setTimeout(180_000)

const folder = temporaryHome()
const home = join(folder, 'home')
const run = (...words) => isaiah(home, ['eval', ...words])

t.test('it resumes from its results, even after a crash in the middle of a line', async t => {
  const file = join(folder, 'results.jsonl')
  const lines = () => readFileSync(file, 'utf8').trim().split('\n')
  t.match(await run('--cases', '2', '--results', file), { code: 0, stdout: /ALL CAUSES .*WRONG BUT VERIFIED.*\nchecks +2 / })
  const before = lines()
  appendFileSync(file, '{"investigator":"che')
  const resumed = await run('--cases', '3', '--results', file, '--json')
  t.match(resumed.json, { seeds: { first: 0, last: 2 }, investigators: [{ investigator: 'checks', cases: 3 }] })
  t.strictSame(lines().slice(0, -1), before)
  t.equal(JSON.parse(lines().at(-1)).seed, 2)
  t.notOk(existsSync(home), "nothing reaches the user's home")

  writeFileSync(file, `${before[0]}\n${JSON.stringify({ ...JSON.parse(before[1]), outcome: 'wrong', untrue: ['filtered(Router)'] })}\n`)
  t.match(
    await run('--cases', '1', '--results', file),
    { code: 3, stdout: /WRONG .*filtered\(Router\)/ },
    'wrong but verified is listed, and fails'
  )
  writeFileSync(file, `${before[0]}\n${JSON.stringify({ ...JSON.parse(before[1]), variant: 'another' })}\n`)
  t.match(await run('--results', file), { code: 2, stderr: /seed 0 is no longer the same case/ })
})

t.test('a file that is not its own is refused and left alone', async t => {
  const file = join(folder, 'notes.txt')
  for (const [text, why] of [
    ['notes\nmore', /line 1: this is not what/],
    ['{"kind":"isaiah eval results","version":2}\n', /version 2/]
  ]) {
    writeFileSync(file, text)
    t.match(await run('--results', file), { code: 2, stderr: why })
    t.equal(readFileSync(file, 'utf8'), text)
  }
})

t.test('one case in full', async t => {
  t.match(
    (await run('--show', '1')).stdout,
    /^Seed 1: .*\nInjected +code_error\([^]*header:\d+[^]*The verifier on code_error[^]*\nchecks: /
  )
})

t.test('bad options are named', async t => {
  t.match(await run('--cause', 'gremlins'), { code: 2, stderr: /The causes are: .*lookup_miss/ })
  t.match(await run('--cases', '0'), { code: 2, stderr: /--cases must be/ })
  t.match(await run('--peer', 'nowhere.ts'), { code: 2, stderr: /no file nowhere.ts/ })
})
