import type { VNode } from 'preact'
import type { IncidentDetail, IncidentMessage } from '../../harness/triage/incident.ts'
import { Lesson } from '../learning/lesson.tsx'
import { ForApprover } from '../parts/approver.tsx'
import { Button, Select } from '../parts/controls.tsx'
import { Card, More, Page } from '../parts/layout.tsx'
import { Failure, Loaded, Note } from '../parts/states.tsx'
import { Table } from '../parts/table.tsx'
import { Badge, Code, count, Prose, Sentence, Time, words, type Tone } from '../parts/text.tsx'
import { href, hrefWith } from '../shell/address.ts'
import { call } from '../shell/api.ts'
import { useAction, useQuery } from '../shell/query.ts'
import { useVisit } from '../shell/visit.ts'
import { Confirmation } from './confirmation.tsx'
import { StatusBadge, STATUSES } from './incidents.tsx'
import { Review } from './review.tsx'

export interface IncidentProps { incident: IncidentDetail, refresh (): void }

const MESSAGES_AT_ONCE = 100
const STATES: Record<IncidentMessage['state'], Tone> = {
  new: 'info', scheduled: 'info', sending: 'info', held: 'warn', delivered: 'good', sent: 'warn', discarded: 'plain', 'failed-again': 'bad', closed: 'plain'
}

export function IncidentPage ({ incidentId, query }: { incidentId: string, query: URLSearchParams }): VNode {
  const afterId = Number(query.get('after')) || undefined
  const shown = useQuery('incidents.show', { incidentId, limit: MESSAGES_AT_ONCE, afterId }, { live: ({ subject }) => subject === incidentId, keep: true })
  const { data: incident, refresh } = shown
  const planId = query.get('plan')
  return (
    <Page
      title='Incident' back={{ title: 'Inbox', href: '#/inbox' }} masked
      lead={incident && <>{[incident.item, incident.connection].filter(Boolean).join(' in ')} · opened <Time at={incident.openedAt} /></>}
      actions={incident && !incident.closedAt && <ForApprover><Ownership incident={incident} refresh={refresh} /></ForApprover>}
    >
      <Loaded query={shown}>
        {incident => (
          <>
            <Head incident={incident} refresh={refresh} />
            <Context incident={incident} />
            {incident.messages.length > 0 && <Messages incident={incident} paged={afterId !== undefined} />}
            <Story incident={incident} />
            {incident.cause && <Lesson topic={incident.cause} runId={incident.runId ?? undefined} />}
            {planId && <Confirmation incident={incident} planId={planId} refresh={refresh} />}
          </>
        )}
      </Loaded>
    </Page>
  )
}

function Head ({ incident, refresh }: IncidentProps): VNode {
  const { status, title, key, cause, errorText, decision, runId, review, messages: [first], connection } = incident
  const { causes } = useVisit().names
  const by = decision?.investigator === 'agent' ? `the agent, with ${decision.model}` : 'checks, with no model'
  return (
    <section class={`card answer ${STATUSES[status][0]}`} aria-label='Incident'>
      <div class='row spread'>
        <span class='row' role='status'>
          <StatusBadge status={status} />
          {decision && (decision.verified && cause ? <Badge tone='good' icon='check'>{causes[cause]}</Badge> : <Badge tone='warn' icon='question'>Not verified</Badge>)}
        </span>
        {decision && <small>Decided by {by}{decision.confidence < 1 && `; confidence ${decision.confidence}`}</small>}
      </div>
      <div class='stack tight'>
        <h2>{key && <><Prose>{key}</Prose> · </>}<Sentence>{title}</Sentence></h2>
        {decision && decision.investigator === 'checks' && <p class='happened'><Sentence>{decision.reason}</Sentence></p>}
      </div>
      {decision?.investigator === 'agent' && <Note tone='model'><small>The model’s reason</small><p><Sentence>{decision.reason}</Sentence></p></Note>}
      {errorText && <More title='The error, as it was recorded' open={!decision?.verified}><Code label='The error'>{errorText}</Code></More>}
      <div class='row'>
        {runId && <a class='button' href={href(['runs', runId])}>Open the investigation</a>}
        {first && first.sessionId > 0 && <a class='button' href={href(['trace', connection, first.sessionId])}>Trace</a>}
        {runId && <a class='button quiet' href={href(['chat'], { run: runId })}>Ask about this incident</a>}
      </div>
      {review && (
        <Note tone='info'><strong>{words(review.outcome)}</strong> by {review.by}, <Time at={review.at} />. <Prose>{review.note}</Prose></Note>
      )}
      {!incident.closedAt && <Review incident={incident} refresh={refresh} />}
    </section>
  )
}

