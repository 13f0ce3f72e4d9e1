import { z } from 'zod'
import { InputError } from '../../production/model/input-error.ts'
import { parseExpression } from '../../production/model/rules/expression.ts'
import { findItem } from '../../production/model/settings.ts'
import { expectationSettings } from '../config.ts'
import { appendEvent } from '../ledger/events.ts'
import { defineOperation, shaped } from '../operation.ts'
import { Refusal } from '../refusal.ts'
import type { Service } from '../service.ts'
import { connectionOf } from './connections.ts'
import { dropExpectation, keepExpectation, keptExpectations } from './expectations.ts'
import type { KeptExpectation, Suggestion, WatchStatus } from './incident.ts'
import { listInterfaces, saveInterface } from './interfaces.ts'
import { interfaceSettings, type InterfaceSettings } from './settings.ts'
import { suggestExpectations } from './suggest.ts'
import { watchStatus } from './watch/status.ts'

const connection = z.string().max(100).optional()
const onConnection = z.strictObject({ connection })
const expectations = z.array(shaped<KeptExpectation>('An expectation, its connection, and who added it'))
const interfaces = z.array(shaped<InterfaceSettings & { connection: string }>('One interface\'s limits, planned outages and contacts'))
const reading = { role: 'viewer', effect: 'read' } as const
const writing = { role: 'approver', effect: 'write' } as const

export const listExpectationsOperation = defineOperation({
  name: 'expectations.list',
  summary: 'Where messages are expected to go, on one connection or on all',
  ...reading,
  input: onConnection,
  output: expectations,
  run: (input, { service }) => namesOf(service, input).flatMap(name => expectationsOn(service, name))
})

export const addExpectationOperation = defineOperation({
  name: 'expectations.add',
  summary: 'Declare that these messages should reach that target within this time',
  ...writing,
  input: expectationSettings.extend({ connection, withinSeconds: z.number().positive().max(31 * 86_400).default(300) }),
  output: expectations,
  async run ({ connection, ...expectation }, { service, actor }) {
    const { ledger } = service
    const { name } = connectionOf(service, connection)
    if (expectation.when !== undefined) parseExpression(expectation.when)
    await requireItems(service, name, [expectation.target, expectation.source])
    ledger.transaction(() => {
      if (expectationsOn(service, name).some(other => other.name === expectation.name)) {
        throw new Refusal('exists', 'An expectation has that name already. Remove it first, or choose another name.')
      }
      keepExpectation(ledger, name, expectation, actor)
      appendEvent(ledger, { type: 'expectation.added', subject: name, actor, data: { name: expectation.name, target: expectation.target } })
    })
    return expectationsOn(service, name)
  }
})

export const removeExpectationOperation = defineOperation({
  name: 'expectations.remove',
  summary: 'Remove an expectation that a person added',
  ...writing,
  input: onConnection.extend({ name: z.string().max(220) }),
  output: expectations,
  run (input, { service, actor }) {
    const { ledger } = service
    const { name, connection } = connectionOf(service, input.connection)
    if (!dropExpectation(ledger, name, input.name)) {
      throw connection.expectations.some(each => each.name === input.name)
        ? new Refusal('configured', 'That expectation is in config.json. Remove it there.')
        : new Refusal('not_found', `${name} has no expectation of that name. "isaiah expect list" shows them.`)
    }
    appendEvent(ledger, { type: 'expectation.removed', subject: name, actor, data: { name: input.name } })
    return expectationsOn(service, name)
  }
})

export const suggestExpectationsOperation = defineOperation({
  name: 'expectations.suggest',
  summary: 'Routes that nearly all recent messages took, for a person to accept',
  ...reading,
  input: onConnection,
  output: z.array(shaped<Suggestion>('An expectation, and how many recent messages met it')),
  run: async (input, { service }) => await suggestExpectations(await service.productions.open(connectionOf(service, input.connection).name))
})

