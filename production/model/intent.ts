import type { Definitions } from './definitions/types.ts'
import type { Expectation, Intent } from './evidence.ts'
import { compileCondition } from './rules/compile.ts'
import type { RoutedMessage, Truth } from './rules/types.ts'

/**
 * Where people declared that this message should go, as it entered the production. No targets means that nobody said.
 * `certain` is false when an expectation that names a further target could not be evaluated; `doubts` then says why.
 */
export function intendedTargets (
  intent: Intent, message: RoutedMessage, definitions: Definitions
): { targets: string[], certain: boolean, doubts: string[] } {
  if (intent.expected.length > 0) return { targets: [...new Set(intent.expected)], certain: true, doubts: [] }
  const results = intent.expectations.map(expectation => ({ target: expectation.target, ...applies(expectation, message, definitions) }))
  const targets = [...new Set(results.filter(result => result.holds === true).map(result => result.target))]
  const open = results.filter(result => result.holds === null && !targets.includes(result.target))
  return { targets, certain: open.length === 0, doubts: [...new Set(open.flatMap(result => result.doubts))] }
}

function applies (expectation: Expectation, message: RoutedMessage, definitions: Definitions): { holds: Truth, doubts: string[] } {
  const { source, className, when } = expectation
  if (className !== undefined && className !== message.className) return { holds: false, doubts: [] }
  if (source !== undefined && message.source !== undefined && source !== message.source) return { holds: false, doubts: [] }
  const { holds, doubts } = when === undefined ? { holds: true, doubts: [] } : compileCondition(when, definitions)(message)
  if (holds !== false && source !== undefined && message.source === undefined) {
    return { holds: null, doubts: ['The sending item is not known'] }
  }
  return { holds, doubts }
}
