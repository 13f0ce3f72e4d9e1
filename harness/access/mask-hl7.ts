import { delimitersOf, segmentName } from '../../production/model/hl7/scanner.ts'
import type { Delimiters } from '../../production/model/hl7/scanner.ts'
import { maskWords } from './mask-tokens.ts'
import type { Tokens } from './mask-tokens.ts'

export interface FieldMasking {
  token: Tokens
  /** The fields that a person declared plain, from `plainFieldSet`. */
  plain: Set<string>
  /** Told each value that is left readable. */
  onPlain?: (value: string) => void
}

const LABEL = /^.{1,80}$/
const ID = /^\S{1,199}$/
const CODE = /^[A-Z0-9]{1,2}$/
const EVENT = /^[A-Z]\d\d$/
const COUNT = /^\d{1,3}$/
const TIME = /^\d{12}[\d.+-]{0,12}$/

/** Structural and coded fields. Each is readable only in its proper form, so a name that slid into one is still masked. */
const STRUCTURAL = new Map(Object.entries({
  'MSH:3': LABEL,
  'MSH:4': LABEL,
  'MSH:5': LABEL,
  'MSH:6': LABEL,
  'MSH:7': TIME,
  'MSH:9': /^[A-Z][A-Z0-9]{2}(?:_[A-Z0-9]{3})?$/,
  'MSH:10': ID,
  'MSH:11': CODE,
  'MSH:12': /^\d(?:\.\d){0,2}$/,
  'MSH:15': CODE,
  'MSH:16': CODE,
  'MSH:18': /^(?:ASCII|8859\/\d{1,2}|(?:UNICODE ?)?(?:UTF-\d{1,2})?|ISO IR\d{1,3})$/,
  'MSA:1': CODE,
  'MSA:2': ID,
  'ERR:3.1': COUNT,
  'ERR:4': CODE,
  'EVN:1': EVENT,
  'PV1:2': CODE,
  'ORC:1': CODE,
  'ORC:5': CODE,
  'OBR:24': /^(?:[A-Z]{2}|LAB|RAD|BLB|NMR|NMS|PHR|CUS|OUS|VUS|XRC)$/,
  'OBR:25': CODE,
  'OBX:2': /^(?:[A-Z]{2}|CWE|CNE|DTM)$/,
  'OBX:11': CODE,
  'TXA:17': CODE
}))
const SET_IDS = new Set(['PID', 'PV1', 'NK1', 'OBR', 'OBX', 'NTE', 'AL1', 'DG1', 'IN1', 'GT1', 'FT1', 'SPM', 'TXA'].map(name => `${name}:1`))

/** A line that starts otherwise is the rest of a broken field, and three capitals there may be a name. */
export const SEGMENT_NAME = '(?:Z[A-Z0-9]{2}|[A-Z]{2}\\d|MS[HA]|[FB][HT]S|ERR|EVN|P[IDC][DAR]|MRG|OB[RX]|ORC|NTE|SFT|UAC|ROL|PRT|ARV|ACC|DRG|' +
  'SPM|SAC|TXA|SCH|RGS|AI[GLPS]|AR[Q]|APR|RX[ACDEGOR]|Q[AR][KDF]|QPD|RCP|DS[CP]|MF[AEI]|STF|PRA|LOC|CT[DI]|PR[BD]|BLG|IAM|TCD|ODS|ODT|IPC|' +
  'GOL|PTH|VAR|RD[FT]|ADD|CON|AUT|EQU|INV|ITM|NPU|BP[OX]|BTX|CS[PRS])'
const IS_SEGMENT_NAME = new RegExp(`^${SEGMENT_NAME}$`)
const HEADERS = new Set(['MSH', 'FHS', 'BHS'])
const HL7_PATH = /^([A-Z][A-Z0-9]{2})(?:\(\d+\))?[:-](\d+)(?:\(\d+\))?(\.\d+)?(?:\.\d+)?$/

export function maskHl7 (text: string, masking: FieldMasking): string {
  const delimiters = delimitersOf(text)
  return text.replace(/[^\r\n]+/g, segment => maskSegment(segment, delimiters, masking))
}

export function maskSegment (segment: string, delimiters: Delimiters, masking: FieldMasking): string {
  const name = segmentName(segment, delimiters)
  // Letters are no delimiters, whatever a damaged header declares.
  if (!IS_SEGMENT_NAME.test(name) || /[^!-/:-@[-`{-~]/.test(Object.values(delimiters).join(''))) return maskWords(segment, masking.token)
  const isHeader = HEADERS.has(name)
  return segment.split(delimiters.field).map((field, position) => {
    if (position === 0 || field === '') return field
    return maskHl7Field(`${name}:${isHeader ? position + 1 : position}`, field, delimiters, masking)
  }).join(delimiters.field)
}

/** Masks the value of one named field, an HL7 numeric path or a property, just as it is masked within its body. */
export function maskField (name: string, value: string, masking: FieldMasking): string {
  const [, segment, number, component] = HL7_PATH.exec(name) ?? []
  if (segment === undefined) return masking.plain.has(name) ? keep(value, masking) : maskWords(value, masking.token)
  const path = `${segment}:${number}`
  return component ? maskComponent(path, path + component, value, masking) : maskHl7Field(path, value, delimitersOf(''), masking)
}

/** A path stands for that field or component in every segment of the name and every repeat. */
export const plainFieldSet = (names: string[]): Set<string> => new Set(names.map(name => name.replace(HL7_PATH, '$1:$2$3')))

function maskHl7Field (path: string, field: string, { repeat, component }: Delimiters, masking: FieldMasking): string {
  if (SET_IDS.has(path) && COUNT.test(field)) return field
  const split = (text: string, separator: string): string[] => separator === '' ? [text] : text.split(separator)
  return split(field, repeat).map(repeated =>
    split(repeated, component).map((value, index) => maskComponent(path, `${path}.${index + 1}`, value, masking)).join(component)
  ).join(repeat)
}

function maskComponent (fieldPath: string, path: string, value: string, masking: FieldMasking): string {
  if (value === '') return value
  const form = STRUCTURAL.get(fieldPath) ?? STRUCTURAL.get(path)
  const isPlain = masking.plain.has(fieldPath) || masking.plain.has(path) || form?.test(value)
  return isPlain ? keep(value, masking) : maskWords(value, masking.token)
}

function keep (value: string, masking: FieldMasking): string {
  masking.onPlain?.(value)
  return value
}
