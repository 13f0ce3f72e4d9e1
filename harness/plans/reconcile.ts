import type { Atelier } from '../../production/read/atelier.ts'
import type { WriteResult } from '../../production/write/types.ts'
import { settleWrite } from '../../production/write/write.ts'
import { messageOf } from '../refusal.ts'
import type { Service } from '../service.ts'
import { conclude, ownerOf, readBack, type Applying } from './dispatch.ts'
import type { PlanRecord } from './plan.ts'
import { openSession, requireSameOrigin } from './server.ts'
import { auditPlan } from './store.ts'
import { startWatching, verifySends } from './verification.ts'

/**
 * Finds out what a dead process had done with a plan, from the production and the destination. It makes none of the plan's writes:
 * what was approved and not made goes to review, as does whatever cannot be found out. The caller holds the plan's lease.
 */
export async function reconcile (service: Service, record: PlanRecord, actor: string): Promise<void> {
  const { planId, plan } = record
  const production = await service.productions.open(plan.connection)
  const applying: Applying = { service, production, record, outcome: record.outcome!, actor }
  auditPlan(service.ledger, planId, 'reconciling', actor)
  let message = 'Applying it was interrupted.'
  try {
    requireSameOrigin(plan.origin, await production.verifierSource.origin())
    await using session = await openSession(production.connection!, 'writer')
    // A restored ledger may be behind the server, so a step that it shows as waiting is asked about too.
    for (const [index, { state }] of applying.outcome.steps.entries()) {
      if (state === 'done') continue
      if (state === 'refused') break
      const result = await readBack(applying, index, await settleStep(applying, session.atelier, index, ''))
      if (result.kind === 'done') continue
      message += ` ${result.message}`
      break
    }
    if (plan.steps[0]?.write.kind === 'message') await verifySends(applying)
    else if (applying.outcome.steps[0]?.state === 'done') await startWatching(applying)
  } catch (error) {
    applying.outcome.verification = null
    message += ` What it had done could not be read: ${messageOf(error)}`
  }
  conclude(applying, { code: 'interrupted', message }, { unattended: true })
}

/** Asks the server about a write whose answer was lost through `fault`. */
export async function settleStep (
  { record: { planId, plan } }: Applying, atelier: Atelier, index: number, fault: string
): Promise<WriteResult> {
  try {
    const result = await settleWrite(atelier, plan.steps[index]!.write, ownerOf(planId, index))
    return result.kind === 'done' ? result : { ...result, message: `${fault} ${result.message}`.trim() }
  } catch (error) {
    return { kind: 'unknown', code: 'no_answer', message: `Whether it was made could not be read: ${messageOf(error)}` }
  }
}
