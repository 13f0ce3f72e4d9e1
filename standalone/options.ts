// Options that several commands share. Nothing here loads the service.
import { InvalidArgumentError, Option, type Command } from 'commander'

/** `--demo`, `--connection` and the options that name a server; with `exports`, also `--from` and how to read its times. */
export function addProductionOptions (command: Command, { exports = true } = {}): Command {
  command
    .option('--demo', 'use the sandbox, a stand-in for IRIS')
    .option('--connection <name>', 'a configured connection')
  addServerOptions(command)
  if (!exports) return command
  return command
    .addOption(new Option('--from <dir>', 'read a folder of exports').conflicts(['demo', 'connection']))
    .option('--time-zone <zone>', 'the server\'s time zone, for exports that hold local times, such as Europe/Rome')
    .addOption(new Option('--date-order <order>', 'how to read 01/02/2026 in exports').choices(['day-first', 'month-first']))
}

/** A password is never an argument, which other programs can read. */
export function addServerOptions (command: Command): Command {
  const options = [
    new Option('--url <url>', 'the web server of IRIS, with any path prefix'),
    new Option('--namespace <name>', 'the production\'s namespace'),
    new Option('--username <name>', 'the account'),
    new Option('--password-env <variable>', 'the environment variable that holds its password').conflicts('passwordFile'),
    new Option('--password-file <file>', 'the file that holds its password'),
    new Option('--ca-file <file>', 'the certificate of a private authority, as PEM')
  ]
  for (const option of options) command.addOption(option.conflicts(['demo', 'from']).helpGroup('Server:'))
  return command
}

export function addModelOptions (command: Command): Command {
  return command
    .option('--model <name>', 'the model to use (default: ISAIAH_MODEL, then the configuration)')
    .option('--no-model', 'use the checks investigator')
}

export function wholeNumber (text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.')
  return Number(text)
}

/** For an option that may be given several times. */
export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value]
