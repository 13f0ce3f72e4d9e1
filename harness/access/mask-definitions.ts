import { isObject } from '../../production/model/plain.ts'
import { maskFreeText, type TextMasking } from './mask-free-text.ts'
import { maskField } from './mask-hl7.ts'
import { mapValues } from './mask-shapes.ts'
import { maskWords } from './mask-tokens.ts'

/** Settings that hold a name in the production, an address, a number or a choice. Any other may hold a query or a person's name. */
const STRUCTURAL_SETTING = new RegExp('(?:ConfigNames?|RuleName|Targets?|Timeout|Interval|Period|Port|Class|Category|Handler|Actions|Size|' +
  'Charset|Encoding|Framing|Server|Host|IPAddress|Credentials|SSLConfig|Logging|Validation|Mode|DSN|Path|FileSpec|Separators|Schedule|' +
  'ResponseFrom|FacilityApplication|ContentType|URL)$', 'i')
const NUMBER = /^-?\d{1,5}(?:\.\d{1,3})?$/
const SETTING_IN_XML = /(<Setting\b[^<>]{0,100}\bName="([^"]{1,200})"[^<>]{0,100}>)([^<]+)/g

/** A literal that a condition compares with a field about a person, such as `HL7.{PID:3.1}="700123"`. A one- or two-letter code stays. */
const PERSON_FIELD = '\\{[\\w().]{0,120}?\\b(PID|MRG|NK1|GT1|IN[12])(?:\\(\\w{0,9}\\))?:([\\w().]{1,120})\\}'
const COMPARISON = '\\s{0,3}(?:[!<>=]{1,2}|(?:&lt;|&gt;)=?|,|[A-Za-z]{2,20})\\s{0,3}'
const PERSON_LITERAL = new RegExp(`(${PERSON_FIELD}${COMPARISON}("|&quot;))((?:(?!\\4).){3,4000})(?=\\4)`, 'g')

export const isStructuralSetting = (name: string, value: string): boolean => STRUCTURAL_SETTING.test(name) || NUMBER.test(value)

/** A production, item, rule, transformation, process or schema: readable but for free-text settings and literals about a person. */
export function maskDefinition (value: unknown, masking: TextMasking): unknown {
  if (typeof value === 'string') return maskCode(value, masking)
  if (Array.isArray(value)) return value.map(element => maskDefinition(element, masking))
  if (!isObject(value)) return value
  if ('target' in value && typeof value.name === 'string' && typeof value.value === 'string') {
    return { ...value, value: maskSetting(value.name, value.value, masking) }
  }
  return mapValues(value, inner => maskDefinition(inner, masking))
}

export function maskSetting (name: string, value: string, masking: TextMasking): string {
  if (masking.plain.has(`setting:${name}`)) return value
  return isStructuralSetting(name, value) ? value.replace(/(?<=\?).+/s, query => maskFreeText(query, masking)) : maskFreeText(value, masking)
}

/** The same, in a class's source, a diff or a condition. */
export function maskCode (text: string, masking: TextMasking): string {
  const settled = text.includes('<Setting')
    ? text.replace(SETTING_IN_XML, (_, tag: string, name: string, value: string) => tag + maskSetting(name, value, masking))
    : text
  if (!text.includes('}')) return settled
  return settled.replace(PERSON_LITERAL, (_, start: string, segment: string, field: string, _quote: string, literal: string) => {
    if (masking.names.has(literal)) return start + literal
    return start + (/^\d/.test(field) ? maskField(`${segment}:${field}`, literal, masking) : maskWords(literal, masking.token))
  })
}

export const personLiteralsIn = (text: string): string[] =>
  text.includes('}') ? [...text.matchAll(PERSON_LITERAL)].map(match => match[5] ?? '') : []
