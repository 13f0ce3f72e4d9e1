import { createInterface } from 'node:readline/promises'
import { text } from 'node:stream/consumers'
import type { Command } from 'commander'
import type { Credentials } from '../../harness/access/operators.ts'
import { InputError } from '../../production/model/input-error.ts'

export interface PassphraseFlags { passphraseStdin?: boolean, approver?: string }

export interface Passphrases {
  ask (whose: string): Promise<string>
  /** At a terminal it is asked for twice. */
  askNew (whose: string): Promise<string>
  askApprover (): Promise<Credentials>
}

export const addPassphraseOption = (command: Command): Command =>
  command.option('--passphrase-stdin', 'read each passphrase from a line of standard input')

export const addApproverOptions = (command: Command): Command =>
  addPassphraseOption(command).option('--approver <name>', 'the approver who allows this; their passphrase is asked for first')

/** A passphrase never comes from an argument or the environment, which other programs can read. */
export function passphrases (flags: PassphraseFlags): Passphrases {
  let lines: string[] | undefined
  async function ask (whose: string): Promise<string> {
    if (!flags.passphraseStdin) return await askUnseen(`Passphrase of ${whose}: `)
    lines ??= (await text(process.stdin)).split(/\r?\n/)
    const line = lines.shift()
    if (!line) throw new InputError(`Standard input has no line with the passphrase of ${whose}.`)
    return line
  }
  return {
    ask,
    async askNew (whose) {
      const passphrase = await ask(`${whose} (new)`)
      if (!flags.passphraseStdin && passphrase !== await ask(`${whose} (again)`)) throw new InputError('The two passphrases differ.')
      return passphrase
    },
    async askApprover () {
      if (flags.approver === undefined) throw new InputError('This takes an existing approver\'s passphrase. Name them with --approver.')
      return { name: flags.approver, passphrase: await ask(flags.approver) }
    }
  }
}

export async function askUnseen (prompt: string): Promise<string> {
  if (!process.stdin.isTTY) throw new InputError('There is no terminal to ask for a passphrase. Scripts use --passphrase-stdin.')
  // With no output, readline takes the terminal's echo away and gives none of its own.
  using reader = createInterface({ input: process.stdin, terminal: true, historySize: 0 })
  process.stderr.write(prompt)
  try {
    return await reader.question('')
  } finally {
    process.stderr.write('\n')
  }
}
