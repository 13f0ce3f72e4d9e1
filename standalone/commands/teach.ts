import { Argument, type Command } from 'commander'
import { setStyle, showStyle } from '../../harness/knowledge/lesson-operations.ts'
import { STYLES, type Style } from '../../harness/knowledge/lessons.ts'
import { withService, type ServiceFlags } from '../command.ts'
import { print, table } from '../output.ts'

export default function (command: Command): void {
  command.addArgument(new Argument('[style]', 'left out, it shows yours').choices(STYLES))
    .action((style: Style | undefined, flags: ServiceFlags) => withService(flags, async ({ call }) => {
      print(flags, await (style ? call(setStyle, { style }) : call(showStyle, {})), chosen => [
        ...table(chosen.styles.map(each => [each.style === chosen.style ? '*' : '', each.style, each.summary])),
        '', 'A style changes the wording of "isaiah explain", never its facts or what anyone may do.'
      ])
    }))
}
