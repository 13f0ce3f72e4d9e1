import type { VNode } from 'preact'
import type { PlanRecord, PlanSummary } from '../../harness/plans/plan.ts'
import { Button } from '../parts/controls.tsx'
import { download } from '../parts/download.ts'
import { Card, Facts, Page } from '../parts/layout.tsx'
import { Failure, Loaded } from '../parts/states.tsx'
import { Badge, Prose, Sentence, Time, words, type Tone } from '../parts/text.tsx'
import { href } from '../shell/address.ts'
import { call } from '../shell/api.ts'
import { useAction, useQuery } from '../shell/query.ts'
import { useVisit } from '../shell/visit.ts'
import { NextStep } from './next-step.tsx'
import { Replay } from './replay.tsx'
import { Stages } from './stages.tsx'
import { Steps } from './steps.tsx'

type Standing = Pick<PlanSummary, 'status' | 'verification'>

const STATUSES: Partial<Record<PlanRecord['status'], [Tone, string]>> = {
  planned: ['info', 'Waits for approval'],
  approved: ['info', 'Approved'],
  applying: ['info', 'Applying'],
  failed: ['bad', 'Failed: nothing changed'],
  review: ['bad', 'Needs review']
}
const VERIFICATIONS: Record<NonNullable<Standing['verification']>, [Tone, string]> = {
  verified: ['good', 'verified'], watching: ['info', 'being watched'], unconfirmed: ['warn', 'unconfirmed'], failed: ['bad', 'did not work']
}

/** Applied is never shown as good by itself: only what was read back makes it so. */
function standing ({ status, verification }: Standing): [Tone, string] {
  if (verification === null || (status !== 'applied' && status !== 'deployed')) return STATUSES[status] ?? ['plain', words(status)]
  const [tone, says] = VERIFICATIONS[verification]
  return [tone, `${words(status)}, ${says}`]
}

export function PlanBadge (props: Standing): VNode {
  const [tone, says] = standing(props)
  return <Badge tone={tone}>{says}</Badge>
}

export function PlanPage ({ planId }: { planId: string }): VNode {
  const shown = useQuery('plans.show', { planId }, { live: notice => notice.subject === planId })
  const { reveal } = useVisit()
  const save = useAction(async () => {
    const { fileName, patch } = await call('plans.export', { planId, entries: reveal ? 'plain' : 'masked' })
    download(fileName, patch)
  })
  const exportable = shown.data?.status === 'planned' && !('headers' in shown.data.plan.change)
  return (
    <Page
      title={shown.data?.plan.rollbackOf ? 'Rollback' : 'Change'} back={{ title: 'Changes', href: '#/changes' }} masked
      actions={exportable && <Button kind='quiet' busy={save.busy} onClick={save.run}>Export a {reveal ? 'readable ' : ''}patch</Button>}
    >
      <Failure error={save.error} />
      <Loaded query={shown}>
        {record => (
          <>
            <Stages reached={stagesDone(record)} />
            <Head record={record} refresh={shown.refresh} />
            {record.plan.replay && <Replay trial={record.plan.replay} connection={record.plan.connection} />}
            <Seal record={record} />
          </>
        )}
      </Loaded>
    </Page>
  )
}

function stagesDone ({ status, outcome }: PlanRecord): number {
  if (outcome?.result === 'applied') return outcome.verification?.state === 'verified' ? 4 : 3
  return outcome || status === 'approved' ? 2 : 1
}

/** What changes stands above the form that approves it. */
function Head ({ record, refresh }: { record: PlanRecord, refresh (): void }): VNode {
  const { status, plan, outcome } = record
  const state = { status, verification: outcome?.verification?.state ?? null }
  return (
    <section class={`card answer ${standing(state)[0]}`} aria-label='Plan'>
      <div class='row spread'><span role='status'><PlanBadge {...state} /></span><small>{plan.origin.production} on {plan.connection}</small></div>
      <div class='stack tight'>
        <h2>{plan.summary}</h2>
        {outcome && <p class='happened'><Sentence>{outcome.message}</Sentence></p>}
        {outcome?.verification && outcome.verification.why !== outcome.message && <p class='happened'><Sentence>{outcome.verification.why}</Sentence></p>}
      </div>
      <Steps record={record} titled />
      <NextStep record={record} refresh={refresh} />
    </section>
  )
}

function Seal ({ record: { planId, digest, plan, approval, outcome } }: { record: PlanRecord }): VNode {
  const link = (view: string, id: string | null): VNode | null => id === null ? null : <a href={href([view, id])}>{id}</a>
  const done = (at: string, by: string, note = ''): VNode => <><Time at={at} as='exact' /> by {by}{note && <>: <Prose>{note}</Prose></>}</>
  return (
    <Card title='On record'>
      <Facts facts={[
        ['Sealed', done(plan.plannedAt, plan.plannedBy)],
        ['Approved', approval && done(approval.approvedAt, `${approval.by}, with ${approval.via === 'authenticator' ? 'an' : 'a'} ${approval.via}`, approval.note)],
        ['Risks accepted', approval?.accepted.join(', ')],
        ['Applied', outcome && done(outcome.startedAt, outcome.appliedBy)],
        ['Resolved', outcome?.resolution && done(outcome.resolution.at, outcome.resolution.by, outcome.resolution.note)],
        ['Undo', <Sentence key='undo'>{plan.undo.why}</Sentence>],
        ['Investigation', link('runs', plan.runId)],
        ['Incident', link('inbox', plan.incidentId)],
        ['Rolls back', link('changes', plan.rollbackOf)],
        ['Plan', <code key='id'>{planId}</code>],
        ['Digest', <code key='digest'>{digest}</code>]
      ]}
      />
    </Card>
  )
}
