import type { Command } from 'commander'
import { canonicalize } from 'json-canonicalize'
import { runExport } from '../../harness/runs/proof-operations.ts'
import { checkProof } from '../../harness/runs/proof.ts'
import { collect, withService, type ServiceFlags } from '../command.ts'
import { progress } from '../output.ts'

export interface DisclosureFlags extends ServiceFlags { unmask?: string[], reveal?: boolean }

export function addRunExport (run: Command): void {
  addDisclosureOptions(run.command('export <id>').description('write a signed proof to standard output, masked by default'))
    .option('--label <text>', 'how the proof names its signer (default: your user name)')
    .action((runId: string, flags: DisclosureFlags & { label?: string }) => withService(flags, async ({ call }) => {
      const proof = await call(runExport, { runId, unmask: flags.unmask, reveal: flags.reveal, label: flags.label })
      const { verdict, problem, signer } = checkProof(proof)
      progress(`Signed by ${signer.fingerprint}. "isaiah verify" will say: ${verdict}. ${problem?.message ?? ''}`.trim())
      process.stdout.write(`${canonicalize(proof)}\n`)
    }))
}

export const addDisclosureOptions = (command: Command): Command => command
  .option('--unmask <field>', 'leave a field readable, such as PID:8, a property or lookup:TABLE (repeatable)', collect)
  .option('--reveal', 'mask no patient data')
  .option('--demo', 'for a run on the sandbox: leave its plain fields readable')
