import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { Button, Field, Form } from '../parts/controls.tsx'
import { Card, Facts, More, Page } from '../parts/layout.tsx'
import { Empty, Failure, Loading, Note } from '../parts/states.tsx'
import { Table } from '../parts/table.tsx'
import { clipped, Prose, Time } from '../parts/text.tsx'
import { Ask, useInvestigate } from '../runs/ask.tsx'
import { MissingTables } from '../runs/verification.tsx'
import { href } from '../shell/address.ts'
import type { Input, Output } from '../shell/api.ts'
import { useQuery } from '../shell/query.ts'

type Opened = Output<'uploads.open'>
type Clock = Input<'uploads.open'>['clock']

export function UploadedExports ({ uploadId }: { uploadId: string }): VNode {
  const [clock, setClock] = useState<Clock>()
  const { data: opened, error, refresh } = useQuery('uploads.open', { uploadId, clock })
  return (
    <Page
      title='Your exports' back={{ title: 'Bring your files', href: '#/files' }} masked
      actions={opened && <a class='button quiet' href={href(['map', opened.connection])}>Production map</a>}
    >
      <Failure error={error} retry={refresh} />
      {!opened && !error && <Loading>Reading the files. A large export takes a while, once.</Loading>}
      {opened && <Card title='Why did this message fail?'><Ask connection={opened.connection} /></Card>}
      {opened && <Troubles opened={opened} />}
      {(opened || error) && (
        <Card title='What was read'>
          {opened && <Contents opened={opened} />}
          <ClockForm clock={clock ?? opened} open={error !== undefined} onChange={setClock} />
        </Card>
      )}
      {opened && <MissingTables missing={opened.missing} />}
    </Page>
  )
}

function Troubles ({ opened: { troubles, connection } }: { opened: Opened }): VNode {
  const investigate = useInvestigate()
  return (
    <Card title='Sessions with an error' hint='The newest first. A message that went to the wrong place leaves no error: ask for it by its id.'>
      <Failure error={investigate.error} />
      {troubles.length === 0
        ? <Empty title='No session in these files has a failed message or a logged error' />
        : <Table
            label='Sessions with an error' rows={troubles} columns={[
              ['Session', ({ sessionId }) => <a href={href(['trace', connection, sessionId])}>Session&nbsp;{sessionId}</a>],
              ['Time', ({ time }) => <Time at={time} />],
              ['Item', ({ item }) => item],
              ['Error', ({ errorText, status }) => <span class='lines'><Prose>{clipped(errorText, 200) || status}</Prose></span>],
              ['Ask', ({ sessionId: session }) =>
                <Button label={`Investigate session ${session}`} onClick={() => investigate.run({ connection, session })}>Investigate</Button>]
            ]}
          />}
    </Card>
  )
}

function Contents ({ opened: { origin, covered, notes } }: { opened: Opened }): VNode {
  return (
    <>
      <Facts facts={[['Production', origin.production], ['Messages', covered && <>From <Time at={covered.from} /> to <Time at={covered.to} /></>]]} />
      {notes.map(note => <Note key={note} tone='warn'><Prose>{note}</Prose></Note>)}
    </>
  )
}

function ClockForm ({ clock, open, onChange }: { clock: Clock, open: boolean, onChange (clock: Clock): void }): VNode {
  const submit = ({ timeZone, dateOrder }: Record<string, string>): void =>
    onChange({ timeZone: timeZone?.trim() || null, dateOrder: dateOrder === 'day-first' || dateOrder === 'month-first' ? dateOrder : null })
  return (
    <More title='Time zone and date order' open={open}>
      <Form onSubmit={submit}>
        <div class='fields'>
          <Field label='The server’s time zone' hint='For times written without one'>
            <input name='timeZone' list='zones' defaultValue={clock?.timeZone ?? ''} placeholder='Europe/Rome' />
          </Field>
          <Field label='Dates such as 03/04/2026'>
            <select name='dateOrder'>
              {[['', 'Work it out'], ['day-first', 'Day first'], ['month-first', 'Month first']].map(([value, title]) =>
                <option key={value} value={value} selected={value === clock?.dateOrder}>{title}</option>)}
            </select>
          </Field>
        </div>
        <datalist id='zones'>{Intl.supportedValuesOf('timeZone').map(zone => <option key={zone} value={zone} />)}</datalist>
        <div class='row'><Button submit>Read again</Button></div>
      </Form>
    </More>
  )
}
