import { deployErp } from '../../fixtures/demo/erp.ts'
import { virtualClock } from '../../fixtures/sandbox/clock.ts'
import { startSandbox } from '../../fixtures/sandbox/sandbox.ts'
import { issueDemoKey } from '../../harness/access/keys.ts'
import { invoke, type Operation } from '../../harness/operation.ts'
import { openService } from '../../harness/service.ts'
import { incidentOperations } from '../../harness/triage/operations.ts'
import { watchOperations } from '../../harness/triage/watch-operations.ts'
import { poll } from '../../harness/triage/watch/poll.ts'
import { watchStatus } from '../../harness/triage/watch/status.ts'
import { startDueWork } from '../../harness/triage/work.ts'
import { temporaryHome } from '../support/home.ts'
import { approver } from '../support/service.ts'

const OPERATIONS: Operation[] = [...incidentOperations, ...watchOperations]

export const newSandbox = () => startSandbox({ clock: virtualClock('2026-11-20T08:00:00Z') })

/** The demo's ERP under a service. `policy` and `watch` are laid over the demo's, and other settings replace its own. */
export async function erpRig (t, { policy = {}, watch = {}, config, model, name, ...settings } = {} as any) {
  const sandbox = await newSandbox()
  t.teardown(() => sandbox.stop())
  const erp = await deployErp(sandbox)
  const connection = {
    ...erp.connection, policy: { ...erp.connection.policy, ...policy }, watch: { ...erp.connection.watch, ...watch }, ...settings
  }
  return Object.assign(rigOver(t, sandbox, connection, { config, model, name }), erp)
}

/** A service that watches one production and keeps the sandbox's virtual time. */
export function rigOver (t, sandbox, connection, { config = undefined, model = false as any, name = 'demo-site' } = {}) {
  const home = temporaryHome(config)
  let passing = Promise.resolve()
  const pass = (ms: number) => (passing = passing.then(() => sandbox.advance(ms)))
  const clock = { now: () => sandbox.clock.now(), sleep: pass }
  const open = () => openService({ home, clock, model, logLevel: 'silent', demo: { connections: { [name]: connection }, examples: [], play: async () => [] } })
  const call = (called: string, input = {}, caller: any = approver, options = { reveal: true }): Promise<any> =>
    invoke(rig.service, caller, OPERATIONS.find(operation => operation.name === called)!, input, options)
  const rig = {
    sandbox,
    home,
    service: open(),
    call,
    async restart () {
      await rig.service.close()
      rig.service = open()
    },
    /** Lets that much time pass, doing all the work that falls due. */
    async run (seconds: number, stepSeconds = 2) {
      for (const untilMs = clock.now() + seconds * 1000; clock.now() < untilMs;) {
        await pass(stepSeconds * 1000)
        for (let turn = 0; turn < 3; turn++) await Promise.all(startDueWork(rig.service))
      }
    },
    async poll () {
      await poll(rig.service, name, rig.service.config.connections[name]!, rig.service.closing)
      return watchStatus(rig.service)[0]!.load
    },
    /** Oldest first, in full. */
    async incidents (filter = {}) {
      const { incidents } = await call('incidents.list', { limit: 500, ...filter })
      return await Promise.all(incidents.toReversed().map(({ incidentId }) => call('incidents.show', { incidentId })))
    },
    incidentOf: async (query: string) => (await rig.incidents({ query })).at(-1),
    async approve (incidentId: string, draft = {}) {
      const { planId } = await call('incidents.prepare', { incidentId, ...draft })
      return await call('incidents.approve', { incidentId, planId, key: issueDemoKey(rig.service, planId).key, wait: true })
    }
  }
  t.teardown(() => rig.service.close())
  return rig
}

/** What a destination holds, by its own records. */
export const heldAt = (destination, id?: string) => destination.arrivals(id).filter(({ outcome }) => outcome === 'held')
