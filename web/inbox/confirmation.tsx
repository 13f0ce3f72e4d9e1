import type { VNode } from 'preact'
import { Approval, type Consent } from '../changes/approval.tsx'
import { PlanBadge } from '../changes/plan.tsx'
import { Steps } from '../changes/steps.tsx'
import { ForApprover } from '../parts/approver.tsx'
import { Drawer } from '../parts/drawer.tsx'
import { Loaded, Note } from '../parts/states.tsx'
import { count, Prose, Sentence } from '../parts/text.tsx'
import { go, hrefWith } from '../shell/address.ts'
import { call } from '../shell/api.ts'
import { useQuery } from '../shell/query.ts'
import type { IncidentProps } from './incident.tsx'

/** The exact set and its count, from the sealed plan, before the key is spent. */
export function Confirmation ({ incident, planId, refresh }: IncidentProps & { planId: string }): VNode {
  const { incidentId, states, messages } = incident
  const nameOf = (id: number): string => messages.find(message => message.headerId === id)?.key ?? `message ${id}`
  const shown = useQuery('plans.show', { planId }, { live: ({ subject }) => subject === planId })
  async function approve ({ operator, key, accept }: Consent): Promise<void> {
    await call('incidents.approve', { incidentId, planId, operator, key, acceptRisks: accept, wait: false })
    refresh()
    go(hrefWith({ plan: null }))
  }
  return (
    <Drawer title='Confirm' parameter='plan' masked>
      <Loaded query={shown}>
        {record => {
          const { status, plan: { change, undo, connection } } = record
          const headers = 'headers' in change ? change.headers : []
          const total = headers.length
          const does = `${change.kind === 'discard' ? 'Discard' : 'Resend'} ${count(total, 'message')}`
          const left = (states.held ?? 0) - total
          return (
            <>
              <p><strong>{does}</strong> on {connection}: <Prose>{headers.map(nameOf).join(', ')}</Prose>.</p>
              <p class='muted'><Sentence>{undo.why}</Sentence></p>
              {status === 'planned' && left > 0 && <Note tone='info'>{count(left, 'other message')} of this incident will go on waiting.</Note>}
              <Steps record={record} />
              {status === 'planned'
                ? <div class='next'><div class='grow'><ForApprover can='confirm it'><Approval record={record} does={does} onApprove={approve} /></ForApprover></div></div>
                : <PlanBadge status={status} verification={record.outcome?.verification?.state ?? null} />}
            </>
          )
        }}
      </Loaded>
    </Drawer>
  )
}
