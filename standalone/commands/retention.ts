import type { Command } from 'commander'
import { applyRetention } from '../../harness/ledger/retention.ts'
import { InputError } from '../../production/model/input-error.ts'
import { withService, type ServiceFlags } from '../command.ts'
import { print } from '../output.ts'

export default function (command: Command): void {
  command.action((flags: ServiceFlags) => withService(flags, async ({ service, signal }) => {
    const { days } = service.config.retention
    if (days === null) throw new InputError('Everything is kept, because retention.days is not set in config.json.')
    print(flags, { days, ...await applyRetention(service, signal) }, ({ runs, events }) =>
      `What is older than ${days} days is now masked or removed. Runs: ${runs}. Events: ${events}.`)
  }))
}
