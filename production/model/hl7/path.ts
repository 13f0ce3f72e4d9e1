import type { SchemaDefinition } from '../definitions/types.ts'
import { readerOfField } from './field-path.ts'
import type { FieldReader, FieldValues } from './field-path.ts'
import { isSegmentName, parseTerms } from './path-syntax.ts'
import { PAST_THE_CUT, segmentAt, selectByName, selectByPath } from './segment-path.ts'
import type { Hl7Content, Selector } from './segment-path.ts'
import type { Unknown } from './structure.ts'

export type { Hl7Content }

export type PathValue = { value: string } | Unknown

const BRACKETS = /^(?:\{(.*)\}|\[(.*)\]|\((.*)\))$/
const EMPTY = { value: '' }

/**
 * Compiles a virtual property path, brackets included: `{PID:3(1).1}` is one value, `[OBX:5]` reads every segment of that name
 * and `(OBX():5)` every repeat, both as `<a><b>`. A value is empty only where IRIS surely reads it as empty; else it is unknown.
 */
export function compilePath (path: string, schemas: SchemaDefinition[]): (content: Hl7Content, cut?: boolean) => PathValue {
  const parsed = parsePath(path, schemas)
  if ('unknown' in parsed) return () => parsed
  const { select, read } = parsed
  const listed = !path.startsWith('{')
  if (!listed && path.includes('()')) return () => ({ unknown: `${path} leaves an index empty, which only a list path may` })
  return (content, cut = false) => {
    const selection = select(content, cut)
    if ('unknown' in selection) return selection
    if ('count' in selection) return { value: String(selection.count) }
    let list = ''
    for (const position of selection.positions) {
      const { segment, cut: segmentCut } = segmentAt(content.text, position, cut)
      const found = read(segment, content, segmentCut)
      if ('unknown' in found || (!listed && 'value' in found)) return found
      list += listOf(found)
    }
    return list === '' ? EMPTY : { value: list }
  }
}

/** The segments that a `foreach` walks, for a path such as `{OBXgrp().OBX}`. Read them with `compileSegmentPath`. */
export function compileSegments (
  path: string, schemas: SchemaDefinition[]
): (content: Hl7Content, cut?: boolean) => { segments: string[] } | Unknown {
  const notSegments = { unknown: `${path} does not name segments` }
  const parsed = path.includes(':') ? notSegments : parsePath(path, schemas)
  if ('unknown' in parsed) return () => parsed
  return (content, cut = false) => {
    const selection = cut ? PAST_THE_CUT : parsed.select(content, cut)
    if ('unknown' in selection) return selection
    return 'count' in selection ? notSegments : { segments: selection.positions.map(at => segmentAt(content.text, at, cut).segment) }
  }
}

/** Compiles the `{5.1}` of `Segment.{5.1}`, to be read from one segment of `content`. */
export function compileSegmentPath (path: string, schemas: SchemaDefinition[]): (segment: string, content: Hl7Content) => PathValue {
  const terms = parseTerms(insideOf(path))
  if (!terms) return () => notAPath(path)
  const read = readerOfField(terms, schemas)
  return (segment, content) => {
    const found = read(segment, content, false)
    return 'values' in found ? { value: listOf(found) } : found
  }
}

function parsePath (path: string, schemas: SchemaDefinition[]): { select: Selector, read: FieldReader } | Unknown {
  const [segmentPart = '', fieldPart, ...extra] = insideOf(path).split(':')
  const segmentTerms = parseTerms(segmentPart)
  const fieldTerms = fieldPart === undefined ? [] : parseTerms(fieldPart)
  if (!segmentTerms || !fieldTerms || extra.length > 0) return notAPath(path)
  if (segmentTerms.at(-1)?.index === 'count' && fieldTerms.length > 0) return notAPath(path)
  if (path.startsWith('[') && !isSegmentName(segmentPart)) return notAPath(path)
  return {
    select: path.startsWith('[') ? selectByName(segmentPart) : selectByPath(segmentTerms, schemas),
    read: fieldTerms.length > 0 ? readerOfField(fieldTerms, schemas) : (segment, _content, cut) => cut ? PAST_THE_CUT : { value: segment }
  }
}

const insideOf = (path: string): string => BRACKETS.exec(path)?.slice(1).join('') ?? ''

const notAPath = (path: string): Unknown => ({ unknown: `${path} is not an HL7 path that we can read` })

const listOf = (found: Exclude<FieldValues, Unknown>): string =>
  ('values' in found ? found.values : [found.value]).map(value => `<${value}>`).join('')
