import type { Definitions, RuleDefinition } from '../definitions/types.ts'
import { commaList, isOn } from '../definitions/xml.ts'
import { validate } from '../hl7/validation.ts'
import { effectiveSetting, findItem, findRule } from '../settings.ts'
import { compileRule } from './compile.ts'
import type { Evaluation, Route, RoutedMessage } from './types.ts'

/** A router as a whole: its validation and bad message handler, and then its rule, or `rule` in place of its own. */
export function compileRouter (definitions: Definitions, itemName: string, rule?: RuleDefinition): Route {
  const setting = (name: string) => effectiveSetting(definitions, itemName, name)
  const route = rule ? compileRule(rule, definitions) : compileOwnRule(definitions, itemName)
  const validation = setting('Validation')
  const flags = validation?.value.trim() ?? ''
  if (flags === '' || flags === '0') return route

  const alerts = isOn(setting('AlertOnBadMessage')?.value ?? '') && findItem(definitions, 'Ens.Alert') !== undefined
  const handlers = [...new Set([...commaList(setting('BadMessageHandler')?.value ?? ''), ...alerts ? ['Ens.Alert'] : []])]
  return (message, options) => {
    const result = check(message, flags, definitions)
    const guess = message.guessed?.category
    if ('code' in result && validation?.certain) {
      const sends = handlers.map(target => ({ target, transforms: [] }))
      return withDoubt({ ...nothing(), targets: [...handlers], sends, invalid: result }, guess)
    }
    const routed = route(message, options)
    if ('ok' in result) return withDoubt(routed, message.content.kind === 'hl7' ? guess : undefined)
    const why = 'code' in result
      ? `${itemName} does not set Validation. Under the default of some versions, ${flags}, the message fails with ${result.code}`
      : `Whether the message passes validation is not known: ${result.unknown}`
    const possibleTargets = [...new Set([...routed.targets, ...routed.possibleTargets ?? [], ...handlers])]
    return withDoubt(withDoubt({ ...nothing(), possibleTargets, doubts: routed.doubts, trace: routed.trace }, why), guess)
  }
}

function compileOwnRule (definitions: Definitions, itemName: string): Route {
  const name = effectiveSetting(definitions, itemName, 'BusinessRuleName')?.value.trim()
  const rule = name ? findRule(definitions, name) : undefined
  if (rule) return compileRule(rule, definitions)
  const why = !findItem(definitions, itemName)
    ? `The production has no item ${itemName}`
    : name ? `The rule ${name} was not given` : `${itemName} names no rule`
  return () => withDoubt(nothing(), why)
}

function check ({ content, cut }: RoutedMessage, flags: string, definitions: Definitions): ReturnType<typeof validate> {
  return content.kind === 'hl7' ? validate(content, flags, definitions.schemas, cut) : { unknown: 'only HL7 v2 messages can be validated' }
}

const nothing = (): Evaluation => ({ reason: '', returnValue: '', targets: [], sends: [], certain: true, doubts: [], trace: [] })

const withDoubt = (evaluation: Evaluation, text: string | undefined): Evaluation =>
  text === undefined ? evaluation : { ...evaluation, certain: false, doubts: [...new Set([...evaluation.doubts, text])] }
