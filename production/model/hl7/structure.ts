import type { SchemaDefinition } from '../definitions/types.ts'
import { categoryNamed, entryOf, qualify } from './category.ts'
import type { Category } from './category.ts'

export interface Unknown { unknown: string }

/** A segment, group or choice of a message structure, under IRIS's name for it. */
export interface Element {
  kind: 'segment' | 'group' | 'choice'
  name: string
  optional: boolean
  repeats: boolean
  children: Element[]
  /** A segment's definition, such as `base:PID`, relative to the structure's category. */
  reference: string
}

export interface Structure { docType: string, category: Category, root: Element }

/** Stands for any segment at all. */
export const ANY_SEGMENT = 'Hxx'

const CLOSERS = new Map([['[', ']'], ['{', '}'], ['<', '>']])
const NESTING_MAX = 100
const CACHED_DOC_TYPES_MAX = 2000

const cache = new WeakMap<SchemaDefinition[], Map<string, Structure | Unknown>>()

/** The structure that a DocType such as `2.5:ADT_A01` names. `schemas` must not change once it has been passed. */
export function structureOf (docType: string, schemas: SchemaDefinition[]): Structure | Unknown {
  const known = cache.get(schemas) ?? new Map<string, Structure | Unknown>()
  let structure = known.get(docType)
  if (!structure) {
    structure = readStructure(docType, schemas)
    if (known.size >= CACHED_DOC_TYPES_MAX) known.clear()
    cache.set(schemas, known.set(docType, structure))
  }
  return structure
}

function readStructure (docType: string, schemas: SchemaDefinition[]): Structure | Unknown {
  const [categoryName = '', name = ''] = docType.split(':')
  const category = categoryNamed(categoryName, schemas)
  if (!category) return { unknown: `the HL7 schema category ${categoryName} is not at hand` }
  const entry = entryOf('structures', name, category, schemas)
  if (!entry) return { unknown: `the message structure ${docType} is not at hand` }
  const tokens = entry.value.split('~').map(token => token.trim()).filter(token => token !== '').reverse()
  const children = readSequence(tokens, entry.category, 0)
  if (!children || tokens.length > 0) return { unknown: `the definition of the message structure ${docType} cannot be read` }
  return { docType, category: entry.category, root: elementOf('group', name, children) }
}

/** Takes elements from the end of `tokens` until a closing token, which it leaves. Undefined when brackets do not pair. */
function readSequence (tokens: string[], category: Category, depth: number): Element[] | undefined {
  const elements: Element[] = []
  for (let token = tokens.at(-1); token !== undefined && !']}>|'.includes(token); token = tokens.at(-1)) {
    tokens.pop()
    const element = CLOSERS.has(token)
      ? readBrackets(token, tokens, category, depth + 1)
      : { ...elementOf('segment', qualify(token, category).name, []), reference: token }
    if (!element) return undefined
    elements.push(element)
  }
  return elements
}

function readBrackets (opener: string, tokens: string[], category: Category, depth: number): Element | undefined {
  if (depth > NESTING_MAX) return undefined
  const members: Element[] = []
  let closer: string | undefined
  do {
    const [first, ...rest] = readSequence(tokens, category, depth) ?? []
    if (!first) return undefined
    members.push(rest.length === 0 ? first : elementOf('group', `${first.name}grp`, [first, ...rest]))
    closer = tokens.pop()
  } while (closer === '|')
  const [first] = members
  if (!first || closer !== CLOSERS.get(opener) || (opener !== '<' && members.length > 1)) return undefined
  if (opener === '<') return elementOf('choice', `${first.name}union`, members)
  return opener === '[' ? { ...first, optional: true } : { ...first, repeats: true }
}

function elementOf (kind: Element['kind'], name: string, children: Element[]): Element {
  return { kind, name, optional: false, repeats: false, children, reference: '' }
}
