import { isDeepStrictEqual } from 'node:util'
import type { DatabaseSync } from 'node:sqlite'
import { mergeDefinitions } from '../../model/definitions/parse.ts'
import { noDefinitions, type DefaultSetting, type Definitions } from '../../model/definitions/types.ts'
import { InputError } from '../../model/input-error.ts'
import type { Manifest } from './manifest.ts'
import { DEFAULTS, LOOKUPS } from './shapes.ts'
import { all, column, ofShape, type Staged } from './staging.ts'

export interface DefinitionFile { file: string, text: string, definitions: Definitions }

interface Defined { ref: string, name: string, entries?: Array<[string, string]> }

const KINDS = ['productions', 'rules', 'lookups', 'schemas', 'transforms', 'processes'] as const

export const looksLikeDefinitions = (head: string): boolean => /^\s*</.test(head) || /^[ \t]*Class[ \t]+[%\p{L}][\p{L}\d_]*\.[\p{L}\d._]+\s/imu.test(head)

/** Everything that the folder defines, in classes, XML and tables. The production that the headers belong to comes first. */
export function loadDefinitions (
  db: DatabaseSync, documents: DefinitionFile[], tables: Staged[], manifest: Manifest | null, notes: string[]
): Definitions {
  const sources = [...documents, ...tables.map(table => ({ file: table.file, text: '', definitions: definedByTable(db, table) }))]
  refuseRivals(sources)
  const definitions = mergeDefinitions(manifest?.definitions ?? noDefinitions(), ...sources.map(source => source.definitions))
  const items = new Set(column<string>(db, 'SELECT DISTINCT TargetConfigName FROM "Ens.MessageHeader"'))
  const share = (production: Definitions['productions'][number]): number => production.items.filter(item => items.has(item.name)).length
  definitions.productions = definitions.productions.toSorted((a, b) => share(b) - share(a)).slice(0, 1)
  nameBareRule(db, documents, definitions, notes)
  for (const defined of [...definitions.productions, ...definitions.rules, ...definitions.transforms, ...definitions.processes]) {
    if (manifest && Object.hasOwn(manifest.changedAt, defined.name)) defined.changedAt = manifest.changedAt[defined.name]
  }
  const keep = db.prepare('INSERT OR REPLACE INTO export_documents VALUES (?, ?)')
  for (const { text, definitions: own } of documents) {
    const names = KINDS.flatMap(kind => own[kind].map(({ name }) => `${name}.${{ schemas: 'HL7', lookups: 'LUT' }[kind as string] ?? 'cls'}`))
    // An export of many classes is no one class's source.
    if (names.length === 1) keep.run(names[0] ?? '', text)
  }
  return definitions
}

function definedByTable (db: DatabaseSync, table: Staged): Definitions {
  const definitions = noDefinitions()
  if (ofShape([table], DEFAULTS).length > 0) {
    definitions.defaults = all<DefaultSetting>(db, `SELECT ProductionName AS production, ItemName AS item, HostClassName AS className,
      SettingName AS setting, SettingValue AS value FROM ${table.name}`)
  } else if (ofShape([table], LOOKUPS).length > 0) {
    const rows = all<{ TableName: string, KeyName: string, DataValue: string }>(db, `SELECT * FROM ${table.name}`)
    definitions.lookups = [...Map.groupBy(rows, row => row.TableName)]
      .map(([name, entries]) => ({ ref: `lookup:${name}`, name, entries: entries.map(row => [row.KeyName, row.DataValue]) }))
  }
  return definitions
}

function refuseRivals (sources: DefinitionFile[]): void {
  const seen = new Map<string, { file: string, value: unknown }>()
  for (const { file, definitions } of sources) {
    for (const defined of KINDS.flatMap((kind): Defined[] => definitions[kind])) {
      const value = defined.entries ? new Map(defined.entries) : defined
      const earlier = seen.get(defined.ref)
      if (earlier && !isDeepStrictEqual(earlier.value, value)) {
        throw new InputError(`${earlier.file} and ${file} define ${defined.name} differently. Keep only the one that the server runs.`)
      }
      seen.set(defined.ref, { file, value })
    }
  }
}

/** Rule XML without its class has only its file's name. When it is the only such rule, and the records name only one, it is that one. */
function nameBareRule (db: DatabaseSync, documents: DefinitionFile[], definitions: Definitions, notes: string[]): void {
  const settings = definitions.productions.flatMap(production => production.items.flatMap(item => item.settings))
  const wanted = new Set([
    ...settings.filter(setting => setting.name === 'BusinessRuleName').map(setting => setting.value),
    ...column<string>(db, 'SELECT DISTINCT RuleName FROM "Ens_Rule.Log"')
  ].filter(Boolean))
  const bare = documents.filter(({ text }) => /^\s*(?:<\?xml[^>]*>\s*)?<ruleDefinition\b/.test(text))
    .flatMap(({ file, definitions: own }) => own.rules.filter(rule => !wanted.has(rule.name)).map(rule => ({ file, rule })))
  const [[only], [name, ...more]] = [bare, [...wanted].filter(each => !definitions.rules.some(rule => rule.name === each))]
  if (!only || bare.length > 1 || name === undefined || more.length > 0) return
  Object.assign(only.rule, { name, ref: `class:${name}` })
  notes.push(`${only.file} names no class, and was read as ${name}, the only rule that the records name and the folder lacks.`)
}
