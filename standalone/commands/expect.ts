import { InvalidArgumentError, type Command } from 'commander'
import { connectionOf } from '../../harness/triage/connections.ts'
import type { KeptExpectation, Suggestion } from '../../harness/triage/incident.ts'
import { DAYS, type Hours, type InterfaceSettings } from '../../harness/triage/settings.ts'
import {
  addExpectationOperation, listExpectationsOperation, listInterfacesOperation, removeExpectationOperation, setInterfaceOperation,
  suggestExpectationsOperation
} from '../../harness/triage/watch-operations.ts'
import { InputError } from '../../production/model/input-error.ts'
import { withService, type ServiceFlags } from '../command.ts'
import { addProductionOptions, collect } from '../options.ts'
import { print, table } from '../output.ts'
import { interfaceLines } from './incident-lines.ts'

interface AddFlags extends ServiceFlags { target: string, source?: string, class?: string, when?: string, within?: number }
type Timed = ServiceFlags & { hours?: Hours }

const UNIT_SECONDS: Record<string, number> = { '': 1, s: 1, m: 60, h: 3600, d: 86_400 }

export default function (command: Command): void {
  const add = (name: string, description: string, isDefault = false): Command =>
    addProductionOptions(command.command(name, { isDefault }).description(description), { exports: false })

  add('list', 'list expectations', true).action((flags: ServiceFlags) => withService(flags, async ({ call, connection }) =>
    print(flags, await call(listExpectationsOperation, { connection }), expectationLines)))

  add('add', 'declare that some messages should reach a target').argument('<name>')
    .requiredOption('--target <item>', 'where they should arrive').option('--source <item>', 'the service that they enter by')
    .option('--class <name>', 'their class').option('--when <condition>', 'a condition in the routing rule language')
    .option('--within <time>', 'such as 90s, 5m or 2h (default: 5m)', seconds)
    .action((name: string, flags: AddFlags) => withService(flags, async ({ call, connection }) => {
      const { target, source, class: className, when, within: withinSeconds } = flags
      const expectation = { name, target, source, className, when, withinSeconds }
      print(flags, await call(addExpectationOperation, { connection, ...expectation }), expectationLines)
    }))

  add('remove', 'remove an expectation').argument('<name>').action((name: string, flags: ServiceFlags) => withService(flags, async ({ call, connection }) =>
    print(flags, await call(removeExpectationOperation, { connection, name }), expectationLines)))

  add('suggest', 'show routes that nearly all recent messages took').option('--accept <name>', 'add that suggestion; may be repeated', collect)
    .action((flags: ServiceFlags & { accept?: string[] }) => withService(flags, async ({ call, connection }) => {
      const suggestions = await call(suggestExpectationsOperation, { connection })
      if (!flags.accept) return print(flags, suggestions, suggestionLines)
      const stray = flags.accept.find(name => !suggestions.some(({ expectation }) => expectation.name === name))
      if (stray !== undefined) throw new InputError(`There is no suggestion named "${stray}".`)
      for (const { expectation } of suggestions) {
        if (flags.accept.includes(expectation.name)) await call(addExpectationOperation, { connection, ...expectation })
      }
      print(flags, await call(listExpectationsOperation, { connection }), expectationLines)
    }))

  addInterfaceCommands(add)
}

