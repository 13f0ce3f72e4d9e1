import type { VNode } from 'preact'
import { Card, Page } from '../parts/layout.tsx'
import { Loaded } from '../parts/states.tsx'
import { Table } from '../parts/table.tsx'
import { Time, words } from '../parts/text.tsx'
import { about, useQuery } from '../shell/query.ts'

export function Runs (): VNode {
  const runs = useQuery('runs.list', {}, { live: about('run') })
  return (
    <Page title='Investigations'>
      <Card>
        <Loaded query={runs}>
          {rows => <Table label='Runs' rows={rows} columns={[['Verdict', run => words(run.verdict)], ['Started', run => <Time at={run.startedAt} />]]} />}
        </Loaded>
      </Card>
    </Page>
  )
}
