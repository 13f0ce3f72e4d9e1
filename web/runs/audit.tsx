import type { VNode } from 'preact'
import { useNow } from '../parts/clock.ts'
import { Button } from '../parts/controls.tsx'
import { Card, Facts, More } from '../parts/layout.tsx'
import { Failure, Note } from '../parts/states.tsx'
import { Badge, Code, Json, Prose, Time, words } from '../parts/text.tsx'
import { call } from '../shell/api.ts'
import { useAction } from '../shell/query.ts'
import { Investigator } from './answer.tsx'
import type { ShownRun } from './run.tsx'

type Event = ShownRun['audit'][number]

const RECENT_EVENTS = 6

export function Progress ({ run }: { run: ShownRun }): VNode {
  const cancel = useAction(async () => {
    const { status } = await call('runs.cancel', { runId: run.runId })
    if (status === 'running') throw new Error('The run has been told to stop, and has not yet acknowledged that.')
  })
  return (
    <section class='card answer info' aria-label='Progress'>
      <div class='row spread'>
        <h2 aria-live='polite'><span class='spinner' /> {run.model ? `The agent is investigating, with ${run.model.name}` : 'Checks are reading the records'}</h2>
        <Button icon='cross' busy={cancel.busy} onClick={cancel.run}>Cancel the run</Button>
      </div>
      <Failure error={cancel.error} />
      <Budgets run={run} />
      <ol class='timeline'>
        {run.audit.filter(event => event.type.startsWith('run.')).slice(-RECENT_EVENTS).map(event => <Entry key={event.id} event={event} brief />)}
      </ol>
    </section>
  )
}

export function Audit ({ run }: { run: ShownRun }): VNode {
  return (
    <>
      <Card title='Run'>
        {run.status !== 'running' && <Budgets run={run} />}
        <Facts facts={[
          ['Id', <code key='id'>{run.runId}</code>],
          ['Investigator', <Investigator key='by' run={run} />],
          ['Model digest', run.model?.digest && <code key='digest'>{run.model.digest}</code>],
          ['Started', <p key='at'><Time at={run.startedAt} as='exact' /> by {run.startedBy}</p>],
          ['Source', `${run.origin.production} in ${run.origin.namespace}${run.origin.kind === 'sandbox' ? ' (the sandbox, a stand-in for IRIS)' : ''}`],
          ['Evidence hash', run.evidenceHash && <code key='hash'>{run.evidenceHash}</code>]
        ]}
        />
        {run.ticket && <Note><small>Asked</small><p class='lines'><Prose>{run.ticket}</Prose></p></Note>}
      </Card>
      <Card title='Every step' hint='Each model request and tool call, refusals too.'>
        <ol class='timeline'>{run.audit.map(event => <Entry key={event.id} event={event} />)}</ol>
      </Card>
    </>
  )
}

function Budgets ({ run: { usage, limits, startedAt, finishedAt, status } }: { run: ShownRun }): VNode {
  const now = useNow(status === 'running')
  const seconds = Math.max(Math.round(((finishedAt ? Date.parse(finishedAt) : now) - Date.parse(startedAt)) / 1000), 0)
  const budgets = [
    ['Model requests', usage.modelRequests, limits.modelRequests],
    ['Tool calls', usage.toolDispatches, limits.toolDispatches],
    ...finishedAt || status === 'running' ? [['Seconds', seconds, limits.seconds] as const] : []
  ] as const
  return (
    <div class='budgets'>
      {budgets.map(([title, used, limit]) => (
        <label key={title}>
          <small>{title}</small><span><strong>{used}</strong> of {limit}</span><progress value={used} max={limit} />
        </label>
      ))}
      <p>
        <small>Tokens</small>
        <span><strong>{usage.promptTokens.toLocaleString()}</strong> in, {usage.completionTokens.toLocaleString()} out</span>
      </p>
    </div>
  )
}

function Entry ({ event, brief }: { event: Event, brief?: boolean }): VNode {
  const { type, time, data } = event
  const said = type === 'run.model_replied' && typeof data.reply === 'string' ? data.reply : ''
  return (
    <li>
      <Time at={time} as='clock' />
      <div class='stack tight'>
        <p>{sentence(event)} {Boolean(data.refused) && <Badge tone='bad'>Refused: {String(data.refused).replaceAll('_', ' ')}</Badge>}</p>
        {!brief && said && <div class='said'><Code label='What the model said'>{said}</Code></div>}
        {!brief && !said && Object.keys(data).length > 0 && <More title='Record'><Json label='The event’s record' value={data} /></More>}
      </div>
    </li>
  )
}

function sentence ({ type, actor, data }: Event): string {
  switch (type) {
    case 'run.started': return `${actor} started the run`
    case 'run.model_asked': return 'The model was asked'
    case 'run.model_replied': return `The model replied in ${data.completionTokens} tokens`
    case 'run.tool_answered': return `${data.by === 'model' ? 'The model' : 'The harness'} called ${data.tool}`
    case 'run.attempt_judged': return `The verifier judged ${data.cause}: ${data.outcome}`
    case 'run.finished': return `The run finished: ${data.verdict}`
    case 'run.cancel_requested': return `${actor} asked to cancel it`
    case 'run.cancelled': return 'The run acknowledged, and stopped'
    case 'data.viewed': return `${actor} revealed patient data`
    default: return `${words(type)} (${actor})`
  }
}
