import { writeFileSync } from 'node:fs'
import type { Command } from 'commander'
import { canonicalize } from 'json-canonicalize'
import { runExport } from '../../harness/runs/proof-operations.ts'
import { checkProof } from '../../harness/runs/proof.ts'
import { InputError } from '../../production/model/input-error.ts'
import { withService, type ServiceFlags } from '../command.ts'
import { collect } from '../options.ts'
import { progress } from '../output.ts'

export interface DisclosureFlags extends ServiceFlags { unmask?: string[], reveal?: boolean }

export function addRunExport (run: Command): void {
  addDisclosureOptions(run.command('export <id>').description('write a signed proof to standard output, masked by default'))
    .option('--label <text>', 'how the proof names its signer (default: your user name)')
    .option('--output <file>', 'write it to this new file, private to you')
    .action((runId: string, flags: DisclosureFlags & { label?: string, output?: string }) => withService(flags, async ({ call }) => {
      const proof = await call(runExport, { runId, unmask: flags.unmask, reveal: flags.reveal, label: flags.label })
      const { verdict, problem, signer } = checkProof(proof)
      if (flags.output === undefined) process.stdout.write(`${canonicalize(proof)}\n`)
      else writeNewFile(flags.output, `${canonicalize(proof)}\n`)
      progress(`Signed by ${signer.fingerprint}. "isaiah verify" will say: ${verdict}. ${problem?.message ?? ''}`.trim())
    }))
}

function writeNewFile (file: string, text: string): void {
  try {
    writeFileSync(file, text, { flag: 'wx', mode: 0o600 })
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException
    throw new InputError(code === 'EEXIST' ? `${file} exists already. Name a new file.` : `${file} cannot be written: ${message}`, { cause })
  }
}

export const addDisclosureOptions = (command: Command): Command => command
  .option('--unmask <field>', 'leave a field readable, such as PID:8, a property, lookup:TABLE or setting:NAME (repeatable)', collect)
  .option('--reveal', 'mask no patient data')
  .option('--demo', 'for a run on the sandbox: leave its plain fields readable')
