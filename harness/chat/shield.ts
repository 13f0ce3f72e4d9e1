import { isObject } from '../../production/model/plain.ts'
import { MASKED } from '../../production/model/sensitive.ts'
import { homeSecret } from '../access/home-secret.ts'
import { createTokens, WORD, type Tokens } from '../access/mask-tokens.ts'
import type { Mask } from '../access/mask.ts'
import type { Service } from '../service.ts'
import { PLAIN_WORDS } from './plain-words.ts'

const WORDS = new RegExp(WORD, 'g')

/**
 * Masks what leaves a conversation. A remote model answers in the tokens that it was shown, so the shield also puts the
 * conversation's own words back, for the person and for the site's tools.
 */
export class Shield {
  readonly #mask: Mask
  readonly #token: Tokens
  readonly #words = new Map<string, string>()
  readonly #texts: string[] = []
  #readCount = 0

  constructor ({ mask, home }: Service) {
    this.#mask = mask
    this.#token = createTokens(homeSecret(home, 'mask'))
  }

  /** Words that a person or a model wrote. `names` stay readable. */
  hide (text: string, names: string[] = []): string {
    return this.#mask.text(text, { names: [...PLAIN_WORDS, ...names] })
  }

  /** A tool's result. JSON keeps its keys and small numbers. */
  hideResult (text: string): string {
    try {
      return JSON.stringify(this.#mask({ value: JSON.parse(text) }).value)
    } catch {
      return this.hide(text)
    }
  }

  /** A model may put anything anywhere in a call, so no key or shape is trusted: only the strings in `known` pass as they are. */
  hideArguments (value: unknown, known: Set<string>): unknown {
    const hide = (text: string): string => known.has(text) ? text : this.hide(text)
    if (typeof value === 'string') return hide(value)
    if (Array.isArray(value)) return value.map(each => this.hideArguments(each, known))
    if (isObject(value)) return Object.fromEntries(Object.entries(value).map(([key, each]) => [hide(key), this.hideArguments(each, known)]))
    return this.#mask({ value }).value
  }

  /** Makes the words of this text ones that `restore` can put back. */
  learn (text: string): void {
    this.#texts.push(text)
  }

  restore<T> (value: T): T {
    const json = JSON.stringify(value)
    if (!json?.includes('‹')) return value
    for (const text of this.#texts.slice(this.#readCount)) {
      for (const [word] of text.matchAll(WORDS)) this.#words.set(this.#token(word), word)
    }
    this.#readCount = this.#texts.length
    return JSON.parse(json.replace(MASKED, token => JSON.stringify(this.#words.get(token) ?? token).slice(1, -1)))
  }
}
