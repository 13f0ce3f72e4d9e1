import { createRequire } from 'node:module'
import { Command, CommanderError } from 'commander'
import { InputError } from '../production/model/input-error.ts'
import { COMMANDS } from './commands.ts'
import { EXIT, printable } from './output.ts'

const { version } = createRequire(import.meta.url)('#root/package.json') as { version: string }
const program = new Command('isaiah')
  .description('Find out why a message in an IRIS production failed, prove it from the records, and fix it safely.')
  .version(version)
  .enablePositionalOptions()
  .showSuggestionAfterError()
  .exitOverride()

// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? process.exitCode : EXIT.fault))

try {
  const [first, second] = process.argv.slice(2)
  // While it loads and under steady requests, V8 would grow a service's heap to several times what is in use, and keep it.
  if (first === 'serve' || first === 'demo') {
    (await import('node:v8')).setFlagsFromString('--semi-space-growth-factor=1 --heap-growing-percent=30')
  }
  for (const { name, summary, load } of COMMANDS) {
    const command = program.command(name).description(summary)
    if (name !== (first === 'help' ? second : first)) continue
    (await load()).default(command)
    addJsonOption(command)
  }
  await program.parseAsync()
} catch (error) {
  process.exitCode = report(error)
}

function addJsonOption (command: Command): void {
  command.enablePositionalOptions()
  if (!command.options.some(option => option.long === '--json')) command.option('--json', 'print the result as JSON')
  command.commands.forEach(addJsonOption)
}

function report (error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.input
  const { message = String(error), code: given, stack } = error as { message?: string, code?: string, stack?: string }
  const code = error instanceof InputError ? 'bad_input' : given ?? 'fault'
  console.error(printable(`isaiah: ${process.env.ISAIAH_LOG_LEVEL === 'debug' ? stack : message}`))
  if (process.argv.includes('--json')) console.log(JSON.stringify({ error: { code, message } }, null, 2))
  return code === 'bad_input' || code === 'not_found' ? EXIT.input : EXIT.fault
}
