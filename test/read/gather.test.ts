import t from 'tap'
import { findMessages } from '../../production/read/find.ts'
import { survey } from '../../verifier/survey.ts'
import { admission, FAULTS, intent, order, startIncident, startSite } from './site.ts'

const kinds = intent.messageKinds

for (const cause of Object.keys(FAULTS)) {
  t.test(`the evidence of an injected ${cause} proves it`, async t => {
    const { evidence, sessionId } = await startIncident(t, cause)
    const gathered = await evidence(sessionId)
    t.equal(survey(gathered).holding[0]?.cause, cause)
    t.strictSame(JSON.parse(JSON.stringify(gathered)), gathered, 'it is plain JSON')
  })
}

t.test('what was purged is a gap', async t => {
  const { evidence, sessionId, site, send, sandbox } = await startIncident(t, 'destination_unreachable')
  await sandbox.advance(86_400_000)
  site.purge(['logs', 'bodies'])
  const { session } = await evidence(sessionId)
  t.strictSame([session.logs.gap, session.bodies.gap], ['purged', 'purged'])
  site.purge(['headers'])
  await send(order('O9'))
  t.strictSame((await evidence(sessionId)).session.headers, { rows: [], gap: 'purged' })
  t.strictSame((await evidence(9999)).session.headers, { rows: [] }, 'a session that never was is not')
})

for (const indexed of [true, false]) {
  t.test(`messages are found by whole values ${indexed ? 'in the search table' : 'by a scan'}`, async t => {
    const { send, source } = await startSite(t, { indexed })
    const first = await send(admission('M12', { patient: '700' }))
    const second = await send(admission('M123', { patient: '700' }))
    const third = await send(order('4471'))
    const found = await findMessages(source, ['M12', '700', '4471', 'M1', '447'], { kinds })
    t.strictSame(found.map(each => each.matches.map(match => match.sessionId)), [[first], [second, first], [third], [], []])
    t.strictSame(found.map(each => each.outcome), ['found', 'found', 'found', 'not-sent', 'not-sent'])
    t.equal(found[0].search.method, indexed ? 'index' : 'scan')
    t.strictSame(found[0].matches[0].hops.map(hop => hop.target), ['Router', 'To_Lab'])
  })
}

t.test('"not sent" is said only when every message of the window was read', async t => {
  const { send, site, source, sandbox } = await startSite(t)
  const outcome = async (options = {}) => (await findMessages(source, ['O0'], { kinds, ...options }))[0].outcome
  await send(order('O0'))
  await sandbox.advance(3_600_000)
  for (let number = 1; number <= 600; number++) site.submit('From_Shop', order(`O${number}`))
  t.equal(await outcome(), 'found')
  t.equal(await outcome({ scanMax: 100 }), 'not-indexed')
  site.purge(['headers', 'bodies'], '2026-11-20T08:30:00Z')
  t.equal(await outcome(), 'purged')
})

t.test('a search for nothing is refused', async t => {
  const { source } = await startSite(t)
  await t.rejects(findMessages(source, [' '], { kinds }), /empty value/)
  await t.rejects(findMessages(source, ['M1'], { kinds, window: { from: '2026-11-21', to: '2026-11-20' } }), /ends before/)
})
