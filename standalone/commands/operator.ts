import { Option, type Command } from 'commander'
import { operatorList, operatorRemove, operatorSet } from '../../harness/access/operations.ts'
import { listOperators, needsApprover, type Operator } from '../../harness/access/operators.ts'
import type { Role } from '../../harness/access/sign-in.ts'
import { InputError } from '../../production/model/input-error.ts'
import { withService, type ServiceFlags } from '../command.ts'
import { print, table } from '../output.ts'
import { addApproverOptions, passphrases, type PassphraseFlags } from './passphrases.ts'

interface Flags extends ServiceFlags, PassphraseFlags { role?: Role, authenticator?: boolean, newPassphrase?: boolean }

export default function (command: Command): void {
  const subcommand = (usage: string, summary: string): Command =>
    command.command(usage).description(summary).option('--demo', 'an operator for the sandbox only')
  const editing = (usage: string, summary: string): Command => addApproverOptions(subcommand(usage, summary))
    .addOption(new Option('--role <role>', 'the first operator is an approver, later ones viewers').choices(['viewer', 'approver']))
    .option('--authenticator', 'make a seed for an authenticator app, shown once')

  subcommand('list', 'list the operators').action((flags: Flags) => withService(flags, async ({ call }) => {
    print(flags, await call(operatorList, {}), all => all.length > 0 ? table(all.map(row)) : 'There are none. "isaiah operator add" makes one.')
  }))
  editing('add <name>', 'add an operator').action((name: string, flags: Flags) => set(name, { ...flags, newPassphrase: true }, 'add'))
  editing('change <name>', 'change an operator, ending their sessions and keys')
    .option('--no-authenticator', 'remove their seed')
    .option('--new-passphrase', 'ask for a new passphrase')
    .action((name: string, flags: Flags) => set(name, flags, 'change'))
  addApproverOptions(subcommand('remove <name>', 'remove an operator')).action((name: string, flags: Flags) =>
    withService(flags, async ({ service, call }) => {
      const approver = needsApprover(service) ? await passphrases(flags).askApprover() : undefined
      print(flags, await call(operatorRemove, { name, approver }), removed => `Removed ${removed.name}.`)
    }))
}

function set (name: string, flags: Flags, verb: 'add' | 'change'): Promise<void> {
  return withService(flags, async ({ service, call }) => {
    const exists = listOperators(service).some(operator => operator.name.toLowerCase() === name.toLowerCase())
    if (verb === 'add' && exists) throw new InputError(`${name} is an operator already. Use "isaiah operator change".`)
    if (verb === 'change' && !exists) throw new InputError(`There is no operator ${name}. Use "isaiah operator add".`)
    const source = passphrases(flags)
    const approver = needsApprover(service) ? await source.askApprover() : undefined
    const passphrase = flags.newPassphrase ? await source.askNew(name) : undefined
    const operator = await call(operatorSet, { name, role: flags.role, authenticator: flags.authenticator, passphrase, approver })
    print(flags, operator, ({ authenticatorUri }) => [
      ...table([row(operator)]),
      ...authenticatorUri ? ['Give this to the authenticator app. It is not shown again:', authenticatorUri] : []
    ])
  })
}

const row = ({ name, role, authenticator, demo }: Operator): string[] =>
  [name, role, authenticator ? 'authenticator' : '', demo ? 'demo only' : '']
