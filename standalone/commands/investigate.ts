import { createInterface } from 'node:readline/promises'
import { InvalidArgumentError, type Command } from 'commander'
import type { Candidate } from '../../harness/runs/locate.ts'
import { investigateOperation } from '../../harness/runs/operations.ts'
import { withService, type ServiceFlags, type Shell } from '../command.ts'
import { addModelOptions, addProductionOptions, collect, wholeNumber } from '../options.ts'
import { EXIT, print, progress, table } from '../output.ts'
import { runLines } from './run-lines.ts'

interface Flags extends ServiceFlags {
  session?: number
  id?: string
  expected?: string[]
  since?: string
  until?: string
  held?: string[]
  absent?: string[]
  shouldBe?: Array<{ field: string, value: string }>
  by?: string
}

export default function (command: Command): void {
  addModelOptions(addProductionOptions(command))
    .argument('[about]', 'a control id, order number or patient number, or the words of a ticket')
    .option('--session <number>', 'the session to investigate', wholeNumber)
    .option('--id <value>', 'the id to look for, taken as it is')
    .option('--expected <target>', 'an item that the message should have reached (repeatable)', collect)
    .option('--since <time>', 'where the search begins: a UTC time, or a span such as 6h or 3d')
    .option('--until <time>', 'where the search ends')
    .option('--held <target>', 'a person says that this target\'s destination holds the message (repeatable)', collect)
    .option('--absent <target>', 'a person says that it does not (repeatable)', collect)
    .option('--should-be <field=value>', 'the data\'s owner says what an inbound field should have held (repeatable)', correction)
    .option('--by <name>', 'whose word --held, --absent and --should-be are (default: yours)')
    .action((about: string | undefined, flags: Flags) => withService(flags, shell => run(about, flags, shell)))
}

async function run (ticket: string | undefined, flags: Flags, { call, connection }: Shell): Promise<void> {
  const { session, id, expected, since, until, held, absent, shouldBe, by } = flags
  const asked = { ticket, session, id, expected, since, until, held, absent, corrections: shouldBe, by, connection }
  let { run, candidates } = await call(investigateOperation, asked)
  const chosen = !run && process.stdin.isTTY && !flags.json ? await ask(candidates) : undefined
  if (chosen) ({ run } = await call(investigateOperation, { ...asked, connection: chosen.connection, session: chosen.sessionId }))
  if (run) {
    print(flags, run, runLines)
    process.exitCode = run.status === 'failed' ? EXIT.fault : run.verdict === 'verified' ? EXIT.done : EXIT.notVerified
    return
  }
  const message = 'Several messages fit. Choose one with --session N (and --connection).'
  print(flags, { error: { code: 'several_fit', message }, candidates }, () => [message, ...candidateLines(candidates)])
  process.exitCode = EXIT.input
}

async function ask (candidates: Candidate[]): Promise<Candidate | undefined> {
  progress(['Several messages fit.', ...candidateLines(candidates)].join('\n'))
  const terminal = createInterface({ input: process.stdin, output: process.stderr })
  const answer = await terminal.question('Which one? ').finally(() => terminal.close())
  return candidates[Number(answer) - 1]
}

function candidateLines (candidates: Candidate[]): string[] {
  return table([['', 'CONNECTION', 'SESSION', 'RECEIVED', 'FROM', 'SUMMARY'], ...candidates.map((each, index) =>
    [`${index + 1}.`, each.connection, each.sessionId, each.received, each.source, each.summary])])
}

function correction (text: string, earlier: Flags['shouldBe'] = []): Flags['shouldBe'] {
  const [, field, value] = /^([^=]+)=(.*)$/s.exec(text) ?? []
  if (field === undefined || value === undefined) throw new InvalidArgumentError('Write it as FIELD=VALUE, such as PV1:2=I.')
  return [...earlier, { field, value }]
}
