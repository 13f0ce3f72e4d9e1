import { Option, type Command } from 'commander'
import { signInByName } from '../../harness/access/operators.ts'
import { issueToken, listTokens, revokeToken } from '../../harness/edges/mcp/tokens.ts'
import { InputError } from '../../production/model/input-error.ts'
import { withService, type ServiceFlags } from '../command.ts'
import { wholeNumber } from '../options.ts'
import { print, progress, table } from '../output.ts'
import { addPassphraseOption, passphrases, type PassphraseFlags } from './passphrases.ts'

interface Flags extends ServiceFlags, PassphraseFlags { operator?: string, viewer?: boolean, days: number, list?: boolean, revoke?: string }

const DAYS_MAX = 366

export function addTokenCommand (command: Command): void {
  addPassphraseOption(command).description('issue, list or revoke the tokens that open /mcp')
    .option('--operator <name>', 'act as this operator, against their passphrase (default: as you)')
    .option('--viewer', 'let the assistant read and investigate only')
    .option('--days <number>', 'how long it lasts', wholeNumber, 30)
    .addOption(new Option('--list', 'list the tokens in force').conflicts('revoke'))
    .option('--revoke <id>', 'end a token')
    .action((flags: Flags) => withService(flags, async ({ service, caller }) => {
      const { ledger } = service
      if (flags.revoke !== undefined) revokeToken(ledger, flags.revoke, caller.name)
      if (flags.list || flags.revoke !== undefined) {
        return print(flags, listTokens(ledger), tokens => tokens.length === 0
          ? 'No token is in force.'
          : table(tokens.map(({ tokenId, name, role, expiresAt }) => [tokenId, name, role, `until ${expiresAt}`])))
      }
      if (flags.days < 1 || flags.days > DAYS_MAX) throw new InputError(`A token lasts from 1 to ${DAYS_MAX} days.`)
      const { operator } = flags
      const { name, role } = operator === undefined ? caller : await signInByName(service, operator, await passphrases(flags).ask(operator))
      const issued =
        issueToken(ledger, { name, role: flags.viewer ? 'viewer' : role, operator: operator !== undefined }, flags.days, caller.name)
      progress(`${issued.tokenId} lets an assistant act as "${name} via MCP" (${issued.role}) until ${issued.expiresAt}. It is shown only now.`)
      print(flags, issued, ({ token }) => token)
    }))
}