function addInterfaceCommands (add: (name: string, description: string) => Command): void {
  const timed = (name: string, description: string): Command => add(name, description).argument('<item>', 'an item, or * for all')
    .option('--hours <hours>', 'only then, in the server\'s time: "08:00-18:00" or "mon-fri 08:00-18:00"', hoursOf)

  add('interfaces', 'list limits, planned outages and contacts').action((flags: ServiceFlags) => withService(flags, async ({ call, connection }) =>
    print(flags, await call(listInterfacesOperation, { connection }), interfaceLines)))

  timed('limit', 'set how long an interface may be silent, or its queue may wait')
    .option('--silence <time>', 'such as 15m', seconds).option('--queue-age <time>', 'such as 5m', seconds)
    .option('--allow-unrouted', 'this router is meant to drop some messages')
    .action((item: string, flags: Timed & { silence?: number, queueAge?: number, allowUnrouted?: boolean }) => {
      const { hours, silence, queueAge, allowUnrouted } = flags
      if ((silence ?? queueAge ?? allowUnrouted) === undefined) throw new InputError('Give --silence, --queue-age or --allow-unrouted.')
      const limit = JSON.parse(JSON.stringify({ hours, silenceSeconds: silence, queueAgeSeconds: queueAge, allowUnrouted }))
      return change(flags, item, ({ limits }) => ({ limits: withEntry(limits, { ...limits.find(sameHours(limit)), ...limit }) }))
    })

  timed('outage', 'plan an outage, once or by --hours every week')
    .option('--start <time>', 'such as 2027-03-01T22:00:00+01:00 (default: now)').option('--for <time>', 'such as 2h', seconds).option('--note <text>', 'why')
    .action((item: string, flags: Timed & { start?: string, for?: number, note?: string }) => {
      const { hours, note, start: from = new Date().toISOString() } = flags
      if ((hours === undefined) === (flags.for === undefined)) throw new InputError('Give either --for or --hours.')
      const to = new Date(Date.parse(from) + (flags.for ?? 0) * 1000).toJSON() ?? from
      return change(flags, item, ({ outages }) =>
        ({ outages: [...outages.filter(outage => 'hours' in outage || Date.parse(outage.to) > Date.now()), hours ? { hours, note } : { from, to, note }] }))
    })

  timed('contact', 'say who is told about an interface').argument('<name>', 'a person or a team')
    .option('--email <address>', 'their address').option('--webhook <name>', 'a webhook of the configuration')
    .action((item: string, name: string, flags: Timed & { email?: string, webhook?: string }) =>
      change(flags, item, ({ contacts }) =>
        ({ contacts: withEntry(contacts, { name, email: flags.email, webhook: flags.webhook, hours: flags.hours }) })))

  add('clear', 'remove an interface\'s limits, outages or contacts').argument('<item>').argument('<what...>', 'limits, outages or contacts')
    .action((item: string, what: string[], flags: ServiceFlags) =>
      change(flags, item, () => Object.fromEntries(what.map(list => [list, []]))))
}

function change (flags: ServiceFlags, item: string, edit: (settings: InterfaceSettings) => Partial<InterfaceSettings>): Promise<void> {
  return withService(flags, async ({ service, call, connection: named }) => {
    const connection = connectionOf(service, named).name
    const settings = (await call(listInterfacesOperation, { connection })).find(each => each.item === item) ??
      { item, limits: [], outages: [], contacts: [] }
    print(flags, await call(setInterfaceOperation, { ...settings, ...edit(settings), connection }), interfaceLines)
  })
}

const sameHours = (a: { hours?: Hours }) => (b: { hours?: Hours }): boolean => JSON.stringify(a.hours) === JSON.stringify(b.hours)

/** It replaces an entry for the same hours. The first that fits applies, so the one for all hours goes last. */
function withEntry<T extends { hours?: Hours }> (entries: T[], entry: T): T[] {
  return [entry, ...entries.filter(other => !sameHours(entry)(other))].toSorted((a, b) => Number(!a.hours) - Number(!b.hours))
}

function seconds (text: string): number {
  const [, count, unit = ''] = /^(\d{1,9}) ?([smhd]?)$/.exec(text) ?? []
  if (count === undefined) throw new InvalidArgumentError('Write a time such as 90s, 5m or 2h.')
  return Number(count) * (UNIT_SECONDS[unit] ?? 1)
}

function hoursOf (text: string): Hours {
  const [, list, from, to] = /^(?:([a-z,-]+) +)?(\d?\d:\d\d)-(\d?\d:\d\d)$/.exec(text.trim().toLowerCase()) ?? []
  const ranges = list?.split(',').map(range => range.split('-').map(name => DAYS.findIndex(day => day === name)))
  if (!from || !to || ranges?.flat().includes(-1)) throw new InvalidArgumentError('Write hours as "08:00-18:00" or "mon-fri,sun 08:00-18:00".')
  const days = ranges && DAYS.filter((_, day) =>
    ranges.some(([first = 0, last = first]) => (day - first + 7) % 7 <= (last - first + 7) % 7))
  return { days, from: from.padStart(5, '0'), to: to.padStart(5, '0') }
}

function expectationLines (expectations: KeptExpectation[]): string[] {
  if (expectations.length === 0) return ['There are no expectations. "isaiah expect suggest" finds some in the history.']
  return table([['CONNECTION', 'NAME', 'MESSAGES', 'TARGET', 'WITHIN', 'FROM'], ...expectations.map(each => [
    each.connection, each.name, [each.source, each.className, each.when].filter(Boolean).join(' ') || 'all', each.target, `${each.withinSeconds} s`,
    each.addedBy ?? 'config'
  ])])
}

function suggestionLines (suggestions: Suggestion[]): string[] {
  if (suggestions.length === 0) return ['The recent history shows no habit that is not expected already. A habit takes 20 messages.']
  return [
    ...table([['NAME', 'REACHED', 'SLOWEST', 'WITHIN'], ...suggestions.map(({ expectation, reached, messages, slowestSeconds }) =>
      [expectation.name, `${reached} of ${messages}`, `${slowestSeconds} s`, `${expectation.withinSeconds} s`])]),
    '',
    'These are what happened, not what should. Accept one with --accept "NAME".'
  ]
}
