import type { Command } from 'commander'
import { traceOperation } from '../../harness/runs/trace-operations.ts'
import { withService, type ServiceFlags } from '../command.ts'
import { addModelOptions, addProductionOptions, wholeNumber } from '../options.ts'
import { EXIT, print } from '../output.ts'
import { runLines } from './run-lines.ts'

export default function (command: Command): void {
  addModelOptions(addProductionOptions(command))
    .requiredOption('--session <number>', 'the session to trace; "isaiah grant give" allows it', wholeNumber)
    .action((flags: ServiceFlags & { session: number }) => withService(flags, async ({ call, connection }) => {
      const run = await call(traceOperation, { session: flags.session, connection })
      print(flags, run, runLines)
      process.exitCode = run.status === 'failed' ? EXIT.fault : run.verdict === 'verified' ? EXIT.done : EXIT.notVerified
    }))
}
