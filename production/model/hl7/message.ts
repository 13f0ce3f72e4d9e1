import { InputError } from '../input-error.ts'
import { quote } from '../sensitive.ts'
import { delimitersOf, findSegment, piece, SEGMENT_END, stepsTo } from './scanner.ts'
import type { Address, Step } from './scanner.ts'

const HEADER = /^MSH[^\p{L}\p{N}\s]/u
const BATCH_ENVELOPE = /^(?:FHS|BHS|BTS|FTS)(?:\W|$)/
const NUMERIC_PATH = /^([A-Z][A-Z0-9]{2})(?:\(([1-9]\d{0,5})\))?:([1-9]\d{0,3})(?:\(([1-9]\d{0,5})\))?(?:\.([1-9]\d{0,3}))?(?:\.([1-9]\d{0,3}))?$/
// eslint-disable-next-line no-control-regex -- MLLP's framing bytes, a byte-order mark and DOS's end of file
const FRAMING = /^[\x0b\x1c\x1a\ufeff]+|\x1c$/g

/** The messages of a file, each with CR-ended segments. Batch envelopes, MLLP framing and blank lines are dropped. */
export function splitMessages (fileText: string, file: string): string[] {
  // Where CR alone ends segments, a line feed is part of a field unless a segment follows it.
  const lineEnd = /\r[A-Z]/.test(fileText) ? /\r\n?|\n(?=\W?[A-Z][A-Z0-9]{2}[^\w\s])/ : /\r\n?|\n/
  // After the file's last word, every line feed ends a line. A look-ahead for that would take quadratic time on blank lines.
  let end = fileText.length
  while (/\W/.test(fileText.charAt(end - 1))) end--
  const lines = (fileText.slice(0, end) + fileText.slice(end).replace(/\r?\n/g, '\r')).split(lineEnd)
  const messages: string[][] = []
  for (const [index, framed] of lines.entries()) {
    const line = framed.replace(FRAMING, '')
    if (line.trim() === '' || BATCH_ENVELOPE.test(line)) continue
    if (HEADER.test(line)) messages.push([])
    const segments = messages.at(-1)
    if (!segments) throw new InputError(`${file}, line ${index + 1}: not an HL7 v2 message. Expected MSH, found ${quote(line, 20)}.`)
    segments.push(line)
  }
  if (messages.length === 0) throw new InputError(`${file}, line 1: not an HL7 v2 message. The file holds no MSH segment.`)
  return messages.map(segments => segments.join(SEGMENT_END) + SEGMENT_END)
}

/**
 * The text at a numeric path such as `PID:3.1` or `OBX(2):5(3).1.2`, with escapes left as they are; empty when absent.
 * An index in brackets counts segments of that name, or repeats of the field, and defaults to the first.
 */
export function field (text: string, path: string): string {
  const { segment, occurrence, address } = parseNumericPath(path)
  const delimiters = delimitersOf(text)
  const found = findSegment(text, segment, occurrence)
  if (!found) return ''
  if (segment === 'MSH' && address.field === 1) return delimiters.field
  return stepsTo(address, segment, delimiters).reduce(piece, text.slice(found.start, found.end))
}

/** The message with `value` at a numeric path. The value is HL7 text, and may not hold a delimiter that would move its neighbours. */
export function withField (text: string, path: string, value: string): string {
  const { segment, occurrence, address } = parseNumericPath(path)
  if (segment === 'MSH' && address.field <= 2) throw new InputError(`${path} declares the message's delimiters and cannot be set.`)
  const found = findSegment(text, segment, occurrence)
  if (!found) throw new InputError(`Cannot set ${path}: the message has no such segment.`)
  const steps = stepsTo(address, segment, delimitersOf(text))
  if (steps.some(step => step.separator === '' && step.position > 1)) {
    throw new InputError(`Cannot set ${path}: the message declares no delimiter for that level.`)
  }
  const clash = [SEGMENT_END, '\n', ...steps.map(step => step.separator)].find(separator => separator !== '' && value.includes(separator))
  if (clash) throw new InputError(`Cannot set ${path} to ${quote(value)}: it holds the delimiter ${JSON.stringify(clash)}. Escape it.`)
  return text.slice(0, found.start) + withPiece(text.slice(found.start, found.end), steps, value) + text.slice(found.end)
}

export const isNumericPath = (path: string): boolean => NUMERIC_PATH.test(path)

/** The message's name as IRIS forms it from MSH-9, such as `ADT_A08`. A `docName` constraint is compared with it. */
export function messageTypeOf (text: string): string {
  const delimiters = delimitersOf(text)
  const header = findSegment(text, 'MSH', 1)
  const type = header ? piece(text.slice(header.start, header.end), { separator: delimiters.field, position: 9 }) : ''
  const event = piece(type, { separator: delimiters.component, position: 2 })
  const code = piece(type, { separator: delimiters.component, position: 1 })
  return event === '' ? code : `${code}_${event}`
}

function parseNumericPath (path: string): { segment: string, occurrence: number, address: Address } {
  const [, segment, occurrence = 1, number, repeat = 1, component, subcomponent] = NUMERIC_PATH.exec(path) ?? []
  if (!segment) throw new InputError(`${quote(path)} is not a numeric HL7 path. Write it like PID:3.1 or OBX(2):5.`)
  const parts = [component, subcomponent].filter(part => part !== undefined).map(Number)
  return { segment, occurrence: Number(occurrence), address: { field: Number(number), repeat: Number(repeat), parts } }
}

function withPiece (text: string, [step, ...deeper]: Step[], value: string): string {
  if (!step) return value
  const pieces = step.separator === '' ? [text] : text.split(step.separator)
  while (pieces.length < step.position) pieces.push('')
  pieces[step.position - 1] = withPiece(pieces[step.position - 1] ?? '', deeper, value)
  return pieces.join(step.separator)
}
