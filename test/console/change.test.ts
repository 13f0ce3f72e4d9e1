import t from 'tap'
import { operatorSet } from '../../harness/access/operations.ts'
import { runDoctor } from '../../harness/doctor/doctor.ts'
import { createOperation, showOperation } from '../../harness/plans/operations.ts'
import { needsBrowser } from '../support/browser.ts'
import { isaiah } from '../support/home.ts'
import { consoleOn, demoOf, orders } from './rig.ts'

t.test('R17, from the first page through its fix to the rollback', needsBrowser, async t => {
  const shop = await orders(t)
  const { page, press, follow, region, sees, withDemoKey, accessible, closeDrawer } =
    await consoleOn(t, { demo: demoOf('demo-orders', shop) })
  const deployed = () => /Priority=&quot;(\w+)/.exec(shop.namespace.document(`${shop.ruleName}.cls`))[1]
  await sees('No model is configured, so checks answer')
  await press(/^R17/)
  await sees('Rule condition is wrong', region('Answer'))
  t.match(await region('Answer').innerText(), /Verified.*Answered by checks.*Change “PRIORITY” to “P1”.*Not sent.*Only after the fix/s)
  await accessible('the answer')

  await region('What the verifier found').getByRole('link', { name: /^Rule log/ }).first().click()
  await sees('send:Standard', page.getByRole('dialog'))
  await closeDrawer()
  await follow('Trace')
  t.match(await region('Rule at OrderRouter').innerText(), /Document.Priority="PRIORITY".*Document.Priority is P1.*otherwise.*Sends to Standard/s)
  t.match(await region('Route').innerText(), /Expected.*Express.*Not routed there.*Taken.*Standard.*Received/s)
  await accessible('the trace')

  await follow('Replay the change')
  await sees('as intended', region('Replay'))
  await page.getByLabel('The new value').fill('P9')
  await t.resolves(page.getByRole('button', { name: 'Seal the plan' }).waitFor({ state: 'detached' }), 'an edit is replayed before it is sealed')
  await press('Replay')
  await sees('and not to Express as intended')
  await page.getByLabel('The new value').fill('P1')
  await press('Replay')
  await sees(', as intended')
  await accessible('the candidate')
  await press('Seal the plan')

  await sees('Waits for approval')
  t.match(await page.getByRole('group', { name: /What changes/ }).innerText(), /^-.*PRIORITY.*\s+\+.*P1/m)
  t.equal(await page.getByLabel('One-time key').getAttribute('type'), 'password')
  await page.getByLabel('One-time key').fill('not-a-key')
  await press('Approve')
  await page.getByRole('alert').waitFor()
  await accessible('the approval')
  await page.getByLabel('One-time key').clear()
  await withDemoKey('Approve')
  t.match(await page.getByRole('timer').innerText(), /^[0-5]:\d\d$/)
  t.equal(deployed(), 'PRIORITY', 'approving changes nothing')

  const [toExpress, toStandard] = [shop.express.arrivals().length, shop.standard.arrivals().length]
  await press(/^Apply to/)
  await sees('Applied, verified')
  t.same([deployed(), shop.express.arrivals().length > toExpress], ['P1', true])

  await press('Plan the rollback')
  await page.getByRole('heading', { name: 'Rollback', exact: true }).waitFor()
  await withDemoKey('Approve')
  await press(/^Apply to/)
  await sees('Applied, verified')
  t.same([deployed(), shop.standard.arrivals().length > toStandard], ['PRIORITY', true])
  await follow('Changes')
  await sees('Rolled back')
  await accessible('the list of changes')
})

t.test('outside the demo, a rule\'s source is edited and approved with a key issued against a passphrase', needsBrowser, async t => {
  const shop = await orders(t)
  const { page, call, press, follow, visit, sees, accessible } = await consoleOn(t, { config: { connections: { shop: shop.connection } } })
  const passphrase = 'a long enough passphrase'
  await call(operatorSet, { name: 'lead', role: 'approver', passphrase })
  await visit('map/shop?item=OrderRouter')
  await follow('Edit the rule')
  await press(/^Load the deployed source/)
  await page.waitForFunction(() => document.querySelector('textarea').value !== '')
  const source = page.getByRole('textbox', { name: 'Source' })
  await source.fill((await source.inputValue()).replace('PRIORITY', 'P1'))
  await press('Replay')
  await press('Seal the plan')
  await sees('shop is read-only until')
  t.equal(await page.getByLabel('One-time key').count(), 0, 'no key is asked for while it could not be spent')
  await call(runDoctor, { connection: 'shop' })
  await page.getByLabel('Operator').fill('lead')
  t.equal(await page.getByRole('button', { name: 'Get a demo key' }).count(), 0)
  await page.getByText('Or issue a key here').click()
  await page.getByLabel('Your passphrase').fill(passphrase)
  await page.keyboard.press('Enter')
  await page.waitForFunction(() => document.querySelector('input[type=password]').value !== '')
  await accessible('the approval')
  await press('Approve')
  await press('Apply to shop')
  await sees('Plan the rollback')
  t.notMatch(shop.namespace.document(`${shop.ruleName}.cls`), 'PRIORITY')
})

t.test('a risky resend needs its box ticked, and a proof saved from the page verifies', needsBrowser, async t => {
  const shop = await orders(t)
  const { page, call, home, press, visit, region, sees, withDemoKey } = await consoleOn(t, { demo: demoOf('demo-orders', shop) })
  await press(/^R17/)
  await sees('Rule condition is wrong', region('Answer'))
  const [saved] = await Promise.all([page.waitForEvent('download'), press('Save proof')])
  t.match((await isaiah(home, ['verify', await saved.path(), '--json'])).json, { verdict: 'verified' })

  const [{ ID }] = shop.namespace.rows('SELECT max(ID) AS ID FROM "Ens.MessageHeader" WHERE Type = 1 AND TargetConfigName = ?', 'Standard')
  const { planId } = await call(createOperation, { change: { kind: 'resend', headers: [ID] } })
  await visit(`changes/${planId}`)
  await sees('I accept the risk: duplicate.')
  await withDemoKey('Approve')
  t.equal((await call(showOperation, { planId })).status, 'planned')
  for (const box of await page.getByRole('checkbox', { name: /^I accept the risk/ }).all()) await box.check()
  await press('Approve')
  await page.getByRole('timer').waitFor()
  t.ok((await call(showOperation, { planId })).approval.accepted.includes('duplicate'))
})
