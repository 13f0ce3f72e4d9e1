import type { XmlElement } from '@rgrove/parse-xml'
import { InputError } from '../input-error.ts'
import type { LookupTable, SchemaDefinition, SchemaField } from './types.ts'
import { attribute, childrenOf, isOn, requiredAttribute, type XmlBlock } from './xml.ts'

const PIECES_MAX = 2000

/** Entries name their own table. Only an empty table has to go by the name of its document. */
export function parseLookups (element: XmlElement, documentName: string, block: XmlBlock): LookupTable[] {
  const tables = Map.groupBy(childrenOf(element, 'entry'), entry => requiredAttribute(entry, 'table', block))
  if (tables.size === 0 && /\.lut$/i.test(documentName)) tables.set(documentName.slice(0, -4), [])
  return [...tables].map(([name, entries]) => ({
    ref: `lookup:${name}`,
    name,
    entries: entries.map(entry => [requiredAttribute(entry, 'key', block), entry.text])
  }))
}

export function parseSchema (element: XmlElement, block: XmlBlock): SchemaDefinition {
  const name = requiredAttribute(element, 'name', block)
  const byName = <T>(tag: string, read: (child: XmlElement) => T) =>
    Object.fromEntries(childrenOf(element, tag).map(child => [requiredAttribute(child, 'name', block), read(child)]))
  return {
    ref: `schema:${name}`,
    name,
    base: attribute(element, 'base'),
    messageTypes: byName('MessageType', type => attribute(type, 'structure')),
    structures: byName('MessageStructure', structure => attribute(structure, 'definition')),
    segments: byName('SegmentStructure', segment => fieldsOf(childrenOf(segment, 'SegmentSubStructure'), block)),
    dataTypes: byName('DataType', type => fieldsOf(childrenOf(type, 'DataSubType'), block))
  }
}

/** `name` is the schema's description as written. A position that the schema skips has no name. */
function fieldsOf (pieces: XmlElement[], block: XmlBlock): SchemaField[] {
  const fields: SchemaField[] = []
  for (const piece of pieces) {
    const position = Number(piece.attributes.piece ?? fields.length + 1)
    if (!Number.isInteger(position) || position < 1 || position > PIECES_MAX) {
      throw new InputError(`${block.place(piece.start)}: piece must be a whole number from 1 to ${PIECES_MAX}`)
    }
    while (fields.length < position) fields.push({ name: '', type: '', required: false, repeats: false })
    fields[position - 1] = {
      name: attribute(piece, 'description'),
      type: attribute(piece, 'datatype') || attribute(piece, 'datastruct'),
      required: attribute(piece, 'required') === 'R',
      repeats: isOn(attribute(piece, 'ifrepeating'))
    }
  }
  return fields
}
