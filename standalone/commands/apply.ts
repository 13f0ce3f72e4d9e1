import { text } from 'node:stream/consumers'
import type { Command } from 'commander'
import { needsPassword } from '../../harness/plans/credential-step.ts'
import { applyOperation, showOperation } from '../../harness/plans/operations.ts'
import type { PlanRecord } from '../../harness/plans/plan.ts'
import { InputError } from '../../production/model/input-error.ts'
import type { ServiceFlags } from '../command.ts'
import { EXIT, print } from '../output.ts'
import { askUnseen } from './passphrases.ts'
import { nextLines, outcomeLines } from './plan-lines.ts'
import { addDemoOption, withServiceOf } from './plan-service.ts'

interface Flags extends ServiceFlags { digest?: string, passwordStdin?: boolean }

export default function (command: Command): void {
  addDemoOption(command)
    .argument('<plan>')
    .option('--digest <digest>', 'refuse unless the plan has this digest')
    .option('--password-stdin', 'read a credential\'s new password from standard input (default: ask)')
    .action((planId: string, flags: Flags) => withServiceOf(flags, { planId }, async ({ call }) => {
      const password = await passwordFor(await call(showOperation, { planId }, { reveal: false }), flags)
      const record = await call(applyOperation, { planId, digest: flags.digest, password })
      const outcome = record.outcome!
      print(flags, record, () =>
        [`${planId}  ${record.status}`, record.plan.summary, '', ...outcomeLines(record, outcome), ...nextLines(record)])
      if (outcome.result === 'failed') process.exitCode = EXIT.fault
      else if (outcome.result !== 'applied' || outcome.verification?.state === 'failed') process.exitCode = EXIT.notVerified
    }))
}

async function passwordFor ({ status, plan }: PlanRecord, flags: Flags): Promise<string | undefined> {
  if (status !== 'approved' || !needsPassword(plan)) return undefined
  if (flags.passwordStdin) return (await text(process.stdin)).replace(/\r?\n$/, '')
  if (!process.stdin.isTTY) throw new InputError('There is no terminal to ask for the credential\'s password. Scripts use --password-stdin.')
  const password = await askUnseen(`${plan.summary}.\nIts new password: `)
  if (password !== await askUnseen('Again: ')) throw new InputError('The two passwords differ.')
  return password
}
