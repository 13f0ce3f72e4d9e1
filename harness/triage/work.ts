import type { Job } from '../background.ts'
import { takeLease } from '../ledger/leases.ts'
import type { Service } from '../service.ts'
import { decideByAgent } from './agent.ts'
import { decideByChecks } from './decide.ts'
import { dispatch } from './dispatch.ts'
import { dueNotices } from './notices.ts'
import { notify } from './notify.ts'
import { rulesOf } from './policy.ts'
import { collectReferrals } from './referrals.ts'
import { changeCase, dueCases, loadCase, membersOf } from './store.ts'
import { poll } from './watch/poll.ts'
import { loadPulse } from './watch/store.ts'

const STAGES = { checks: decideByChecks, agent: decideByAgent, dispatch }
/** A poll that is behind is followed sooner, but never sooner than this, which keeps the load bounded. */
const CATCH_UP_MS = 1000
const FAULT_PAUSE_MS = 30_000
const TURN_MS = 250
const WAIT_MS_MAX = 60_000

export const triageJob: Job = { name: 'triage', everyMs: TURN_MS, run: service => startDueWork(service).forEach(work => service.detach(work)) }

/**
 * Starts whatever is due and not already running, in this process or another. Each line of work has a lease of its own, so a
 * slow model, destination or server holds up only itself.
 */
export function startDueWork (service: Service, names = service.productions.names()): Array<Promise<void>> {
  const { ledger, clock, config } = service
  const started: Array<Promise<void>> = []
  collectReferrals(service)
  for (const [name, connection] of Object.entries(config.connections).filter(([name]) => names.includes(name))) {
    const { triedMs, behind } = loadPulse(ledger, name)
    const everyMs = Math.min(connection.watch.pollSeconds * 1000, behind ? CATCH_UP_MS : Infinity)
    if (connection.watch.enabled && Math.abs(clock.now() - triedMs) >= everyMs) {
      started.push(leased(service, `watch:${name}`, signal => poll(service, name, connection, signal)))
    }
  }
  const lines = Map.groupBy(dueCases(ledger, names), ({ stage, connection, item }) => lineOf(stage, connection, item))
  for (const [line, due] of lines) started.push(leased(service, line, signal => workThrough(service, due, signal)))
  if (dueNotices(ledger, 1).length > 0) started.push(leased(service, 'notify', signal => notify(service, signal)))
  return started
}

/** Sees an approved plan through, itself or by waiting for the service that does. It gives up waiting when a resend is stuck in a queue. */
export async function seeThrough (service: Service, incidentId: string): Promise<void> {
  const { ledger, clock, closing } = service
  for (const untilMs = clock.now() + WAIT_MS_MAX; !closing.aborted; await Promise.allSettled([clock.sleep(TURN_MS, closing)])) {
    const incident = loadCase(ledger, incidentId)
    const line = lineOf(incident.stage, incident.connection, incident.item)
    if ((incident.dueMs ?? Infinity) <= clock.now()) await leased(service, line, signal => workThrough(service, [incident], signal))
    if (membersOf(ledger, incidentId, { state: 'sending', limit: 1 }).length === 0 || clock.now() > untilMs) return
  }
}

const lineOf = (stage: string | null, connection: string, item: string): string =>
  stage === 'dispatch' ? `dispatch:${connection}:${item}` : stage === 'agent' ? 'agent' : `checks:${connection}`

async function workThrough (service: Service, due: ReturnType<typeof dueCases>, signal: AbortSignal): Promise<void> {
  for (const { incidentId, stage, connection: name } of due) {
    const connection = service.config.connections[name]
    if (signal.aborted || !connection || stage === null || loadCase(service.ledger, incidentId).stage !== stage) continue
    await STAGES[stage](service, incidentId, rulesOf(connection), signal).catch((error: unknown) => {
      // It goes to the back of its line, so that it neither blocks the others nor fills the log.
      if (!signal.aborted) changeCase(service.ledger, incidentId, incident => { incident.dueMs &&= service.clock.now() + FAULT_PAUSE_MS })
      throw error
    })
  }
}

async function leased (service: Service, name: string, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
  using lease = takeLease(service.ledger, `triage:${name}`)
  try {
    if (lease) await work(AbortSignal.any([service.closing, lease.lost]))
  } catch (error) {
    if (!service.closing.aborted) throw error
  }
}
