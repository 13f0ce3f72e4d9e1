import { createInterface } from 'node:readline/promises'
import { text } from 'node:stream/consumers'
import { InvalidArgumentError, Option, type Command } from 'commander'
import { defaultHome } from '../../harness/config.ts'
import { chosenServer, completeServer, hasSecret, nameOf, thisProcess, type ConnectFlags } from '../../harness/connecting/connections.ts'
import type { Draft } from '../../harness/connecting/discovery.ts'
import { addConnection, type Initialised, type NewConnection } from '../../harness/connecting/init.ts'
import { addServerOptions } from '../options.ts'
import { print, progress, table, type OutputOptions } from '../output.ts'
import { askUnseen } from './passphrases.ts'

interface Flags extends ConnectFlags, OutputOptions {
  name?: string
  production?: string
  timeZone?: string
  passwordStdin?: boolean
  probe?: NewConnection['probes']
  expect?: NewConnection['expectations']
  messageKind?: NewConnection['messageKinds']
  model?: string
  replace?: boolean
}

export default function (command: Command): void {
  command
    .option('--name <name>', 'the connection\'s name (default: the namespace)')
    .option('--connection <name>', 'which of the servers in .iris-agentic-dev.toml or VS Code\'s settings to take')
    .option('--production <class>', 'the production (default: the one that runs)')
    .option('--time-zone <zone>', 'the server\'s time zone, such as Europe/Rome')
    .addOption(new Option('--password-stdin', 'read the password from standard input, and keep it in a private file')
      .conflicts(['passwordEnv', 'passwordFile']))
    .option('--probe <target=url>', 'ask this URL, which holds {id}, whether a target has a message; or a probe as JSON', repeated(probeOf))
    .option('--expect <service=target>', 'every message from this service should reach that target', repeated(expectationOf))
    .option('--message-kind <class=field>', 'the property that identifies messages of a class of your own', repeated(kindOf))
    .option('--model <name>', 'the model that investigates')
    .option('--replace', 'change the connection of that name; the earlier configuration is kept beside it')
  addServerOptions(command).action(init)
}

async function init (flags: Flags): Promise<void> {
  const found = chosenServer(flags, thisProcess())
  if (found.draft && flags.url === undefined) progress(`Taking the server from ${found.foundIn}.`)
  let draft = found.draft ?? chosenServer({ ...flags, url: '' }, thisProcess()).draft ?? {}
  if (flags.passwordStdin) {
    const { passwordEnv, passwordFile, ...rest } = draft
    draft = { ...rest, password: (await text(process.stdin)).replace(/\r?\n$/, '') }
  } else if (process.stdin.isTTY && !flags.json) {
    draft = await askForGaps(draft)
  }
  const { production, timeZone, model, replace } = flags
  const server = completeServer({ ...draft, ...production && { production }, ...timeZone && { timeZone } }, found.foundIn || 'the flags')
  const name = flags.name ?? nameOf(found.name || server.namespace.toLowerCase())
  const lists = { probes: flags.probe, expectations: flags.expect, messageKinds: flags.messageKind }
  print(flags, addConnection(defaultHome(), { name, server, model, replace, ...lists }), render)
}

async function askForGaps (draft: Draft): Promise<Draft> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr })
  const ask = async (question: string) => (await terminal.question(question)).trim()
  const answered = { ...draft }
  try {
    answered.url ||= await ask('Web server of IRIS, with any path prefix (such as https://iris.example.org/prod): ')
    answered.namespace ||= await ask('Namespace of the production: ')
    answered.username ||= await ask('Read-only account: ')
  } finally {
    terminal.close()
  }
  return hasSecret(draft) ? answered : { ...answered, password: await askUnseen('Its password (kept in a private file): ') }
}

function render ({ file, name, url, namespace, username, earlier, privileges, withhold }: Initialised): string[] {
  return [
    `Saved the connection ${name} (${namespace} at ${url}) in ${file}.`,
    ...earlier ? [`The earlier configuration is in ${earlier}.`] : [],
    '',
    `The account ${username} needs only:`,
    ...table(privileges.map(({ grant, why }) => [`  ${grant}`, why])),
    'Do not give it:',
    ...withhold.map(line => `  ${line}`),
    '',
    'Next, run: isaiah doctor'
  ]
}

const repeated = <T>(parse: (text: string) => T) => (value: string, earlier: T[] = []): T[] => [...earlier, parse(value)]

function pairOf (value: string, example: string): [string, string] {
  const [, left, right] = /^([^=]+)=(.+)$/.exec(value) ?? []
  if (!left || !right) throw new InvalidArgumentError(`Write it like ${example}.`)
  return [left, right]
}

function probeOf (value: string): NonNullable<Flags['probe']>[number] {
  if (!value.trimStart().startsWith('{')) {
    const [target, url] = pairOf(value, 'To_Lab=https://lab.example.org/messages/{id}')
    return { kind: 'http', target, url }
  }
  try {
    return JSON.parse(value)
  } catch {
    throw new InvalidArgumentError('It is not valid JSON.')
  }
}

function expectationOf (value: string): NonNullable<Flags['expect']>[number] {
  const [source, target] = pairOf(value, 'From_PAS=To_Lab')
  return { name: `${source} reaches ${target}`, source, target }
}

function kindOf (value: string): NonNullable<Flags['messageKind']>[number] {
  const [className, idField] = pairOf(value, 'Site.Order=OrderId')
  return { className, idField }
}
