import { createInterface } from 'node:readline/promises'
import { text } from 'node:stream/consumers'
import { Option, type Command } from 'commander'
import { keyIssue } from '../../harness/access/operations.ts'
import { DEMO_OPERATOR, listOperators } from '../../harness/access/operators.ts'
import { RISKS, type Risk } from '../../harness/plans/change.ts'
import { approveOperation, showOperation } from '../../harness/plans/operations.ts'
import type { PlanRecord } from '../../harness/plans/plan.ts'
import type { Service } from '../../harness/service.ts'
import { InputError } from '../../production/model/input-error.ts'
import type { ServiceFlags, Shell } from '../command.ts'
import { print, progress } from '../output.ts'
import { nextLines, planLines } from './plan-lines.ts'
import { addDemoOption, withServiceOf } from './plan-service.ts'

interface Flags extends ServiceFlags { operator?: string, key?: string, accept?: Risk[], note?: string, digest?: string }

export default function (command: Command): void {
  addDemoOption(command)
    .argument('<plan>')
    .option('--key <key>', 'from "isaiah key", or an authenticator code; - reads it from standard input (default: ask)')
    .option('--operator <name>', 'whose key it is (default: the only approver)')
    .addOption(new Option('--accept <risk...>', 'accept a named risk of a resend').choices(RISKS))
    .option('--note <text>', 'why')
    .option('--digest <digest>', 'refuse unless the plan has this digest')
    .action((planId: string, flags: Flags) => withServiceOf(flags, { planId }, async shell => {
      const { accept, note, digest } = flags
      const operator = flags.operator ?? defaultOperator(shell.service)
      const key = flags.key === '-' ? (await text(process.stdin)).trim() : flags.key ?? await askForKey(shell, planId, operator)
      print(flags, await shell.call(approveOperation, { planId, operator, key, accept, note, digest }), approvedLines)
    }))
}

const approvedLines = (record: PlanRecord): string[] =>
  [`${record.approval?.by} approved ${record.planId}, until ${record.approval?.expiresAt}: ${record.plan.summary}`, ...nextLines(record)]

function defaultOperator (service: Service): string {
  if (service.demo) return DEMO_OPERATOR
  const [first, second] = listOperators(service).filter(({ role }) => role === 'approver')
  if (second) throw new InputError('There are several approvers. Name one with --operator.')
  return first?.name ?? ''
}

/** With no terminal there is no key, and approval is refused for that. */
async function askForKey ({ call, signal }: Shell, planId: string, operator: string): Promise<string> {
  if (!process.stdin.isTTY) return ''
  const record = await call(showOperation, { planId })
  progress(planLines(record).slice(0, -nextLines(record).length || undefined).join('\n'))
  const issued = operator === DEMO_OPERATOR ? await call(keyIssue, { planId }) : undefined
  progress(issued ? `\nOn the sandbox a key takes no passphrase. Here is one: ${issued.key}` : `\n"isaiah key ${planId}" issues a key.`)
  using reader = createInterface({ input: process.stdin, output: process.stderr, historySize: 0 })
  return await reader.question(`Key or authenticator code of ${operator}: `, { signal })
}
