import { readFileSync } from 'node:fs'
import { relative } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { mergeDefinitions, parseDefinitions } from '../../production/model/definitions/parse.ts'
import type { Definitions } from '../../production/model/definitions/types.ts'
import { InputError } from '../../production/model/input-error.ts'
import { inspectDefinitions } from '../../production/model/inspect.ts'
import type { Problem } from '../../production/model/inspection/problem.ts'
import type { Body } from '../../production/model/records.ts'
import type { Evaluation } from '../../production/model/rules/types.ts'
import { quote } from '../../production/model/sensitive.ts'
import { filesAt, readText } from '../../production/read/routing/files.ts'
import { readMessages } from '../../production/read/routing/messages.ts'
import { loadRouting, type RoutingOptions } from '../../production/read/routing/setup.ts'
import { summaryOf } from '../runs/locate.ts'
import type { Service } from '../service.ts'
import { segmentsOf, type Segment } from './record.ts'
import { withUpload } from './uploads.ts'

export interface RoutedUpload {
  ruleName: string
  rules: string[]
  router: string | null
  problems: Problem[]
  notes: string[]
  total: number
  /** Over every message, largest first. */
  outcomes: Array<Pick<Evaluation, 'targets' | 'possibleTargets' | 'certain'> & { count: number }>
  /** The first `MESSAGES_SHOWN`. A file's name may be a patient's, so it is quoted. */
  messages: Array<{ place: string, about: string, body: Body, segments: Segment[], evaluation: Evaluation }>
}

export type Facts = Pick<RoutingOptions, 'rule' | 'router' | 'source' | 'category' | 'class'> & { encoding?: string }

const MESSAGES_SHOWN = 100
/** Each file is parsed whole on the service's own thread. `isaiah route` takes more. */
const BYTES_MAX = 50e6
const DEFINITION = /^\uFEFF?[ \t]*Class[ \t]|<(Export|ruleDefinition|Production|lookupTable|Category|defaultSettings)[\s>]/im
const MESSAGE = /^\W*(MSH|FHS|BHS)\W|^\s*[<{[]/
const HL7 = /^\W*(MSH|FHS|BHS)\W/

/** Routes uploaded messages by an uploaded rule. Files are told apart by what they hold. */
export async function routeUpload (service: Service, uploadId: string, facts: Facts, signal: AbortSignal): Promise<RoutedUpload> {
  return await withUpload(service, uploadId, async (upload, directory) => {
    if (upload.bytes > BYTES_MAX) throw new InputError(`The console routes at most ${BYTES_MAX / 1e6} MB. For more, use "isaiah route".`)
    const { defined, messageFiles, strays } = sortFiles(directory)
    const rules = defined.flatMap(({ definitions }) => definitions.rules.map(rule => rule.name))
    const rule = facts.rule ?? rules[0]
    const ruleFile = defined.find(({ definitions }) => definitions.rules.some(each => each.name === rule))?.file
    if (!ruleFile) throw new InputError('No routing rule is among these files. Add its .cls file or XML export.')
    if (messageFiles.length === 0) throw new InputError('No message is among these files. Add HL7 v2, JSON or XML messages.')
    const notes = strays.slice(0, 20).map(file => `${quote(relative(directory, file))} is neither a definition nor a message, and was left out.`)
    if (rules.length > 1 && facts.rule === undefined) notes.push(`The files hold ${rules.length} rules. This is the first, ${rule}.`)
    const production = defined.find(({ definitions }) => definitions.productions.length > 0)?.file
    const routing = loadRouting(ruleFile, { ...facts, rule, production, with: defined.map(({ file }) => file) }, line => notes.push(line))

    const outcomes = new Map<string, RoutedUpload['outcomes'][number]>()
    const messages: RoutedUpload['messages'] = []
    let total = 0
    for (const found of readMessages(messageFiles, facts.encoding)) {
      const message = routing.meet(found)
      const evaluation = routing.route(message, { explain: total < MESSAGES_SHOWN })
      const { targets, possibleTargets, certain } = evaluation
      const outcome = JSON.stringify([targets, possibleTargets, certain])
      outcomes.set(outcome, { targets, possibleTargets, certain, count: (outcomes.get(outcome)?.count ?? 0) + 1 })
      if (total < MESSAGES_SHOWN) {
        const body = { ...message.content, ref: `body:upload:${total + 1}`, className: message.className, id: `${total + 1}`, cut: false }
        const place = `${quote(relative(directory, found.file))}, message ${found.number}`
        messages.push({ place, about: summaryOf(body, []), body, segments: segmentsOf(body, routing.definitions.schemas), evaluation })
      }
      if (++total % 500 === 0) await setImmediate(undefined, { signal })
    }
    const all = mergeDefinitions(...defined.map(each => each.definitions))
    return {
      ruleName: routing.rule.name,
      rules,
      router: routing.router ?? null,
      problems: inspectDefinitions(all, all).filter(problem => problem.severity !== 'note'),
      notes,
      total,
      outcomes: [...outcomes.values()].sort((a, b) => b.count - a.count),
      messages
    }
  })
}

interface Sorted { defined: Array<{ file: string, definitions: Definitions }>, messageFiles: string[], strays: string[] }

function sortFiles (directory: string): Sorted {
  const sorted: Sorted = { defined: [], messageFiles: [], strays: [] }
  for (const file of filesAt(directory)) {
    // Only to tell what it is. Its own reader then says what is wrong with it, such as that it is UTF-16.
    const text = new TextDecoder().decode(readFileSync(file)).replaceAll('\0', '')
    if (!HL7.test(text) && (DEFINITION.test(text) || /\.(cls|lut)$/i.test(file))) {
      sorted.defined.push({ file, definitions: parseDefinitions(readText(file), file) })
    } else if (MESSAGE.test(text) || /^\W?MSH\W/m.test(text) || /\.hl7$/i.test(file)) {
      sorted.messageFiles.push(file)
    } else sorted.strays.push(file)
  }
  return sorted
}
