import type { VNode } from 'preact'
import type { Hours, InterfaceSettings } from '../../harness/triage/settings.ts'
import type { MapItem } from '../../harness/views/production-map.ts'
import { ForApprover } from '../parts/approver.tsx'
import { Button, Field, Form } from '../parts/controls.tsx'
import { Card, More } from '../parts/layout.tsx'
import { Empty, Failure, Loaded } from '../parts/states.tsx'
import { Table } from '../parts/table.tsx'
import { duration, timeText, words } from '../parts/text.tsx'
import { call } from '../shell/api.ts'
import { about, useAction, useQuery } from '../shell/query.ts'

type Lists = Omit<InterfaceSettings, 'item'>
type Values = Record<string, string>
type Edit = (item: string, change: (lists: Lists) => Partial<Lists>) => Promise<void>
interface Line { item: string, list: keyof Lists, entry: object, says: string }

const DAYS = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'] as const
const KINDS: Record<keyof Lists, string> = { limits: 'Limit', outages: 'Planned outage', contacts: 'Contact' }

export function Limits ({ connection, items }: { connection: string, items: MapItem[] }): VNode {
  const list = useQuery('interfaces.list', { connection }, { live: about('interface.') })
  // An item's lists are replaced whole, so each edit starts from what the service holds now.
  const edit: Edit = async (item, change) => {
    const { limits = [], outages = [], contacts = [] } = (await call('interfaces.list', { connection })).find(each => each.item === item) ?? {}
    await call('interfaces.set', { connection, item, limits, outages, contacts, ...change({ limits, outages, contacts }) })
    list.refresh()
  }
  const remove = useAction(({ item, list, entry }: Line) =>
    edit(item, lists => ({ [list]: lists[list].filter(each => JSON.stringify(each) !== JSON.stringify(entry)) })))
  return (
    <Card title='Limits, outages and contacts' hint='When a queue or a silence becomes an incident, when it is expected, and who is told.'>
      <Failure error={remove.error} />
      <Loaded query={list}>
        {rows => rows.length === 0
          ? <Empty title='No item has limits, outages or contacts of its own' />
          : <Table
              label='Limits, outages and contacts' rows={rows.flatMap(linesOf)} columns={[
                ['Item', line => line.item === '*' ? 'Every item' : line.item],
                ['Kind', line => KINDS[line.list]],
                ['Says', line => line.says],
                ['Remove', line => <ForApprover><Button kind='quiet' onClick={() => remove.run(line)}>Remove</Button></ForApprover>]
              ]}
            />}
      </Loaded>
      <ForApprover>
        <More title='Add a limit'><NewLimit items={items} edit={edit} /></More>
        <More title='Plan an outage'><NewOutage items={items} edit={edit} /></More>
        <More title='Add a contact'><NewContact items={items} edit={edit} /></More>
      </ForApprover>
    </Card>
  )
}

function linesOf ({ item, limits, outages, contacts }: InterfaceSettings): Line[] {
  const during = (hours?: Hours): string | undefined => hours && `${hours.days?.map(words).join(' ') ?? 'daily'} ${hours.from}–${hours.to}, server time`
  const line = (list: keyof Lists, entry: object, parts: unknown[]): Line => ({ item, list, entry, says: parts.filter(Boolean).join('; ') })
  return [
    ...limits.map(each => line('limits', each, [
      each.queueAgeSeconds && `queued at most ${duration(each.queueAgeSeconds * 1000)}`,
      each.silenceSeconds && `silent at most ${duration(each.silenceSeconds * 1000)}`,
      each.allowUnrouted && 'may leave messages unrouted',
      during(each.hours)
    ])),
    ...outages.map(each => line('outages', each, ['hours' in each ? during(each.hours) : `${timeText(each.from)} to ${timeText(each.to)}`, each.note])),
    ...contacts.map(each => line('contacts', each, [each.name, each.email, each.webhook, during(each.hours)]))
  ]
}

