import type { ComponentChildren, VNode } from 'preact'
import { useEffect } from 'preact/hooks'
import type { PlanRecord } from '../../harness/plans/plan.ts'
import { ForApprover } from '../parts/approver.tsx'
import { useNow } from '../parts/clock.ts'
import { Button, Field, Form } from '../parts/controls.tsx'
import { Failure, Loading } from '../parts/states.tsx'
import { count, Sentence } from '../parts/text.tsx'
import { go, href } from '../shell/address.ts'
import { call } from '../shell/api.ts'
import { useAction } from '../shell/query.ts'
import { Approval } from './approval.tsx'

interface Props { record: PlanRecord, refresh (): void }

export function NextStep (props: Props): VNode | null {
  const { status, plan, planId } = props.record
  if (status === 'planned' && plan.incidentId !== null && 'headers' in plan.change) {
    return <Step title='Approve'><p>It is approved <a href={href(['inbox', plan.incidentId], { plan: planId })}>on its incident</a>.</p></Step>
  }
  switch (status) {
    case 'planned': return <Approve {...props} />
    case 'approved': return <Apply {...props} />
    case 'applying': return <Step title='Apply'><Loading>Applying, and reading it back</Loading><div class='row'><Withdraw {...props} /></div></Step>
    case 'review': return <Resolve {...props} />
    case 'applied': case 'deployed': case 'exported': return <Afterwards {...props} />
    default: return null
  }
}

const Step = ({ title, children }: { title: string, children: ComponentChildren }): VNode =>
  <div class='next'><div class='stack grow'><h3>{title}</h3>{children}</div></div>

function Approve ({ record, refresh }: Props): VNode {
  const { planId, digest, plan, approval } = record
  return (
    <Step title='Next step: approve'>
      {plan.replay && (
        <p>
          In replay, <strong>{plan.replay.changed.toLocaleString()} of {count(plan.replay.total, 'message')}</strong> would go elsewhere
          {plan.replay.uncertain > 0 && `, and ${plan.replay.uncertain.toLocaleString()} cannot be told`}.
        </p>
      )}
      {approval && <p>The approval by {approval.by} lapsed unused. It needs a new key.</p>}
      {!plan.undo.possible && <p><strong>This cannot be undone.</strong> <Sentence>{plan.undo.why}</Sentence></p>}
      <ForApprover can='approve it'>
        <Approval record={record} does='Approve' withNote onApprove={consent => call('plans.approve', { planId, digest, ...consent }).then(refresh)}>
          <Withdraw record={record} refresh={refresh} />
        </Approval>
      </ForApprover>
    </Step>
  )
}

function Apply ({ record, refresh }: Props): VNode {
  const { planId, digest, approval, plan } = record
  const apply = useAction(({ password }: Record<string, string>) => call('plans.apply', { planId, digest, password }).finally(refresh))
  const secondsLeft = Math.ceil((Date.parse(approval?.expiresAt ?? '') - useNow()) / 1000)
  // The service's clock decides; this one only says when to ask it.
  useEffect(() => { if (secondsLeft <= 0 && secondsLeft % 5 === 0) refresh() }, [secondsLeft])
  const left = Math.max(secondsLeft, 0)
  return (
    <Step title='Next step: apply'>
      <p>
        Approved by {approval?.by}. The approval lapses in{' '}
        <strong role='timer' class='countdown'>{Math.floor(left / 60)}:{String(left % 60).padStart(2, '0')}</strong>.
      </p>
      <Failure error={apply.error} />
      <ForApprover can='apply it'>
        <Form onSubmit={apply.run}>
          {plan.change.kind === 'set-credential' && (
            <Field label='The credential’s password' hint='It is sent to IRIS, and not kept.'>
              <input name='password' type='password' required autocomplete='new-password' />
            </Field>
          )}
          <div class='row'>
            <Button submit kind='primary' busy={apply.busy}>Apply to {plan.connection}</Button>
            <Withdraw record={record} refresh={refresh} />
          </div>
        </Form>
      </ForApprover>
    </Step>
  )
}

function Withdraw ({ record: { planId, status, plan }, refresh }: Props): VNode | null {
  const withdraw = useAction(() => call('plans.withdraw', { planId }).finally(refresh))
  if (status === 'applying' && plan.steps.length === 1) return null
  return (
    <ForApprover>
      <Button kind='quiet' busy={withdraw.busy} onClick={withdraw.run}>{status === 'applying' ? 'Stop before the next message' : 'Withdraw'}</Button>
      <Failure error={withdraw.error} />
    </ForApprover>
  )
}

function Resolve ({ record: { planId }, refresh }: Props): VNode {
  const resolve = useAction(({ note = '' }: Record<string, string>) => call('plans.resolve', { planId, note }).finally(refresh))
  return (
    <Step title='Next step: look, and say what you found'>
      <p>isaiah will write nothing more for this plan.</p>
      <ForApprover can='close the review'>
        <Form onSubmit={resolve.run}>
          <Field label='What you found and did'><textarea name='note' rows={2} required maxLength={4000} /></Field>
          <Failure error={resolve.error} />
          <div class='row'><Button submit kind='primary' busy={resolve.busy}>Close the review</Button></div>
        </Form>
      </ForApprover>
    </Step>
  )
}

function Afterwards ({ record: { planId, status, plan, outcome }, refresh }: Props): VNode | null {
  const rollBack = useAction(async () => go(href(['changes', (await call('plans.rollback', { planId })).planId])))
  const check = useAction(() => call('plans.check', { planId }).finally(refresh))
  const settled = outcome?.verification?.state === 'verified'
  const undoable = status !== 'exported' && plan.undo.possible
  if (settled && !undoable) return null
  return (
    <div class='next'>
      <div class='stack tight grow'>
        <h3>{undoable ? 'If it must be undone' : 'Afterwards'}</h3>
        {status === 'exported' && <p>Deploy the exported change your own way. isaiah watches for it.</p>}
        {status !== 'exported' && <p><Sentence>{plan.undo.why}</Sentence></p>}
        <Failure error={rollBack.error ?? check.error} />
      </div>
      <div class='row'>
        {!settled && <Button busy={check.busy} onClick={check.run}>Check now</Button>}
        {undoable && <ForApprover><Button busy={rollBack.busy} onClick={rollBack.run}>Plan the rollback</Button></ForApprover>}
      </div>
    </div>
  )
}
