import { isObject } from '../../production/model/plain.ts'
import { maskedValue } from '../../production/model/sensitive.ts'
import { mapValues } from './mask-shapes.ts'

const REDACTED = maskedValue('redacted')

const SECRET = '(?:pass(?:word|phrase|wd|code)|pwd|secret|token|authorization|cookie|(?:api|access|private|account|subscription)[-_ ]?key)'
const SECRET_NAME = new RegExp(SECRET, 'i')
/** Such a setting says where a secret is kept or how it is used. */
const ABOUT_A_SECRET = /(?:env|file|url|endpoint|timeout|type)$/i
const VALUE_KEYS = new Set(['value', 'from', 'to', 'was', 'before', 'after'])

/** Each keeps its first group and loses the rest. Every repetition before the secret is bounded, which keeps a scan linear. */
const SECRETS_IN_TEXT = [
  /(:\/\/)[^\s/?#"'<>]{1,400}(?=@)/g,
  /(\bauthorization["']?:\s{0,3}["']?(?:basic|bearer|digest|negotiate) )[^\s"',”|]+/gi,
  /(\bBearer )[\w.~+/=-]{8}[\w.~+/=-]*/g,
  new RegExp(`(${SECRET}\\\\?"\\s{0,3}[:=]\\s{0,3}\\\\?"|${SECRET}=")[^"]*[^"\\\\]`, 'gi'),
  // In the vendor's documentation, KEY names a page.
  new RegExp(`(${SECRET}=|(?<!DocBook\\.UI\\.Page\\.cls)[?&](?:key|sig|signature)=|(?:password|passphrase|api[-_]key): ?)[^\\s&;"'<>”|]+`, 'gi'),
  new RegExp(`(Name=\\\\?"\\w{0,40}${SECRET}\\\\?"[^<>]{0,80}>|<\\w{0,40}${SECRET}>)[^<]+`, 'gi'),
  /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)[^-]+/g
]

/** Takes out passwords, tokens and keys, at any depth, and leaves patient data as it is. */
export function redactSecrets<T> (value: T): T {
  return redact(value) as T
}

function redact (value: unknown): unknown {
  if (typeof value === 'string') return SECRETS_IN_TEXT.reduce((text, pattern) => text.replace(pattern, `$1${REDACTED}`), value)
  if (Array.isArray(value)) {
    const [name, second] = value as unknown[]
    // A header or a lookup entry.
    if (value.length === 2 && isSecretName(name) && /^[\w-]+$/.test(String(name)) && isFilled(second)) return [name, REDACTED]
    return value.map(redact)
  }
  if (!isObject(value)) return value
  if (value instanceof Error) return redact({ ...value, name: value.name, message: value.message, stack: value.stack, cause: value.cause })
  if (value instanceof Date) return value.toISOString()
  // A log entry may hold a socket or a request, which is no JSON and may be circular.
  if (![null, Object.prototype].includes(Object.getPrototypeOf(value))) return REDACTED
  const namesSecret = [value.setting, value.name, value.field].some(isSecretName)
  const holdsSecret = (key: string): boolean => isSecretName(key) || (namesSecret && VALUE_KEYS.has(key))
  return mapValues(value, (inner, key) => isFilled(inner) && holdsSecret(key) ? REDACTED : redact(inner))
}

const isSecretName = (name: unknown): boolean => typeof name === 'string' && SECRET_NAME.test(name) && !ABOUT_A_SECRET.test(name)

/** That a secret is missing is a finding, so an empty one stays empty. */
const isFilled = (value: unknown): boolean => typeof value === 'string' && value !== ''
