import type { Command } from 'commander'
import { rollbackOperation } from '../../harness/plans/operations.ts'
import { print } from '../output.ts'
import { planLines } from './plan-lines.ts'
import { addDemoOption, addPlannerOptions, asPlanner, withServiceOf, type PlannerFlags } from './plan-service.ts'

export default function (command: Command): void {
  addPlannerOptions(addDemoOption(command))
    .argument('<plan>', 'the applied plan. Its rollback is a new plan, to approve and apply')
    .action((planId: string, flags: PlannerFlags) => withServiceOf(flags, { planId }, async shell => {
      const call = await asPlanner(shell, flags)
      print(flags, await call(rollbackOperation, { planId }), planLines)
    }))
}
