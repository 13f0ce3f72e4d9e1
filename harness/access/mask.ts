import { isObject, type JsonObject } from '../../production/model/plain.ts'
import { QUOTED } from '../../production/model/sensitive.ts'
import { maskCode, maskDefinition, maskSetting } from './mask-definitions.ts'
import { maskFreeText, maskSentence } from './mask-free-text.ts'
import type { TextMasking } from './mask-free-text.ts'
import { maskField, maskHl7, plainFieldSet } from './mask-hl7.ts'
import { namesIn, SETTING_VALUE_KEYS } from './mask-names.ts'
import { isDefinition, mapValues } from './mask-shapes.ts'
import { createTokens, maskWords } from './mask-tokens.ts'
import { redactSecrets } from './secrets.ts'

export { redactSecrets }

export interface MaskOptions {
  /** Left readable in this call: HL7 numeric paths, properties of bodies, `lookup:TABLE` and `setting:NAME`. */
  unmask?: string[]
  /** Items, classes and ids that the value does not itself show to be harmless. */
  names?: string[]
}

export interface Mask {
  <T>(value: T, options?: MaskOptions): T
  /** Masks a bare string that somebody else wrote. */
  text (freeText: string, options?: MaskOptions): string
}

export interface MaskSettings { key: Buffer, plainFields?: string[], plainWords?: string[] }

const FOREIGN_KEYS = new Set([
  'text', 'errorText', 'description', 'ticket', 'note', 'value', 'values', 'before', 'after', 'key', 'reply', 'query'
])
const RECEIPT_REF = /^(receipt:[^:]*:)(.*)$/s
const FIELD_READ = /^(?:Document|HL7)\.\{?(\w+(?::\d+(?:\.\d+)?)?)\}?$/
/** `beds`, `order_id` or `OrderId`. A lone word with a capital may be the name of the patient whom the entry is about. */
const PROPERTY_NAME = /^(?:[a-z_]|(?!Ma?c[A-Z])[A-Z][a-z]{2,}[A-Z])[A-Za-z_]*\d?$/
const RULE_RESULT = /^(?:$|\d$|(?:send|delegate):|delete\b)/

/** The one place where patient data and secrets are taken out. docs/privacy.md lists what stays readable. */
export function createMask ({ key, plainFields = [], plainWords = [] }: MaskSettings): Mask {
  const maskingFor = (value: unknown, { unmask = [], names = [] }: MaskOptions = {}): TextMasking => {
    const plain = plainFieldSet([...plainFields, ...unmask])
    return { token: createTokens(key), plain, names: namesIn(value, plain, [...plainWords, ...names], FOREIGN_KEYS) }
  }
  const mask = <T>(value: T, options?: MaskOptions): T => {
    const redacted = redactSecrets(value)
    return maskOurs(redacted, maskingFor(redacted, options)) as T
  }
  const text = (freeText: string, options?: MaskOptions): string => maskFreeText(redactSecrets(freeText), maskingFor(null, options))
  return Object.assign(mask, { text })
}

/** A value of our own making: only its quotations, and what its shape shows to be data, are masked. */
function maskOurs (value: unknown, masking: TextMasking): unknown {
  if (typeof value === 'string') {
    const [, start, id] = RECEIPT_REF.exec(value) ?? []
    if (start !== undefined && id !== undefined) return start + maskId(id, masking)
    return maskSentence(maskCode(value, masking).replace(QUOTED, (_, quoted: string) => `“${maskFreeText(quoted, masking)}”`), masking)
  }
  if (Array.isArray(value)) return value.map(element => maskOurs(element, masking))
  if (!isObject(value)) return value
  return maskKnownShape(value, masking) ?? mapValues(value, (inner, key) => maskProperty(value, key, inner, masking))
}

