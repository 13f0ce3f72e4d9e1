import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Difference, PlanRecord, Step, StepOutcome } from '../../harness/plans/plan.ts'
import { Button } from '../parts/controls.tsx'
import { Diff } from '../parts/diff.tsx'
import { More } from '../parts/layout.tsx'
import { Badge, Prose, Sentence, words, type Tone } from '../parts/text.tsx'
import { Checks, DeliveryBadge } from '../parts/verdicts.tsx'

const STEPS_AT_FIRST = 20
const DIFFERENCES_MAX = 200
const STATES: Record<StepOutcome['state'], Tone> = { waiting: 'plain', claimed: 'info', done: 'good', refused: 'bad', unknown: 'warn' }

/** Every step of a plan with its exact before and after and, once applied, what became of it. `titled`: its summary stands above. */
export function Steps ({ record: { plan, outcome }, titled = false }: { record: PlanRecord, titled?: boolean }): VNode {
  const [all, setAll] = useState(false)
  const steps = all ? plan.steps : plan.steps.slice(0, STEPS_AT_FIRST)
  return (
    <>
      <ol class='plan-steps'>{steps.map((step, index) => (
        <PlanStep key={index} step={step} outcome={outcome?.steps[index]} alone={titled && step.title === plan.summary} />
      ))}
      </ol>
      {steps.length < plan.steps.length && <div class='row'><Button onClick={() => setAll(true)}>Show all {plan.steps.length} steps</Button></div>}
    </>
  )
}

function PlanStep ({ step, outcome, alone }: { step: Step, outcome?: StepOutcome, alone: boolean }): VNode {
  const { title, differences, checks } = step
  const failed = checks.filter(check => check.outcome !== 'holds')
  return (
    <li class='stack'>
      <h3 class='row'>
        <span><Sentence>{alone ? 'Before and after' : title}</Sentence></span>
        {outcome && <Badge tone={STATES[outcome.state]}>{words(outcome.state)}</Badge>}
        {outcome?.delivery && <DeliveryBadge level={outcome.delivery} />}
      </h3>
      {outcome?.message && outcome.state !== 'done' && <p class='muted'><Sentence>{outcome.message}</Sentence></p>}
      {differences.slice(0, DIFFERENCES_MAX).map((difference, index) => <Changed key={index} difference={difference} />)}
      {differences.length > DIFFERENCES_MAX && <p class='muted'>{differences.length - DIFFERENCES_MAX} more are in the plan’s export.</p>}
      {checks.length > 0 && (
        <More title={`${checks.length - failed.length} of ${checks.length} safety checks hold`} open={failed.length > 0}><Checks checks={checks} /></More>
      )}
    </li>
  )
}

function Changed ({ difference }: { difference: Difference }): VNode {
  if (difference.kind === 'text') return <Diff label={`What changes in ${difference.name}`} patch={difference.diff} />
  const name = difference.kind === 'field'
    ? difference.field
    : difference.kind === 'entry' ? `${difference.table}, key ${difference.key}` : `${difference.name}, ${difference.setting}`
  return <BeforeAfter name={name} before={difference.before} after={difference.after} />
}

export function BeforeAfter ({ name, before, after }: { name: string, before: string | null, after: string | null }): VNode {
  const shown = (value: string | null): VNode => value ? <Prose>{value}</Prose> : <em>{value === null ? 'absent' : 'empty'}</em>
  return (
    <p class='row before-after'>
      <span><Prose>{name}</Prose></span> <span class='muted'>from</span> <code class='bad'>{shown(before)}</code>
      {' '}<span class='muted'>to</span> <code class='good'>{shown(after)}</code>
    </p>
  )
}
