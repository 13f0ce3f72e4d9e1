import { escapeXml } from '../../production/model/definitions/xml.ts'
import type { Write } from '../../production/write/types.ts'
import { Refusal } from '../refusal.ts'
import type { Run } from '../runs/run.ts'
import { loadRun } from '../runs/store.ts'
import type { Service } from '../service.ts'
import type { Difference, PlanRecord } from './plan.ts'
import { diffOf } from './rule-step.ts'
import { isLasting } from './steps.ts'
import { auditPlan, loadPlan, setStatus, setWatched } from './store.ts'
import { trialLines } from './trial-lines.ts'

export interface Exported { planId: string, fileName: string, patch: string }

/**
 * A plan as a unified diff under its evidence, for source control or a change board. From then on isaiah watches for it to be deployed.
 * The evidence is always masked, and so are lookup entries unless `entries` is `plain`.
 */
export function exportPlan (
  service: Service, planId: string, { actor, entries }: { actor: string, entries: 'masked' | 'plain' }
): Exported {
  const { ledger, mask } = service
  const record = loadPlan(ledger, planId)
  const { write, differences } = record.plan.steps[0]!
  if (!isLasting(write)) {
    throw new Refusal('not_exportable', 'Only a change to a rule, lookup table, setting or item can be deployed from a diff.')
  }
  const run = record.plan.runId === null ? null : loadRun(ledger, record.plan.runId)
  ledger.transaction(() => {
    if (loadPlan(ledger, planId).status === 'planned') {
      setStatus(ledger, planId, 'exported')
      setWatched(ledger, planId, true)
    }
    auditPlan(ledger, planId, 'exported', actor, { entries })
  })
  const header = mask(evidenceLines(record, run)).flatMap(line => line.split(/\r\n?|\n/)).map(line => `# ${line}`.trimEnd())
  const diff = patchOf(write, entries === 'plain' ? differences : mask(differences), record.plan.origin.production)
  return { planId, fileName: `${planId}.patch`, patch: `${header.join('\n')}\n\n${diff}` }
}

function evidenceLines ({ planId, digest, plan }: PlanRecord, run: Run | null): string[] {
  const { origin, replay } = plan
  const { write } = plan.steps[0]!
  return [
    `isaiah plan, version ${plan.version}: ${plan.summary}`,
    '',
    `Plan       ${planId}, made by ${plan.plannedBy} at ${plan.plannedAt}`,
    `Digest     ${digest}`,
    `Target     ${origin.production} in ${origin.namespace}, instance ${origin.instance}`,
    ...'revision' in write ? [`Revision   ${write.revision}`] : [],
    `Evidence   ${plan.evidenceHash}`,
    `Undo       ${plan.undo.why}`,
    ...run
      ? ['', `Run ${run.runId}: ${run.finding?.cause ?? 'no finding'}, ${run.verdict}. "isaiah run export ${run.runId}" gives its proof.`,
          ...run.advice ? [run.advice.happened] : [],
          ...run.checks.map(({ outcome, claim, evidence }) =>
            `  ${outcome}: ${claim} ${evidence.filter(ref => !ref.startsWith('receipt:')).join(' ')}`)]
      : [],
    ...replay ? ['', ...trialLines(replay)] : []
  ]
}

/** A rule's diff applies to its class file. For the others only the lines that change are known, in the form that IRIS exports. */
function patchOf (write: Write, differences: Difference[], production: string): string {
  const [first] = differences
  if (first?.kind === 'text') return first.diff
  const sides = (lines: (side: 'before' | 'after') => string[]): [string, string] => [lines('before').join('\n'), lines('after').join('\n')]
  if (write.kind === 'lookup') {
    const entries = (side: 'before' | 'after'): string[] => differences.flatMap(each => each.kind === 'entry' && each[side] !== null
      ? [`<entry table="${escapeXml(each.table)}" key="${escapeXml(each.key)}">${escapeXml(each[side])}</entry>`]
      : [])
    return diffOf(`${write.table}.lut`, ...sides(side => ['<lookupTable>', ...entries(side), '</lookupTable>']))
  }
  return diffOf(`${production.replaceAll('.', '/')}.cls`, ...sides(side => {
    if (write.kind === 'item') {
      return [`<Item Name="${escapeXml(write.item)}" Enabled="${(side === 'after') === (write.action === 'enable')}">`]
    }
    if (write.kind !== 'setting') return []
    const value = side === 'after' ? write.to : write.was
    if (write.setting === 'PoolSize') return [`<Item Name="${escapeXml(write.item)}" PoolSize="${value}">`]
    const setting = value === null
      ? []
      : [`  <Setting Target="${write.target}" Name="${escapeXml(write.setting)}">${escapeXml(value)}</Setting>`]
    return [`<Item Name="${escapeXml(write.item)}">`, ...setting, '</Item>']
  }))
}