function NewLimit ({ items, edit }: { items: MapItem[], edit: Edit }): VNode {
  const add = useAction(async (values: Values, form: HTMLFormElement) => {
    const seconds = (minutes = ''): number | undefined => minutes === '' ? undefined : Number(minutes) * 60
    const asked = { queueAgeSeconds: seconds(values.queue), silenceSeconds: seconds(values.silence), allowUnrouted: 'unrouted' in values }
    const limit = Object.fromEntries(Object.entries(asked).filter(([, value]) => value))
    if (Object.keys(limit).length === 0) throw new Error('Give at least one limit.')
    const hours = hoursIn(values)
    // The first entry whose hours fit applies, so a limit for all hours goes last, merged with any other such.
    await edit(values.item ?? '', ({ limits }) => ({
      limits: hours
        ? [{ ...limit, hours }, ...limits]
        : [...limits.filter(each => each.hours), { ...limits.find(each => !each.hours), ...limit }]
    }))
    form.reset()
  })
  return (
    <Form onSubmit={add.run}>
      <div class='fields'>
        <ItemField items={items} />
        <Field label='Queued at most, in minutes'><input name='queue' type='number' min={1} /></Field>
        <Field label='Silent at most, in minutes'><input name='silence' type='number' min={1} /></Field>
      </div>
      <label class='row'><input type='checkbox' name='unrouted' />This router is meant to leave some messages unrouted</label>
      <HoursFields title='Only during these hours' />
      <Failure error={add.error} />
      <div class='row'><Button submit kind='primary' busy={add.busy}>Add the limit</Button></div>
    </Form>
  )
}

function NewOutage ({ items, edit }: { items: MapItem[], edit: Edit }): VNode {
  const add = useAction(async (values: Values, form: HTMLFormElement) => {
    const { item = '', begins, ends } = values
    const hours = hoursIn(values)
    const once = begins && ends ? { from: new Date(begins).toISOString(), to: new Date(ends).toISOString() } : undefined
    const when = hours ? { hours } : once
    if (!when || (hours && (begins || ends))) throw new Error('Give either a beginning and an end, or hours that repeat.')
    await edit(item, ({ outages }) => ({ outages: [...outages, { ...when, note: values.note || undefined }] }))
    form.reset()
  })
  return (
    <Form onSubmit={add.run}>
      <div class='fields'>
        <ItemField items={items} />
        <Field label='Begins, in your time zone'><input name='begins' type='datetime-local' /></Field>
        <Field label='Ends'><input name='ends' type='datetime-local' /></Field>
        <Field label='Why'><input name='note' maxLength={500} /></Field>
      </div>
      <HoursFields title='Or repeat it' />
      <Failure error={add.error} />
      <div class='row'><Button submit kind='primary' busy={add.busy}>Plan the outage</Button></div>
    </Form>
  )
}

function NewContact ({ items, edit }: { items: MapItem[], edit: Edit }): VNode {
  const add = useAction(async (values: Values, form: HTMLFormElement) => {
    const { item = '', name = '', email, webhook } = values
    const contact = { name, email: email || undefined, webhook: webhook || undefined, hours: hoursIn(values) }
    await edit(item, ({ contacts }) =>
      ({ contacts: contact.hours ? [contact, ...contacts] : [...contacts.filter(each => each.hours), contact] }))
    form.reset()
  })
  return (
    <Form onSubmit={add.run}>
      <div class='fields'>
        <ItemField items={items} />
        <Field label='A person or a team'><input name='name' required maxLength={200} /></Field>
        <Field label='Email'><input name='email' type='email' /></Field>
        <Field label='Webhook, by its configured name'><input name='webhook' /></Field>
      </div>
      <HoursFields title='Only during these hours' />
      <Failure error={add.error} />
      <div class='row'><Button submit kind='primary' busy={add.busy}>Add the contact</Button></div>
    </Form>
  )
}

function ItemField ({ items }: { items: MapItem[] }): VNode {
  return (
    <Field label='Item'>
      <select name='item' required>
        <option value='' /><option value='*'>Every item</option>
        {items.map(({ definition: { name } }) => <option key={name} value={name}>{name}</option>)}
      </select>
    </Field>
  )
}

function HoursFields ({ title }: { title: string }): VNode {
  return (
    <More title={title}>
      <div class='fields'>
        <Field label='From, in the server’s time'><input name='from' type='time' /></Field>
        <Field label='To'><input name='to' type='time' /></Field>
      </div>
      <div class='row' role='group' aria-label='Days; none means every day'>
        {DAYS.map(day => <label key={day} class='row day'><input type='checkbox' name={day} />{words(day)}</label>)}
      </div>
    </More>
  )
}

function hoursIn (values: Values): Hours | undefined {
  const { from, to } = values
  const days = DAYS.filter(day => day in values)
  if (!from && !to && days.length === 0) return undefined
  if (!from !== !to) throw new Error('Give both ends of the hours.')
  return { from: from || '00:00', to: to || '24:00', days: days.length > 0 ? days : undefined }
}
