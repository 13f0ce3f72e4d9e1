import type { Command } from 'commander'
import { applyOperation } from '../../harness/plans/operations.ts'
import type { ServiceFlags } from '../command.ts'
import { EXIT, print } from '../output.ts'
import { nextLines, outcomeLines } from './plan-lines.ts'
import { addDemoOption, withServiceOf } from './plan-service.ts'

export default function (command: Command): void {
  addDemoOption(command)
    .argument('<plan>')
    .option('--digest <digest>', 'refuse unless the plan has this digest')
    .action((planId: string, flags: ServiceFlags & { digest?: string }) => withServiceOf(flags, { planId }, async ({ call }) => {
      const record = await call(applyOperation, { planId, digest: flags.digest })
      const outcome = record.outcome!
      print(flags, record, () =>
        [`${planId}  ${record.status}`, record.plan.summary, '', ...outcomeLines(record, outcome), ...nextLines(record)])
      if (outcome.result === 'failed') process.exitCode = EXIT.fault
      else if (outcome.result !== 'applied' || outcome.verification?.state === 'failed') process.exitCode = EXIT.notVerified
    }))
}
