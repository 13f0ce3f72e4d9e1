import { Option, type Command } from 'commander'
import { withService } from '../command.ts'
import { addServeOptions, serve, type ServeFlags } from '../commands/serve.ts'

interface DemoFlags extends ServeFlags { open: boolean, run?: 'quick' | 'full' | 'follow-up' }

export default function (command: Command): void {
  addServeOptions(command)
    .option('--no-open', 'do not open a browser')
    .addOption(new Option('--run <script>', 'play a script of failing messages, triage them, and exit').choices(['quick', 'full', 'follow-up']))
    .action((flags: DemoFlags) => withService({ ...flags, demo: true }, async shell => {
      if (flags.run) return await (await import('./run.ts')).runScript(shell, flags.run, flags)
      await serve(shell, flags, async link => {
        if (flags.open && process.stdout.isTTY) await (await import('open')).default(link)
      })
    }))
}
