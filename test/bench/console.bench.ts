// How long each view takes to be usable in Chromium, from a fresh load of its address until its content is painted, with many incidents
// in the ledger and one very long session in the sandbox. The baseline is the same view over ten incidents and a session of three hops.
// Usage: node test/bench/console.bench.ts [--small | --incidents N --hops N]
import { parseArgs } from 'node:util'
import { investigateOperation } from '../../harness/runs/operations.ts'
import { createOperation } from '../../harness/plans/operations.ts'
import { CAUSE_IDS } from '../../verifier/types.ts'
import { site } from '../sandbox/site.ts'
import { openConsole } from '../support/browser.ts'
import { served } from '../support/home.ts'
import { testService } from '../support/service.ts'
import { fillIncidents } from './incidents.ts'
import { median } from './measure.ts'

const TARGET_MS = 1000
const { values: options } = parseArgs({ options: { small: { type: 'boolean' }, incidents: { type: 'string' }, hops: { type: 'string' } } })
const ROUNDS = options.small ? 1 : 5
const size = {
  incidents: Number(options.incidents ?? (options.small ? 5000 : 100_000)),
  hops: Number(options.hops ?? (options.small ? 300 : 2000))
}

const [baseline, loaded] = [await measure({ incidents: 10, hops: 3 }), await measure(size)]
console.log(`${size.incidents} incidents, all open and of the last day, and a session of ${size.hops} hops. The median of ${ROUNDS}, in ms.\n`)
console.table(Object.fromEntries(Object.entries(loaded).map(([view, ms]) =>
  [view, { ms, baseline: baseline[view], target: TARGET_MS, met: ms <= TARGET_MS }])))

async function measure ({ incidents, hops }): Promise<Record<string, number>> {
  const teardowns = []
  const t = { teardown: work => teardowns.unshift(work) }
  try {
    const { home, views } = await prepare(t, incidents, hops)
    const address = await served(t, home, ['serve'])
    const { page } = await openConsole(t, address)
    const painted = async selector => {
      await page.waitForFunction(selector => document.querySelector(selector), selector)
      return await page.evaluate(() =>
        new Promise(resolve => globalThis.requestAnimationFrame(() => setTimeout(() => resolve(performance.now())))))
    }
    const figures = {}
    for (const [view, path, selector, act] of views) {
      const times = []
      for (let round = 0; round < ROUNDS; round++) {
        await page.goto('about:blank')
        await page.goto(`${address.url}/#/${path}`, { waitUntil: 'commit' })
        const shown = await painted(selector)
        if (act) {
          const started = await page.evaluate(() => performance.now())
          times.push(await painted(await act(page)) - started)
        } else times.push(shown)
      }
      figures[view] = Math.round(median(times))
    }
    return figures
  } finally {
    for (const work of teardowns) await work()
  }
}

async function prepare (t, incidents, hops) {
  const { sandbox, namespace, headers, send } = await site(t)
  const session = await send('LONG1')
  const toLab = headers().find(row => row.TargetConfigName === 'Lab').ID
  for (let made = headers().length; made < hops; made++) namespace.resend(toLab)
  await sandbox.settle(86_400_000)
  const last = headers().at(-1).ID

  const config = { connections: { site: { server: sandbox.server('SITE'), watch: { enabled: false } } } }
  const { service, call, home } = await testService(t, { config })
  const { run } = await call(investigateOperation, { session })
  const { planId } = await call(createOperation, { change: { kind: 'change-setting', item: 'Lab', setting: 'FailureTimeout', to: '-1' } })
  const incidentId = service.ledger.transaction(() => fillIncidents(service.ledger, incidents))
  const inbox = 'main:has(.figures) .group a'
  const views = [
    ['Inbox', 'inbox', inbox],
    ['Inbox, one cause', `inbox?cause=${CAUSE_IDS[1]}`, inbox],
    ['Inbox, search', 'inbox', inbox, async page => {
      await page.getByLabel('Search incidents').fill('CTRL00000007')
      return 'main:not(:has(.group + .group, .group li + li)) .group a'
    }],
    ['Incident', `inbox/${incidentId}`, '.timeline li'],
    ['Investigations', 'runs', 'td a'],
    ['Investigation', `runs/${run.runId}`, '.answer h2'],
    ['Investigation, trace', `runs/${run.runId}?tab=trace`, '.arrow'],
    ['Investigation, records', `runs/${run.runId}?tab=records`, 'td a'],
    ['Trace, diagram', `trace/site/${session}`, '.arrow'],
    ['Trace, routes and rule', `trace/site/${session}`, '.rule'],
    ['Trace, to its end', `trace/site/${session}`, '.rule', async page => {
      await page.locator('.swimlane').evaluate(lanes => lanes.scrollTo(0, lanes.scrollHeight))
      return `.swimlane a[href$="%3A${last}"]`
    }],
    ['Trace, one message', `trace/site/${session}?record=header:${last}`, 'dialog .facts'],
    ['Production map', 'map', '.node'],
    ['Change', `changes/${planId}`, '.plan-steps'],
    ['Bring your files', 'files', '.empty'],
    ['Learning', 'learning', 'main:has(.lessons) .empty']
  ]
  return { home, views }
}
