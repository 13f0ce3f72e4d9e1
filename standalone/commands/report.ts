import { Option, type Command } from 'commander'
import { runReport } from '../../harness/runs/proof-operations.ts'
import { withService } from '../command.ts'
import { print } from '../output.ts'
import { addDisclosureOptions, type DisclosureFlags } from './run-export.ts'

export default function (command: Command): void {
  addDisclosureOptions(command).argument('<run>', 'the run\'s id')
    .addOption(new Option('--format <format>', 'what to write to standard output').choices(['markdown', 'html']).default('markdown'))
    .action((runId: string, flags: DisclosureFlags & { format: 'markdown' | 'html' }) => withService(flags, async ({ call }) => {
      const { format, unmask, reveal } = flags
      print(flags, await call(runReport, { runId, format, unmask, reveal }), report => report.document.trimEnd())
    }))
}
