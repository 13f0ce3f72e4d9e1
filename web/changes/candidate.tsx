import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Change } from '../../harness/plans/change.ts'
import { ForApprover } from '../parts/approver.tsx'
import { Button, Field, Form } from '../parts/controls.tsx'
import { Card, Page } from '../parts/layout.tsx'
import { Failure, Loaded, Loading } from '../parts/states.tsx'
import { isMasked } from '../parts/text.tsx'
import { go, href } from '../shell/address.ts'
import { call } from '../shell/api.ts'
import { useAction, useQuery } from '../shell/query.ts'
import { useVisit } from '../shell/visit.ts'
import { changeOf, isReplayable, kindOf, KINDS, LABELS, MAY_BE_EMPTY, type Draft, type FieldName } from './kinds.ts'
import { Stages } from './stages.tsx'
import { Replay } from './replay.tsx'

export function Candidate ({ query }: { query: URLSearchParams }): VNode {
  const runId = query.get('run') ?? undefined
  const run = useQuery('runs.show', runId ? { runId } : null)
  const first = useVisit().status.connections[0]?.name
  const back = runId ? { title: 'Investigation', href: href(['runs', runId]) } : { title: 'Changes', href: '#/changes' }
  return (
    <Page title='New change' back={back} lead='Nothing in the production changes until a plan is sealed, approved and applied.'>
      <Stages reached={0} />
      {runId
        ? (
          <Loaded query={run}>
            {({ connection, verdict, finding }) => {
              const proposed = verdict === 'verified' && finding && 'to' in finding.proposal ? finding.proposal : undefined
              const start = { ...proposed ?? Object.fromEntries(query), connection }
              return <Editor runId={runId} start={start} proposed={proposed !== undefined} />
            }}
          </Loaded>
          )
        : <Editor start={{ connection: first, ...Object.fromEntries(query) }} proposed={false} />}
    </Page>
  )
}

function Editor ({ runId, start, proposed }: { runId?: string, start: Draft, proposed: boolean }): VNode {
  const [draft, setDraft] = useState(start)
  const change = changeOf(draft)
  // The run's own proposal is named by the run alone: the page may hold only a masked form of it.
  const untouched = proposed && JSON.stringify(change) === JSON.stringify(changeOf(start))
  const asked = { runId, connection: runId ? undefined : draft.connection, change: untouched ? undefined : change }
  const [tried, setTried] = useState<{ runId?: string, connection?: string, change?: Change } | null>(proposed ? asked : null)
  const trial = useQuery('plans.replay', tried)
  const current = JSON.stringify(tried) === JSON.stringify(asked)
  const replayable = isReplayable(kindOf(draft))
  const masked = isMasked(JSON.stringify(asked)) ? new Error('The candidate holds a masked value. Type the real one in its place.') : undefined
  const seal = useAction(async () => go(href(['changes', (await call('plans.create', asked)).planId])))
  const sealing = <ForApprover can='seal it'><Button kind='primary' busy={seal.busy} onClick={seal.run}>Seal the plan</Button></ForApprover>
  const submit = (): unknown => masked ?? (replayable ? current ? trial.refresh() : setTried(asked) : seal.run())
  return (
    <>
      <Card title='Candidate' hint={proposed && (untouched ? 'As the verified finding proposes it.' : 'Your edit of what the finding proposed.')}>
        <Form onSubmit={submit}>
          <Fields draft={draft} fixedConnection={runId !== undefined} onChange={changes => setDraft(last => ({ ...last, ...changes }))} />
          <Failure error={masked ?? (replayable ? undefined : seal.error)} />
          <div class='row'>
            {replayable
              ? <Button submit kind={current ? undefined : 'primary'} icon='play'>Replay</Button>
              : <ForApprover can='seal it'><Button submit kind='primary' busy={seal.busy}>Seal the plan</Button></ForApprover>}
          </div>
        </Form>
      </Card>
      {current && <Failure error={trial.error} />}
      {current && !trial.data && !trial.error && <Loading>Replaying the recorded messages</Loading>}
      {current && trial.data && (
        <Replay trial={trial.data} connection={draft.connection ?? ''}>
          <Failure error={seal.error} />
          <div class='next'><p class='grow'>Sealing fixes this exact change and the state that it assumes. It changes nothing yet.</p>{sealing}</div>
        </Replay>
      )}
    </>
  )
}

function Fields ({ draft, fixedConnection, onChange }: { draft: Draft, fixedConnection: boolean, onChange (changes: Draft): void }): VNode {
  const { connections } = useVisit().status
  const items = useQuery('views.map', draft.connection ? { connection: draft.connection } : null).data?.items ?? []
  const kind = kindOf(draft)
  const names: readonly FieldName[] = KINDS[kind][1]
  const itemNames = items.map(item => item.definition.name)
  const suggestions: Partial<Record<FieldName, string[]>> = {
    item: itemNames,
    target: itemNames,
    rule: [...new Set(items.flatMap(item => item.ruleName ?? []))],
    setting: items.find(item => item.definition.name === draft.item)?.definition.settings.map(setting => setting.name)
  }
  const bound = (name: string) => ({
    value: draft[name] ?? '', onInput: (event: Event) => onChange({ [name]: (event.currentTarget as HTMLInputElement).value })
  })
  // A rule's literals may be patient data, and a masked source could not be deployed.
  const load = useAction(async () => onChange(await call('views.rule', { connection: draft.connection ?? '', rule: draft.rule ?? '' }, { reveal: true })))
  return (
    <>
      <div class='fields'>
        {!fixedConnection && connections.length > 1 && (
          <Field label='Production'><select {...bound('connection')}>{connections.map(({ name }) => <option key={name}>{name}</option>)}</select></Field>
        )}
        <Field label='Kind of change'>
          <select {...bound('kind')} value={kind}>
            {Object.entries(KINDS).map(([name, [title]]) => <option key={name} value={name}>{title}</option>)}
          </select>
        </Field>
        {names.filter(name => name !== 'source').map(name => (
          <Field key={name} label={LABELS[name]}>
            <input {...bound(name)} list={`${name}-values`} required={!MAY_BE_EMPTY.includes(name)} autocomplete='off' spellcheck={false} />
            <datalist id={`${name}-values`}>{suggestions[name]?.map(value => <option key={value} value={value} />)}</datalist>
          </Field>
        ))}
      </div>
      {names.includes('source') && (
        <>
          <div class='row'><Button busy={load.busy} disabled={!draft.rule} onClick={load.run}>Load the deployed source (audited)</Button></div>
          <Failure error={load.error} />
          <Field label={LABELS.source}><textarea {...bound('source')} class='mono' rows={18} wrap='off' required spellcheck={false} /></Field>
        </>
      )}
    </>
  )
}