function maskProperty (owner: JsonObject, key: string, value: unknown, masking: TextMasking): unknown {
  if (typeof value === 'string') {
    if (key === 'key' || (holdsMessageId(owner) && (key === 'id' || key === 'answers'))) return maskId(value, masking)
    if (owner.kind === 'edit-rule' && (key === 'from' || key === 'to')) return maskId(value, masking)
    if (typeof owner.setting === 'string' && SETTING_VALUE_KEYS.has(key)) return maskSetting(owner.setting, value, masking)
    // Whose word a receipt or a correction is may be anyone's, the patient's too.
    if (key === 'by' && ('target' in owner || 'field' in owner)) return maskFreeText(value, masking)
    if (key === 'returnValue') return value.split(';').map(part => RULE_RESULT.test(part) ? part : maskFreeText(part, masking)).join(';')
    if (key === 'value' || key === 'before' || key === 'after') {
      if (typeof owner.field === 'string') return maskField(owner.field, value, masking)
      // What a rule read from a field is as readable as that field.
      const read = typeof owner.expression === 'string' ? FIELD_READ.exec(owner.expression)?.[1] : undefined
      if (read !== undefined && maskField(read, value, masking) === value) return value
      // What a rule's constraint asks about is configuration.
      if (typeof owner.wanted === 'string') return value
    }
  }
  // A bare number under these is a position in a list.
  if (typeof value === 'number' && (key === 'before' || key === 'after')) return value
  return FOREIGN_KEYS.has(key) ? maskForeign(value, masking) : maskOurs(value, masking)
}

/** Somebody else's value: every string in it is free text, and so are keys and numbers that could identify. */
function maskForeign (value: unknown, masking: TextMasking): unknown {
  if (typeof value === 'string') return maskFreeText(value, masking)
  if (typeof value === 'number') return Number.isInteger(value) && Math.abs(value) < 1000 ? value : maskId(String(value), masking)
  if (Array.isArray(value)) return value.map(element => maskForeign(element, masking))
  if (!isObject(value)) return value
  if ('value' in value && ('expression' in value || 'field' in value) && Object.keys(value).length === 2) return maskOurs(value, masking)
  return maskKnownShape(value, masking) ?? Object.fromEntries(Object.entries(value).map(([key, inner]) =>
    [PROPERTY_NAME.test(key) ? key : maskFreeText(key, masking), maskForeign(inner, masking)]))
}

function maskKnownShape (value: JsonObject, masking: TextMasking): JsonObject | undefined {
  if (value.kind === 'hl7' && typeof value.text === 'string') {
    return mapValues(value, (inner, key) => key === 'text' ? maskHl7(String(inner), masking) : maskProperty(value, key, inner, masking))
  }
  if (value.kind === 'fields' && isObject(value.fields)) {
    const fields = mapValues(value.fields, (inner, name) => maskField(name, String(inner ?? ''), masking))
    return mapValues(value, (inner, key) => key === 'fields' ? fields : maskProperty(value, key, inner, masking))
  }
  if (typeof value.ref === 'string' && value.ref.startsWith('lookup:') && Array.isArray(value.entries)) {
    if (masking.plain.has(value.ref)) return value
    return { ...value, entries: value.entries.map((entry: unknown[]) => entry.map(part => maskId(String(part), masking))) }
  }
  return isDefinition(value) ? maskDefinition(value, masking) as JsonObject : undefined
}

/** A Receipt, a Search, a Scope or an Identity. The `id` of anything else is one that IRIS or we gave it. */
function holdsMessageId (value: JsonObject): boolean {
  const { ref } = value
  return ref === 'search' || (typeof ref === 'string' && ref.startsWith('receipt:')) || 'answers' in value ||
    ('sessionId' in value && 'window' in value) || ('copies' in value && 'via' in value)
}

/** An id may be a patient's number, so it is readable only when a plain field beside it shows the same value anyway. */
const maskId = (id: string, masking: TextMasking): string => masking.names.has(id) ? id : maskWords(id, masking.token)
