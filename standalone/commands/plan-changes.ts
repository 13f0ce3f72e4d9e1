import { Argument, InvalidArgumentError, Option, type Command } from 'commander'
import type { Change } from '../../harness/plans/change.ts'
import { createOperation } from '../../harness/plans/operations.ts'
import { parseDefinitions } from '../../production/model/definitions/parse.ts'
import { InputError } from '../../production/model/input-error.ts'
import { addProductionOptions, wholeNumber } from '../options.ts'
import { print } from '../output.ts'
import { readText } from '../../production/read/routing/files.ts'
import { planLines } from './plan-lines.ts'
import { addPlannerOptions, asPlanner, withServiceOf, type PlannerFlags } from './plan-service.ts'

interface Flags extends PlannerFlags { run?: string }
type Patch = Array<{ field: string, value: string }>

const HEADERS = ['<message...>', 'header ids, as the Message Viewer shows them', headerIds] as const

/** One subcommand for each kind of change. Each seals a plan and prints it. */
export function addChangeCommands (plan: Command): void {
  const change = (parent: Command, name: string, description: string): Command =>
    addPlannerOptions(addProductionOptions(parent.command(name).description(description)))
      .option('--run <id>', 'the run that this change answers')

  addPlannerOptions(addProductionOptions(plan.command('run', { isDefault: true }), { exports: false }))
    .description('the change that a verified run proposes; "isaiah plan RUN" does the same').argument('<run>')
    .action((run: string, flags: Flags) => seal({ ...flags, run }))

  change(plan, 'rule', 'edit a routing rule').argument('<class>').argument('[file]', 'the changed class, or its rule XML')
    .option('--literal <value>', 'instead of a file: a literal that one condition holds')
    .option('--to <value>', 'what that literal becomes')
    .action((rule: string, file: string | undefined, flags: Flags & { literal?: string, to?: string }) => {
      const { literal: from, to } = flags
      if (file !== undefined && (from ?? to) === undefined) return seal(flags, { kind: 'replace-rule', rule, source: readText(file) })
      if (file === undefined && from !== undefined && to !== undefined) return seal(flags, { kind: 'edit-rule', rule, from, to })
      throw new InputError('Give either a file, or --literal and --to.')
    })

  const lookup = plan.command('lookup').description('set, delete or import lookup entries')
  change(lookup, 'set', 'add or change one entry').arguments('<table> <key> <value>')
    .action((table: string, key: string, value: string, flags: Flags) => seal(flags, { kind: 'set-lookup', table, key, value }))
  change(lookup, 'delete', 'delete one entry').arguments('<table> <key>')
    .action((table: string, key: string, flags: Flags) => seal(flags, { kind: 'delete-lookup', table, key }))
  change(lookup, 'import', 'add or change the entries of a lookup XML file').arguments('<table> <file>')
    .option('--replace', 'also delete the entries that the file lacks')
    .action((table: string, file: string, flags: Flags & { replace?: boolean }) =>
      seal(flags, { kind: 'import-lookup', table, entries: entriesIn(file, table), replace: flags.replace }))

  change(plan, 'setting', 'change a setting of an item').arguments('<item> <setting> [value]')
    .option('--remove', 'remove the item\'s own value, so that a default applies')
    .addOption(new Option('--of <part>', 'where a setting that the item lacks belongs').choices(['Host', 'Adapter']))
    .action((item: string, setting: string, to: string | undefined, flags: Flags & { remove?: boolean, of?: 'Host' | 'Adapter' }) => {
      if ((to === undefined) !== (flags.remove === true)) throw new InputError('Give either a value or --remove.')
      return seal(flags, { kind: 'change-setting', item, setting, to: to ?? null, target: flags.of })
    })

  for (const action of ['enable', 'disable', 'restart'] as const) {
    change(plan, action, `${action} an item`).argument('<item>').action((item: string, flags: Flags) =>
      seal(flags, { kind: `${action}-item`, item }))
  }
  change(plan, 'production', 'start, stop, update or recover the production')
    .addArgument(new Argument('<action>').choices(['start', 'stop', 'update', 'recover']))
    .action((action: 'start' | 'stop' | 'update' | 'recover', flags: Flags) => seal(flags, { kind: `${action}-production` }))

  change(plan, 'resend', 'send messages again, edited or as they are').argument(...HEADERS)
    .option('--target <item>', 'where to (default: where each was sent)')
    .option('--set <field=value>', 'edit a copy first, such as PID:8=F or Currency=EUR (repeatable)', edit)
    .action((headers: number[], flags: Flags & { target?: string, set?: Patch }) => seal(flags, flags.set
      ? { kind: 'edit-and-resend', headers, target: flags.target, patch: flags.set }
      : { kind: 'resend', headers, target: flags.target }))
  for (const kind of ['suspend', 'resubmit', 'abort', 'discard'] as const) {
    change(plan, kind, `${kind} messages`).argument(...HEADERS).action((headers: number[], flags: Flags) => seal(flags, { kind, headers }))
  }
}

function seal (flags: Flags, change?: Change): Promise<void> {
  return withServiceOf(flags, { runId: flags.run }, async shell => {
    const call = await asPlanner(shell, flags)
    print(flags, await call(createOperation, { runId: flags.run, change, connection: shell.connection }), planLines)
  })
}

/** The entries of one table. A file that holds a single table may give it any name. */
export function entriesIn (file: string, table: string): Array<{ key: string, value: string }> {
  const { lookups } = parseDefinitions(readText(file), file)
  const found = lookups.length === 1 ? lookups[0] : lookups.find(({ name }) => name === table)
  if (!found) throw new InputError(`${file} holds no entries of ${table}.`)
  return found.entries.map(([key, value]) => ({ key, value }))
}

function headerIds (text: string, earlier: number[] = []): number[] {
  return [...earlier, ...text.split(/[\s,;]+/).filter(Boolean).map(id => wholeNumber(id.replace(/^header:/, '')))]
}

function edit (text: string, earlier: Patch = []): Patch {
  const [, field, value] = /^([^=]+)=(.*)$/s.exec(text) ?? []
  if (field === undefined || value === undefined) throw new InvalidArgumentError('Write it as FIELD=VALUE.')
  return [...earlier, { field, value }]
}
