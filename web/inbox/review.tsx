import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Action, Decision, Incident } from '../../harness/triage/incident.ts'
import { BeforeAfter } from '../changes/steps.tsx'
import { ForApprover, useIsApprover } from '../parts/approver.tsx'
import { Button, Field } from '../parts/controls.tsx'
import { More } from '../parts/layout.tsx'
import { Failure, Loading } from '../parts/states.tsx'
import { count, isMasked, Prose, Sentence } from '../parts/text.tsx'
import { proposalText } from '../runs/answer.tsx'
import { go, href, hrefWith } from '../shell/address.ts'
import { call } from '../shell/api.ts'
import { useAction, useQuery } from '../shell/query.ts'
import type { IncidentProps } from './incident.tsx'

const ACTIONS: Record<Action, string> = {
  fix: 'Correct and resend', retry: 'Resend as it is', discard: 'Discard', escalate: 'Nothing: a person must look'
}

/** The messages of other kinds never failed at an operation, so there is no request to send again. */
const RESENDABLE: Array<Incident['kind']> = ['failed', 'suspended', 'rejected-but-completed']

/** What is proposed, open to a person's changes. Approving only seals a plan: the confirmation then shows it and takes the key. */
export function Review ({ incident, refresh }: IncidentProps): VNode {
  const { incidentId, status, decision, states } = incident
  const proposed = decision?.action ?? 'escalate'
  const [chosen, setAction] = useState<Action>()
  const action = chosen ?? proposed
  const [edits, setEdits] = useState<Record<string, string>>({})
  const [extra, setExtra] = useState({ field: '', value: '' })
  const [note, setNote] = useState('')
  const patch = decision?.patch ?? []
  const edited = patch.flatMap(({ field, after }) => (edits[field] ?? after) === after ? [] : [{ field, value: edits[field] ?? '' }])
  const changes = action !== 'fix' ? [] : [...edited, ...extra.field.trim() === '' ? [] : [{ ...extra, field: extra.field.trim() }]]
  const changed = action !== proposed || changes.length > 0
  const held = RESENDABLE.includes(incident.kind) ? states.held ?? 0 : 0
  const editable = useIsApprover() && held > 0
  const decide = useAction(async (how: 'approve' | 'reject' | 'resolve') => {
    if (how !== 'approve') return await call(`incidents.${how}`, { incidentId, note }).then(refresh)
    if (action !== 'escalate') go(hrefWith({ plan: (await call('incidents.prepare', { incidentId, action, changes, note })).planId }))
  })
  const approvable = held > 0 && action !== 'escalate'
  const headline = proposed === 'escalate' ? 'A person must look.' : `${ACTIONS[proposed]}${held > 1 ? `: ${count(held, 'message')}` : ''}.`
  const rejectable = proposed !== 'escalate' && status === 'waiting'
  return (
    <div class='next'>
      <div class='stack grow'>
        <h3>Next step</h3>
        {status === 'triaging' && <Loading>isaiah is reading the records</Loading>}
        {decision && (
          <p>
            <strong>{headline}</strong>
            {![decision.reason, headline].includes(decision.why) && <> <Sentence>{decision.why}</Sentence></>}
          </p>
        )}
        {incident.runId && <ProposedChange runId={incident.runId} />}
        {action === 'fix' && <Patch patch={patch} editable={editable} edits={edits} onEdit={setEdits} />}
        <ForApprover can='decide this'>
          {held > 0 && <Otherwise action={action} proposed={proposed} extra={extra} onAction={setAction} onExtra={setExtra} />}
          <Field label={changed || !approvable ? 'Note (required)' : 'Note'}>
            <textarea rows={2} maxLength={4000} value={note} onInput={event => setNote(event.currentTarget.value)} />
          </Field>
          <Failure error={decide.error} />
          <div class='row'>
            {approvable && (
              <Button kind='primary' busy={decide.busy} onClick={() => decide.run('approve')}>{changed ? 'Approve with my changes' : 'Approve'}</Button>
            )}
            {rejectable && <Button onClick={() => decide.run('reject')}>Reject</Button>}
            <Button onClick={() => decide.run('resolve')}>Mark as resolved</Button>
          </div>
        </ForApprover>
      </div>
    </div>
  )
}

/** Triage only ever resends. A change to a rule or a setting comes from the incident's run. */
function ProposedChange ({ runId }: { runId: string }): VNode | null {
  const run = useQuery('runs.show', { runId }).data
  if (run?.verdict !== 'verified' || !run.finding || !('to' in run.finding.proposal)) return null
  return (
    <p class='row'>
      <span><Sentence>{proposalText(run.finding.proposal)}</Sentence></span>
      <a class='button primary' href={href(['changes', 'new'], { run: runId })}>Replay the change</a>
    </p>
  )
}

interface PatchProps { patch: Decision['patch'], editable: boolean, edits: Record<string, string>, onEdit (edits: Record<string, string>): void }

function Patch ({ patch, editable, edits, onEdit }: PatchProps): VNode {
  if (!editable) return <>{patch.map(({ field, ...values }) => <BeforeAfter key={field} name={field} {...values} />)}</>
  return (
    <div class='fields patch'>
      {patch.map(({ field, before, after }) => {
        const hidden = isMasked(after) && edits[field] === undefined
        return (
          <Field key={field} label={field} hint={hidden ? 'Reveal it to edit it.' : <>Was <code><Prose>{before}</Prose></code></>}>
            <input class='mono' value={edits[field] ?? after} readOnly={hidden} onInput={event => onEdit({ ...edits, [field]: event.currentTarget.value })} />
          </Field>
        )
      })}
    </div>
  )
}

interface Extra { field: string, value: string }
interface OtherwiseProps { action: Action, proposed: Action, extra: Extra, onAction (action: Action): void, onExtra (extra: Extra): void }

function Otherwise ({ action, proposed, extra, onAction, onExtra }: OtherwiseProps): VNode {
  return (
    <More title={proposed === 'escalate' ? 'Resend, correct or discard it' : 'Do something else'}>
      <div class='fields'>
        <Field label='Action'>
          <select value={action} onChange={event => onAction(event.currentTarget.value as Action)}>
            {Object.entries(ACTIONS).map(([name, title]) => (name !== 'escalate' || proposed === name) && <option key={name} value={name}>{title}</option>)}
          </select>
        </Field>
        {action === 'fix' && (
          <>
            <Field label='Another field' hint='A property, or a path such as PID:8'>
              <input value={extra.field} onInput={event => onExtra({ ...extra, field: event.currentTarget.value })} />
            </Field>
            <Field label='Its new value'><input value={extra.value} onInput={event => onExtra({ ...extra, value: event.currentTarget.value })} /></Field>
          </>
        )}
      </div>
    </More>
  )
}
