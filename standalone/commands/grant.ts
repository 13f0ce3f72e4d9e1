import { InvalidArgumentError, type Command } from 'commander'
import { giveGrantOperation, listGrantsOperation, revokeGrantOperation } from '../../harness/runs/trace-operations.ts'
import { withService, type ServiceFlags } from '../command.ts'
import { addProductionOptions, wholeNumber } from '../options.ts'
import { print, table } from '../output.ts'

export default function (command: Command): void {
  command.command('list').description('list the sessions that may be traced')
    .option('--all', 'also expired and revoked grants')
    .option('--demo', 'with the grants that the sandbox comes with')
    .action((flags: ServiceFlags & { all?: boolean }) => withService(flags, async ({ call }) => {
      print(flags, await call(listGrantsOperation, { all: flags.all }), grants => grants.length === 0
        ? 'No session is granted. "isaiah grant give --session N" allows a trace.'
        : table([['GRANT', 'CONNECTION', 'PRODUCTION', 'SESSION', 'STATUS', 'BY', 'UNTIL'], ...grants.map(grant =>
          [grant.grantId, grant.connection, grant.production, grant.session, grant.status, grant.grantedBy, grant.revokedAt ?? grant.expiresAt ?? '-'])]))
    }))

  addProductionOptions(command.command('give').description('allow one session to be traced'))
    .requiredOption('--session <number>', 'the session', wholeNumber)
    .option('--hours <count>', 'how long it lasts (default: until it is revoked)', hours)
    .action((flags: ServiceFlags & { session: number, hours?: number }) => withService(flags, async ({ call, connection }) => {
      print(flags, await call(giveGrantOperation, { session: flags.session, hours: flags.hours, connection }), grant =>
        `${grant.grantId}: session ${grant.session} of ${grant.production} on ${grant.connection} may be traced until ${grant.expiresAt ?? 'it is revoked'}.`)
    }))

  command.command('revoke').description('end a grant').argument('<grant>')
    .option('--demo', 'use the sandbox, a stand-in for IRIS')
    .action((grantId: string, flags: ServiceFlags) => withService(flags, async ({ call }) => {
      print(flags, await call(revokeGrantOperation, { grantId }), grant => `Session ${grant.session} on ${grant.connection} may no longer be traced.`)
    }))
}

function hours (text: string): number {
  if (!(Number(text) > 0)) throw new InvalidArgumentError('It must be a number above zero.')
  return Number(text)
}
