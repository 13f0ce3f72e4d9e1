// This machine's clock is set, while the server's runs on.
import t from 'tap'
import { movement } from '../../fixtures/demo/erp.ts'
import { refusal } from '../../fixtures/demo/erp-systems.ts'
import { openSite } from '../plans/site.ts'
import { site } from '../sandbox/site.ts'
import { erpRig, heldAt, rigOver } from '../triage/rig.ts'

const YEAR_MS = 365 * 86_400_000
const JUMPS = { forward: YEAR_MS, back: -YEAR_MS }

function jump ({ clock }, byMs) {
  const { now } = clock
  clock.now = () => now() + byMs
}

for (const [way, byMs] of Object.entries(JUMPS)) {
  t.test(`after a jump ${way}, watching finds new failures and old headers that change, each once`, async t => {
    const built = await site(t)
    const rig = rigOver(t, built.sandbox, { server: built.sandbox.server('SITE') })
    await built.send('M1')
    await rig.run(10, 5)
    jump(rig.service, byMs)
    built.namespace.suspend(built.headers().find(row => row.TargetConfigName === 'Lab').ID)
    built.lab.behave({ kind: 'refuse', code: 'AE', text: 'Unknown patient' })
    await built.send('M2')
    await rig.run(140, 35)
    t.same((await rig.incidents()).map(({ kind, count }) => [kind, count]), [['suspended', 1], ['suspended', 1]])
  })

  t.test(`a resend that was waiting through a jump ${way} and its correction arrives once`, async t => {
    const rig = await erpRig(t)
    rig.warehouse.behave(refusal(503, {}))
    rig.send(movement('S-100'))
    await rig.run(2)
    rig.warehouse.behave({ kind: 'accept' })
    for (const each of [byMs, -byMs]) {
      jump(rig.service, each)
      await rig.run(30, 10)
    }
    t.equal(heldAt(rig.warehouse, 'S-100').length, 1)
    t.match(await rig.incidents(), [{ states: { delivered: 1 } }])
  })

  t.test(`a jump ${way} ends an approval, and nothing is sent`, async t => {
    const site = await openSite(t)
    const approved = await site.approve(await site.plan({ kind: 'resend', headers: [(await site.lose('A1')).headerId] }))
    jump(site.service, byMs)
    await t.rejects(site.apply(approved), { code: 'approval_expired' })
    t.equal(site.held('A1'), 0)
  })
}
