import { isObject, type JsonObject } from '../../production/model/plain.ts'
import { isStructuralSetting, personLiteralsIn } from './mask-definitions.ts'
import { maskField, maskHl7 } from './mask-hl7.ts'
import { isDefinition } from './mask-shapes.ts'
import { WORD, WORD_END } from './mask-tokens.ts'

const NAME_KEYS = new Set([
  'item', 'source', 'target', 'targets', 'expected', 'className', 'bodyClass', 'sourceClass', 'targetClass', 'sourceMethod', 'docType',
  'rule', 'ruleName', 'transform', 'transforms', 'table', 'setting', 'production', 'namespace'
])
export const SETTING_VALUE_KEYS = new Set(['value', 'before', 'after', 'was', 'to'])
const NAME_CHARACTERS_MAX = 200
const WORDS = new RegExp(WORD, 'g')
const AT_WORD_END = new RegExp(WORD_END, 'y')

/** Names that may stay readable in free text. One of several words passes only whole: the item "To St John" does not free "John". */
export class Names {
  readonly #whole = new Set<string>()
  readonly #phrases = new Set<string>()
  readonly #lengthsByFirstWord = new Map<string, Set<number>>()

  add (name: string): void {
    if (name.length > NAME_CHARACTERS_MAX || this.#whole.has(name)) return
    this.#whole.add(name)
    const words = [...name.matchAll(WORDS)]
    const [first, last] = [words[0], words.at(-1)]
    if (!first || !last) return
    const phrase = name.slice(first.index, last.index + last[0].length)
    this.#phrases.add(phrase)
    this.#lengthsByFirstWord.set(first[0], (this.#lengthsByFirstWord.get(first[0]) ?? new Set<number>()).add(phrase.length))
  }

  has (name: string): boolean {
    return this.#whole.has(name)
  }

  /** The length of the longest name that starts with `word` at `index`, or 0. */
  lengthAt (text: string, index: number, word: string): number {
    let longest = 0
    for (const length of this.#lengthsByFirstWord.get(word) ?? []) {
      AT_WORD_END.lastIndex = index + length
      if (length > longest && this.#phrases.has(text.slice(index, index + length)) && AT_WORD_END.test(text)) longest = length
    }
    return longest
  }
}

/** What a value leaves readable anyway: its items, classes, settings and plain fields. Nothing under a foreign key counts. */
export function namesIn (root: unknown, plain: Set<string>, given: string[], foreignKeys: Set<string>): Names {
  const names = new Names()
  for (const name of given) names.add(name)
  const listener = { token: () => '', plain, onPlain: (value: string) => names.add(value) }
  const edits: Array<{ from: string, to: string, proposed: boolean }> = []
  const aboutPeople = new Set<string>()

  function visit (value: unknown, key: string, inDefinition: boolean): void {
    if (typeof value === 'string') {
      if (NAME_KEYS.has(key) || (inDefinition && (key === 'name' || key === 'value'))) names.add(value)
      for (const literal of personLiteralsIn(value)) aboutPeople.add(literal)
    } else if (Array.isArray(value)) {
      for (const element of value) visit(element, key, inDefinition)
    } else if (isObject(value)) {
      if (value.kind === 'hl7' && typeof value.text === 'string') maskHl7(value.text, listener)
      if (typeof value.ref === 'string' && value.ref.startsWith('lookup:')) names.add(value.ref.slice('lookup:'.length))
      // A value that says which field it is from, as a patch or a message's id does.
      const { field: named, keyField } = value
      for (const [field, own] of [[named, value.value], [named, value.before], [named, value.after], [keyField, value.key]]) {
        if (typeof field === 'string' && typeof own === 'string') maskField(field, own, listener)
      }
      if (value.kind === 'edit-rule') edits.push({ from: String(value.from), to: String(value.to), proposed: key === 'proposal' })
      const setting = value.setting ?? (inDefinition && 'target' in value ? value.name : undefined)
      if (typeof setting === 'string') return visitSetting(setting, value)
      const defined = inDefinition || isDefinition(value)
      for (const [innerKey, inner] of Object.entries(value)) {
        if (value.kind === 'fields' && innerKey === 'fields' && isObject(inner)) visitFields(inner)
        else if (defined || !foreignKeys.has(innerKey)) visit(inner, innerKey, defined)
      }
    }
  }

  function visitSetting (setting: string, owner: JsonObject): void {
    names.add(setting)
    for (const [key, inner] of Object.entries(owner)) {
      if (typeof inner === 'string' && SETTING_VALUE_KEYS.has(key)) {
        if (plain.has(`setting:${setting}`) || (isStructuralSetting(setting, inner) && !inner.includes('?'))) names.add(inner)
      } else if (!foreignKeys.has(key)) {
        visit(inner, key, key === 'name')
      }
    }
  }

  function visitFields (fields: Record<string, unknown>): void {
    for (const [name, value] of Object.entries(fields)) {
      names.add(name)
      if (plain.has(name)) maskField(name, String(value), listener)
    }
  }

  visit(root, '', false)
  // What a finding would put into a rule was read from the message. What a plan puts there is code, which an approver must read.
  for (const { from, to, proposed } of edits) {
    if (proposed ? names.has(to) : !aboutPeople.has(from) && !aboutPeople.has(to)) for (const literal of [from, to]) names.add(literal)
  }
  return names
}
