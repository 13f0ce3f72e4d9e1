import type { ComponentChildren, VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Risk } from '../../harness/plans/change.ts'
import type { PlanRecord } from '../../harness/plans/plan.ts'
import { Button, Field, Form } from '../parts/controls.tsx'
import { More } from '../parts/layout.tsx'
import { Failure, Loaded, Note } from '../parts/states.tsx'
import { Sentence, words } from '../parts/text.tsx'
import { call } from '../shell/api.ts'
import { about, useAction, useQuery } from '../shell/query.ts'
import { useVisit } from '../shell/visit.ts'

export interface Consent { operator: string, key: string, accept: Risk[], note: string }

interface ApprovalProps {
  record: PlanRecord
  /** The words of the button. */
  does: string
  withNote?: boolean
  onApprove (consent: Consent): Promise<unknown>
  children?: ComponentChildren
}

const REASONS_SHOWN = 3

/** Nobody should fetch a key only to learn that the production is read-only, as it is by default. */
export function Approval (props: ApprovalProps): VNode {
  const writable = useQuery('views.writable', { planId: props.record.planId }, { live: about('doctor.') })
  return (
    <Loaded query={writable}>
      {({ whyNot }) => whyNot === null
        ? <KeyForm {...props} />
        : <div class='stack'><Note tone='warn'>{whyNot}</Note><div class='row'>{props.children}</div></div>}
    </Loaded>
  )
}

/** The key lives in this form's state only: never in an address or in storage. */
function KeyForm ({ record: { planId, plan }, does, withNote, onApprove, children }: ApprovalProps): VNode {
  const { demo, caller } = useVisit().status
  const [{ operator, key }, setHolder] = useState({ operator: caller.name, key: '' })
  const [passphrase, setPassphrase] = useState('')
  const approve = useAction((values: Record<string, string>) =>
    onApprove({ operator, key: key.trim(), note: values.note ?? '', accept: plan.risks.filter(risk => risk in values) }))
  const issue = useAction(async () => {
    setHolder(await call('key.issue', demo ? { planId } : { planId, operator, passphrase }))
    setPassphrase('')
  })
  const checks = plan.steps.flatMap(step => step.checks).filter(check => check.outcome !== 'holds')
  return (
    <Form onSubmit={approve.run}>
      {plan.obstacles.map(({ code, message }) => (
        <Note key={code} tone='bad'><strong>It cannot be approved.</strong> <Sentence>{message}</Sentence></Note>
      ))}
      {plan.risks.map(risk => (
        <label key={risk} class='note warn risk'>
          <input type='checkbox' name={risk} required />
          <span>
            <strong>I accept the risk: {words(risk).toLowerCase()}.</strong>{' '}
            <Sentence>{checks.filter(check => check.risk === risk).slice(0, REASONS_SHOWN).map(check => check.detail ?? check.claim).join(' ')}</Sentence>
          </span>
        </label>
      ))}
      <div class='fields'>
        <Field label='Operator'>
          <input value={operator} required autocomplete='off' onInput={event => setHolder({ key, operator: event.currentTarget.value })} />
        </Field>
        <Field label='One-time key'>
          <input type='password' value={key} required autocomplete='one-time-code' onInput={event => setHolder({ operator, key: event.currentTarget.value })} />
        </Field>
        {withNote && <Field label='Note (optional)'><input name='note' maxLength={4000} autocomplete='off' /></Field>}
      </div>
      {!demo && (
        <>
          <small>Use a code from your authenticator, or a key from <code>isaiah key {planId}</code>.</small>
          <More title='Or issue a key here'>
            <div class='row'>
              <input
                type='password' aria-label='Your passphrase' placeholder='Your passphrase' autocomplete='current-password' value={passphrase}
                onInput={event => setPassphrase(event.currentTarget.value)}
                onKeyDown={event => { if (event.key === 'Enter') { event.preventDefault(); issue.run() } }}
              />
              <Button busy={issue.busy} onClick={issue.run}>Issue a key</Button>
            </div>
          </More>
        </>
      )}
      <Failure error={issue.error} />
      <Failure error={approve.error} />
      <div class='row'>
        {demo && <Button kind={key === '' ? 'primary' : undefined} busy={issue.busy} onClick={issue.run}>Get a demo key</Button>}
        <Button submit kind={demo && key === '' ? undefined : 'primary'} busy={approve.busy}>{does}</Button>
        {children}
      </div>
    </Form>
  )
}
