import { Undecidable } from './values.ts'

const WIDTHS: Record<string, number> = { Y: 4, y: 2, m: 2, d: 2, H: 2, M: 2, S: 2, N: 3 }
const COMPOUNDS: Record<string, string> = { '%Q': '%Y-%m-%d %H:%M:%S.%N', '%q': '%Y%m%d%H%M%S' }
const TOKEN = /%#?[^](?:\(\d\))?|[^]/g
const FORMAT_CHARACTERS_MAX = 200

type Parts = Record<string, string | undefined>

/** IRIS's `ConvertDateTime`: a value that does not fit its format comes back unchanged. */
export function convertDateTime (value: string, from: string, to: string): string {
  if (value === '') return ''
  const parts = read(value, tokensOf(from))
  return parts ? write(parts, tokensOf(to)) : value
}

/** `localTime` is `YYYY-MM-DD hh:mm:ss`. */
export const formatTime = (localTime: string, format: string): string => convertDateTime(localTime, '%Q', format)

function tokensOf (format: string): string[] {
  if (format.length > FORMAT_CHARACTERS_MAX) throw new Undecidable(`A time format is over ${FORMAT_CHARACTERS_MAX} characters long`)
  const tokens = ((format || '%Q').match(TOKEN) ?? []).flatMap(token => (COMPOUNDS[token] ?? token).match(TOKEN) ?? [])
  if (tokens.some(token => token.startsWith('%') && !/^%(#?[YymdHMSN]|%)$/.test(token))) {
    throw new Undecidable('A time format has a code other than %Y %y %m %d %H %M %S %N %q and %Q')
  }
  return tokens
}

const codeOf = (token: string) => token.startsWith('%') && token !== '%%' ? token.at(-1) : undefined

function read (value: string, tokens: string[]): Parts | null {
  const parts: Parts = {}
  let at = 0
  for (const token of tokens) {
    const code = codeOf(token)
    if (at === value.length && parts.S !== undefined) break
    if (at === value.length) throw new Undecidable('A date is shorter than its format, and how IRIS completes it is not documented')
    if (!code) {
      if (value[at++] !== token.at(-1)) return null
      continue
    }
    const width = WIDTHS[code]!
    const digits = /^\d*/.exec(value.slice(at, at + width))![0]
    if (digits.length < (token.includes('#') || code === 'N' ? 1 : width)) return null
    parts[code] = code === 'N' ? digits.padEnd(width, '0') : digits.padStart(width, '0')
    at += digits.length
  }
  if (at < value.length) throw new Undecidable('A date is longer than its format, and what IRIS does with the rest is not documented')
  const { Y = '2000', m = '01', d = '01', H = '00', M = '00', S = '00' } = parts
  const time = `${Y}-${m}-${d}T${H}:${M}:${S}.000Z`
  return new Date(time).toJSON() === time ? { H, M, S, N: '000', y: parts.Y?.slice(2), ...parts } : null
}

function write (parts: Parts, tokens: string[]): string {
  return tokens.map(token => {
    const code = codeOf(token)
    if (!code) return token.at(-1)
    const digits = parts[code]
    if (digits === undefined) throw new Undecidable(`A time format asks for ${token}, which the value does not give`)
    return token.includes('#') ? String(Number(digits)) : digits
  }).join('')
}
