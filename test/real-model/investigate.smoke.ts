import t from 'tap'
import { deployOrders } from '../../fixtures/demo/orders.ts'
import { virtualClock } from '../../fixtures/sandbox/clock.ts'
import { startSandbox } from '../../fixtures/sandbox/sandbox.ts'
import { isaiah } from '../support/home.ts'
import { seededHome } from './home.ts'

const MODEL = 'isaiah-small'

async function verified (t, home, words, finding) {
  const { code, json: run } = await isaiah(home, ['investigate', ...words, '--model', MODEL, '--json'])
  t.match({ code, ...run }, { code: 0, investigator: 'agent', model: { name: MODEL }, verdict: 'verified', finding })
  t.ok(run.usage.modelRequests > 0 && run.usage.promptTokens > 0)
}

t.test('the small model explains both misdeliveries', async t => {
  const home = seededHome()
  await verified(t, home, ['R17', '--demo'], { cause: 'rule_mismatch', proposal: { from: 'PRIORITY', to: 'P1' } })
  await verified(t, home, ['R29', '--demo'], { cause: 'downstream_fallback', subject: { item: 'Express' } })
})

t.test('and the same faults under other names and values', async t => {
  const sandbox = await startSandbox({ clock: virtualClock(Date.now() - 3_600_000) })
  t.teardown(() => sandbox.stop())
  const orders = await deployOrders(sandbox, {
    namespace: 'BLOOD',
    classPrefix: 'Bank.Units',
    service: 'Ward Requests',
    router: 'Dispatch',
    express: 'Courier',
    standard: 'Van',
    idField: 'Ref',
    priorityField: 'Urgency',
    urgent: 'STAT',
    routine: 'ROUTINE',
    wrongPredicate: 'ASAP',
    mismatchId: 'U-904',
    fallbackId: 'U-871'
  })
  await orders.seed()
  const home = seededHome({ connections: { bank: orders.connection } })
  await verified(t, home, ['U-904'], { cause: 'rule_mismatch', proposal: { from: 'ASAP', to: 'STAT' } })
  await verified(t, home, ['U-871'], { cause: 'downstream_fallback', subject: { item: 'Courier' } })
})
