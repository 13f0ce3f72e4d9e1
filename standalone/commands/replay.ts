import type { Command } from 'commander'
import { InputError } from '../../production/model/input-error.ts'
import { print } from '../output.ts'
import { addRoutingOptions, type RoutingFlags } from '../routing/options.ts'
import { replayFiles } from '../routing/replay-files.ts'
import { replayLines } from '../routing/replay-lines.ts'

export default function replay (command: Command): void {
  addRoutingOptions(command)
    .usage('[options] RULE CANDIDATE MESSAGE...')
    .argument('<argument...>', 'the current rule; a changed rule, lookup table or production; then files or folders of messages')
    .action(([rulePath, candidatePath, ...messagePaths]: string[], flags: RoutingFlags) => {
      if (rulePath === undefined || candidatePath === undefined || messagePaths.length === 0) {
        throw new InputError('Give a rule, a candidate and at least one file or folder of messages: isaiah replay RULE CANDIDATE MESSAGE...')
      }
      print(flags, replayFiles({ rulePath, candidatePath, messagePaths }, flags), replayLines)
    })
}
