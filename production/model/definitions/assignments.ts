import { XmlElement } from '@rgrove/parse-xml'
import type { Assignment } from './types.ts'

/** One action of a DTL or BPL, in document order. */
export interface Activity { element: XmlElement, conditional: boolean }

const BRANCHING = new Set(['if', 'switch', 'foreach', 'while', 'until', 'catch', 'catchall', 'compensationhandler'])
/** What follows one of these may be jumped over. */
const JUMPS = new Set(['branch', 'throw'])
const CODE = new Set(['code', 'sql'])
/** In one expression. Past it, which tables are read is unknown, as it is for code. */
const LOOKUPS_MAX = 100

const STRING = /"(?:[^"]|"")*"/.source
/** A property of one of the objects in hand, with any virtual path or index: `source.{PID:3}`, `request.Lines.(k).Sku`. */
const PROPERTY = /(?<![A-Za-z\d.%])(?:source|request|context|callresponse)(?:\.(?:\{[^{}]*\}|\([^()]*\)|%?[A-Za-z][A-Za-z\d]*(?![A-Za-z\d(])))+/.source
const ACCESSOR = /(?<![A-Za-z\d.%])(source|request|callresponse)\.GetValueAt\("([^"]*)"\)/g
/** A call of a class method or routine, or a read of a global. */
const OWN_CODE = /##class\((?!Ens\.(?:Util|Rule)\.FunctionSet\))|\$\$|\^Ens\.LookupTable/i
const ONE_STRING = new RegExp(`^${STRING}$`)
const ONE_PROPERTY = new RegExp(`^${PROPERTY}$`)
const STRINGS_AND_PROPERTIES = new RegExp(`${STRING}|(${PROPERTY})`, 'g')
const STRINGS_AND_LOOKUPS = new RegExp(`${STRING}|(\\.Lookup\\()`, 'g')
const STRINGS_AND_PUNCTUATION = new RegExp(`${STRING}|[(){},]`, 'g')

/** Every action under an element, leaving out those that are disabled. */
export function activitiesOf (root: XmlElement): Activity[] {
  const activities: Activity[] = []
  const pending: Activity[] = [{ element: root, conditional: false }]
  let jumped = false
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { element, conditional } = next
    if (isTrue(element.attributes.disabled)) continue
    activities.push({ element, conditional: conditional || jumped })
    jumped ||= JUMPS.has(element.name)
    for (const child of element.children.toReversed()) {
      if (child instanceof XmlElement) pending.push({ element: child, conditional: conditional || BRANCHING.has(element.name) })
    }
  }
  return activities
}

/** The distinct values of one attribute over the actions of one kind. */
export const namesIn = (activities: Activity[], kind: string, attribute: string): string[] =>
  [...new Set(activities.flatMap(({ element }) => (element.name === kind && element.attributes[attribute]) || []))]

export const holdsCode = (activities: Activity[]): boolean => activities.some(({ element }) => CODE.has(element.name))

export const isTrue = (attribute: string | undefined): boolean => attribute === '1' || attribute === 'true'

/** The `assign` actions. Paths and properties keep their written form, object included: `source.{PID:3}`, `target.Priority`. */
export function assignmentsIn (activities: Activity[]): Assignment[] {
  return activities.filter(({ element }) => element.name === 'assign').map(({ element: { attributes }, conditional }) => {
    const value = attributes.value ?? ''
    const expression = value.trim().replace(ACCESSOR, '$1.{$2}')
    return {
      property: attributes.property ?? '',
      value,
      reads: [...new Set([...expression.matchAll(STRINGS_AND_PROPERTIES)].flatMap(([, property]) => property ?? []))],
      copies: (attributes.action ?? 'set') === 'set' && !attributes.key?.replace('""', '') && ONE_PROPERTY.test(expression),
      conditional,
      lookups: lookupsIn(expression)
    }
  })
}

/** The lookup tables that any action names, in its conditions too. A computed name starts with `@`, as does one that code may hide. */
export function tablesIn (activities: Activity[]): string[] {
  const expressions = activities.flatMap(({ element }) => Object.values(element.attributes))
  const tables = expressions.flatMap(expression => lookupsIn(expression.replaceAll('.Exists(', '.Lookup('))).map(({ table }) => table)
  const calls = expressions.some(expression => OWN_CODE.test(expression)) ? ['@code'] : []
  return [...new Set([...tables, ...calls])]
}

/** A table or fallback that is computed is given as `@` and its expression. */
function lookupsIn (expression: string): Assignment['lookups'] {
  const calls = [...expression.matchAll(STRINGS_AND_LOOKUPS)].filter(([, call]) => call)
  if (calls.length > LOOKUPS_MAX) return [{ table: '@code', keyPath: null, fallback: '@code' }]
  return calls.map(({ index, 0: call }) => {
    const [table = '', key = '', fallback = ''] = argumentsOf(expression.slice(index + call.length))
    return { table: literalOf(table), keyPath: ONE_PROPERTY.test(key) ? key : null, fallback: literalOf(fallback) }
  })
}

/** The arguments of a call, from the text after its opening bracket. */
function argumentsOf (text: string): string[] {
  const found: string[] = []
  let [depth, start] = [0, 0]
  for (const { 0: token, index } of text.matchAll(STRINGS_AND_PUNCTUATION)) {
    if (depth === 0 && (token === ',' || token === ')')) {
      found.push(text.slice(start, index).trim())
      start = index + 1
      if (token === ')') break
    } else if (token === '(' || token === '{') depth++
    else if (token === ')' || token === '}') depth--
  }
  return found
}

function literalOf (argument: string): string {
  if (ONE_STRING.test(argument)) return argument.slice(1, -1).replaceAll('""', '"')
  return /^(0|[1-9]\d*)?$/.test(argument) ? argument : `@${argument}`
}
