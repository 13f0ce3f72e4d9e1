import type { ComponentChildren, VNode } from 'preact'
import { useRef, useState } from 'preact/hooks'
import { Button } from '../parts/controls.tsx'
import { Icon } from '../parts/icon.tsx'
import { Card, Page } from '../parts/layout.tsx'
import { Empty, Failure, Loaded, Loading } from '../parts/states.tsx'
import { Table } from '../parts/table.tsx'
import { Badge, count, Time } from '../parts/text.tsx'
import { go, href } from '../shell/address.ts'
import { call, type Input } from '../shell/api.ts'
import { useAction, useQuery } from '../shell/query.ts'
import type { ViewProps } from '../views.ts'
import { UploadedExports } from './exports.tsx'
import { UploadedRouting } from './routing.tsx'
import { chosen, dropped, send, type Brought } from './send.ts'
import './files.css'

type Kind = Input<'uploads.begin'>['kind']

const TITLES: Record<Kind, string> = { exports: 'A folder of exports', routing: 'A rule and some messages' }

export function Files ({ path: [kind, uploadId], query }: ViewProps): VNode {
  if (uploadId) return kind === 'routing' ? <UploadedRouting uploadId={uploadId} query={query} /> : <UploadedExports uploadId={uploadId} />
  return (
    <Page title='Bring your files' lead='No connection to IRIS is needed. Files are kept by this service, and are known by their content, not their names.'>
      <div class='columns drops'>
        <Drop kind='exports' outcome='Find out why a message failed.'>
          Tables exported from the Portal’s SQL page (<code>Ens.MessageHeader</code>, and any of <code>Ens_Util.Log</code>,{' '}
          <code>Ens_Rule.Log</code> and the bodies), with the production and its rules.
        </Drop>
        <Drop kind='routing' outcome='See where each message would go, and why.'>
          A routing rule as <code>.cls</code> or XML, and HL7 v2, JSON or XML messages.
          Add lookup tables, schemas or the production if the rule needs them.
        </Drop>
      </div>
      <Uploads />
    </Page>
  )
}

function Drop ({ kind, outcome, children }: { kind: Kind, outcome: string, children: ComponentChildren }): VNode {
  const [over, setOver] = useState(false)
  const [sent, setSent] = useState(0)
  const [files, folder] = [useRef<HTMLInputElement>(null), useRef<HTMLInputElement>(null)]
  const upload = useAction(async (brought: Brought[] | Promise<Brought[]>) => {
    setSent(0)
    go(href(['files', kind, await send(kind, await brought, setSent)]))
  })
  const onChange = ({ currentTarget: input }: { currentTarget: HTMLInputElement }): void => {
    upload.run(chosen(input.files))
    input.value = ''
  }
  return (
    <Card title={TITLES[kind]} hint={outcome}>
      <div
        class='drop' data-over={over} onDragOver={event => { event.preventDefault(); setOver(true) }} onDragLeave={() => setOver(false)}
        onDrop={event => { event.preventDefault(); setOver(false); if (event.dataTransfer) upload.run(dropped(event.dataTransfer)) }}
      >
        <Icon name='upload' />
        {upload.busy ? <Loading>Sending, {Math.round(sent * 100)}%</Loading> : <strong>Drop files or a folder here</strong>}
        <div class='row'>
          <Button onClick={() => files.current?.click()}>Choose files</Button>
          <Button onClick={() => folder.current?.click()}>Choose a folder</Button>
        </div>
        <input ref={files} type='file' multiple hidden onChange={onChange} />
        <input ref={folder} type='file' hidden onChange={onChange} {...{ webkitdirectory: true }} />
      </div>
      <Failure error={upload.error} />
      <p class='muted'>{children}</p>
    </Card>
  )
}

function Uploads (): VNode {
  const list = useQuery('uploads.list', {})
  const remove = useAction(async (uploadId: string) => { await call('uploads.remove', { uploadId }); list.refresh() })
  return (
    <Card title='Brought earlier' hint={list.data && `Files are removed after ${list.data.keptDays} days.`}>
      <Failure error={remove.error} />
      <Loaded query={list}>
        {({ uploads }) => uploads.length === 0
          ? <Empty title='No files are kept' />
          : <Table
              label='Uploads' rows={uploads} keyOf={each => each.uploadId} columns={[
                ['What', ({ kind, uploadId, production, whole }) =>
                  <><a href={href(['files', kind, uploadId])}>{production || TITLES[kind]}</a> {!whole && <Badge tone='warn'>Unfinished</Badge>}</>],
                ['Size', ({ files, bytes }) => `${count(files, 'file')}, ${bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`}`],
                ['Brought', ({ at, by }) => <><Time at={at} /> <span class='muted'>by {by}</span></>],
                ['Remove', ({ uploadId }) => <Button kind='quiet' onClick={() => remove.run(uploadId)}>Remove</Button>]
              ]}
            />}
      </Loaded>
    </Card>
  )
}
