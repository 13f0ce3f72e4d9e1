import t from 'tap'
import { deployErp } from '../../fixtures/demo/erp.ts'
import { deployOrders } from '../../fixtures/demo/orders.ts'
import { virtualClock } from '../../fixtures/sandbox/clock.ts'
import { startSandbox } from '../../fixtures/sandbox/sandbox.ts'
import { startBackground } from '../../harness/background.ts'
import { listening, openConsole, violations } from '../support/browser.ts'
import { temporaryHome } from '../support/home.ts'
import { testService } from '../support/service.ts'

// Run by itself, a file would have 30 seconds.
t.setTimeout(600_000)

/** The order production with its history, in real time. Its destinations' own arrivals judge what the console did. */
export async function orders (t) {
  const directory = temporaryHome()
  const past = await startSandbox({ directory, clock: virtualClock(Date.now() - 45 * 60_000) })
  await (await deployOrders(past)).seed()
  await past.stop()
  const sandbox = await startSandbox({ directory })
  t.teardown(() => sandbox.stop())
  return await deployOrders(sandbox)
}

export async function erp (t) {
  const sandbox = await startSandbox()
  t.teardown(() => sandbox.stop())
  return await deployErp(sandbox)
}

export const demoOf = (name, { connection, examples = [], play = async () => [] }) =>
  ({ connections: { [name]: connection }, examples: examples.map(example => ({ ...example, connection: name })), play })

/** A service with a signed-in page on it. */
export async function consoleOn (t, options, { watching = false, ...view } = {}) {
  const { service, call, home } = await testService(t, options)
  if (watching) startBackground(service)
  const address = await listening(t, service)
  return { service, call, home, address, ...await pageOn(t, address, view) }
}

export async function pageOn (t, address, view = {}) {
  const { page, faults, visit } = await openConsole(t, address, view)
  const press = (name, role = 'button') => page.getByRole(role, { name, exact: typeof name === 'string' }).first().click()
  return {
    page,
    faults,
    visit,
    press,
    follow: name => press(name, 'link'),
    region: name => page.getByRole('region', { name, exact: true }),
    sees: (text, within = page) => within.getByText(text).first().waitFor(),
    async investigate (text) {
      await page.getByLabel('An id, a session or a ticket').fill(text)
      await page.keyboard.press('Enter')
    },
    async closeDrawer () {
      await page.keyboard.press('Escape')
      await page.locator('dialog').waitFor({ state: 'detached' })
    },
    async withDemoKey (does) {
      await press('Get a demo key')
      await page.waitForFunction(() => document.querySelector('input[type=password]').value !== '')
      await press(does)
    },
    /** Wide and light, then narrow and dark. */
    async accessible (name) {
      await page.locator('.loading').first().waitFor({ state: 'detached' })
      const wide = await violations(page)
      await Promise.all([page.setViewportSize({ width: 390, height: 844 }), page.emulateMedia({ colorScheme: 'dark' })])
      const narrow = await violations(page)
      await Promise.all([page.setViewportSize({ width: 1440, height: 900 }), page.emulateMedia({ colorScheme: 'light' })])
      t.same({ wide, narrow, faults }, { wide: [], narrow: [], faults: [] }, `${name} is accessible, and met no fault`)
    }
  }
}
