import type { VNode } from 'preact'
import { Button } from '../parts/controls.tsx'
import { Card, Page } from '../parts/layout.tsx'
import { PortalLink } from '../parts/portal.tsx'
import { Empty, Failure, Loaded } from '../parts/states.tsx'
import { count } from '../parts/text.tsx'
import { useInvestigate } from '../runs/ask.tsx'
import { href } from '../shell/address.ts'
import type { Input } from '../shell/api.ts'
import { about, useQuery } from '../shell/query.ts'
import type { ViewProps } from '../views.ts'
import { RecordDrawer } from './record.tsx'
import { Decisions, Routes } from './route.tsx'
import { Swimlane } from './swimlane.tsx'
import './trace.css'

export type Place = Input<'views.swimlane'>['place']

export function Trace ({ path: [connection = '', number], query }: ViewProps): VNode {
  const session = Number(number)
  const investigate = useInvestigate()
  const record = query.get('record')
  if (!Number.isSafeInteger(session) || session < 1) {
    return <Page title='Trace'><Empty title='This address names no session'>Open a trace from an incident or an investigation.</Empty></Page>
  }
  return (
    <Page
      title={`Session ${session}`} lead={`As ${connection} holds it now.`} masked
      actions={<Button icon='search' busy={investigate.busy} onClick={() => investigate.run({ connection, session })}>Investigate</Button>}
    >
      <Failure error={investigate.error} />
      <Session place={{ connection, session }} />
      {record && <RecordDrawer place={{ connection, session }} name={record} />}
    </Page>
  )
}

/** The diagram needs only headers, so it is read apart from the routes and shows first. */
export function Session ({ place }: { place: Place }): VNode {
  const recorded = 'runId' in place
  const swimlane = useQuery('views.swimlane', { place }, { live: about('plan.', 'incident.', 'run.finished') })
  const route = useQuery('views.route', swimlane.data ? { place } : null, { live: recorded ? undefined : about('plan.') })
  return (
    <Loaded query={swimlane}>
      {lanes => (
        <>
          <Card title='Route'><Loaded query={route}>{route => <Routes route={route} about={!recorded} />}</Loaded></Card>
          <Card
            title='Messages' hint={`${count(lanes.arrows.length, 'message')}${recorded ? ', as the verifier read them' : ''}. Choose one to open it.`}
            actions={lanes.sessionId !== null && (
              <>
                {recorded && <a class='button quiet' href={href(['trace', lanes.connection, lanes.sessionId])}>As it is now</a>}
                {!recorded && <Button kind='quiet' onClick={() => { swimlane.refresh(); route.refresh() }}>Read again</Button>}
                <PortalLink connection={lanes.connection} to='session' name={lanes.sessionId} />
              </>
            )}
          >
            {lanes.arrows.length === 0 ? <Empty title='No message is on record' /> : <Swimlane swimlane={lanes} />}
          </Card>
          {route.data && <Decisions route={route.data} connection={lanes.connection} />}
        </>
      )}
    </Loaded>
  )
}
