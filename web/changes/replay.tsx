import type { ComponentChildren, VNode } from 'preact'
import type { Trial, TriedMessage } from '../../harness/plans/plan.ts'
import { Card } from '../parts/layout.tsx'
import { Note } from '../parts/states.tsx'
import { Table } from '../parts/table.tsx'
import { count, Sentence, Time } from '../parts/text.tsx'
import { Tile, Tiles } from '../parts/tiles.tsx'
import { DeliveryBadge, Marked, refTitle } from '../parts/verdicts.tsx'
import { href } from '../shell/address.ts'
import { GAPS } from '../trace/swimlane.tsx'

type Report = Trial['routers'][number]

const listed = (targets: string[]): string => targets.join(', ') || 'no target'

/** What a candidate would have done to the messages on record: its blast radius. */
export function Replay ({ trial, connection, children }: { trial: Trial, connection: string, children?: ComponentChildren }): VNode {
  const { total, changed, uncertain, message, trace, routers } = trial
  return (
    <Card title='Replay' hint='Recorded messages, routed again with and without the change.'>
      {total === 0
        ? <Note tone='warn'>There is no history to replay, so the effect of this change is not known.</Note>
        : (
          <Tiles>
            <Tile title='Replayed' value={total} />
            <Tile title='Would go elsewhere' value={changed} tone={changed > 0 && 'info'} />
            <Tile title='Unchanged' value={total - changed - uncertain} />
            <Tile title='Cannot be told' value={uncertain} tone={uncertain > 0 && 'warn'} />
          </Tiles>
          )}
      {(message ?? trace) && (
        <ul class='marked'>
          {message && <Tried message={message} />}
          {trace && (
            <Marked outcome={trace.delivery === 'received' || trace.delivery === 'acknowledged' ? 'holds' : 'unknown'}>
              On the sandbox, a copy sent through the candidate as <a href={href(['trace', connection, trace.sessionId])}>session {trace.sessionId}</a>
              {' '}went to {listed(trace.targets)}. <DeliveryBadge level={trace.delivery} />
            </Marked>
          )}
        </ul>
      )}
      {routers.map(report => <Router key={report.router} report={report} />)}
      {children}
    </Card>
  )
}

function Tried ({ message: { was, would, certain, intended, reachesIntended } }: { message: TriedMessage }): VNode {
  if (!certain) return <Marked outcome='unknown'>Where the investigated message would go cannot be evaluated.</Marked>
  return (
    <Marked outcome={reachesIntended === null ? 'unknown' : reachesIntended ? 'holds' : 'fails'}>
      The investigated message goes to {listed(was)} now. It would go to <strong>{listed(would)}</strong>
      {reachesIntended === null ? '.' : reachesIntended ? ', as intended.' : `, and not to ${listed(intended)} as intended.`}
    </Marked>
  )
}

function Router ({ report: { router, covered, gap, agreement, groups, doubts } }: { report: Report }): VNode {
  const examples = (refs: string[]): string => refs.map(refTitle).join(', ')
  return (
    <div class='stack'>
      <p class='muted'>
        <strong class='ink'>{router}</strong>{covered ? <>, <Time at={covered.from} /> to <Time at={covered.to} />.</> : ' has no recorded messages.'}
        {covered && ` Today’s rule, replayed, agrees with the rule log on ${agreement.agreed} of the newest ${agreement.sampled}.`}
        {agreement.superseded > 0 && ` An older rule routed ${agreement.superseded}.`}
      </p>
      {agreement.disagreed > 0 && <Note tone='warn'>It disagrees on {count(agreement.disagreed, 'message')}, so trust these counts less.</Note>}
      {gap && <Note tone='warn'>{GAPS[gap]}: some messages are not in these counts.</Note>}
      {groups.length > 0 && (
        <Table
          label={`What changes at ${router}`} rows={groups} columns={[
            ['Messages', group => group.count.toLocaleString()],
            ['Start going to', group => group.gained.join(', ')],
            ['Stop going to', group => `${group.lost.join(', ')}${group.error ? ` (the rule ${group.error} raising an error)` : ''}`],
            ['Such as', group => examples(group.examples)]
          ]}
        />
      )}
      {doubts.map(doubt => <Note key={doubt.reason} tone='warn'>{count(doubt.count, 'message')}: <Sentence>{doubt.reason}</Sentence></Note>)}
    </div>
  )
}
