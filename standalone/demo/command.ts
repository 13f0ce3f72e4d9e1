import type { Command } from 'commander'
import { withService } from '../command.ts'
import { addServeOptions, serve, type ServeFlags } from '../commands/serve.ts'

interface DemoFlags extends ServeFlags { open: boolean }

export default function (command: Command): void {
  addServeOptions(command)
    .option('--no-open', 'do not open a browser')
    .action((flags: DemoFlags) => withService({ ...flags, demo: true }, shell => serve(shell, flags, async link => {
      if (flags.open && process.stdout.isTTY) await (await import('open')).default(link)
    })))
}
