import { userInfo } from 'node:os'
import type { Command } from 'commander'
import { systemClock } from '../../harness/clock.ts'
import { defaultHome } from '../../harness/config.ts'
import { restore } from '../../harness/ledger/backup.ts'
import { print, type OutputOptions } from '../output.ts'
import { addApproverOptions, passphrases, type PassphraseFlags } from './passphrases.ts'

export default function (command: Command): void {
  addApproverOptions(command).argument('<folder>', 'a folder made by "isaiah backup"')
    .action(async (directory: string, flags: OutputOptions & PassphraseFlags) => {
      const { askApprover } = passphrases(flags)
      const restored = await restore({ home: defaultHome(), directory, clock: systemClock, actor: userInfo().username, askApprover })
      print(flags, restored, ({ createdAt, setAside }) => [
        `Restored the backup of ${createdAt}. Earlier keys, sessions and timers are void.`,
        'The ledger does not know of writes made since then: check the production before applying an older plan.',
        ...setAside ? [`What the home held is in ${setAside}.`] : []
      ])
    })
}
