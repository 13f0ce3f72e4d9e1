import type { VNode } from 'preact'
import { PlanTable } from '../changes/changes.tsx'
import { Lesson } from '../learning/lesson.tsx'
import { Button } from '../parts/controls.tsx'
import { download } from '../parts/download.ts'
import { Card, Page, Tabs } from '../parts/layout.tsx'
import { Empty, Failure, Loaded } from '../parts/states.tsx'
import { isMasked, Sentence } from '../parts/text.tsx'
import { href } from '../shell/address.ts'
import { call, type Output } from '../shell/api.ts'
import { about, useAction, useQuery } from '../shell/query.ts'
import { useVisit } from '../shell/visit.ts'
import { RecordDrawer } from '../trace/record.tsx'
import { Session } from '../trace/trace.tsx'
import { Answer } from './answer.tsx'
import { Audit, Progress } from './audit.tsx'
import { Records } from './records.tsx'
import { Verification } from './verification.tsx'

export type ShownRun = Output<'runs.show'>

const TABS = { verification: 'Verification', trace: 'Trace', audit: 'Audit', records: 'Records', lesson: 'Lesson' }
/** A run whose process dies sends no notice. */
const RECHECK_MS = 15_000

export function RunPage ({ runId, query }: { runId: string, query: URLSearchParams }): VNode {
  const { reveal } = useVisit()
  // Each revealed read is audited, so none is made on a timer.
  const shown = useQuery('runs.show', { runId }, { live: notice => notice.subject === runId, everyMs: reveal ? undefined : RECHECK_MS })
  const save = useAction(async (what: 'report' | 'proof') => what === 'report'
    ? download(`${runId}.html`, (await call('run.report', { runId, format: 'html', reveal })).document)
    : download(`${runId}.proof.json`, JSON.stringify(await call('run.export', { runId, reveal }), null, 2)))
  const run = shown.data
  const id = run?.identity?.value ?? run?.scope.id
  const tab = Object.keys(TABS).find(name => name === query.get('tab')) ?? 'verification'
  const record = query.get('record')
  const actions = run?.evidenceHash && (
    <>
      <a class='button quiet' href={href(['chat'], { run: runId })}>Ask about this incident</a>
      <Button kind='quiet' onClick={() => save.run('report')}>Save {reveal && 'unmasked '}report</Button>
      {run.finding && <Button kind='quiet' onClick={() => save.run('proof')}>Save {reveal && 'unmasked '}proof</Button>}
    </>
  )
  return (
    <Page
      title='Investigation' heading={id && !isMasked(id) && `Investigation of ${id}`} lead={run && <Subject run={run} />}
      back={{ title: 'Investigations', href: '#/runs' }} actions={actions} masked
    >
      <Failure error={save.error} />
      <Loaded query={shown}>
        {run => (
          <>
            {run.status === 'running' ? <Progress run={run} /> : <Answer run={run} />}
            <Plans runId={runId} />
            <Tabs tabs={TABS} current={tab} />
            <Tab tab={tab} run={run} />
            {record && <RecordDrawer place={{ runId }} name={record} />}
          </>
        )}
      </Loaded>
    </Page>
  )
}

function Plans ({ runId }: { runId: string }): VNode | null {
  const plans = useQuery('plans.list', { runId }, { live: about('plan.') }).data?.plans ?? []
  return plans.length === 0 ? null : <Card title='Changes planned from this run'><PlanTable plans={plans} /></Card>
}

function Tab ({ tab, run }: { tab: string, run: ShownRun }): VNode {
  if (tab === 'audit') return <Audit run={run} />
  if (tab === 'verification') return <Verification run={run} />
  if (run.evidenceHash === null) {
    return <Empty title='No records'>{run.status === 'running' ? 'They appear when the run ends.' : 'The run ended before the verifier read any.'}</Empty>
  }
  if (tab === 'lesson') return <Lesson runId={run.runId} />
  return tab === 'records' ? <Records runId={run.runId} /> : <Session place={{ runId: run.runId }} />
}

function Subject ({ run: { about, scope, connection } }: { run: ShownRun }): VNode {
  const parts = [about ?? (scope.sessionId === null && scope.id), scope.sessionId === null ? `no session in ${connection}` : `session ${scope.sessionId} of ${connection}`]
  return <Sentence>{parts.filter(Boolean).join(' · ')}</Sentence>
}