export const listInterfacesOperation = defineOperation({
  name: 'interfaces.list',
  summary: 'Limits, planned outages and contacts, on one connection or on all',
  ...reading,
  plain: true,
  input: onConnection,
  output: interfaces,
  run: (input, { service }) => namesOf(service, input).flatMap(name => interfacesOn(service, name))
})

export const setInterfaceOperation = defineOperation({
  name: 'interfaces.set',
  summary: 'Replace one interface\'s limits, planned outages and contacts',
  ...writing,
  plain: true,
  input: interfaceSettings.extend({ connection }),
  output: interfaces,
  async run ({ connection, ...settings }, { service, actor }) {
    const { ledger, config: { notifications } } = service
    const { name } = connectionOf(service, connection)
    const stray = settings.contacts
      .find(({ webhook }) => webhook !== undefined && !notifications.webhooks.some(each => each.name === webhook))
    if (stray) throw new InputError(`There is no webhook named ${stray.webhook} under notifications.webhooks in config.json.`)
    const known = settings.item === '*' || listInterfaces(ledger, name).some(({ item }) => item === settings.item)
    if (!known) await requireItems(service, name, [settings.item])
    saveInterface(ledger, name, settings)
    appendEvent(ledger, { type: 'interface.set', subject: name, actor, data: { item: settings.item } })
    return interfacesOn(service, name)
  }
})

export const watchStatusOperation = defineOperation({
  name: 'watch.status',
  summary: 'Whether each production is being watched, and the load that puts on it',
  ...reading,
  input: z.strictObject({}),
  output: z.array(shaped<WatchStatus>('One connection\'s state, cursor and load')),
  run: (_input, { service }) => watchStatus(service)
})

const script = z.enum(['quick', 'full', 'follow-up'])

export const playDemoOperation = defineOperation({
  name: 'demo.play',
  summary: 'Send one of the demo\'s scripts of messages into the sandbox',
  ...writing,
  plain: true,
  input: z.strictObject({ script }),
  output: z.object({ script, sent: z.int(), sessionIds: z.array(z.int()).describe('Of every message of the script, also those sent before') }),
  async run ({ script }, { service: { demo, ledger }, actor }) {
    if (!demo) throw new Refusal('forbidden', 'The scripts play only on the sandbox: start "isaiah demo".')
    const played = z.array(z.object({ sessionId: z.int(), sent: z.boolean() })).parse(await demo.play(script))
    const sent = played.filter(each => each.sent).length
    appendEvent(ledger, { type: 'demo.played', subject: 'demo', actor, data: { script, sent } })
    return { script, sent, sessionIds: played.map(each => each.sessionId) }
  }
})

export const watchOperations = [
  listExpectationsOperation, addExpectationOperation, removeExpectationOperation, suggestExpectationsOperation, listInterfacesOperation,
  setInterfaceOperation, watchStatusOperation, playDemoOperation
] as const

const namesOf = (service: Service, { connection }: { connection?: string }): string[] =>
  connection === undefined ? service.productions.names() : [connectionOf(service, connection).name]

const interfacesOn = ({ ledger }: Service, connection: string) => listInterfaces(ledger, connection).map(each => ({ connection, ...each }))

function expectationsOn (service: Service, connection: string): KeptExpectation[] {
  return [
    ...connectionOf(service, connection).connection.expectations.map(expectation => ({ ...expectation, connection, addedBy: null })),
    ...keptExpectations(service.ledger, connection).map(({ expectation, addedBy }) => ({ ...expectation, connection, addedBy }))
  ]
}

/** A misspelt item would be watched for ever, and never fire or always. */
async function requireItems (service: Service, connection: string, items: Array<string | undefined>): Promise<void> {
  const definitions = await (await service.productions.open(connection)).source.definitions([])
  const unknown = items.find(item => item !== undefined && !findItem(definitions, item))
  const names = definitions.productions.flatMap(production => production.items.map(item => item.name))
  if (unknown !== undefined && names.length > 0) throw new InputError(`${connection} has no item named ${unknown}. It has: ${names.slice(0, 40).join(', ')}.`)
}
