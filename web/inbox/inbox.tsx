import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { useIsApprover } from '../parts/approver.tsx'
import { Button } from '../parts/controls.tsx'
import { download } from '../parts/download.ts'
import { Drawer } from '../parts/drawer.tsx'
import { Card, Page } from '../parts/layout.tsx'
import { Markdown } from '../parts/markdown.tsx'
import { Failure, Loaded, Note } from '../parts/states.tsx'
import { count, Sentence, Time } from '../parts/text.tsx'
import { Ask, Examples, WhoAnswers } from '../runs/ask.tsx'
import { hrefWith } from '../shell/address.ts'
import { call, type Input } from '../shell/api.ts'
import { about, useAction, useQuery } from '../shell/query.ts'
import { useVisit } from '../shell/visit.ts'
import type { ViewProps } from '../views.ts'
import { IncidentPage } from './incident.tsx'
import { Incidents } from './incidents.tsx'
import { Figures } from './figures.tsx'
import './inbox.css'

const EXAMPLES_SHOWN = 3
const WATCH_EVERY_MS = 15_000
const SCRIPTS: Array<[Input<'demo.play'>['script'], string]> = [['quick', 'Quick demo'], ['full', 'Full demo'], ['follow-up', 'Follow-up']]

export function Inbox ({ path: [incidentId], query }: ViewProps): VNode {
  const { status } = useVisit()
  if (incidentId) return <IncidentPage incidentId={incidentId} query={query} />
  return (
    <Page title='Inbox' lead={<WhoAnswers />} actions={<a class='button quiet' href={hrefWith({ handover: 1 })}>Shift handover</a>} masked>
      {status.connections.length === 0 && (
        <Note tone='info'>No production is connected. Run <code>isaiah init</code>, or <a href='#/files'>bring a folder of exports</a>.</Note>
      )}
      <Watching />
      <Ask />
      {status.demo && <TryIt />}
      <Figures query={query} />
      <Incidents query={query} />
      {query.has('handover') && <Handover />}
    </Page>
  )
}

function TryIt (): VNode {
  const { examples } = useVisit().status
  const [said, setSaid] = useState('')
  const play = useAction(async (script: Input<'demo.play'>['script']) => {
    const { sent } = await call('demo.play', { script })
    setSaid(sent === 0 ? 'Those messages have been sent already.' : `Sent ${count(sent, 'message')}. Each that fails appears below.`)
  })
  const allowed = useIsApprover()
  return (
    <div class='try'>
      <Card title='Try an investigation' actions={<a href='#/runs'>All {examples.length} examples</a>}><Examples shown={EXAMPLES_SHOWN} /></Card>
      <Card title='Or watch triage'>
        <p class='muted' role='status'>{said || 'Orders fail in the sandbox. Review them, then play the follow-up.'}</p>
        <div class='row'>
          {SCRIPTS.map(([script, title], index) => (
            <Button key={script} icon={index === 0 ? 'play' : undefined} disabled={!allowed} onClick={() => play.run(script)}>{title}</Button>
          ))}
        </div>
        <Failure error={play.error} />
      </Card>
    </div>
  )
}

/** An empty inbox is good news only while every production is being watched. */
function Watching (): VNode {
  const { data = [], error } = useQuery('watch.status', {}, { live: about('watch.'), everyMs: useVisit().reveal ? undefined : WATCH_EVERY_MS })
  const says = { behind: 'is being read, but has not caught up', 'no-contact': 'cannot be reached', stalled: 'is no longer being read', off: 'is not watched' }
  return (
    <>
      <Failure error={error} />
      {data.map(({ connection, state, problem, polledAt }) => state !== 'watching' && state !== 'not-started' && (
        <Note key={connection} tone={state === 'off' ? 'plain' : state === 'behind' ? 'warn' : 'bad'}>
          <strong>{connection} {says[state]}</strong>, so its failures may be missing here. <Sentence>{problem}</Sentence>
          {polledAt && <> Last read <Time at={polledAt} />.</>}
        </Note>
      ))}
    </>
  )
}

function Handover (): VNode {
  const handover = useQuery('incidents.handover', {})
  return (
    <Drawer title='Shift handover' parameter='handover'>
      <Loaded query={handover}>
        {({ document }) => (
          <>
            <div class='row'><Button onClick={() => download('handover.md', document)}>Save as Markdown</Button></div>
            <Markdown>{document}</Markdown>
          </>
        )}
      </Loaded>
    </Drawer>
  )
}
