import type { Command } from 'commander'
import { field, messageTypeOf } from '../../production/model/hl7/message.ts'
import { print, progress } from '../output.ts'
import { explanationOf, withHint } from '../routing/explanation.ts'
import { readMessages } from '../../production/read/routing/messages.ts'
import { addRoutingOptions, type RoutingFlags } from '../routing/options.ts'
import { loadRouting } from '../../production/read/routing/setup.ts'

/** Past this many messages the explanations are more than anyone reads, and more than one JSON text can hold. */
const EXPLAINED_MAX = 1000

export default function route (command: Command): void {
  addRoutingOptions(command)
    .argument('<rule>', 'a routing rule, as a .cls file or an XML export')
    .argument('<message...>', 'files or folders of HL7 v2, JSON or XML messages')
    .action((rulePath: string, paths: string[], flags: RoutingFlags) => {
      const routing = loadRouting(rulePath, flags, progress)
      const results = readMessages(paths, flags.encoding).map((found, index) => {
        const message = routing.meet(found)
        const { content } = message
        const evaluation = routing.route(message, { explain: index < EXPLAINED_MAX })
        const hl7 = content.kind === 'hl7' ? { type: messageTypeOf(content.text), id: field(content.text, 'MSH:10'), docType: content.docType } : null
        return { file: found.file, number: found.number, ...hl7, ...evaluation, doubts: evaluation.doubts.map(withHint) }
      }).toArray()
      print(flags, results, () => results.flatMap((result, index) => [
        ...index > 0 ? [''] : [],
        [`${result.file} #${result.number}`, result.type, result.id, result.docType && `as ${result.docType}`].filter(Boolean).join('  '),
        ...explanationOf(result).map(line => `  ${line}`)
      ]))
    })
}
