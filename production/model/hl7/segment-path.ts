import type { SchemaDefinition } from '../definitions/types.ts'
import type { Content } from '../records.ts'
import { indexSegments, layoutOf } from './layout.ts'
import type { Place } from './layout.ts'
import { isPosition, isSegmentName } from './path-syntax.ts'
import type { Term } from './path-syntax.ts'
import { SEGMENT_END } from './scanner.ts'
import { ANY_SEGMENT, structureOf } from './structure.ts'
import type { Element, Structure, Unknown } from './structure.ts'

export type Hl7Content = Extract<Content, { kind: 'hl7' }>

/** The segments that a path leads to, by their position from 0; or, for a path that ends in `(*)`, how many there are. */
export type Selection = { positions: number[] } | { count: number } | Unknown

export type Selector = (content: Hl7Content, cut: boolean) => Selection

export const PAST_THE_CUT: Unknown = { unknown: 'only the start of the message was read, and this may lie past it' }

const NONE: Selection = { positions: [] }
const FIRST: Selection = { positions: [0] }

/** The part of a `{...}` or `(...)` path before its colon. */
export function selectByPath (terms: Term[], schemas: SchemaDefinition[]): Selector {
  const [first] = terms
  if (first && terms.length === 1 && first.index === null) {
    if (isPosition(first)) return selectByPosition(Number(first.name) - 1)
    // Every structure opens with MSH, so this holds even under a category that is not at hand.
    if (first.name === 'MSH') {
      return ({ docType }) => docType === '' ? { unknown: 'the message has no DocType, and IRIS may then not find even MSH by name' } : FIRST
    }
  }
  const routes = new WeakMap<Structure, Element[] | Selection>()
  return (content, cut) => {
    if (content.docType === '') return NONE
    const structure = structureOf(content.docType, schemas)
    if ('unknown' in structure) return structure
    let route = routes.get(structure)
    if (!route) routes.set(structure, route = routeThrough(structure, terms))
    return Array.isArray(route) ? selectAlong(route, terms, { text: content.text, structure, cut }) : route
  }
}

/** The part of a `[...]` path before its colon: every segment of that name, wherever it stands. */
export function selectByName (name: string): Selector {
  return ({ text }, cut) => cut ? PAST_THE_CUT : { positions: indexSegments(text).names.flatMap((found, at) => found === name ? [at] : []) }
}

function selectByPosition (position: number): Selector {
  const selection = { positions: [position] }
  return ({ text }, cut) => position < indexSegments(text).names.length ? selection : cut ? PAST_THE_CUT : NONE
}

/** The elements that the terms name; else what IRIS makes of a path that its structure lacks, as far as that is certain. */
function routeThrough (structure: Structure, terms: Term[]): Element[] | Selection {
  const route: Element[] = []
  for (const term of terms) {
    const siblings = (route.at(-1) ?? structure.root).children
    const element = siblings.find(({ name }) => name === term.name)
    if (!element) {
      return isSurelyAbsent(term.name, siblings) ? NONE : { unknown: `${term.name} is not a name that we can find in ${structure.docType}` }
    }
    if (element.repeats && term.index === null) return NONE
    if (!element.repeats && term.index !== null) return { unknown: `${term.name} has an index, but does not repeat in ${structure.docType}` }
    route.push(element)
  }
  const ends = route.at(-1)?.kind === 'segment' || terms.at(-1)?.index === 'count'
  return ends ? route : { unknown: 'the path ends at a group, not at a segment' }
}

/** Group names are derived, so a missing one proves something only where its segment stands alone and opens no group. */
function isSurelyAbsent (name: string, siblings: Element[]): boolean {
  if (siblings.some(sibling => sibling.name === ANY_SEGMENT)) return false
  if (isSegmentName(name)) return true
  const [, segment] = /^([A-Z][A-Z0-9]{2})(?:grp)+$/.exec(name) ?? []
  const namesakes = siblings.filter(sibling => segment !== undefined && sibling.name.startsWith(segment))
  return namesakes.length > 0 && namesakes.every(({ kind, repeats }) => kind === 'segment' && !repeats)
}

function selectAlong (route: Element[], terms: Term[], message: { text: string, structure: Structure, cut: boolean }): Selection {
  const { places } = layoutOf(message.text, message.structure)
  const { names } = indexSegments(message.text)
  const single = terms.every(({ index }) => index === null || typeof index === 'number')
  const positions: number[] = []
  for (let at = 0; at < places.length; at++) {
    if (!passes(places[at] ?? [], route, terms)) continue
    positions.push(at)
    // A cut may have fallen inside the last segment's name; the field reader finds nothing whole there, and says so.
    if (single) return { positions }
  }
  if (message.cut) return PAST_THE_CUT
  const end = route.at(-1)
  const stray = names.findIndex((name, at) => at >= places.length && end !== undefined && holds(end, name))
  if (stray !== -1) {
    return { unknown: `the message departs from ${message.structure.docType} at segment ${places.length + 1}, so IRIS may not find later ones` }
  }
  if (terms.at(-1)?.index !== 'count') return { positions }
  if (terms.some(({ index }) => index === 'all')) return { unknown: 'the path both lists and counts' }
  return { count: places[positions.at(-1) ?? -1]?.[route.length - 1]?.turn ?? 0 }
}

function passes (place: Place, route: Element[], terms: Term[]): boolean {
  for (let depth = 0; depth < route.length; depth++) {
    const index = terms[depth]?.index
    if (place[depth]?.element !== route[depth] || (typeof index === 'number' && index !== place[depth]?.turn)) return false
  }
  return true
}

const holds = (element: Element, name: string): boolean =>
  element.kind === 'segment' ? element.name === name || element.name === ANY_SEGMENT : element.children.some(child => holds(child, name))

/** The segment at a position, and whether the cut fell inside it. */
export function segmentAt (text: string, position: number, cut: boolean): { segment: string, cut: boolean } {
  const start = position === 0 ? 0 : indexSegments(text).starts[position] ?? text.length
  const end = text.indexOf(SEGMENT_END, start)
  return end === -1 ? { segment: text.slice(start), cut } : { segment: text.slice(start, end), cut: false }
}
