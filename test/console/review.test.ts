import t from 'tap'
import { listExpectationsOperation, listInterfacesOperation } from '../../harness/triage/watch-operations.ts'
import { needsBrowser } from '../support/browser.ts'
import { consoleOn, demoOf, erp } from './rig.ts'

t.test('SO-1003 arrives in the inbox, and is delivered with the reviewer\'s date', needsBrowser, async t => {
  const shop = await erp(t)
  const { page, press, follow, region, sees, withDemoKey, accessible } = await consoleOn(t, { demo: demoOf('demo-erp', shop) }, { watching: true })
  const held = () => shop.erp.arrivals('SO-1003').filter(({ outcome }) => outcome === 'held').map(({ text }) => JSON.parse(text).ShipDate)
  await sees('Nothing is open')
  await press('Quick demo')
  await sees('Waits for approval', region('Incidents').getByRole('link', { name: /SO-1003/ }))
  await accessible('the inbox')
  await page.getByLabel('Search incidents').fill('SO-1003')
  await region('Incidents').getByText('1 incident', { exact: true }).waitFor()
  await follow(/SO-1003/)

  t.equal(await page.getByLabel('ShipDate').inputValue(), '2026-11-21')
  await page.getByRole('button', { name: 'Approve', exact: true }).waitFor()
  await page.getByLabel('ShipDate').fill('2026-11-23')
  await press('Approve with my changes')
  await sees('needs a note', page.getByRole('alert'))
  await accessible('the review')
  await page.getByLabel(/^Note/).fill('The customer moved it to Monday')
  await press('Approve with my changes')
  await sees('Resend 1 message', page.getByRole('dialog'))
  t.match(await page.getByRole('dialog').innerText(), /SO-1003.*21\/11\/2026.*2026-11-23/s)
  await accessible('the confirmation')
  t.same(held(), [], 'nothing is sent before the key')
  await withDemoKey('Resend 1 message')
  await sees('Delivered', region('1 message').locator('.badge'))
  t.same(held(), ['2026-11-23'])

  await follow('Trace')
  await sees('Approved with changes', region('Messages'))
  t.match(await region('Messages').innerText(), /Run.*Review.*Approved with changes.*\d+ resend/s)
})

t.test('expectations, limits, outages and contacts are edited on the map', needsBrowser, async t => {
  const { page, call, press, follow, region, sees, accessible } = await consoleOn(t, { demo: demoOf('demo-erp', await erp(t)) })
  await follow('Production map')
  await follow(/^To_Warehouse/)
  await sees('EnsLib.REST.GenericOperation', page.getByRole('dialog'))
  await press('Close')
  await page.locator('dialog').waitFor({ state: 'detached' })

  const form = async title => { await page.locator('summary', { hasText: title }).click(); return page.locator('details', { hasText: title }) }
  const expectation = await form('Add an expectation')
  await expectation.getByLabel('Name').fill('Stock arrives')
  await expectation.getByLabel('When').fill('Document.Sku = (')
  await expectation.getByLabel('Should reach').selectOption('To_Warehouse')
  await press('Add the expectation')
  await expectation.getByRole('alert').waitFor()
  await expectation.getByLabel('When').fill('Document.Sku != ""')
  await press('Add the expectation')
  await sees('Stock arrives', region('Expectations'))

  const limit = await form('Add a limit')
  await limit.getByLabel('Item').selectOption('To_ERP')
  await limit.getByLabel('Queued at most').fill('10')
  await press('Add the limit')
  await sees('queued at most 10 min')
  const outage = await form('Plan an outage')
  await outage.getByLabel('Item').selectOption('To_ERP')
  await outage.getByLabel('Begins').fill('2031-03-01T22:00')
  await outage.getByLabel('Ends').fill('2031-03-02T02:00')
  await press('Plan the outage')
  await page.getByRole('cell', { name: 'Planned outage' }).waitFor()
  const contact = await form('Add a contact')
  await contact.getByLabel('Item').selectOption('To_ERP')
  await contact.getByLabel('A person or a team').fill('ERP desk')
  await contact.getByLabel('Email').fill('erp@example.org')
  await press('Add the contact')
  await sees('ERP desk; erp@example.org')
  await accessible('the map')
  t.match(await call(listInterfacesOperation, {}), [
    { item: 'To_ERP', limits: [{ queueAgeSeconds: 600 }], outages: [{ from: '2031-03-01T22:00:00.000Z' }], contacts: [{ name: 'ERP desk' }] }
  ])

  await press('Remove Stock arrives')
  await page.getByText('Stock arrives').waitFor({ state: 'detached' })
  t.notOk((await call(listExpectationsOperation, {})).some(({ name }) => name === 'Stock arrives'))
})
