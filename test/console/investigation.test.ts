import t from 'tap'
import { operatorSet } from '../../harness/access/operations.ts'
import { needsBrowser } from '../support/browser.ts'
import { scriptedModel, silence } from '../support/scripted-model.ts'
import { consoleOn, demoOf, orders, pageOn } from './rig.ts'

const shop = await orders(t)
const demo = demoOf('demo-orders', shop)
const finding = cause => ['submit_finding', { cause }]

t.test('R29, by a ticket\'s words and the keyboard, ends in review with no change offered', needsBrowser, async t => {
  const { page, follow, press, region, sees, investigate, accessible, closeDrawer } =
    await consoleOn(t, { demo })
  await accessible('the first page')
  await investigate('Customer says order R29 came by the slow van')
  await sees('Delivered by a fallback', region('Answer'))
  await sees('Left for review', region('Answer'))
  t.equal(await page.getByRole('link', { name: 'Replay the change' }).count(), 0)
  t.notMatch(page.url(), /R29/, 'no id is in the address')

  await page.getByRole('link', { name: 'Trace', exact: true }).press('Enter')
  const failed = page.getByRole('link', { name: /error from OrderRouter to Express/ })
  await failed.press('Enter')
  await sees('503', page.getByRole('dialog'))
  await accessible('a message')
  await closeDrawer()
  await t.resolves(failed.and(page.locator(':focus')).waitFor(), 'closing gives the keyboard its place back')

  await follow('Lesson')
  await sees('In this run')
  await follow('Inbox')
  await sees('Delivered by a fallback', region('Incidents').locator('.group'))

  await follow('Learning')
  await region('Proposals').getByRole('link').first().click()
  await sees('Not measured')
  await sees('+name:')
  await accessible('a proposal')
  await press('Accept')
  await sees('accepted by owner')
})

t.test('a reload in mid-run finds the run, and a rejected attempt stays beside the verified one', needsBrowser, async t => {
  const gate = Promise.withResolvers()
  const model = scriptedModel([finding('no_rule_applied'), () => gate.promise])
  const { page, region, sees, investigate, accessible } = await consoleOn(t, { demo, model })
  await investigate('R17')
  await sees('Rejected', region('What the verifier found'))
  await page.reload()
  await sees('The agent is investigating, with scripted', region('Progress'))
  await sees('2 of 12', region('Progress'))
  await accessible('a run under way')
  gate.resolve(finding('rule_mismatch'))
  await sees('Answered by the agent, with scripted', region('Answer'))
  t.match(await region('What the model said').allInnerTexts(), [/Attempt 2 of 2.*Rule condition is wrong/s, /Attempt 1 of 2.*No rule applied/s])
  t.match(await region('What the verifier found').allInnerTexts(), [/Verified/, /Rejected/])
})

t.test('a run can be cancelled, and asked again of checks', needsBrowser, async t => {
  const { press, region, sees, investigate } = await consoleOn(t, { demo, model: scriptedModel([silence]) })
  await investigate('R17')
  await press('Cancel the run')
  await sees('The run was cancelled', region('Answer'))
  await press('Use checks')
  await sees('Rule condition is wrong', region('Answer'))
  t.match(await region('Answer').innerText(), /Answered by checks/)
})

t.test('a viewer signs in by name, is offered no write, and is refused one by the service', needsBrowser, async t => {
  const { call, address } = await consoleOn(t, { demo })
  const passphrase = 'a long enough passphrase'
  await call(operatorSet, { name: 'lead', role: 'approver', passphrase })
  await call(operatorSet, { name: 'night', role: 'viewer', passphrase, approver: { name: 'lead', passphrase } })
  const { page, press, follow, sees, investigate, accessible } = await pageOn(t, { url: address.url })
  await page.getByLabel('Operator').fill('night')
  await page.getByLabel('Passphrase').fill('the wrong one')
  await press('Sign in')
  await page.getByRole('alert').waitFor()
  await accessible('signing in')
  await page.getByLabel('Passphrase').fill(passphrase)
  await press('Sign in')
  await investigate('R17')
  await follow('Replay the change')
  await sees('An approver can seal it')
  const runId = /run=([\w-]+)/.exec(page.url())[1]
  const response = await page.request.post(`${address.url}/api/plans/create`, { data: { runId } })
  t.same([response.status(), (await response.json()).error.code], [403, 'forbidden'])
  await press('Sign out')
  await page.getByLabel('Passphrase').waitFor()
})
