import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { Button, Field, Form } from '../parts/controls.tsx'
import { More } from '../parts/layout.tsx'
import { Failure, Note } from '../parts/states.tsx'
import { Table } from '../parts/table.tsx'
import { Prose, Time } from '../parts/text.tsx'
import { go, href } from '../shell/address.ts'
import { call, type Input, type Output } from '../shell/api.ts'
import { useAction, type Action } from '../shell/query.ts'
import { useVisit } from '../shell/visit.ts'

type Asked = Input<'runs.investigate'>
type Candidates = Output<'runs.investigate'>['candidates']

/** Starts a run and opens it. When several messages fit, `onCandidates` is given them. */
export function useInvestigate (onCandidates?: (candidates: Candidates, asked: Asked) => void): Action<[Asked]> {
  const { reveal } = useVisit()
  return useAction(async (asked: Asked) => {
    const { run, candidates } = await call('runs.investigate', { ...asked, wait: false }, { reveal })
    onCandidates?.(candidates, asked)
    if (run) go(href(['runs', run.runId]))
  })
}

export const itemsIn = (text = ''): string[] => text.split(',').map(item => item.trim()).filter(Boolean)

/** The one box: an id, a session or a ticket's words. With `connection` it asks only there. */
export function Ask ({ connection }: { connection?: string }): VNode {
  const { status } = useVisit()
  const [choice, setChoice] = useState<{ candidates: Candidates, asked: Asked }>()
  const investigate = useInvestigate((candidates, asked) => setChoice({ candidates, asked }))
  const submit = (values: Record<string, string>): Promise<void> => investigate.run({
    ticket: values.ticket,
    connection: connection ?? (values.connection || undefined),
    expected: itemsIn(values.expected),
    model: values.investigator === 'checks' ? false : undefined
  })
  return (
    <div class='stack'>
      <Form onSubmit={submit}>
        <div class='ask'>
          <textarea
            name='ticket' rows={1} required maxLength={20_000} aria-label='An id, a session or a ticket' autocomplete='off' onKeyDown={submitOnEnter}
            placeholder='A control id, an order number, “session 1042” or a ticket’s text'
          />
          <Button submit kind='primary' icon='search' busy={investigate.busy}>Investigate</Button>
        </div>
        <More title='Options'><Options anywhere={connection === undefined && status.connections.length > 1} /></More>
      </Form>
      <Failure error={investigate.error} />
      {choice && choice.candidates.length > 0 && (
        <Choice candidates={choice.candidates} onChoose={found => investigate.run({ ...choice.asked, ...found })} />
      )}
    </div>
  )
}

function submitOnEnter (event: KeyboardEvent): void {
  if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return
  event.preventDefault()
  const { form } = event.currentTarget as HTMLTextAreaElement
  form?.requestSubmit()
}

function Options ({ anywhere }: { anywhere: boolean }): VNode {
  const { status } = useVisit()
  return (
    <div class='fields'>
      <Field label='It should have reached' hint='Item names, if no expectation says so'><input name='expected' autocomplete='off' /></Field>
      {anywhere && (
        <Field label='Production'>
          <select name='connection'>
            <option value=''>Any</option>
            {status.connections.map(({ name }) => <option key={name}>{name}</option>)}
          </select>
        </Field>
      )}
      {status.model !== null && (
        <Field label='Investigator'>
          <select name='investigator'><option value='agent'>The agent</option><option value='checks'>Checks, with no model</option></select>
        </Field>
      )}
    </div>
  )
}

interface ChoiceProps { candidates: Candidates, onChoose (found: { connection: string, session: number }): void }

function Choice ({ candidates, onChoose }: ChoiceProps): VNode {
  return (
    <>
      <Note tone='info' role='status'>That does not single out one message. Choose the one that you mean.</Note>
      <Table
        label='Messages that fit' rows={candidates} columns={[
          ['Message', each => <Prose key='summary'>{each.summary}</Prose>],
          ['From', each => `${each.source}, ${each.connection}`],
          ['Received', each => <Time key='time' at={each.received} />],
          ['Choose', ({ connection, sessionId: session }) =>
            <Button key='choose' onClick={() => onChoose({ connection, session })}>Session {session}</Button>]
        ]}
      />
    </>
  )
}

/** The demo's examples, each one press from its answer. */
export function Examples ({ shown }: { shown?: number }): VNode {
  const { examples } = useVisit().status
  const [chosen, setChosen] = useState('')
  const investigate = useInvestigate()
  return (
    <>
      <div class='examples'>
        {examples.slice(0, shown).map(({ id, title, connection }) => (
          <button key={id} onClick={() => { setChosen(id); investigate.run({ id, connection }) }}>
            <strong>{id}{investigate.busy && chosen === id && <span class='spinner' />}</strong>
            <span>{title}</span>
          </button>
        ))}
      </div>
      <Failure error={investigate.error} />
    </>
  )
}

export function WhoAnswers (): VNode {
  const { model, recording } = useVisit().status
  if (recording) return <>A recording of {recording.model} answers, not a model. Code verifies it against today’s records.</>
  return model === null
    ? <>No model is configured, so checks answer: they try every known cause against the records.</>
    : <>The agent investigates with {model}, and code verifies its answer against the records.</>
}
