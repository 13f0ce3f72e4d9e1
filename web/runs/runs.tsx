import type { VNode } from 'preact'
import { Card, Page } from '../parts/layout.tsx'
import { Pager } from '../parts/pager.tsx'
import { Empty, Loaded } from '../parts/states.tsx'
import { Table } from '../parts/table.tsx'
import { Prose, Time } from '../parts/text.tsx'
import { VerdictBadge } from '../parts/verdicts.tsx'
import { href } from '../shell/address.ts'
import type { Output } from '../shell/api.ts'
import { about, useQuery } from '../shell/query.ts'
import { useVisit } from '../shell/visit.ts'
import type { ViewProps } from '../views.ts'
import { Ask, Examples, WhoAnswers } from './ask.tsx'
import { RunPage } from './run.tsx'
import './runs.css'

const PAGE_SIZE = 50

export const Runs = ({ path: [runId], query }: ViewProps): VNode =>
  runId ? <RunPage runId={runId} query={query} /> : <RunList before={query.get('before') ?? undefined} />

function RunList ({ before }: { before?: string }): VNode {
  const { status } = useVisit()
  const runs = useQuery('runs.list', { limit: PAGE_SIZE, before }, { live: about('run.') })
  return (
    <Page title='Investigations' lead={<WhoAnswers />} masked>
      <Card title='Why did this message fail?'><Ask /></Card>
      {status.examples.length > 0 && <Card title='Examples' hint='Messages that really passed through the sandbox, with faults injected.'><Examples /></Card>}
      <Card title='Runs'>
        <Loaded query={runs}>
          {rows => (
            <>
              {rows.length === 0 ? <Empty title='No runs here'>Each investigation is kept with its audit.</Empty> : <RunTable rows={rows} />}
              <Pager before={before} next={rows.length === PAGE_SIZE ? rows.at(-1)?.runId : null} />
            </>
          )}
        </Loaded>
      </Card>
    </Page>
  )
}

function RunTable ({ rows }: { rows: Output<'runs.list'> }): VNode {
  const { causes } = useVisit().names
  return (
    <Table
      label='Runs' rows={rows} keyOf={run => run.runId} columns={[
        ['Finding', run => <a href={href(['runs', run.runId])}>{run.cause ? causes[run.cause] : run.status === 'running' ? 'Under way' : 'No finding'}</a>],
        ['Verdict', run => <VerdictBadge {...run} />],
        ['Message', ({ scope, identity }) => <Prose>{identity?.value ?? scope.id ?? `Session ${scope.sessionId}`}</Prose>],
        ['Production', run => run.connection],
        ['Investigator', run => run.investigator],
        ['Started', run => <><Time at={run.startedAt} /> <span class='muted'>by {run.startedBy}</span></>]
      ]}
    />
  )
}