function Ownership ({ incident: { incidentId, owner, acknowledgedBy }, refresh }: IncidentProps): VNode {
  const { caller } = useVisit().status
  const operators = useQuery('operator.list', {}).data ?? []
  const assign = useAction((name: string) => call('incidents.assign', { incidentId, owner: name || null }).finally(refresh))
  const acknowledge = useAction(() => call('incidents.acknowledge', { incidentId }).finally(refresh))
  const names = [...new Set([caller.name, ...operators.map(each => each.name), owner ?? caller.name])]
  return (
    <>
      <Failure error={assign.error ?? acknowledge.error} />
      {acknowledgedBy === null && <Button busy={acknowledge.busy} onClick={acknowledge.run}>Acknowledge</Button>}
      <Select label='Owner' value={owner ?? ''} options={[['', 'No owner'], ...names.map((name): [string, string] => [name, name])]} onChange={assign.run} />
    </>
  )
}

function Context ({ incident: { decision } }: { incident: IncidentDetail }): VNode | null {
  if (!decision || (decision.precedents.length === 0 && !decision.senderAdvice)) return null
  return (
    <Card title='This has happened before'>
      {decision.precedents.map(({ incidentId, outcome, by, at, note }) => (
        <p key={incidentId}><a href={href(['inbox', incidentId])}>{words(outcome)}</a> by {by}, <Time at={at} />. <Prose>{note}</Prose></p>
      ))}
      {decision.senderAdvice && <p><strong>Tell the sender:</strong> <Sentence>{decision.senderAdvice}</Sentence></p>}
    </Card>
  )
}

function Messages ({ incident, paged }: { incident: IncidentDetail, paged: boolean }): VNode {
  const { messages, count: total, states, connection } = incident
  return (
    <Card title={count(total, 'message')} hint={total > 1 && Object.entries(states).map(([state, number]) => `${number} ${state.replace('-', ' ')}`).join(', ')}>
      <Table
        label='Messages' rows={messages} keyOf={message => message.originalId} columns={[
          ['Message', ({ key, headerId, sessionId }) =>
            <a href={href(['trace', connection, sessionId])}><Prose>{key ?? `Message ${headerId}`}</Prose></a>],
          ['State', ({ state }) => <Badge tone={STATES[state]}>{words(state)}</Badge>],
          ['Why', ({ why, dueAt, state }) => <><Sentence>{why}</Sentence>{dueAt && state === 'scheduled' && <> Due <Time at={dueAt} as='clock' />.</>}</>],
          ['Resends', ({ resends }) => resends],
          ['Failed', ({ failedAt }) => <Time at={failedAt} as='second' />]
        ]}
      />
      <div class='row'>
        {paged && <a class='button' href={hrefWith({ after: null })}>First</a>}
        {messages.length === MESSAGES_AT_ONCE && <a class='button' href={hrefWith({ after: messages.at(-1)?.originalId })}>Next</a>}
      </div>
    </Card>
  )
}

function Story ({ incident: { steps } }: { incident: IncidentDetail }): VNode {
  return (
    <Card title='What has been done'>
      <ol class='timeline'>
        {steps.map(({ time, stage, actor, summary, note, runId, planId }, index) => (
          <li key={index}>
            <Time at={time} as='clock' />
            <div>
              <strong>{words(stage)}.</strong> <Sentence>{summary}</Sentence> <span class='muted'>· {actor}</span>
              {runId && <> · <a href={href(['runs', runId])}>run</a></>}
              {planId && <> · <a href={href(['changes', planId])}>plan</a></>}
              {note && <p class='muted lines'><Prose>{note}</Prose></p>}
            </div>
          </li>
        ))}
      </ol>
    </Card>
  )
}
