/** Finds places in an HL7 v2 message with `indexOf`, so that reading a field costs nothing for the fields after it. */

export const SEGMENT_END = '\r'

/** A delimiter that the message does not declare is empty, and splits nothing. */
export interface Delimiters { field: string, component: string, repeat: string, subcomponent: string }

/** A place within a segment, counted from 1. A null `repeat` is the whole field; `parts` are the component and subcomponent. */
export interface Address { field: number, repeat: number | null, parts: number[] }

/** One level of descent: the piece at `position`, from 1, of a text split by `separator`. */
export interface Step { separator: string, position: number }

/** `end` is the offset of the segment's CR, or the text's length when it has none. */
export interface Span { start: number, end: number }

const USUAL: Delimiters = { field: '|', component: '^', repeat: '~', subcomponent: '&' }

export function delimitersOf (text: string): Delimiters {
  if (text.startsWith('MSH|^~\\&') || !text.startsWith('MSH') || text.length < 4) return USUAL
  const field = text.charAt(3)
  const declared = piece(piece(text.slice(4, 8), { separator: field, position: 1 }), { separator: SEGMENT_END, position: 1 })
  return { field, component: declared.charAt(0), repeat: declared.charAt(1), subcomponent: declared.charAt(3) }
}

export function segmentEnd (text: string, start: number): number {
  const end = text.indexOf(SEGMENT_END, start)
  return end === -1 ? text.length : end
}

/** The segment's name: everything before its first field. */
export const segmentName = (segment: string, delimiters: Delimiters): string => piece(segment, { separator: delimiters.field, position: 1 })

/** The `occurrence`th segment of that name, from 1. */
export function findSegment (text: string, name: string, occurrence: number): Span | undefined {
  const { field } = delimitersOf(text)
  for (let start = 0, seen = 0; start < text.length;) {
    const end = segmentEnd(text, start)
    const nameEnd = start + name.length
    if (text.startsWith(name, start) && (nameEnd === end || text[nameEnd] === field) && ++seen === occurrence) return { start, end }
    start = end + 1
  }
  return undefined
}

export const segmentsOf = (text: string): string[] => text.split(SEGMENT_END).filter(segment => segment !== '')

/** A segment's fields, each as its repeats. The first is field 1, which in MSH is the field separator itself. */
export function fieldsOf (segment: string, delimiters: Delimiters): string[][] {
  const [name, ...fields] = segment.split(delimiters.field)
  const repeatsOf = (field: string): string[] => delimiters.repeat === '' ? [field] : field.split(delimiters.repeat)
  return name === 'MSH' ? [[delimiters.field], [fields[0] ?? ''], ...fields.slice(1).map(repeatsOf)] : fields.map(repeatsOf)
}

/** The descent from a whole segment to an address. MSH-1, the separator itself, is no piece of anything and has no descent. */
export function stepsTo ({ field, repeat, parts }: Address, segment: string, delimiters: Delimiters): Step[] {
  const steps = [{ separator: delimiters.field, position: segment === 'MSH' ? field : field + 1 }]
  if (segment === 'MSH' && field === 2) return steps
  if (repeat !== null) steps.push({ separator: delimiters.repeat, position: repeat })
  if (parts[0]) steps.push({ separator: delimiters.component, position: parts[0] })
  if (parts[1]) steps.push({ separator: delimiters.subcomponent, position: parts[1] })
  return steps
}

export function piece (text: string, step: Step): string {
  const start = pieceStart(text, step)
  return start === -1 ? '' : text.slice(start, pieceEnd(text, step, start))
}

/** -1 when the text has fewer pieces. */
export function pieceStart (text: string, { separator, position }: Step): number {
  if (separator === '') return position === 1 ? 0 : -1
  let start = 0
  for (let passed = 1; passed < position; passed++) {
    start = text.indexOf(separator, start) + 1
    if (start === 0) return -1
  }
  return start
}

export function pieceEnd (text: string, { separator }: Step, start: number): number {
  const end = separator === '' ? -1 : text.indexOf(separator, start)
  return end === -1 ? text.length : end
}
