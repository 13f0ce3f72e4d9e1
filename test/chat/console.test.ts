import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { investigateOperation } from '../../harness/runs/operations.ts'
import { listening, needsBrowser, openConsole, violations } from '../support/browser.ts'
import { root } from '../support/home.ts'
import { testService } from '../support/service.ts'
import { fakeOllama, until, writeSite } from './site.ts'

delete process.env.OLLAMA_HOST

/** The files of the manual's first agent, as they stand on the page. */
function documentedFiles () {
  const page = readFileSync(join(root, 'docs', 'agents.md'), 'utf8')
  return Object.fromEntries([...page.matchAll(/^`agents\/(\S+)`\n\n```\w+\n([^]*?)^```/gm)].map(([, name, text]) => [name, text]))
}

t.test('an agent written from the manual works in the browser', needsBrowser, async t => {
  let released = false
  const ollama = await fakeOllama(t, async ({ messages }, say, response) => {
    const last = messages.at(-1)
    if (last.content.startsWith('Who do I call')) return say(['who_is_on_call', { system: 'lab' }])
    if (last.content.startsWith('Load')) return say(['load_skill', { name: 'as-table' }])
    if (last.tool_name === 'load_skill') return say('It is on.')
    say('Call them.\n\n')
    await until(() => response.destroyed || (released && last.role === 'tool'))
    say(`| Team |\n| --- |\n| ${last.content} |\n\n\`\`\`\ndial 4100\n\`\`\`\n<img src=x onerror=alert(1)>`)
  })
  const { service, home } = await testService(t, { model: 'first', config: { model: { url: ollama.url, local: true } } })
  const { page, faults, visit } = await openConsole(t, await listening(t, service))
  const log = page.getByRole('log')
  const box = page.getByLabel('Message')
  const skill = checked => page.getByRole('switch', { name: 'as-table', checked })
  await visit('chat')
  writeSite(home, { ...documentedFiles(), 'broken.md': '---\ntools: [nothing]\n---' })
  await page.getByText(/broken.md: description: it is missing/).waitFor()
  await page.getByRole('combobox', { name: 'Agent' }).selectOption('on-call')
  await page.getByRole('combobox', { name: 'Model' }).selectOption('second:8b')
  await page.getByText('rota/who_is_on_call').waitFor()
  await skill(false).waitFor()
  t.strictSame(await violations(page), [])

  await page.getByRole('button', { name: 'Who do I call about the lab system?' }).click()
  await log.getByText('Call them.').waitFor()
  t.equal(await log.getByRole('table').count(), 0, 'the reply is shown as it is written')
  released = true
  await log.getByRole('cell', { name: 'Pathology IT, extension 4100' }).waitFor()
  await log.getByText(/2 requests · 1 tool call · 60 tokens in, 10 out/).waitFor()
  t.equal(await log.getByRole('group', { name: 'Code' }).innerText(), 'dial 4100')
  t.equal(await log.getByText('Not verified').count(), 1)
  await log.locator('summary', { hasText: 'who_is_on_call' }).click()
  t.match(await log.getByRole('group', { name: 'Arguments' }).innerText(), /"system": "lab"/)

  await box.fill('Load the')
  await box.press('Shift+Enter')
  await box.pressSequentially('skill')
  await box.press('Enter')
  await log.getByText(/tokens in/).nth(1).waitFor()
  await skill(true).waitFor()
  t.equal(ollama.requests[2].messages.at(-1).content, 'Load the\nskill')
  await page.reload()
  await skill(true).click()
  await skill(false).waitFor()

  await box.fill('Go on for ever')
  await box.press('Enter')
  await log.getByText('Call them.').nth(1).waitFor()
  await page.reload()
  await page.getByRole('button', { name: 'Stop' }).click()
  await log.getByText('Stopped.').waitFor()
  await log.getByText('Unfinished').waitFor()
  t.notMatch(ollama.requests.at(-1).messages[0].content, /Markdown table/)
  t.strictSame([...new Set(ollama.requests.map(request => request.model))], ['second:8b'])
  await page.setViewportSize({ width: 390, height: 800 })
  t.strictSame(await violations(page), [])

  ollama.close()
  await box.fill('Anyone?')
  await box.press('Enter')
  await page.getByRole('alert').getByText(/did not answer/).waitFor()
  t.equal(await box.inputValue(), 'Anyone?', 'a message that was not sent stays in the box')
  await page.getByRole('button', { name: /^Delete: Who do I call/ }).click()
  await page.getByRole('button', { name: /^Really delete/ }).click()
  await page.getByText('None yet.').waitFor()
  t.strictSame(faults, [])
})

t.test('"Ask about this incident" opens a chat scoped to it', needsBrowser, async t => {
  const ollama = await fakeOllama(t, (_request, say) => say('See the result.'), { capabilities: ['completion'] })
  const { service, call } = await testService(t, { demo: true, model: 'first', config: { model: { url: ollama.url } } })
  const { run } = await call(investigateOperation, { id: 'R17', model: false })
  const { page, faults, visit } = await openConsole(t, await listening(t, service))
  await visit(`runs/${run.runId}`)
  await page.getByRole('link', { name: /^Ask about/ }).click()
  await page.getByRole('button', { name: 'Who else was affected?' }).click()
  await page.getByRole('log').getByText('See the result.').waitFor()
  await page.getByText('This chat can reach no other message.').waitFor()
  t.match(await page.getByRole('log').locator('summary').allInnerTexts(), [/read_verdict[^]*R17/, /others_affected/])
  t.strictSame([...faults, ...await violations(page)], [])
})
