import { partsOfRule } from './definitions/rule.ts'
import type { Definitions, Item, ProcessDefinition, TransformDefinition } from './definitions/types.ts'
import type { Evaluation } from './rules/types.ts'
import { effectiveSetting, findItem, findRule, linksOf } from './settings.ts'

/** The router's settings that replay evaluates, or that alter nothing but logging. */
const EVALUATED_SETTINGS = new Set(['BusinessRuleName', 'Validation', 'BadMessageHandler', 'AlertOnBadMessage', 'RuleLogging'])
const IRIS_CLASS = /^Ens(Lib)?\./
const STRINGS_PATHS_AND_CALLS = /"(?:[^"]|"")*"|\{[^{}]*\}|\b(?:Lookup|Exists)\s*\(\s*"([^"]*)"\s*,|(\w)\s*\(/gi

type Part = `${'item' | 'transform' | 'rule'} ${string}`

/**
 * How far a candidate's differences reach beyond the rule that replay evaluates: into transformations, processes, other routers
 * and the site's own code. Each answer is a reason to doubt that a message fares as before, or undefined when there is none.
 */
export class Reach {
  readonly #current: Definitions
  readonly #candidate: Definitions
  readonly #router: string | null
  readonly #changedTables: string[]
  readonly #changedSchemas: string[]
  readonly #routerDoubt: string | undefined
  readonly #onward = new Map<string, string | undefined>()
  readonly #inTransforms = new Map<string, string | undefined>()
  readonly #arrivals = new Map<string | undefined, string | undefined>()

  constructor (current: Definitions, candidate: Definitions, router: string | null) {
    this.#current = current
    this.#candidate = candidate
    this.#router = router
    this.#changedTables = changedNames(current.lookups, candidate.lookups, ({ entries }) => entries.map(each => each.join('\0')).sort())
    this.#changedSchemas = changedNames(current.schemas, candidate.schemas, schema => schema)
    const setting = router === null ? undefined : this.#changedSettings(router).find(name => !EVALUATED_SETTINGS.has(name))
    this.#routerDoubt = setting && `the effect of ${setting} on ${router} is not evaluated`
  }

  /** The message might reach the router differently, or not at all. */
  doubtAboutArrival (source: string | undefined): string | undefined {
    if (!this.#arrivals.has(source)) {
      const senders = source !== undefined ? [source] : this.#router === null ? [] : this.#sendersTo(this.#router)
      const [schema] = changedNames(this.#current.schemas, this.#candidate.schemas, ({ base, messageTypes }) => [base, messageTypes])
      this.#arrivals.set(source, schema
        ? `the message types of the schema ${schema} have changed, so it may get another DocType`
        : senders.map(sender => this.#search(`item ${sender}`, 'upstream')).find(Boolean))
    }
    return this.#arrivals.get(source)
  }

  /** Something that the message passes through after the router has changed, or may read what has. */
  doubtAboutRoute ({ sends, targets }: Evaluation): string | undefined {
    let doubt = this.#routerDoubt
    for (const { transforms } of sends) {
      for (const name of transforms) {
        if (!this.#inTransforms.has(name)) this.#inTransforms.set(name, this.#search(`transform ${name}`, 'downstream'))
        doubt ??= this.#inTransforms.get(name)
      }
    }
    for (const name of targets) {
      if (!this.#onward.has(name)) this.#onward.set(name, this.#search(`item ${name}`, 'downstream'))
      doubt ??= this.#onward.get(name)
    }
    return doubt
  }

  #search (start: Part, direction: 'upstream' | 'downstream'): string | undefined {
    const parts = new Set([start])
    for (const part of parts) {
      const name = part.slice(part.indexOf(' ') + 1)
      const { doubt, next } = part.startsWith('item ') ? this.#item(name, direction) : part.startsWith('rule ') ? this.#rule(name) : this.#transform(name)
      if (doubt) return doubt
      for (const each of next) parts.add(each)
    }
    return undefined
  }

  #item (name: string, direction: 'upstream' | 'downstream'): { doubt?: string, next: Part[] } {
    const [setting] = this.#changedSettings(name)
    if (setting) return { doubt: `it passes through ${name}, where the effect of ${setting} is not evaluated`, next: [] }
    const item = findItem(this.#candidate, name)
    if (!item) return { next: [] }
    const process = this.#candidate.processes.find(each => each.name === item.className)
    const ruleName = effectiveSetting(this.#candidate, name, 'BusinessRuleName')?.value
    const neighbours = direction === 'downstream' ? linksOf(this.#candidate, item) : this.#sendersTo(name)
    return {
      doubt: process || !IRIS_CLASS.test(item.className) ? this.#doubtAboutCode(item.className, process, 'processes') : undefined,
      next: [
        ...[...process?.rules ?? [], ...ruleName ? [ruleName] : []].map((rule): Part => `rule ${rule}`),
        ...(process?.transforms ?? []).map((transform): Part => `transform ${transform}`),
        ...neighbours.filter(neighbour => neighbour !== this.#router).map((neighbour): Part => `item ${neighbour}`)
      ]
    }
  }

  #transform (name: string): { doubt?: string, next: Part[] } {
    const transform = this.#candidate.transforms.find(each => each.name === name)
    const [schema] = this.#changedSchemas
    return {
      doubt: schema ? `${name} may use the changed schema ${schema}, and is not run` : this.#doubtAboutCode(name, transform, 'transforms'),
      next: (transform?.subtransforms ?? []).map((subtransform): Part => `transform ${subtransform}`)
    }
  }

  /** Any function call but a look-up in a named table may be the site's own, and read any table. */
  #rule (name: string): { doubt?: string, next: Part[] } {
    const rule = findRule(this.#candidate, name)
    if (JSON.stringify(rule?.sets) !== JSON.stringify(findRule(this.#current, name)?.sets)) {
      return { doubt: `it also meets the changed rule ${name} at another item, which is not replayed`, next: [] }
    }
    const parts = rule ? [...partsOfRule(rule, true)] : []
    const expressions = parts.flatMap(part => ('condition' in part ? part.condition : 'value' in part ? part.value : null) ?? [])
    const tables = expressions.flatMap(text => [...text.matchAll(STRINGS_PATHS_AND_CALLS)].flatMap(([, table, call]) => table ?? (call ? '@' : [])))
    return {
      doubt: this.#doubtAboutTables(name, rule ? tables : ['@']),
      next: parts.flatMap((part): Part[] =>
        'transforms' in part ? part.transforms.map((each): Part => `transform ${each}`) : 'ruleName' in part ? [`rule ${part.ruleName}`] : [])
    }
  }

  #doubtAboutCode (name: string, code: TransformDefinition | ProcessDefinition | undefined, kind: 'transforms' | 'processes'): string | undefined {
    const was = this.#current[kind].find(each => each.name === name)
    if (behaviourOf(was) !== behaviourOf(code)) return `${name} has changed, and is not run`
    const looksUp = code?.tables ?? code?.assignments.flatMap(({ lookups }) => lookups.map(({ table }) => table)) ?? []
    return this.#doubtAboutTables(name, code && !code.opaque ? looksUp : [...looksUp, '@'])
  }

  /** A table that starts with `@` could be any. */
  #doubtAboutTables (reader: string, tables: string[]): string | undefined {
    const named = this.#changedTables.find(table => tables.includes(table))
    if (named) return `${reader} reads the changed lookup table ${named}, and is not run`
    const [changed] = this.#changedTables
    return changed && tables.some(table => table.startsWith('@')) ? `${reader} has code that may read the changed lookup table ${changed}` : undefined
  }

  #sendersTo (name: string): string[] {
    const items = this.#candidate.productions.flatMap(production => production.items)
    return items.filter(item => linksOf(this.#candidate, item).includes(name)).map(item => item.name)
  }

  #changedSettings (name: string): string[] {
    const both = [this.#current, this.#candidate]
    const items = both.map(definitions => findItem(definitions, name))
    if (items[0]?.className !== items[1]?.className) return ['a change of class']
    const settingsOf = (item: Item | undefined): string[] => item?.settings.map(setting => setting.name) ?? []
    const defaults = both.flatMap(definitions => definitions.defaults ?? []).map(({ setting }) => setting.replace(/^(Host|Adapter):/, ''))
    return [...new Set(['Enabled', 'PoolSize', ...items.flatMap(settingsOf), ...defaults])].filter(setting =>
      effectiveSetting(this.#current, name, setting)?.value !== effectiveSetting(this.#candidate, name, setting)?.value)
  }
}

function changedNames<T extends { name: string }> (before: T[], after: T[], contentOf: (definition: T) => unknown): string[] {
  const read = (all: T[], name: string): string => JSON.stringify(all.filter(each => each.name === name).map(contentOf))
  return [...new Set([...before, ...after].map(({ name }) => name))].filter(name => read(before, name) !== read(after, name))
}

const behaviourOf = (code: TransformDefinition | ProcessDefinition | undefined): string | undefined =>
  code && JSON.stringify({ ...code, revision: undefined, changedAt: undefined })
