import type { MessageKind } from './evidence.ts'
import { field, isNumericPath, messageTypeOf } from './hl7/message.ts'
import { delimitersOf, fieldsOf, piece, SEGMENT_END, segmentName, segmentsOf, stepsTo } from './hl7/scanner.ts'
import type { Body, Content } from './records.ts'

/** Null is "the message does not say", and never equals another null. */
export interface Identity {
  /** The control id, or the site's own id field. */
  id: string | null
  /** The control id that this message acknowledges (MSA-2). */
  answers: string | null
  /** MSH-3 and MSH-4, joined by `|`: a control id is unique only within one sender. */
  sender: string | null
  /** `ADT_A08` for HL7; else the body's class. */
  type: string | null
  /** What it is about: the patient, the orders, the article. A message with several orders repeats a `field`. */
  keys: Array<{ field: string, value: string }>
}

export interface Difference { field: string, before: string, after: string }

/** The fields whose first component names a patient (also one merged away), or a placer's or filler's order or appointment. */
const KEY_FIELDS = new Map([['PID', [3]], ['MRG', [1]], ['ORC', [2, 3]], ['OBR', [2, 3]], ['SCH', [1, 2]]])
/** HL7's "delete this value". */
const EXPLICIT_NULL = '""'

export function identityOf (body: Body, kinds: MessageKind[]): Identity {
  if (body.kind === 'hl7') return hl7Identity(body.cut ? withoutLastField(body.text) : body.text)
  const kind = kinds.find(({ className }) => className === body.className)
  const keys = (kind?.keyFields ?? []).map(name => ({ field: name, value: valueOf(body, name) ?? '' })).filter(key => key.value !== '')
  return { id: (kind && valueOf(body, kind.idField)) || null, answers: null, sender: null, type: body.className, keys }
}

/** The field that `identityOf` takes the id from. Masking shows an id that comes with it, if that field is plain. */
export const idFieldOf = (body: Body, kinds: MessageKind[]): string | null =>
  body.kind === 'hl7' ? 'MSH:10' : kinds.find(({ className }) => className === body.className)?.idField ?? null

export function namedId (body: Body, kinds: MessageKind[]): { field: string, value: string } | null {
  const [name, { id }] = [idFieldOf(body, kinds), identityOf(body, kinds)]
  return name === null || id === null ? null : { field: name, value: id }
}

/** The value at an HL7 numeric path (empty when absent), or of a property. Undefined when such content has no such field. */
export function valueOf (content: Content, name: string): string | undefined {
  if (content.kind === 'hl7') return isNumericPath(name) ? field(content.text, name) : undefined
  if (content.kind === 'fields') return Object.hasOwn(content.fields, name) ? content.fields[name] : undefined
  return undefined
}

/**
 * Every field whose value differs, an absent one reading as empty. HL7 fields are named as `valueOf` takes them: `PID:5`, and for
 * later segments and repeats `OBX(2):5` and `PID:3(2)`. Plain text is the one field `text`. The caller must allow for cut bodies.
 */
export function differences (a: Content, b: Content): Difference[] {
  const [first, second] = [valuesOf(a), valuesOf(b)]
  return [...new Set([...first.keys(), ...second.keys()])]
    .map(name => ({ field: name, before: first.get(name) ?? '', after: second.get(name) ?? '' }))
    .filter(({ before, after }) => before !== after)
}

function hl7Identity (text: string): Identity {
  const delimiters = delimitersOf(text)
  const keys = new Map<string, Identity['keys'][number]>()
  for (const segment of segmentsOf(text)) {
    const name = segmentName(segment, delimiters)
    for (const number of KEY_FIELDS.get(name) ?? []) {
      const value = stepsTo({ field: number, repeat: 1, parts: [1] }, name, delimiters).reduce(piece, segment)
      const path = `${name}:${number}.1`
      if (value !== '' && value !== EXPLICIT_NULL) keys.set(`${path} ${value}`, { field: path, value })
    }
  }
  const sender = [field(text, 'MSH:3'), field(text, 'MSH:4')]
  return {
    id: field(text, 'MSH:10') || null,
    answers: field(text, 'MSA:2') || null,
    sender: sender.some(part => part !== '') ? sender.join('|') : null,
    type: messageTypeOf(text) || null,
    keys: [...keys.values()]
  }
}

/** The field that a cut falls in is only the start of a value, and would pass for another patient's number. */
function withoutLastField (text: string): string {
  return text.slice(0, Math.max(text.lastIndexOf(delimitersOf(text).field), text.lastIndexOf(SEGMENT_END), 0))
}

function valuesOf (content: Content): Map<string, string> {
  if (content.kind === 'fields') return new Map(Object.entries(content.fields))
  if (content.kind === 'text') return new Map([['text', content.text]])
  const delimiters = delimitersOf(content.text)
  const values = new Map<string, string>()
  const seen = new Map<string, number>()
  const indexed = (name: string | number, index: number): string => index === 1 ? `${name}` : `${name}(${index})`
  for (const segment of segmentsOf(content.text)) {
    const name = segmentName(segment, delimiters)
    const occurrence = (seen.get(name) ?? 0) + 1
    seen.set(name, occurrence)
    // A line that is no segment, such as the rest of a broken field, has no fields to name it by.
    if (!isNumericPath(`${name}:1`)) {
      values.set('text', (values.get('text') ?? '') + segment + SEGMENT_END)
      continue
    }
    for (const [position, repeats] of fieldsOf(segment, delimiters).entries()) {
      for (const [repeat, value] of repeats.entries()) values.set(`${indexed(name, occurrence)}:${indexed(position + 1, repeat + 1)}`, value)
    }
  }
  return values
}
