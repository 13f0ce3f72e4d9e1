import t from 'tap'
import { explainLesson, listLessons, setStyle, showStyle } from '../../harness/knowledge/lesson-operations.ts'
import { STYLES } from '../../harness/knowledge/lessons.ts'
import { fetchPage } from '../../harness/knowledge/live.ts'
import { searchKnowledge } from '../../harness/knowledge/search.ts'
import { investigateOperation } from '../../harness/runs/operations.ts'
import { isaiah, temporaryHome } from '../support/home.ts'
import { scriptedModel } from '../support/scripted-model.ts'
import { testService, viewer } from '../support/service.ts'
import { localServer, seededDemo } from './support.ts'

const PAGE = `<html><body><nav>Sign in</nav><main><h1>Messages</h1><h2>Bodies</h2><p>A body is stored apart.</p>
  <h2>Sessions</h2><p>A session groups the descendants of a primary request.</p></main></body></html>`
const html = (response, text = PAGE) => response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' }).end(text)
const documentedAt = ({ url }) => ({ knowledge: { documentationUrl: `${url}/DocBook.UI.Page.cls` } })

t.test('every topic, cause and code has a lesson whose facts are the same in every style', async t => {
  const { call } = await testService(t)
  const listed = await call(listLessons, {})
  t.same(listed.filter(each => each.kind === 'topic').map(each => each.topic), ['delivery', 'production', 'session', 'status', 'replay', 'recovery'])
  for (const { topic, kind } of listed) {
    const lessons = await Promise.all(STYLES.map(style => call(explainLesson, { topic, style })))
    t.ok(lessons[0].kind === kind && lessons[0].sections.every(({ points }) => points.length > 0 && !points.includes('')), topic)
    t.equal(new Set(lessons.map(({ title, sections }) => JSON.stringify([title, sections]))).size, 1)
    t.equal(new Set(lessons.map(lesson => lesson.opening)).size, STYLES.length)
  }
})

t.test('a style is stored for one person', async t => {
  const { call } = await testService(t)
  await call(setStyle, { style: 'focus' }, viewer)
  t.match(await call(explainLesson, { topic: 'Delivery' }, viewer), { style: 'focus', example: null, exercise: null })
  t.equal((await call(showStyle, {})).style, 'coach')
  const home = temporaryHome()
  t.equal((await isaiah(home, ['teach', 'companion'])).code, 0)
  t.equal((await isaiah(home, ['explain', '--topic', 'status', '--json'])).json.style, 'companion')
  t.match(await isaiah(home, ['teach', 'bossy']), { code: 2, stderr: /coach, focus, companion/ })
})

t.test('an unknown topic is refused with the nearest ones, and is not repeated', async t => {
  const { call } = await testService(t)
  const { name, message } = await call(explainLesson, { topic: 'expired certificate for Synthetica' }).catch(error => error)
  t.match({ name, message }, { name: 'InputError', message: /Nearest to those words: credentials_refused/ })
  t.notMatch(message, 'Synthetica')
})

t.test('with a run, a lesson uses that run\'s own records, masked for a caller who has not asked to see them', async t => {
  const { call } = await testService(t, { demo: await seededDemo(t) })
  const runOf = async id => (await call(investigateOperation, { id })).run.runId
  const pointsOf = async (runId, topic, options?) => (await call(explainLesson, { runId, topic }, viewer, options)).run.points.join('\n')
  const [r17, r29, lookup] = [await runOf('R17'), await runOf('R29'), await runOf('ORD4471')]
  t.match(await pointsOf(r17, 'delivery'), /Express: not-sent/)
  t.match(await pointsOf(r17, 'production'), /OrderRouter: process/)
  t.match(await pointsOf(r17, 'session'), /from OrderIntake to OrderRouter, and gives the session its number/)
  t.match(await pointsOf(r17, 'replay'), /“PRIORITY” to “P1”/)
  t.match(await pointsOf(r29, 'status'), /At Express it is error/)
  t.match(await pointsOf(r29, 'recovery'), /Resend \(no\)/)
  t.match(await pointsOf(r29, 'rule_mismatch'), /rule this cause out/)
  t.match(await pointsOf(r29, '503'), /Express logged HTTP 503/)
  t.equal((await call(explainLesson, { runId: r29 })).topic, 'downstream_fallback')
  t.notMatch(await pointsOf(lookup, 'lookup_miss'), '‹')
  t.match(await pointsOf(lookup, 'lookup_miss', {}), '“‹')
})

