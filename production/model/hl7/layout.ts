import { delimitersOf, segmentEnd, segmentName } from './scanner.ts'
import { ANY_SEGMENT } from './structure.ts'
import type { Element, Structure } from './structure.ts'

/** Where a message's segments lie. Blank lines are not segments. */
export interface SegmentIndex { names: string[], starts: number[] }

/** One segment's way down through the structure: each element passed, and which repeat of it, from 1. */
export type Place = Array<{ element: Element, turn: number }>

/** A message's segments laid over a structure. `places` covers them from the first up to the point of departure, if any. */
export interface Layout {
  places: Place[]
  /** The required element that was not found where `places` ends. */
  missing: Element | null
}

/** A run of segment names, and the runs that continue it. */
interface Shape { next: Map<string, Shape>, layout?: Layout }

const CACHED_SHAPES_MAX = 2000
const CACHED_SHAPE_SEGMENTS_MAX = 64

let shapes = { count: 0, roots: new WeakMap<Structure, Shape>() }

/** A rule reads several paths of one message in a row, so the last message's index and layout are kept. */
let last: { text: string, index: SegmentIndex, structure?: Structure, layout?: Layout } = { text: '', index: { names: [], starts: [] } }

export function indexSegments (text: string): SegmentIndex {
  if (text === last.text) return last.index
  const delimiters = delimitersOf(text)
  const index: SegmentIndex = { names: [], starts: [] }
  for (let start = 0, end = 0; start < text.length; start = end + 1) {
    end = segmentEnd(text, start)
    if (end === start) continue
    index.names.push(text[start + 3] === delimiters.field && end > start + 3
      ? text.slice(start, start + 3)
      : segmentName(text.slice(start, end), delimiters))
    index.starts.push(start)
  }
  last = { text, index }
  return index
}

export function layoutOf (text: string, structure: Structure): Layout {
  const { names } = indexSegments(text)
  if (last.structure === structure && last.layout) return last.layout
  last.structure = structure
  last.layout = names.length > CACHED_SHAPE_SEGMENTS_MAX ? lay(names, structure) : layShape(names, structure)
  return last.layout
}

/** Whether any reading of the structure fits all these segments, where `layoutOf` tries only the greedy one. */
export function fitsSomehow (names: string[], { root }: Structure): boolean {
  const once = (element: Element, from: number[]): number[] => {
    if (element.kind === 'segment') return from.filter(at => opens(element, names[at])).map(at => at + 1)
    if (element.kind === 'choice') return element.children.flatMap(member => endsOf(member, from))
    return element.children.reduce((positions, child) => endsOf(child, positions), from)
  }
  const endsOf = (element: Element, from: number[]): number[] => {
    const ends = new Set(element.optional ? from : [])
    for (let fresh = from; fresh.length > 0;) {
      fresh = [...new Set(once(element, fresh))].filter(at => !ends.has(at))
      for (const at of fresh) ends.add(at)
      if (!element.repeats) break
    }
    return [...ends]
  }
  return endsOf(root, [0]).includes(names.length)
}

/** IRIS's path to a segment, such as `PIDgrpgrp(1).PIDgrp.PID`. */
export const pathOf = (place: Place): string =>
  place.map(({ element, turn }) => element.repeats ? `${element.name}(${turn})` : element.name).join('.')

/** A feed holds few distinct runs of segment names, so most messages reuse an earlier layout. */
function layShape (names: string[], structure: Structure): Layout {
  if (shapes.count >= CACHED_SHAPES_MAX) shapes = { count: 0, roots: new WeakMap() }
  let shape = shapes.roots.get(structure)
  if (!shape) shapes.roots.set(structure, shape = { next: new Map() })
  for (const name of names) {
    let longer: Shape | undefined = shape.next.get(name)
    if (!longer) {
      shape.next.set(name, longer = { next: new Map() })
      shapes.count++
    }
    shape = longer
  }
  return (shape.layout ??= lay(names, structure))
}

/** Greedy: an element takes the next segment whenever it can open with it. */
function lay (names: string[], { root }: Structure): Layout {
  const layout: Layout = { places: [], missing: null }
  const next = (): string | undefined => names[layout.places.length]
  const take = (element: Element, above: Place): void => {
    let turn = 0
    while (!layout.missing && (turn === 0 || element.repeats) && opens(element, next())) {
      const place = [...above, { element, turn: ++turn }]
      if (element.kind === 'segment') layout.places.push(place)
      const members = element.kind === 'choice' ? element.children.filter(member => opens(member, next())).slice(0, 1) : element.children
      for (const member of members) take(member, place)
    }
    if (turn === 0 && !mayBeAbsent(element)) layout.missing ??= element
  }
  for (const element of root.children) take(element, [])
  return layout
}

function opens (element: Element, name: string | undefined): boolean {
  if (name === undefined) return false
  if (element.kind === 'segment') return element.name === name || element.name === ANY_SEGMENT
  for (const child of element.children) {
    if (opens(child, name)) return true
    if (element.kind === 'group' && !mayBeAbsent(child)) return false
  }
  return false
}

function mayBeAbsent (element: Element): boolean {
  if (element.optional) return true
  if (element.kind === 'choice') return element.children.some(mayBeAbsent)
  return element.kind === 'group' && element.children.every(mayBeAbsent)
}
