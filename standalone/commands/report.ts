import { Option, type Command } from 'commander'
import { runReport } from '../../harness/runs/proof-operations.ts'
import { InputError } from '../../production/model/input-error.ts'
import { withService } from '../command.ts'
import { wholeNumber } from '../options.ts'
import { print } from '../output.ts'
import { addDisclosureOptions, type DisclosureFlags } from './run-export.ts'

interface Flags extends DisclosureFlags { format: 'markdown' | 'html', hours: number }

export default function (command: Command): void {
  addDisclosureOptions(command).argument('[run]', 'the run\'s id; left out, the hand-over for the next shift')
    .option('--hours <count>', 'how far back the hand-over looks', wholeNumber, 12)
    .addOption(new Option('--format <format>', 'what to write to standard output').choices(['markdown', 'html']).default('markdown'))
    .action((runId: string | undefined, flags: Flags) => withService(flags, async ({ call }) => {
      const { format, unmask, reveal, hours } = flags
      if (runId === undefined) {
        if (format !== 'markdown' || reveal || unmask?.length) throw new InputError('The hand-over is always masked Markdown. Those options are for a run.')
        const { handoverOperation } = await import('../../harness/triage/operations.ts')
        return print(flags, await call(handoverOperation, { hours }, { reveal: false }), ({ document }) => document.trimEnd())
      }
      print(flags, await call(runReport, { runId, format, unmask, reveal }), report => report.document.trimEnd())
    }))
}
