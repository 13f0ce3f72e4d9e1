import type { VNode } from 'preact'
import { Problems } from '../map/problems.tsx'
import { Button, Field, Form } from '../parts/controls.tsx'
import { Drawer } from '../parts/drawer.tsx'
import { Card, Page } from '../parts/layout.tsx'
import { Loaded, Note } from '../parts/states.tsx'
import { Table } from '../parts/table.tsx'
import { Badge, count, Sentence } from '../parts/text.tsx'
import { go, hrefWith } from '../shell/address.ts'
import type { Output } from '../shell/api.ts'
import { useQuery } from '../shell/query.ts'
import { Doubts, Evaluation } from '../trace/evaluation.tsx'
import { Body } from '../trace/record.tsx'

type Routed = Output<'uploads.route'>

const DOUBTS_SHOWN = 6
const ENCODINGS = ['utf-8', 'latin1', 'utf-16le']
const FACTS = [
  ['source', 'Sending item', 'The service that takes them in'],
  ['category', 'Schema category', 'That service’s, such as 2.5'],
  ['class', 'Body class', 'For JSON and XML messages'],
  ['router', 'Router', 'When the production has several'],
  ['rule', 'Rule class', 'When the files hold several'],
  ['encoding', 'Encoding', 'Of the messages, such as latin1']
] as const

export function UploadedRouting ({ uploadId, query }: { uploadId: string, query: URLSearchParams }): VNode {
  const facts = Object.fromEntries(FACTS.map(([name]) => [name, query.get(name) ?? undefined]))
  const routed = useQuery('uploads.route', { uploadId, ...facts })
  const opened = routed.data?.messages[Number(query.get('message')) - 1]
  return (
    <Page title='Your rule and messages' back={{ title: 'Bring your files', href: '#/files' }} masked>
      <Loaded query={routed}>{routed => <Outcomes routed={routed} />}</Loaded>
      <Card title='What the files do not say' hint='Left empty, the likeliest value is used, and any result that leans on it is marked uncertain.'>
        <Form onSubmit={values => go(hrefWith(values))}>
          <div class='fields unsaid'>
            {FACTS.map(([name, label, hint]) => (
              <Field key={name} label={label} hint={hint}><input name={name} list={name} defaultValue={facts[name]} /></Field>
            ))}
          </div>
          <datalist id='encoding'>{ENCODINGS.map(name => <option key={name} value={name} />)}</datalist>
          <datalist id='rule'>{routed.data?.rules.map(rule => <option key={rule} value={rule} />)}</datalist>
          <div class='row'><Button submit>Route again</Button></div>
        </Form>
      </Card>
      {routed.data && <Messages routed={routed.data} />}
      {routed.data && <Problems problems={routed.data.problems} />}
      {opened && (
        <Drawer title={`Message ${query.get('message')}`} parameter='message' masked>
          <p><Targets {...opened.evaluation} /></p>
          <Evaluation evaluation={opened.evaluation} />
          <Body body={opened.body} segments={opened.segments} />
        </Drawer>
      )}
    </Page>
  )
}

function Outcomes ({ routed: { total, ruleName, router, outcomes, notes, messages } }: { routed: Routed }): VNode {
  const doubts = [...new Set(messages.flatMap(message => message.evaluation.doubts))].slice(0, DOUBTS_SHOWN)
  return (
    <section class={`card answer ${outcomes.every(outcome => outcome.certain) ? 'info' : 'warn'}`} aria-label='Outcome'>
      <div class='stack tight'>
        <h2>Where {count(total, 'message')} would go</h2>
        <p class='muted'>By {ruleName}{router && `, after the validation of ${router}`}.</p>
      </div>
      <ul class='outcomes'>
        {outcomes.map((outcome, index) => (
          <li key={index}><strong>{outcome.count.toLocaleString()}</strong><span><Targets {...outcome} /></span></li>
        ))}
      </ul>
      <Doubts doubts={doubts} />
      {notes.map(note => <Note key={note} tone='warn'><Sentence>{note}</Sentence></Note>)}
    </section>
  )
}

function Messages ({ routed: { messages, total } }: { routed: Routed }): VNode {
  return (
    <Card title='Messages' hint={`${total > messages.length ? `The first ${messages.length}. ` : ''}Open one to see each condition with its values.`}>
      <Table
        label='Messages' rows={messages.map((message, index) => ({ ...message, number: index + 1 }))} columns={[
          ['Message', ({ number, about }) => <a href={hrefWith({ message: number })}>{number}. <Sentence>{about}</Sentence></a>],
          ['File', ({ place }) => <Sentence>{place}</Sentence>],
          ['Goes to', ({ evaluation }) => <Targets {...evaluation} />]
        ]}
      />
    </Card>
  )
}

function Targets ({ targets, possibleTargets = [], certain }: Omit<Routed['outcomes'][number], 'count'>): VNode {
  if (certain) return <>{targets.join(', ') || 'No target'}</>
  const parts = [targets.join(', '), possibleTargets.length > 0 && `perhaps ${possibleTargets.join(', ')}`].filter(Boolean)
  return <><Badge tone='warn' icon='question'>Uncertain</Badge> {parts.join('; ') || 'perhaps no target'}</>
}
