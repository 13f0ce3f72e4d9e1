import type { VNode } from 'preact'
import type { PlanSummary } from '../../harness/plans/plan.ts'
import { Card, Page } from '../parts/layout.tsx'
import { Empty, Loaded } from '../parts/states.tsx'
import { Table } from '../parts/table.tsx'
import { Time } from '../parts/text.tsx'
import { href } from '../shell/address.ts'
import { about, useQuery } from '../shell/query.ts'
import type { ViewProps } from '../views.ts'
import { Candidate } from './candidate.tsx'
import { PlanBadge, PlanPage } from './plan.tsx'
import './changes.css'

const PLANS_SHOWN = 500

export function Changes ({ path: [planId], query }: ViewProps): VNode {
  if (planId === 'new') return <Candidate query={query} />
  return planId ? <PlanPage planId={planId} /> : <PlanList />
}

function PlanList (): VNode {
  const list = useQuery('plans.list', { limit: PLANS_SHOWN }, { live: about('plan.') })
  return (
    <Page
      title='Changes' lead='A production changes only through a sealed plan: approved with a key, applied once, and read back.'
      actions={<a class='button' href={href(['changes', 'new'])}>New change</a>}
    >
      <Card title='Plans' hint={list.data?.plans.length === PLANS_SHOWN && `The newest ${PLANS_SHOWN}.`}>
        <Loaded query={list}>
          {({ plans }) => plans.length === 0
            ? <Empty title='No plans yet'>A verified <a href='#/runs'>investigation</a> proposes one when a rule or a setting is at fault.</Empty>
            : <PlanTable plans={plans} />}
        </Loaded>
      </Card>
    </Page>
  )
}

export function PlanTable ({ plans }: { plans: PlanSummary[] }): VNode {
  return (
    <Table
      label='Plans' rows={plans} keyOf={plan => plan.planId} columns={[
        ['Change', plan => <a href={href(['changes', plan.planId])}>{plan.summary}</a>],
        ['Status', plan => <PlanBadge status={plan.status} verification={plan.verification} />],
        ['Production', plan => plan.connection],
        ['Sealed', plan => <><Time at={plan.plannedAt} /> <span class='muted'>by {plan.plannedBy}</span></>]
      ]}
    />
  )
}
