import { createHmac } from 'node:crypto'
import { maskedValue } from '../../production/model/sensitive.ts'

export type Tokens = (word: string) => string

/** Without vowels no name can pass for a token. Thirteen of these hold 56 bits. */
const LETTERS = 'bcdfghjklmnpqrstvwxz'
const TOKEN_LETTERS = 13
const VALUE_CHARACTERS_MAX = 1000
const REMEMBERED_MAX = 50_000

/** Everything but white space, controls and common punctuation, so that no script or symbol is overlooked. */
export const WORD_CHARACTER = '[^\\s\\x00-\\x2f\\x3a-\\x40\\x5b-\\x60\\x7b-\\x7f\\xab\\xbb\\u2010-\\u203a]'
const JOINER = "[-_.'’]"
export const WORD = `${WORD_CHARACTER}+(?:${JOINER}${WORD_CHARACTER}+){0,32}`
export const WORD_END = `(?!${JOINER}?${WORD_CHARACTER})`
export const TOKEN = maskedValue(`(?:[${LETTERS}]{${TOKEN_LETTERS}}|redacted)`)

const PIECES = new RegExp(`(${TOKEN})|${WORD}`, 'g')

/** Remembers its answers, so make one for each value to be masked and let it go. */
export function createTokens (key: Buffer): Tokens {
  const remembered = new Map<string, string>()
  return word => {
    let token = remembered.get(word)
    if (token !== undefined) return token
    const digest = createHmac('sha256', key).update(word).digest()
    let letters = ''
    for (let index = 0; index < TOKEN_LETTERS; index++) letters += LETTERS.charAt(digest.readUInt16BE(index * 2) % LETTERS.length)
    token = maskedValue(letters)
    if (remembered.size < REMEMBERED_MAX) remembered.set(word, token)
    return token
  }
}

/** Masks a value word by word, as free text is, so that it reads the same in a field and in a sentence. A document is one token. */
export function maskWords (value: string, token: Tokens): string {
  if (value.length <= VALUE_CHARACTERS_MAX) return value.replace(PIECES, (word, masked?: string) => masked ?? token(word))
  return value.matchAll(PIECES).some(match => match[1] === undefined) ? token(value) : value
}
