import { statSync } from 'node:fs'
import { pipeline } from 'node:stream/promises'
import type { Command } from 'commander'
import { checkAudit, checkAuditExport, exportAudit, type AuditCheck } from '../../harness/access/audit.ts'
import { InputError } from '../../production/model/input-error.ts'
import { withService } from '../command.ts'
import { EXIT, print, type OutputOptions } from '../output.ts'

export default function (command: Command): void {
  command.command('check [file]').description('check this home\'s audit, or an exported one')
    .option('--signer <fingerprint>', 'the key that must have signed the file')
    .action(async (file: string | undefined, flags: OutputOptions & { signer?: string }) => {
      if (file === undefined && flags.signer !== undefined) throw new InputError('--signer goes with an exported file.')
      if (file !== undefined && !statSync(file, { throwIfNoEntry: false })?.isFile()) throw new InputError(`${file} is not a file.`)
      const check = file === undefined
        ? await withService({}, ({ service }) => checkAudit(service))
        : await checkAuditExport(file, flags.signer?.toLowerCase())
      print(flags, check, () => [
        ...describe(check),
        ...file !== undefined && flags.signer === undefined ? ['Anyone can make a key: pin the one that you expect with --signer.'] : []
      ])
      if (!check.intact) process.exitCode = EXIT.notVerified
    })
  command.command('export').description('write the signed head and every audited event to standard output, as JSON lines')
    .action(() => withService({}, ({ service }) => pipeline(exportAudit(service), process.stdout, { end: false })))
}

function describe ({ events, head, problem }: AuditCheck): string[] {
  const place = problem?.eventId === undefined ? '' : ` at event ${problem.eventId}`
  return [
    problem ? `The audit is NOT intact${place}. ${problem.message}` : `The audit is intact: ${events} events.`,
    ...head ? [`Head ${head.hash} covers ${head.count} events, signed at ${head.signedAt} by ${head.signer}.`] : []
  ]
}