t.test('--live fetches only the registered page, the model explains its excerpts, and later lessons use it offline', async t => {
  const server = await localServer(t, (_request, response) => html(response))
  const model = scriptedModel(['It groups related messages [1].'])
  const { call, service } = await testService(t, { config: documentedAt(server), model })
  t.same([(await call(explainLesson, { topic: 'session' })).reading, server.requests], [[], []])
  const source = `${server.url}/DocBook.UI.Page.cls?KEY=EMONITOR_concepts_msgs`
  const { live } = await call(explainLesson, { topic: 'session', live: true })
  t.match(live, { source, excerpts: { length: 1, 0: { heading: 'Sessions' } }, model: 'scripted', explanation: 'It groups related messages [1].' })
  t.match(model.requests, [{ tools: undefined, messages: [{}, { content: /\[1\] A session groups/ }] }])
  t.match((await call(explainLesson, { topic: 'session' })).reading, [{ source, heading: 'Sessions' }])
  t.match((await searchKnowledge(service, 'descendants')).hits, [{ source }])
  await t.rejects(call(explainLesson, { topic: 'job_hung', live: true }), /No page is registered/)
  t.same(server.requests.map(each => each.url), ['/DocBook.UI.Page.cls?KEY=EMONITOR_concepts_msgs'])
})

t.test('a fetch is bounded, and a redirect elsewhere is not followed', async t => {
  const elsewhere = await localServer(t, (_request, response) => html(response))
  const redirect = location => response => response.writeHead(302, { location }).end()
  const answers = {
    '/away?KEY=A': redirect(`${elsewhere.url}/away?KEY=A`),
    '/other?KEY=A': redirect('/login'),
    '/loop?KEY=A': redirect('/loop?KEY=A'),
    '/same?KEY=A': redirect('/same?ADJUST=1&KEY=A'),
    '/same?ADJUST=1&KEY=A': html,
    '/huge?KEY=A': response => html(response, 'x'.repeat(3000)),
    '/pdf?KEY=A': response => response.writeHead(200, { 'content-type': 'application/pdf' }).end(),
    '/gone?KEY=A': response => response.writeHead(404).end(),
    '/slow?KEY=A': response => response.writeHead(200, { 'content-type': 'text/html' }).write('<p>')
  }
  const server = await localServer(t, ({ url }, response) => answers[url](response))
  const fetched = (path, timeoutMs = 60_000) => fetchPage(new URL(`${server.url}/${path}?KEY=A`), new AbortController().signal, { timeoutMs, bytesMax: 2000 })
  t.equal(await fetched('same'), PAGE)
  const refusals = { away: /elsewhere/, other: /elsewhere/, loop: /loop\.$/, huge: /larger than/, pdf: /not a web page/, gone: /HTTP 404/ }
  for (const [path, message] of Object.entries(refusals)) await t.rejects(fetched(path), { code: 'page_refused', message })
  await t.rejects(fetched('slow', 100), { code: 'page_refused', message: /within 0.1 s/ })
  t.same(elsewhere.requests, [])
})

t.test('when the page is no good, the lesson still comes and the earlier copy stays', async t => {
  const pages = [PAGE, '<h1>Proxy</h1><p>Please sign in.</p>']
  const home = temporaryHome(documentedAt(await localServer(t, (_request, response) => html(response, pages.shift()))))
  t.match(await isaiah(home, ['explain', '--topic', 'session', '--live']), { code: 0, stdout: /\[1\] Sessions: A session groups/ })
  const { code, json } = await isaiah(home, ['explain', '--topic', 'session', '--live', '--json'])
  t.match({ code, ...json }, { code: 1, sections: [{ heading: 'Facts' }], liveProblem: /says nothing about session/, reading: [{ heading: 'Sessions' }] })
})
