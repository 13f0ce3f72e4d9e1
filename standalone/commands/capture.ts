import { InvalidArgumentError, Option, type Command } from 'commander'
import { z } from 'zod'
import { defineOperation, shaped } from '../../harness/operation.ts'
import { capture, type Captured } from '../../production/read/exports/capture.ts'
import { withService, type ServiceFlags } from '../command.ts'
import { addProductionOptions, wholeNumber } from '../options.ts'
import { print, table } from '../output.ts'

interface Flags extends ServiceFlags { mask?: boolean, since: number, session?: number[] }

const UNIT_MS = { m: 60_000, h: 3_600_000, d: 86_400_000 }

/** It writes to this machine's disk, so only the command offers it. */
const captureRecords = defineOperation({
  name: 'records.capture',
  summary: 'Save a production\'s records as a folder of exports.',
  role: 'approver',
  effect: 'write',
  input: z.strictObject({
    connection: z.string().optional(),
    directory: z.string(),
    mask: z.boolean(),
    sinceMs: z.number(),
    sessionIds: z.array(z.int()).optional()
  }),
  output: shaped<Captured>('The folder, and the rows of each table.'),
  async run ({ connection, directory, mask, sinceMs, sessionIds }, { service, signal, progress }) {
    const { source, receipts, intent } = await service.productions.open(connection)
    const to = await source.now()
    const scope = sessionIds ? { sessionIds } : { window: { from: new Date(Date.parse(to) - sinceMs).toISOString(), to } }
    const masking = mask ? service.mask : undefined
    return await capture(source, directory, { ...scope, receipts, signal, intent: intent(), mask: masking, onProgress: progress })
  }
})

export default function (command: Command): void {
  addProductionOptions(command, { exports: false })
    .argument('<dir>', 'a new or empty folder')
    .option('--mask', 'mask patient data and secrets')
    .addOption(new Option('--since <age>', 'how far back to go, such as 30m, 6h or 2d').argParser(ageMs).default(UNIT_MS.h, '1h'))
    .addOption(new Option('--session <id>', 'only this session and what surrounds it; may be repeated').conflicts('since')
      .argParser((text, earlier: number[] = []) => [...earlier, wholeNumber(text)]))
    .action(async (directory: string, flags: Flags) => await withService(flags, async ({ call, connection }) => {
      const input = { connection, directory, mask: flags.mask === true, sinceMs: flags.since, sessionIds: flags.session }
      print(flags, await call(captureRecords, input), render)
    }))
}

function render ({ directory, sessions, masked, tables }: Captured): string[] {
  return [
    `Captured ${sessions} session${sessions === 1 ? '' : 's'} in ${directory}.`,
    ...table(Object.entries(tables).map(([name, { rows, gap }]) => [`  ${name}`, rows, gap ?? ''])),
    masked ? 'Patient data is masked.' : 'The folder holds patient data. Add --mask for one that can be shared.',
    `Read it with: isaiah investigate --from ${directory} --session N`
  ]
}

function ageMs (text: string): number {
  const [, amount, unit] = /^([1-9]\d{0,4})([mhd])$/.exec(text) ?? []
  if (!unit) throw new InvalidArgumentError('Write it like 30m, 6h or 2d.')
  return Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS]
}
