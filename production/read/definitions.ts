import { mergeDefinitions, parseDefinitions } from '../model/definitions/parse.ts'
import { partsOfRule } from '../model/definitions/rule.ts'
import { type DefaultSetting, type Definitions, type LookupTable, noDefinitions, type RuleDefinition } from '../model/definitions/types.ts'
import { InputError } from '../model/input-error.ts'
import { distinct } from '../model/plain.ts'
import { effectiveSetting, hostType } from '../model/settings.ts'
import { guardedText, localTime } from './cells.ts'
import { type Query, readRows, type RecordDatabase } from './database.ts'
import { fewAtOnce } from './reads.ts'
import type { Document, Source } from './source.ts'
import { DEFAULT_SETTINGS, LOOKUP_ENTRIES_MAX, selectLookup } from './statements.ts'

const LOOKUP_CALL = /\b(?:Lookup|Exists)\s*\(\s*"((?:[^"]|"")+)"/gi
const STANDARD_SCHEMA = /^2\.\d(\.\d)?$/
const STOCK_CLASS = /^Ens(Lib)?\./

/** Follows names from the items outwards. Every document is asked for on every call; only parsing is spared when it is unchanged. */
export function definitionReader (database: RecordDatabase): Source['definitions'] {
  const parsed = new WeakMap<Document, Definitions>()
  let lastSchemas: Definitions['schemas'] = []

  async function read (name: string): Promise<Definitions> {
    const document = await database.document(name)
    if (!document) return noDefinitions()
    const definitions = parsed.get(document) ?? parseDocument(document, database.zone?.())
    parsed.set(document, definitions)
    return definitions
  }

  return async (items, conditions = []) => {
    const { production } = await database.origin()
    const [own, defaults] = await Promise.all([production === '' ? noDefinitions() : read(`${production}.cls`), readDefaults(database.query)])
    let definitions: Definitions = { ...own, defaults }
    const asked = new Set<string>()
    for (let names = documentsOfItems(definitions, items); names.length > 0;) {
      for (const name of names) asked.add(name)
      definitions = mergeDefinitions(definitions, ...await fewAtOnce(names, read))
      names = documentsNamedIn(definitions).filter(name => !asked.has(name))
    }
    const lookups = await fewAtOnce(tablesNamedIn(definitions, conditions), name => readLookup(database.query, name))
    // Compiled HL7 paths are kept for as long as they are given the same array.
    const { schemas } = definitions
    if (schemas.length !== lastSchemas.length || schemas.some((schema, index) => schema !== lastSchemas[index])) lastSchemas = schemas
    return { ...definitions, schemas: lastSchemas, lookups: lookups.flat() }
  }
}

/** A document that cannot be parsed is absent, which makes whatever rests on it uncertain. */
function parseDocument ({ name, text, revision }: Document, zone: string | number | undefined): Definitions {
  try {
    const definitions = parseDefinitions(text, name)
    const changedAt = zone === undefined ? null : localTime(revision, zone)
    const { productions, rules, transforms, processes } = definitions
    for (const each of [...productions, ...rules, ...transforms, ...processes]) {
      Object.assign(each, { revision }, changedAt && { changedAt })
    }
    return definitions
  } catch (error) {
    if (error instanceof InputError) return noDefinitions()
    throw error
  }
}

function documentsOfItems (definitions: Definitions, names: string[] | undefined): string[] {
  const items = definitions.productions.flatMap(production => production.items).filter(item => names?.includes(item.name) ?? true)
  const settings = (setting: string) => items.map(item => effectiveSetting(definitions, item.name, setting)?.value ?? '')
  const processes = items.filter(item => !STOCK_CLASS.test(item.className) && !['service', 'operation'].includes(hostType(item)))
  return documents([...settings('BusinessRuleName'), ...processes.map(item => item.className)], settings('MessageSchemaCategory'))
}

function documentsNamedIn ({ rules, transforms, processes, schemas }: Definitions): string[] {
  const parts = rules.flatMap(rule => partsOfRule(rule))
  const constraints = parts.flatMap(part => 'constraints' in part ? part.constraints : [])
  return documents([
    ...parts.flatMap(part => 'transforms' in part ? part.transforms : 'ruleName' in part ? [part.ruleName] : []),
    ...transforms.flatMap(transform => transform.subtransforms),
    ...processes.flatMap(process => [...process.transforms, ...process.rules])
  ], [
    ...constraints.filter(constraint => constraint.name === 'docCategory').map(constraint => constraint.value),
    ...transforms.flatMap(transform => [transform.sourceDocType, transform.targetDocType]),
    ...schemas.map(schema => schema.base)
  ])
}

/** A category stands alone, before the colon of a document type, or in a list such as `2.5,ADT_A01=Site:ADT_A01`. */
function documents (classes: string[], categorySettings: string[]): string[] {
  const categories = categorySettings.flatMap(setting => setting.split(',')).map(part => part.replace(/^.*=/, '').replace(/:.*$/, '').trim())
  return distinct([
    ...classes.filter(name => /^[%\p{L}]/u.test(name)).map(name => `${name}.cls`),
    ...categories.filter(name => name !== '' && !STANDARD_SCHEMA.test(name)).map(name => `${name}.HL7`)
  ])
}

function tablesNamedIn ({ rules, transforms, processes }: Definitions, conditions: string[]): string[] {
  const calls = [...conditions, ...rules.flatMap(expressionsOf)].flatMap(expression => [...expression.matchAll(LOOKUP_CALL)])
  return distinct([
    ...calls.map(call => (call[1] ?? '').replaceAll('""', '"')),
    ...[...transforms, ...processes].flatMap(each =>
      each.tables ?? each.assignments.flatMap(({ lookups }) => lookups.map(({ table }) => table)))
  ])
}

const expressionsOf = (rule: RuleDefinition): string[] =>
  partsOfRule(rule).map(part => 'condition' in part ? part.condition ?? '' : 'value' in part ? part.value : '')

/** Part of a table would pass for a table with keys missing, so one that is too long is left out. */
async function readLookup (query: Query, name: string): Promise<LookupTable[]> {
  const { rows, gap } = await readRows(query, selectLookup(name))
  if (gap || rows.length > LOOKUP_ENTRIES_MAX) return []
  return [{ ref: `lookup:${name}`, name, entries: rows.map(row => [guardedText(row.KeyName), guardedText(row.DataValue)]) }]
}

async function readDefaults (query: Query): Promise<DefaultSetting[] | null> {
  const { rows, gap } = await readRows(query, DEFAULT_SETTINGS)
  if (gap) return null
  return rows.map(row => ({
    production: guardedText(row.ProductionName),
    item: guardedText(row.ItemName),
    className: guardedText(row.HostClassName),
    setting: guardedText(row.SettingName),
    value: guardedText(row.SettingValue)
  }))
}
