import { existsSync } from 'node:fs'
import { InvalidArgumentError, type Command } from 'commander'
import { InputError } from '../../production/model/input-error.ts'
import { replayLines } from '../../production/model/replay-lines.ts'
import { addProductionOptions } from '../options.ts'
import { print } from '../output.ts'
import { addRoutingOptions, type RoutingFlags } from '../routing/options.ts'
import { replayFiles } from '../routing/replay-files.ts'
import type { HistoryFlags } from './replay-history.ts'

const USAGE = 'Give a rule, a candidate and at least one file or folder of messages: isaiah replay RULE CANDIDATE MESSAGE... ' +
  'Over a production\'s history: isaiah replay RUN, or isaiah replay --candidate FILE.'

export default function replay (command: Command): void {
  addRoutingOptions(command)
    .usage('[options] RULE CANDIDATE MESSAGE... | RUN | --candidate FILE')
    .argument('[argument...]',
      'the current rule; a changed rule, lookup table or production; then files or folders of messages. Or one run')
    .optionsGroup('Over a production\'s history:')
    .option('--candidate <file>', 'a changed rule or a whole lookup table, in place of the run\'s proposal')
    .option('--days <count>', 'only this far back (default: all that is kept)', positive)
    .option('--limit <count>', 'only this many of each router\'s newest messages', positive)
    .option('--no-trace', 'on the sandbox, do not send a copy of the run\'s message')
  addProductionOptions(command)
    .action(async ([first, candidatePath, ...messagePaths]: string[], flags: RoutingFlags & HistoryFlags) => {
      if (candidatePath === undefined && (first === undefined ? flags.candidate !== undefined : !existsSync(first))) {
        return await (await import('./replay-history.ts')).replayOverHistory(first, flags)
      }
      if (first === undefined || candidatePath === undefined || messagePaths.length === 0 || flags.candidate !== undefined) {
        throw new InputError(USAGE)
      }
      if (flags.days ?? flags.limit ?? flags.demo ?? flags.connection ?? flags.from ?? flags.url) {
        throw new InputError('--days, --limit, --demo, --connection, --url and --from are for a production\'s history, not for files.')
      }
      print(flags, replayFiles({ rulePath: first, candidatePath, messagePaths }, flags), replayLines)
    })
}

function positive (text: string): number {
  if (!/^[1-9]\d{0,9}$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.')
  return Number(text)
}
