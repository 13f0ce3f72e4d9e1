import type { ComponentChildren, VNode } from 'preact'
import type { RouteView } from '../../harness/views/route.ts'
import { Icon } from '../parts/icon.tsx'
import { Card } from '../parts/layout.tsx'
import { PortalLink } from '../parts/portal.tsx'
import { Note } from '../parts/states.tsx'
import { Badge, count, Sentence, type Tone } from '../parts/text.tsx'
import { DeliveryBadge } from '../parts/verdicts.tsx'
import { Evaluation } from './evaluation.tsx'

export function Routes ({ route, about }: { route: RouteView, about: boolean }): VNode {
  const { expected, taken, doubts, partial } = route
  const intended = expected.map(({ path }) => path.at(-1))
  return (
    <>
      {about && route.about && <p><Sentence>{route.about}</Sentence></p>}
      <div class='columns'>
        <div class='stack routes'>
          <h3>Expected</h3>
          {expected.map(({ path, missed }) => (
            <Path key={path.at(-1)} path={path} end={missed ? 'bad' : 'plain'}>{missed && <Badge tone='bad'>Not routed there</Badge>}</Path>
          ))}
          {expected.length === 0 && doubts.length === 0 && <p class='muted'>Nobody has declared where this message should go.</p>}
          {doubts.map(doubt => <p key={doubt} class='muted'>An expectation cannot be evaluated: <Sentence>{doubt}</Sentence></p>)}
        </div>
        <div class='stack routes'>
          <h3>Taken</h3>
          {taken.map(({ path, delivery }) => (
            <Path key={path.at(-1)} path={path} end={intended.length > 0 && !intended.includes(path.at(-1)) ? 'warn' : 'plain'}>
              {delivery ? <DeliveryBadge level={delivery.level} /> : <Badge tone='warn'>No further</Badge>}
            </Path>
          ))}
          {taken.length === 0 && <p class='muted'>No request is on record.</p>}
        </div>
      </div>
      {partial && <Note tone='warn'>Not all of the session was read for this, so a route may be missing.</Note>}
    </>
  )
}

function Path ({ path, end, children }: { path: string[], end: Tone, children: ComponentChildren }): VNode {
  return (
    <p class='path'>
      {path.map((item, index) => (
        <span key={index}>{index > 0 && <Icon name='arrow' />}<span class={`stop ${index === path.length - 1 ? end : 'plain'}`}>{item}</span></span>
      ))}
      {children}
    </p>
  )
}

export function Decisions ({ route, connection }: { route: RouteView, connection: string }): VNode {
  return (
    <>
      {route.decisions.map(({ item, headerId, ruleName, targets, evaluation, doubt }) => (
        <Card
          key={headerId} title={`Rule at ${item}`} actions={<PortalLink connection={connection} to='rule' name={ruleName} />}
          hint={`${ruleName}, run again on message ${headerId}. At the time it chose ${targets.join(', ') || 'no target'}.`}
        >
          {doubt && <Note tone='warn'><strong>This may not be how it was decided.</strong> <Sentence>{doubt}</Sentence></Note>}
          {evaluation && <Evaluation evaluation={evaluation} />}
        </Card>
      ))}
      {route.decisionsLeft > 0 && <p class='muted'>{count(route.decisionsLeft, 'later routing')} not shown.</p>}
    </>
  )
}
