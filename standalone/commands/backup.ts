import type { Command } from 'commander'
import { backUp } from '../../harness/ledger/backup.ts'
import { withService, type ServiceFlags } from '../command.ts'
import { print } from '../output.ts'

export default function (command: Command): void {
  command.argument('<folder>', 'a new folder').action((folder: string, flags: ServiceFlags) =>
    withService(flags, async ({ service, caller }) => {
      print(flags, await backUp(service, folder, caller.name), ({ directory, files }) => [
        `Backed up ${files} files to ${directory}.`,
        'It holds patient data, passwords and signing keys, unencrypted. Guard it as you guard the home.'
      ])
    }))
}
