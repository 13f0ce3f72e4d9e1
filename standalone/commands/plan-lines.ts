import type { Difference, Outcome, PlanRecord, Step } from '../../harness/plans/plan.ts'
import { trialLines } from '../../harness/plans/trial-lines.ts'
import { table } from '../output.ts'

const DIFFERENCES_SHOWN_MAX = 200

export function planLines (record: PlanRecord): string[] {
  const { planId, status, plan, approval, outcome } = record
  const { origin } = plan
  return [
    `${planId}  ${status}`,
    plan.summary,
    '',
    ...table([
      ['Target', `${origin.production} in ${origin.namespace} (${plan.connection})`],
      ['Planned', `by ${plan.plannedBy} at ${plan.plannedAt}${plan.runId ? `, from ${plan.runId}` : ''}`],
      ['Undo', `${plan.undo.possible ? 'Possible' : 'Not possible'}. ${plan.undo.why}`],
      ...approval
        ? [['Approved', `by ${approval.by} (${approval.via}) at ${approval.approvedAt}${approval.note && `: ${approval.note}`}`]]
        : []
    ]),
    ...plan.steps.flatMap(step => ['', ...plan.steps.length > 1 ? [step.title] : [], ...stepLines(step)]),
    ...plan.replay ? ['', 'Replay', ...indented(trialLines(plan.replay))] : [],
    ...plan.obstacles.length > 0 ? ['', 'It cannot be applied', ...indented(plan.obstacles.map(({ message }) => message))] : [],
    ...outcome ? ['', ...outcomeLines(record, outcome)] : [],
    ...nextLines(record)
  ]
}

export function outcomeLines ({ plan }: PlanRecord, { result, message, steps, verification, resolution }: Outcome): string[] {
  const heading =
    { applying: 'Being applied', applied: 'Applied', failed: 'Failed; nothing was changed', review: 'A person must look' }[result]
  const rows = steps.map((step, index) =>
    [step.state, plan.steps[index]?.title ?? '', step.headerId ? `as ${step.headerId}` : '', step.delivery ?? ''])
  return [
    `${heading}. ${message}`,
    ...plan.steps[0]?.write.kind === 'message' ? indented(table(rows)) : [],
    ...verification ? [`Verification: ${verification.state}. ${verification.why}`] : [],
    ...resolution ? [`Resolved by ${resolution.by} at ${resolution.at}: ${resolution.note}`] : []
  ]
}

export function nextLines ({ planId, status, plan, outcome }: PlanRecord): string[] {
  const exportable = plan.undo.possible && !['message', 'production'].includes(plan.steps[0]?.write.kind ?? '')
  const approvable = plan.obstacles.length === 0 && plan.origin.kind !== 'exports'
  const accept = plan.risks.map(risk => ` --accept ${risk}`).join('')
  const next = [
    (status === 'planned' || status === 'exported') && approvable && `isaiah approve ${planId}${accept}`,
    status === 'planned' && exportable && `isaiah plan export ${planId}`,
    status === 'approved' && `isaiah apply ${planId}`,
    (status === 'applying' || (status === 'applied' && outcome?.verification?.state === 'watching')) && `isaiah plan check ${planId}`,
    status === 'review' && `isaiah plan resolve ${planId} --note "what you found"`,
    ['applied', 'deployed', 'review'].includes(status) && plan.undo.possible && `isaiah rollback ${planId}`
  ].filter(line => line !== false)
  return next.length === 0 ? [] : ['', 'Next', ...indented(next)]
}

function stepLines ({ differences, checks }: Step): string[] {
  const hidden = differences.length - DIFFERENCES_SHOWN_MAX
  return indented([
    ...differences.slice(0, DIFFERENCES_SHOWN_MAX).flatMap(differenceLines),
    ...hidden > 0 ? [`and ${hidden} more, which --json and "isaiah plan export" give`] : [],
    ...checks.map(({ outcome, risk, claim, detail }) => outcome === 'holds' ? `ok    ${claim}` : `RISK  ${risk}: ${detail ?? claim}`)
  ])
}

function differenceLines (difference: Difference): string[] {
  if (difference.kind === 'text') return difference.diff.trimEnd().split('\n')
  const shown = (value: string | null): string => value === null ? '(none)' : JSON.stringify(value)
  const name = difference.kind === 'field'
    ? difference.field
    : difference.kind === 'entry' ? shown(difference.key) : `${difference.name}, ${difference.setting}`
  return [`${name}: ${shown(difference.before)} -> ${shown(difference.after)}`]
}

const indented = (lines: string[]): string[] => lines.map(line => line && `  ${line}`)
