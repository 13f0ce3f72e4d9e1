import assert from 'node:assert'
import type { Write } from '../../production/write/types.ts'
import { Refusal } from '../refusal.ts'
import type { Service } from '../service.ts'
import type { Change } from './change.ts'
import { createPlan, type PlanRequest } from './create.ts'
import { readTable } from './lookup-step.ts'
import type { PlanRecord, PlanStatus } from './plan.ts'
import { requireSameOrigin } from './server.ts'
import { sideShown } from './steps.ts'
import { loadPlan } from './store.ts'

const MADE: PlanStatus[] = ['applied', 'deployed', 'review', 'resolved']

/** Seals the plan that undoes another. It needs an approval of its own, and never overwrites what somebody has changed since. */
export async function planRollback (
  service: Service, planId: string, request: Pick<PlanRequest, 'actor' | 'trace' | 'signal' | 'progress'>
): Promise<PlanRecord> {
  const { plan, status, outcome } = loadPlan(service.ledger, planId)
  if (!plan.undo.possible) throw new Refusal('not_undoable', plan.undo.why)
  if (!MADE.includes(status)) throw new Refusal('not_applied', `${planId} is ${status}, so there is nothing to roll back.`)
  const { verifierSource: source } = await service.productions.open(plan.connection)
  requireSameOrigin(plan.origin, await source.origin())
  let { write } = plan.steps[0]!
  if (write.kind === 'lookup' && outcome?.steps[0]?.state === 'unknown') {
    const held = await readTable(source, write.table)
    write = { ...write, entries: write.entries.filter(({ key, after }) => (held.get(key) ?? null) === after) }
  }
  const side = write.kind === 'message' ? 'after' : await sideShown(source, write)
  if (side === 'before') throw new Refusal('no_change', 'The production is already as it was before that plan.')
  if (side === null) {
    throw new Refusal('changed_since',
      'What that plan changed has been changed again, and a rollback would undo that too. Plan the change that you want.')
  }
  const headers =
    plan.steps.flatMap(({ write }, index) => write.kind === 'message' && outcome?.steps[index]?.state === 'done' ? [write.headerId] : [])
  const links = { runId: plan.runId ?? undefined, incidentId: plan.incidentId ?? undefined }
  return await createPlan(service, {
    ...request, ...links, connection: plan.connection, change: inverseOf(write, headers), rollbackOf: planId
  })
}

function inverseOf (write: Write, headers: number[]): Change {
  switch (write.kind) {
    case 'rule': return { kind: 'replace-rule', rule: write.rule, source: write.was }
    case 'lookup': return {
      kind: 'import-lookup',
      table: write.table,
      entries: write.entries.flatMap(({ key, before }) => before === null ? [] : [{ key, value: before }]),
      remove: write.entries.filter(({ before }) => before === null).map(({ key }) => key)
    }
    case 'setting': return { kind: 'change-setting', item: write.item, setting: write.setting, target: write.target, to: write.was }
    case 'item': return { kind: write.action === 'enable' ? 'disable-item' : 'enable-item', item: write.item }
    case 'production': return { kind: write.action === 'start' ? 'stop-production' : 'start-production' }
    case 'message': return { kind: 'resubmit', headers }
    case 'credential': return assert.fail('A credential plan cannot be undone')
  }
}
