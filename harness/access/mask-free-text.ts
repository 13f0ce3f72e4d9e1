import { delimitersOf } from '../../production/model/hl7/scanner.ts'
import { maskSegment, SEGMENT_NAME } from './mask-hl7.ts'
import type { FieldMasking } from './mask-hl7.ts'
import type { Names } from './mask-names.ts'
import { maskWords, TOKEN, WORD } from './mask-tokens.ts'
import { isPlainWord, SHAPES } from './mask-vocabulary.ts'

export interface TextMasking extends FieldMasking { names: Names }

const BASE64 = '[A-Za-z0-9+/=]{200}[A-Za-z0-9+/=]*'
const PIECE = new RegExp(`(${TOKEN}|${SHAPES})|${BASE64}|${WORD}`, 'g')
const SEGMENT_START = new RegExp(`(?<![A-Za-z0-9|^~&])(?=${SEGMENT_NAME}\\|)`)
const IS_SEGMENT = new RegExp(`^${SEGMENT_NAME}\\|`)
const RECEIPT_REF = /(\breceipt:[^:\s]{1,200}:)(\S*[^\s.,;)\]])/g

/** Masks every word and number that no allow-list holds. Quoted HL7 is masked as HL7. */
export function maskFreeText (text: string, masking: TextMasking): string {
  return maskAroundHl7(text, masking, prose => maskProse(prose, masking))
}

/** A sentence of ours keeps its words. It should hold no unquoted data, but HL7 and a receipt's reference are plain to see. */
export function maskSentence (sentence: string, masking: TextMasking): string {
  return maskAroundHl7(sentence, masking, prose => prose)
    .replace(RECEIPT_REF, (ref, start: string, id: string) => masking.names.has(id) ? ref : start + maskWords(id, masking.token))
}

/** IRIS quotes a message with spaces between its segments, and nothing marks its end: the last field may run on into prose. */
function maskAroundHl7 (text: string, masking: TextMasking, maskOther: (prose: string) => string): string {
  if (!text.includes('|')) return maskOther(text)
  return text.split(SEGMENT_START).map(part => {
    if (!IS_SEGMENT.test(part)) return maskOther(part)
    const lineEnd = part.search(/[\r\n]|$/)
    const lastField = part.lastIndexOf('|', lineEnd)
    const end = lastField + part.slice(lastField, lineEnd).search(/\s|['"”](?![A-Za-z])|$/)
    return maskSegment(part.slice(0, end), delimitersOf(''), masking) + maskProse(part.slice(end), masking)
  }).join('')
}

function maskProse (text: string, { names, token }: TextMasking): string {
  let masked = ''
  let copied = 0
  PIECE.lastIndex = 0
  for (let match = PIECE.exec(text); match; match = PIECE.exec(text)) {
    const [word, shape] = match
    if (shape !== undefined) continue
    const nameLength = names.lengthAt(text, match.index, word)
    if (nameLength > 0) {
      PIECE.lastIndex = match.index + nameLength
    } else if (!isPlainWord(word)) {
      masked += text.slice(copied, match.index) + token(word)
      copied = PIECE.lastIndex
    }
  }
  return masked + text.slice(copied)
}
