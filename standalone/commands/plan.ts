import { Option, type Command } from 'commander'
import {
  checkOperation, exportOperation, listOperation, resolveOperation, showOperation, withdrawOperation
} from '../../harness/plans/operations.ts'
import { PLAN_STATUSES, type PlanStatus } from '../../harness/plans/plan.ts'
import { withService, type ServiceFlags } from '../command.ts'
import { wholeNumber } from '../options.ts'
import { print, printable, table } from '../output.ts'
import { addChangeCommands } from './plan-changes.ts'
import { planLines } from './plan-lines.ts'
import { addDemoOption, withServiceOf } from './plan-service.ts'

export default function (command: Command): void {
  addChangeCommands(command)
  const onPlan = (name: string, description: string): Command =>
    addDemoOption(command.command(name).description(description).argument('<plan>'))

  addDemoOption(command.command('list').description('list plans, newest first'))
    .addOption(new Option('--status <status>', 'only these').choices(PLAN_STATUSES))
    .option('--limit <count>', 'how many', wholeNumber, 50)
    .action(({ status, limit, json }: ServiceFlags & { status?: PlanStatus, limit: number }) => withService({}, async ({ call }) => {
      print({ json }, (await call(listOperation, { status, limit })).plans, plans => plans.length === 0
        ? 'No plans.'
        : table([['PLAN', 'MADE', 'STATUS', 'VERIFICATION', 'CHANGE'],
          ...plans.map(plan => [plan.planId, plan.plannedAt, plan.status, plan.verification ?? '', plan.summary])]))
    }))

  onPlan('show', 'show a plan, its approval and its outcome').action((planId: string, flags: ServiceFlags) =>
    withService({}, async ({ call }) => print(flags, await call(showOperation, { planId }), planLines)))

  onPlan('export', 'write a plan as a diff with its evidence, and watch for it to be deployed')
    .option('--unmask', 'leave lookup entries readable; they may hold patient data')
    .action((planId: string, flags: ServiceFlags & { unmask?: boolean }) => withServiceOf(flags, { planId }, async ({ call }) => {
      const exported = await call(exportOperation, { planId, entries: flags.unmask ? 'plain' : 'masked' })
      if (flags.json) print(flags, exported, () => [])
      else process.stdout.write(process.stdout.isTTY ? printable(exported.patch) : exported.patch)
    }))

  onPlan('check', 'reconcile a plan after a crash, go on verifying it, or notice that it was deployed or reverted')
    .action((planId: string, flags: ServiceFlags) =>
      withServiceOf(flags, { planId }, async ({ call }) => print(flags, await call(checkOperation, { planId }), planLines)))

  onPlan('withdraw', 'close a plan unapplied, or stop a set before its next message').action((planId: string, flags: ServiceFlags) =>
    withService({}, async ({ call }) => print(flags, await call(withdrawOperation, { planId }), ({ status }) =>
      status === 'applying' ? `${planId} will stop before its next message.` : `${planId} is withdrawn.`)))

  onPlan('resolve', 'close the review of a plan').requiredOption('--note <text>', 'what you found or did')
    .action((planId: string, flags: ServiceFlags & { note: string }) =>
      withService({}, async ({ call }) =>
        print(flags, await call(resolveOperation, { planId, note: flags.note }), () => `${planId} is resolved.`)))
}
