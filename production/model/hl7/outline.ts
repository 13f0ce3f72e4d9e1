import type { SchemaDefinition } from '../definitions/types.ts'
import { irisNameOf } from './category.ts'
import { fieldsDefinedFor } from './field-path.ts'
import { layoutOf, pathOf } from './layout.ts'
import { isSegmentName } from './path-syntax.ts'
import { delimitersOf, fieldsOf, segmentName, segmentsOf } from './scanner.ts'
import type { Hl7Content } from './segment-path.ts'
import { structureOf } from './structure.ts'

export interface OutlinedSegment {
  /** Empty for a line that is no segment; its whole text is then field 0. */
  name: string
  /** Its path in a rule, such as `PIDgrpgrp(1).PIDgrp.PID`. Null where the structure is unknown or has no place for it. */
  path: string | null
  /** Only the fields that hold something. `name` is IRIS's, and empty where the schema has none. */
  fields: Array<{ number: number, name: string, value: string }>
}

/** A message's segments with their fields numbered and named, for display. */
export function outline ({ text, docType }: Hl7Content, schemas: SchemaDefinition[]): OutlinedSegment[] {
  const delimiters = delimitersOf(text)
  const structure = structureOf(docType, schemas)
  const places = 'unknown' in structure ? [] : layoutOf(text, structure).places
  return segmentsOf(text).map((segment, position) => {
    const name = segmentName(segment, delimiters)
    if (!isSegmentName(name)) return { name: '', path: null, fields: [{ number: 0, name: '', value: segment }] }
    const names = fieldsDefinedFor(name, docType, schemas)?.value.map(irisNameOf) ?? []
    const place = places[position]
    const fields = fieldsOf(segment, delimiters)
      .map((repeats, index) => ({ number: index + 1, name: names[index] ?? '', value: repeats.join(delimiters.repeat) }))
      .filter(({ value }) => value !== '')
    return { name, path: place ? pathOf(place) : null, fields }
  })
}
