import { execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import axe from 'axe-core'
import { chromium } from 'playwright-core'
import { signInToken } from '../../harness/access/sign-in.ts'
import { buildApp } from '../../harness/edges/http/app.ts'
import { root } from './home.ts'

const onPath = name => (process.env.PATH ?? '').split(delimiter).map(folder => join(folder, name))
const executablePath = [
  process.env.CHROMIUM,
  ...['chromium', 'chromium-browser', 'google-chrome'].flatMap(onPath),
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  'C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe'
].find(file => file && existsSync(file))

/** Options for `t.test`. In CI a missing browser is a failure. */
export const needsBrowser = { skip: !executablePath && !process.env.CI && 'no Chromium was found; set CHROMIUM to its path', timeout: 400_000 }

let built = false

/** Serves a service of this process on a free port. */
export async function listening (t, service) {
  const app = await buildApp(service)
  t.teardown(() => app.close())
  return { url: await app.listen({ host: '127.0.0.1', port: 0 }), token: signInToken(service.home) }
}

/**
 * A page of the console, signed in when there is a `token`. `faults` gathers uncaught errors, breaches of the content security
 * policy, dialogs and requests to other hosts.
 */
export async function openConsole (t, { url, token }, { width = 1440, height = 900, ...options } = {}) {
  if (!built) execFileSync(process.execPath, [join(root, 'scripts', 'build-web.js')], { env: { ...process.env, NODE_OPTIONS: '' } })
  built = true
  const browser = await chromium.launch({ executablePath })
  t.teardown(() => browser.close())
  const page = await browser.newPage({ viewport: { width, height }, locale: 'en-GB', timezoneId: 'UTC', reducedMotion: 'reduce', ...options })
  page.setDefaultTimeout(Number(process.env.BROWSER_TIMEOUT_MS ?? 90_000))
  const faults = []
  page.on('pageerror', error => faults.push(error.stack))
  page.on('console', message => { if (/Content Security Policy/i.test(message.text())) faults.push(message.text()) })
  page.on('dialog', dialog => { faults.push(`dialog: ${dialog.message()}`); dialog.dismiss() })
  page.on('request', request => { if (!request.url().startsWith(url) && !request.url().startsWith('blob:')) faults.push(request.url()) })
  await page.goto(token ? `${url}/#token=${token}` : url)
  await page.locator(token ? '.frame' : '.door form').waitFor()
  return { page, faults, visit: address => page.goto(`${url}/#/${address}`) }
}

/** Serious and critical axe violations, and sideways scrolling, on the page as it stands. */
export async function violations (page) {
  if (!await page.evaluate('"axe" in window')) await page.evaluate(axe.source)
  const found = await page.evaluate('axe.run({ resultTypes: ["violations"] }).then(result => result.violations)')
  const overflows = await page.evaluate('document.documentElement.scrollWidth > innerWidth')
  return found.filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(node => `${id}: ${node.html.slice(0, 160)}`))
    .concat(overflows ? ['the page scrolls sideways'] : [])
}
