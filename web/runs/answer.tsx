import type { VNode } from 'preact'
import { Button } from '../parts/controls.tsx'
import { Icon } from '../parts/icon.tsx'
import { Failure, Note } from '../parts/states.tsx'
import { Badge, Sentence, Time, type Tone } from '../parts/text.tsx'
import { DeliveryBadge, toneOf, VerdictBadge } from '../parts/verdicts.tsx'
import { href } from '../shell/address.ts'
import { useVisit } from '../shell/visit.ts'
import { useAgain } from './again.tsx'
import type { ShownRun } from './run.tsx'

type Finding = NonNullable<ShownRun['finding']>
type Advice = NonNullable<ShownRun['advice']>

const RESEND: Record<Advice['resend']['safe'], [Tone, string]> = {
  yes: ['good', 'Safe'],
  'plan-first': ['warn', 'Only through a plan'],
  'after-fix': ['warn', 'Only after the fix'],
  'ask-destination': ['warn', 'Ask the destination first'],
  no: ['bad', 'Do not resend']
}

/** The answer and the next step. Only a verified finding is ever worded as what happened. */
export function Answer ({ run }: { run: ShownRun }): VNode {
  const { causes } = useVisit().names
  const { status, verdict, finding, advice, halt } = run
  const proved = run.verdict === 'verified' ? undefined : run.alsoHolds[0]
  return (
    <section class={`card answer ${status === 'finished' ? toneOf(verdict) : 'plain'}`} aria-label='Answer'>
      <div class='row spread'><VerdictBadge {...run} /><small><Investigator run={run} /> · <Time at={run.startedAt} /></small></div>
      <div class='stack tight'>
        <h2>{headline(run, finding ? causes[finding.cause] : '')}</h2>
        {advice && <p class='happened'><Sentence>{advice.happened}</Sentence></p>}
        {halt && <p class='happened'><Sentence>{halt.message}</Sentence></p>}
      </div>
      {proved && (
        <Note tone='info'><strong>The checks, run separately, prove: {causes[proved.finding.cause]}.</strong> <Sentence>{proved.advice?.happened}</Sentence></Note>
      )}
      {!run.trace && <NextStep run={run} />}
      {run.evidenceHash !== null && (
        <div class='columns'>
          <div class='stack tight'>
            <h3 class='row'>Delivery <DeliveryBadge level={run.delivery} /></h3>
            {run.deliveries.map(({ target, level, why, intended }) => (
              <p key={target} class='muted'>
                <strong class='ink'>{target}{intended && ' (intended)'}: {level.replaceAll('-', ' ')}.</strong> <Sentence>{why}</Sentence>
              </p>
            ))}
          </div>
          <Resend advice={advice ?? proved?.advice ?? null} />
        </div>
      )}
    </section>
  )
}

function headline ({ status, verdict, trace }: ShownRun, cause: string): string {
  if (status === 'cancelled') return 'The run was cancelled'
  if (status === 'failed') return 'The run failed, which says nothing about the message'
  if (trace) return verdict === 'verified' ? 'A second read confirms the last hop' : 'The last hop was not confirmed'
  if (verdict === 'verified') return cause
  return verdict === 'rejected' ? 'The records contradict the finding' : 'No cause was proved'
}

export function Investigator ({ run: { model } }: { run: ShownRun }): VNode {
  if (!model) return <>Answered by checks, with no model</>
  if (model.recording) return <>Answered by a recording of {model.recording.model}, made <Time at={model.recording.recordedAt} /></>
  return <>Answered by the agent, with {model.name}{model.masked && ', which was shown masked text'}</>
}

function NextStep ({ run }: { run: ShownRun }): VNode {
  const again = useAgain(run.runId)
  const { runId, verdict, finding, advice, workItem, deployed } = run
  const change = verdict === 'verified' && finding && 'to' in finding.proposal ? finding.proposal : null
  const unanswered = run.status !== 'finished' || (verdict !== 'verified' && run.investigator === 'agent')
  const provable = unanswered && run.alsoHolds.length > 0
  const next = provable ? 'Go on from the checks’ answer, which the records prove.' : advice?.next ?? workItem?.summary ?? 'Investigate again.'
  return (
    <div class='next'>
      <div class='stack tight grow'>
        <h3>Next step</h3>
        <p><Sentence>{next}</Sentence></p>
        {change && <p><strong><Sentence>{proposalText(change)}</Sentence></strong></p>}
        {deployed && <small><Sentence>{deployed.summary}</Sentence></small>}
        {workItem && !provable && <small>Left for review: a person must look, and isaiah proposes no change.</small>}
        <Failure error={again.error} />
      </div>
      <div class='row'>
        {change && <a class='button primary' href={href(['changes', 'new'], { run: runId })}>Replay the change<Icon name='arrow' /></a>}
        {unanswered && <Button busy={again.busy} onClick={() => again.run({})}>Investigate again</Button>}
        {unanswered && run.model && (
          <Button kind={provable ? 'primary' : undefined} onClick={() => again.run({ model: false })}>Use checks</Button>
        )}
      </div>
    </div>
  )
}

function Resend ({ advice }: { advice: Advice | null }): VNode {
  const [tone, title] = advice ? RESEND[advice.resend.safe] : ['warn', 'Not shown to be safe'] as const
  return (
    <div class='stack tight'>
      <h3 class='row'>Resend <Badge tone={tone}>{title}</Badge></h3>
      <p class='muted'><Sentence>{advice?.resend.why ?? 'No cause is proved, so nothing says that a resend would help, or do no harm.'}</Sentence></p>
    </div>
  )
}

export function proposalText (proposal: Finding['proposal']): string {
  switch (proposal.kind) {
    case 'edit-rule': return `Change “${proposal.from}” to “${proposal.to}” in ${proposal.rule}.`
    case 'change-setting': return `Set ${proposal.setting} of ${proposal.item} to “${proposal.to}”.`
    case 'review': return 'Have a person review it.'
    case 'none': return 'Change nothing.'
  }
}
