/** `Like`, `Matches` and `RegexMatch`. All three run on RE2, whose time is linear in the value whatever the pattern. */
import { createRequire } from 'node:module'
import type { RE2JS } from 're2js'
import { Undecidable } from './values.ts'

const PATTERN_CHARACTERS_MAX = 2000
/** The value's length times the size of the compiled pattern. */
const COST_MAX = 50_000_000
const REMEMBERED_MAX = 500
const NESTING_MAX = 20

/** The classes of ObjectScript's pattern codes, which `Strip` shares. */
export const CHARACTER_CLASSES: Record<string, string> = {
  A: '\\p{L}',
  U: '\\p{Lu}',
  L: '\\p{Ll}',
  N: '0-9',
  P: '\\x20-\\x2f\\x3a-\\x40\\x5b-\\x60\\x7b-\\x7e',
  C: '\\x00-\\x1f\\x7f-\\x9f'
}

export const like = matcher('Like', pattern => {
  const escape = /%%[^%_]$/.test(pattern) ? pattern.at(-1) : undefined
  const characters = [...escape ? pattern.slice(0, -3) : pattern].values()
  return '(?s)' + characters.map(character => {
    if (character === escape) return literal(characters.next().value ?? character)
    return character === '%' ? '.*' : character === '_' ? '.' : literal(character)
  }).toArray().join('')
})

export const matchesPattern = matcher('Matches', pattern => {
  const tokens = pattern.match(/"(?:[^"]|"")*"|\d*\.\d*|\d+|[A-Za-z]+|[^]/g) ?? []
  const source = sequence(tokens, 0)
  if (tokens.length > 0) throw new Undecidable(NOT_A_PATTERN)
  return `(?s)${source}`
})

const matchesRe2 = matcher('RegexMatch', pattern => {
  if (/\[[^\]]*(&&|--|\[)|\\[vV]/.test(pattern.replace(/\\[^vV]/g, 'x'))) throw new Undecidable('RegexMatch uses character sets that only ICU has')
  return pattern.replace(/\\(?:u([\dA-Fa-f]{4})|[^])/g, (whole, code?: string) => code ? `\\x{${code}}` : whole)
})

export function matchesRegex (value: string, pattern: string): boolean {
  // ICU's shorthand classes cover all of Unicode and its dot stops at any line end. RE2's do neither.
  if ((/\\[wdsb]/i.test(pattern) && /[^\t\n\r -~]/.test(value)) || (/[.$]/.test(pattern) && /[\r\v\f\x85\u2028\u2029]|\n$/.test(value))) {
    throw new Undecidable('RegexMatch meets characters on which ICU and the engine used here differ')
  }
  return matchesRe2(value, pattern)
}

const NOT_A_PATTERN = 'Matches takes an ObjectScript pattern such as 3N1"-"4N, and this is not one'

function matcher (name: string, translate: (pattern: string) => string): (value: string, pattern: string) => boolean {
  const remembered = new Map<string, RE2JS | Undecidable>()
  const compile = (pattern: string) => {
    const library = createRequire(import.meta.url)('re2js') as typeof import('re2js')
    try {
      return library.RE2JS.compile(translate(pattern))
    } catch (error) {
      if (error instanceof Undecidable) return error
      if (!(error instanceof library.RE2JSException)) throw error
      return new Undecidable(`The pattern of ${name} is invalid, or uses a back-reference, a look-around or a count over 1,000`)
    }
  }
  return (value, pattern) => {
    if (pattern.length > PATTERN_CHARACTERS_MAX) throw new Undecidable(`The pattern of ${name} is over ${PATTERN_CHARACTERS_MAX} characters long`)
    let compiled = remembered.get(pattern)
    if (!compiled) {
      if (remembered.size >= REMEMBERED_MAX) remembered.clear()
      remembered.set(pattern, compiled = compile(pattern))
    }
    if (compiled instanceof Undecidable) throw compiled
    if (value.length * compiled.programSize() > COST_MAX) throw new Undecidable(`${name} would cost too much on a value this long`)
    return compiled.testExact(value)
  }
}

const literal = (text: string): string => text.replace(/[\\.+*?()|[\]{}^$]/g, '\\$&')

/** Consumes counts and atoms up to a comma or a closing bracket. */
function sequence (tokens: string[], depth: number): string {
  let source = ''
  do {
    const [, least, range, most] = /^(?=.)(\d*)(\.?)(\d*)$/.exec(tokens.shift() ?? '') ?? []
    if (least === undefined || depth > NESTING_MAX) throw new Undecidable(NOT_A_PATTERN)
    source += `(?:${atom(tokens, depth)}){${Number(least)}${range && `,${most && Number(most)}`}}`
  } while (tokens.length > 0 && tokens[0] !== ',' && tokens[0] !== ')')
  return source
}

function atom (tokens: string[], depth: number): string {
  const token = tokens.shift() ?? ''
  if (token.length > 1 && token.startsWith('"')) return literal(token.slice(1, -1).replaceAll('""', '"'))
  if (/^[AULNPCE]+$/i.test(token)) return /E/i.test(token) ? '.' : `[${[...token.toUpperCase()].map(code => CHARACTER_CLASSES[code]).join('')}]`
  if (token !== '(') throw new Undecidable(NOT_A_PATTERN)
  const choices = [sequence(tokens, depth + 1)]
  for (let next = tokens.shift(); next !== ')'; next = tokens.shift()) {
    if (next !== ',') throw new Undecidable(NOT_A_PATTERN)
    choices.push(sequence(tokens, depth + 1))
  }
  return choices.join('|')
}
