import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { MapItem } from '../../harness/views/production-map.ts'
import { ForApprover, useIsApprover } from '../parts/approver.tsx'
import { Button, Field, Form } from '../parts/controls.tsx'
import { Card, More } from '../parts/layout.tsx'
import { Empty, Failure, Loaded } from '../parts/states.tsx'
import { Table } from '../parts/table.tsx'
import { duration, isMasked, Prose } from '../parts/text.tsx'
import { call, type Input, type Output } from '../shell/api.ts'
import { about, useAction, useQuery } from '../shell/query.ts'

type Expectation = Omit<Output<'expectations.list'>[number], 'connection' | 'addedBy'>

export function Expectations ({ connection, items }: { connection: string, items: MapItem[] }): VNode {
  const list = useQuery('expectations.list', { connection }, { live: about('expectation.') })
  const [suggesting, setSuggesting] = useState(false)
  const remove = useAction((name: string) => call('expectations.remove', { connection, name }).finally(list.refresh))
  return (
    <Card
      title='Expectations' hint='Where messages should go. Without one, a message that went to the wrong place cannot be told from one that did not.'
      actions={!suggesting && <Button kind='quiet' onClick={() => setSuggesting(true)}>Suggest from history</Button>}
    >
      <Failure error={remove.error} />
      <Loaded query={list}>
        {rows => rows.length === 0
          ? <Empty title='No expectations' />
          : <Table
              label='Expectations' rows={rows} keyOf={each => each.name} columns={[
                ['Name', each => each.name],
                ['Messages', each => <Which expectation={each} />],
                ['Should reach', each => `${each.target} within ${duration(each.withinSeconds * 1000)}`],
                ['Added by', ({ addedBy, name }) => addedBy === null
                  ? <span class='muted'>configuration</span>
                  : <>{addedBy} <ForApprover><Button kind='quiet' label={`Remove ${name}`} onClick={() => remove.run(name)}>Remove</Button></ForApprover></>]
              ]}
            />}
      </Loaded>
      {suggesting && <Suggestions connection={connection} />}
      <ForApprover><More title='Add an expectation'><NewExpectation connection={connection} items={items} /></More></ForApprover>
    </Card>
  )
}

function Which ({ expectation: { source, className, when } }: { expectation: Expectation }): VNode {
  return <>{className ?? 'All'}{source && ` from ${source}`}{when && <> when <code><Prose>{when}</Prose></code></>}</>
}

function Suggestions ({ connection }: { connection: string }): VNode {
  const suggested = useQuery('expectations.suggest', { connection }, { live: about('expectation.') })
  const isApprover = useIsApprover()
  const add = useAction((expectation: Expectation) => call('expectations.add', { connection, ...expectation }))
  return (
    <Loaded query={suggested}>
      {rows => rows.length === 0
        ? <p class='muted' role='status'>Recent history shows no further route that nearly all messages take.</p>
        : (
          <>
            <Failure error={add.error} />
            <Table
              label='Suggestions' rows={rows} columns={[
                ['Suggested', ({ expectation }) => <Which expectation={expectation} />],
                ['Should reach', ({ expectation }) => `${expectation.target} within ${duration(expectation.withinSeconds * 1000)}`],
                ['Lately', ({ reached, messages }) => `${reached} of ${messages} did`],
                ['Accept', ({ expectation }) =>
                  isApprover && <Button disabled={isMasked(expectation.when ?? '')} onClick={() => add.run(expectation)}>Accept</Button>]
              ]}
            />
          </>
          )}
    </Loaded>
  )
}

function NewExpectation ({ connection, items }: { connection: string, items: MapItem[] }): VNode {
  const add = useAction(async ({ within, ...values }: Record<string, string>, form: HTMLFormElement) => {
    const given = Object.fromEntries(Object.entries(values).filter(([, value]) => value.trim() !== ''))
    await call('expectations.add', { connection, ...given, withinSeconds: Number(within) } as Input<'expectations.add'>)
    form.reset()
  })
  const options = (wanted: (item: MapItem) => boolean): VNode[] =>
    items.filter(wanted).map(({ definition: { name } }) => <option key={name} value={name}>{name}</option>)
  return (
    <Form onSubmit={add.run}>
      <div class='fields'>
        <Field label='Name'><input name='name' required maxLength={220} autocomplete='off' /></Field>
        <Field label='Messages from'><select name='source'><option value=''>Any service</option>{options(item => item.type === 'service')}</select></Field>
        <Field label='When' hint='A rule condition, or empty'><input name='when' class='mono' placeholder='HL7.{MSH:9.1}="ORM"' /></Field>
        <Field label='Should reach'><select name='target' required><option value='' />{options(item => item.type !== 'service')}</select></Field>
        <Field label='Within, in seconds'><input name='within' type='number' min={1} defaultValue='300' required /></Field>
      </div>
      <Failure error={add.error} />
      <div class='row'><Button submit kind='primary' busy={add.busy}>Add the expectation</Button></div>
    </Form>
  )
}
