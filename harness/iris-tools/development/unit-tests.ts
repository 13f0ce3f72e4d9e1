import { setTimeout } from 'node:timers/promises'
import { z } from 'zod'
import { outlineClasses } from '../../../production/model/definitions/class-outline.ts'
import { InputError } from '../../../production/model/input-error.ts'
import type { Atelier } from '../../../production/read/atelier.ts'
import { count, text } from '../../../production/read/cells.ts'
import type { Row } from '../../../production/read/database.ts'
import { fewAtOnce } from '../../../production/read/reads.ts'
import { Refusal } from '../../refusal.ts'
import { glob, listDocuments, objectsIn, resultOf } from '../documents.ts'
import { defineTool, note, on, onServer } from '../tool.ts'

const FIRST_API_VERSION = 8
const CLASSES_MAX = 500
const POLL_MS = 200
const CANCEL_MS = 5000
/** By the number that IRIS gives. Any other counts as failed. */
const STATUSES = ['failed', 'passed', 'skipped']

export const unitTests = defineTool({
  name: 'iris_test',
  description: 'Run the %UnitTest classes that fit a class name, package or pattern. Only on a development connection. Look at success.',
  effect: 'changes',
  input: onServer({
    pattern: glob,
    timeout: z.number().positive().max(3600).default(60).describe('Seconds'),
    coverage: z.literal(false, 'coverage is not measured').optional(),
    note: note.optional().describe('Why. Required')
  }),
  needs: input => on(input, 'test', { development: true, writes: true }),
  async run ({ pattern, timeout }, context) {
    const atelier = await context.atelier('writer')
    const { api } = await atelier.info()
    if (api < FIRST_API_VERSION) {
      throw new Refusal('not_possible', `Unit tests need version ${FIRST_API_VERSION} of the Atelier API, and this server has ${api}.`)
    }
    const tests = (await testClasses(atelier, pattern)).map(name => ({ class: name }))
    const queued = await atelier.request('POST', 'work', { body: { request: 'unittest', tests, console: false } })
    resultOf(queued)
    const workId = text(queued.headers.location).replace(/^.*\//, '')
    const rows = await follow(atelier, `work/${encodeURIComponent(workId)}`, timeout, context.signal)
    const results = rows.map(row => ({
      className: text(row.class),
      method: row.method ? `Test${text(row.method)}` : null,
      status: STATUSES[count(row.status)] ?? 'failed',
      failures: [...objectsIn(row.failures).map(({ message }) => text(message)), ...row.error ? [text(row.error)] : []]
    }))
    const methods = results.filter(({ method }) => method !== null)
    const [failed, passed = 0, skipped] = STATUSES.map(status => methods.filter(each => each.status === status).length)
    // A class can fail in its set-up, with no method to blame; and a run in which nothing passed has shown nothing.
    return { success: passed > 0 && !results.some(({ status }) => status === 'failed'), passed, failed, skipped, results }
  }
})

async function testClasses (atelier: Atelier, pattern: string): Promise<string[]> {
  const bare = pattern.replace(/\.cls$/i, '')
  const isPattern = /[*?]/.test(bare)
  const listed = (await listDocuments(atelier, isPattern ? bare : `${bare}*`, 'CLS'))
    .filter(({ name }) => isPattern || name.toLowerCase().startsWith(`${bare.toLowerCase()}.`))
  if (listed.length > CLASSES_MAX) {
    throw new InputError(`${listed.length} classes fit ${pattern}, and one call tests at most ${CLASSES_MAX}.`)
  }
  const outlines = (await fewAtOnce(listed, async ({ name }) => outlineClasses((await atelier.getDocument(name))?.text ?? ''))).flat()
  const names = outlines.filter(({ members }) => members.some(({ kind, name }) => kind === 'method' && name.startsWith('Test')))
    .map(({ name }) => name)
  if (names.length === 0) throw new Refusal('NO_TESTS_FOUND', `No class that fits ${pattern} has a method named Test...`)
  return names
}

/** Each poll gives the results since the one before. The work is over when an answer has no `Retry-After`. */
async function follow (atelier: Atelier, path: string, timeoutSeconds: number, closing: AbortSignal): Promise<Row[]> {
  const endMs = performance.now() + timeoutSeconds * 1000
  const rows: Row[] = []
  for (;;) {
    const response = await atelier.request('GET', path)
    rows.push(...objectsIn(resultOf(response)))
    if (response.headers['retry-after'] === undefined) return rows
    await setTimeout(POLL_MS)
    if (performance.now() < endMs && !closing.aborted) continue
    await atelier.request('DELETE', path, { signal: AbortSignal.timeout(CANCEL_MS) })
    throw new Refusal('timeout', `The tests had not ended after ${timeoutSeconds} seconds, and were cancelled.`)
  }
}
