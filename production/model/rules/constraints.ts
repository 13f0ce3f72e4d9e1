import type { Rule } from '../definitions/types.ts'
import { isMasked } from '../sensitive.ts'
import { documentProperty, UNKNOWN_FACTS } from './properties.ts'
import type { RoutedMessage, RuleTrace, Truth } from './types.ts'
import { unknown, type Value } from './values.ts'

interface Kind { read: (message: RoutedMessage) => Value, guess?: keyof NonNullable<RoutedMessage['guessed']> }

const KINDS = new Map<string, Kind>([
  ['source', { read: message => message.source || UNKNOWN_FACTS.source, guess: 'source' }],
  ['msgClass', { read: message => message.className || UNKNOWN_FACTS.className, guess: 'className' }],
  ['docCategory', { read: message => documentProperty(message, 'DocTypeCategory'), guess: 'category' }],
  ['docType', { read: message => documentProperty(message, 'DocTypeName'), guess: 'category' }],
  ['docName', { read: message => documentProperty(message, 'Name') }]
])

export const isKnownConstraint = (name: string): boolean => KINDS.has(name)

/** Whether all of a rule's constraints hold. One that surely fails settles it, and then the others leave no doubt. */
export function compileConstraints (
  rule: Rule
): (message: RoutedMessage, trace?: RuleTrace) => boolean | { holds: Truth, doubts: string[] } {
  const checks = rule.constraints.filter(({ value }) => value !== '').map(({ name, value: wanted }) => {
    const custom = unknown(`The constraint ${name} belongs to a rule type of the site's own`)
    const { read, guess } = KINDS.get(name) ?? { read: () => custom }
    const accepted = wanted.split(',')
    const spaced = accepted.filter(each => each !== each.trim()).map(each => each.trim())
    const wantedMasked = isMasked(wanted)
    const judge = (value: Value): boolean | string[] => {
      if (typeof value !== 'string') return value.doubts
      if (wantedMasked || isMasked(value)) return [`The value for the constraint ${name} is masked`]
      return accepted.includes(value) || (spaced.includes(value) && [`The constraint ${name} matches only if IRIS ignores the spaces in it`])
    }
    return { name, wanted, read, guess, judge }
  })
  return (message, trace) => {
    let holds: Truth = true
    let settled = false
    let doubts: string[] | undefined
    for (const { name, wanted, read, guess, judge } of checks) {
      const value = read(message)
      const verdict = judge(value)
      const guessed = guess && message.guessed?.[guess]
      trace?.constraints.push({ name, wanted, value: typeof value === 'string' ? value : null, holds: Array.isArray(verdict) ? null : verdict })
      if (verdict === false) holds = false
      else if (verdict !== true && holds) holds = null
      if (guessed || Array.isArray(verdict)) (doubts ??= []).push(...guessed ? [guessed] : verdict as string[])
      else settled ||= !verdict
      if (settled && !trace) break
    }
    return doubts && !settled ? { holds, doubts } : holds === true
  }
}
