import type { Command } from 'commander'
import { keyIssue } from '../../harness/access/operations.ts'
import { listOperators } from '../../harness/access/operators.ts'
import { loadPlan } from '../../harness/plans/store.ts'
import type { Service } from '../../harness/service.ts'
import { InputError } from '../../production/model/input-error.ts'
import { withService, type ServiceFlags } from '../command.ts'
import { print, progress } from '../output.ts'
import { addPassphraseOption, passphrases, type PassphraseFlags } from './passphrases.ts'

interface Flags extends ServiceFlags, PassphraseFlags { operator?: string }

export default function (command: Command): void {
  addPassphraseOption(command)
    .argument('<plan>', 'the plan\'s id')
    .option('--operator <name>', 'the approver (default: the only one)')
    .option('--demo', 'for a plan on the sandbox; without --operator it needs no passphrase')
    .action((planId: string, flags: Flags) => withService(flags, async ({ service, call }) => {
      // The plan's id may have come from an assistant, so the person is told from the ledger what they are about to allow.
      const { summary, connection, plannedBy } = loadPlan(service.ledger, planId).plan
      progress(`${planId} on ${connection}, planned by ${plannedBy}: ${summary}`)
      const operator = flags.operator ?? (service.demo ? undefined : onlyApprover(service))
      const passphrase = operator === undefined ? undefined : await passphrases(flags).ask(operator)
      const issued = await call(keyIssue, { planId, operator, passphrase })
      progress(`This key lets ${issued.operator} approve ${planId} once, until ${issued.expiresAt}.`)
      print(flags, issued, ({ key }) => key)
    }))
}

export function onlyApprover (service: Service): string {
  const [first, second] = listOperators(service).filter(operator => operator.role === 'approver')
  if (!first) throw new InputError('There is no approver yet. "isaiah operator add NAME" makes the first; for the sandbox, add --demo.')
  if (second) throw new InputError('There are several approvers. Name one with --operator.')
  return first.name
}
