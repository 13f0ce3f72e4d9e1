import type { SchemaDefinition, SchemaField } from '../definitions/types.ts'
import { isMasked } from '../sensitive.ts'
import { categoryNamed, entryOf, irisNameOf } from './category.ts'
import type { Entry } from './category.ts'
import { isPosition } from './path-syntax.ts'
import type { Term } from './path-syntax.ts'
import { delimitersOf, piece, pieceEnd, pieceStart, segmentName, stepsTo } from './scanner.ts'
import type { Address, Delimiters, Step } from './scanner.ts'
import { PAST_THE_CUT } from './segment-path.ts'
import type { Hl7Content } from './segment-path.ts'
import { structureOf } from './structure.ts'
import type { Element, Unknown } from './structure.ts'

/** One value; or with `()`, one for each repeat. */
export type FieldValues = { value: string } | { values: string[] } | Unknown

/** `cut` says that the segment itself is cut short. */
export type FieldReader = (segment: string, content: Hl7Content, cut: boolean) => FieldValues

const PARTS_MAX = 2
const CACHED_ADDRESSES_MAX = 2000
const EMPTY = { value: '' }
const MASKED_PARTS: Unknown = { unknown: 'the value is masked, so its parts cannot be told' }

/** The part of a path after its colon. */
export function readerOfField (terms: Term[], schemas: SchemaDefinition[]): FieldReader {
  const index = terms[0]?.index ?? null
  if (terms.length > PARTS_MAX + 1 || terms.slice(1).some(term => term.index !== null)) {
    return () => ({ unknown: 'a field has components and subcomponents only, and neither repeats' })
  }
  if (terms.every(isPosition)) {
    const address = addressOf(terms.map(term => Number(term.name)))
    return (segment, content, cut) => readField(segment, address, index, { delimiters: delimitersOf(content.text), cut })
  }
  if (terms.some(isPosition)) return () => ({ unknown: 'IRIS does not take names and numbers mixed in one field path' })
  const addresses = new Map<string, Map<string, Address | Unknown>>()
  return (segment, content, cut) => {
    if (content.docType === '') return EMPTY
    const delimiters = delimitersOf(content.text)
    const name = segmentName(segment, delimiters)
    let byName = addresses.get(content.docType)
    if (!byName || byName.size >= CACHED_ADDRESSES_MAX) {
      if (addresses.size >= CACHED_ADDRESSES_MAX) addresses.clear()
      addresses.set(content.docType, byName = new Map())
    }
    let address = byName.get(name)
    if (!address) byName.set(name, address = resolveNames(terms, name, content.docType, schemas))
    return 'unknown' in address ? address : readField(segment, address, index, { delimiters, cut })
  }
}

/** A segment's fields under a DocType: as its structure refers to it, else as the category defines it. */
export function fieldsDefinedFor (name: string, docType: string, schemas: SchemaDefinition[]): Entry<SchemaField[]> | undefined {
  const structure = structureOf(docType, schemas)
  if (!('unknown' in structure)) return entryOf('segments', referenceTo(name, structure.root) ?? name, structure.category, schemas)
  const category = categoryNamed(piece(docType, { separator: ':', position: 1 }), schemas)
  return category && entryOf('segments', name, category, schemas)
}

function referenceTo (name: string, element: Element): string | undefined {
  if (element.kind === 'segment') return element.name === name ? element.reference : undefined
  return element.children.map(child => referenceTo(name, child)).find(reference => reference !== undefined)
}

function resolveNames (terms: Term[], segment: string, docType: string, schemas: SchemaDefinition[]): Address | Unknown {
  let entry = fieldsDefinedFor(segment, docType, schemas)
  const positions: number[] = []
  for (const { name } of terms) {
    const [match, ...others] = entry?.value.filter(field => irisNameOf(field).toLowerCase() === name.toLowerCase()) ?? []
    if (!entry || !match || others.length > 0) return { unknown: `${name} is not a name that we can resolve under ${docType}` }
    positions.push(entry.value.indexOf(match) + 1)
    entry = entryOf('dataTypes', match.type, entry.category, schemas)
  }
  return addressOf(positions)
}

const addressOf = ([field = 1, ...parts]: number[]): Address => ({ field, repeat: null, parts })

function readField (segment: string, address: Address, index: Term['index'], message: { delimiters: Delimiters, cut: boolean }): FieldValues {
  const { delimiters, cut } = message
  const name = segment.startsWith('MSH') ? 'MSH' : ''
  if (name === 'MSH' && address.field === 1) return { value: delimiters.field }
  const read = (repeat: number | null, parts = address.parts): { value: string } | Unknown =>
    descend(segment, stepsTo({ field: address.field, repeat, parts }, name, delimiters), cut)
  if (typeof index === 'number') return read(index)
  if (index === null) {
    const whole = read(null)
    if (address.parts.length === 0 || 'unknown' in whole || delimiters.repeat === '' || !segment.includes(delimiters.repeat)) return whole
    const first = read(1)
    return 'value' in first && first.value === whole.value ? first : { unknown: 'the field repeats, and the path does not say which repeat' }
  }
  const field = read(null, [])
  if ('unknown' in field) return field
  if (isWhollyMasked(field.value)) return MASKED_PARTS
  const repeats = field.value === '' ? [] : delimiters.repeat === '' ? [field.value] : field.value.split(delimiters.repeat)
  if (index === 'count') return { value: String(repeats.length) }
  if (address.parts.length > 0 && repeats.some(isWhollyMasked)) return MASKED_PARTS
  const steps = stepsTo(address, name, delimiters).slice(1)
  const values = repeats.map(repeat => descend(repeat, steps, false))
  return values.every(found => 'value' in found) ? { values: values.map(found => found.value) } : MASKED_PARTS
}

/** `open` says that the text may go on past its end. */
function descend (text: string, steps: Step[], open: boolean): { value: string } | Unknown {
  for (const step of steps) {
    if (isWhollyMasked(text)) return MASKED_PARTS
    const start = pieceStart(text, step)
    if (start === -1) return open ? PAST_THE_CUT : EMPTY
    const end = pieceEnd(text, step, start)
    open &&= end === text.length
    text = text.slice(start, end)
  }
  return open ? PAST_THE_CUT : { value: text }
}

const isWhollyMasked = (text: string): boolean => text.startsWith('‹') && text.indexOf('›') === text.length - 1 && isMasked(text)
