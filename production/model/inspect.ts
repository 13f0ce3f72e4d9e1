import type { Definitions, LookupTable, SchemaDefinition } from './definitions/types.ts'
import { docTypeOf } from './hl7/doc-type.ts'
import { field } from './hl7/message.ts'
import { categoryNamed } from './hl7/category.ts'
import { structureOf } from './hl7/structure.ts'
import { validate } from './hl7/validation.ts'
import { problem, type Problem } from './inspection/problem.ts'
import { inspectProduction } from './inspection/production.ts'
import { inspectRule } from './inspection/rule.ts'
import { quote } from './sensitive.ts'

const NO_SCHEMAS: SchemaDefinition[] = []

/** What is wrong with the `own` definitions, judged beside `all` that are at hand, which include them. */
export function inspectDefinitions (own: Definitions, all: Definitions): Problem[] {
  const problems = [
    ...own.productions.flatMap(production => inspectProduction(production, { ...all, productions: [production] })),
    ...own.rules.flatMap(rule => inspectRule(rule, all)),
    ...own.lookups.flatMap(inspectLookup),
    ...own.schemas.flatMap(schema => inspectSchema(schema, all.schemas))
  ]
  return [...new Map(problems.map(each => [`${each.where}\n${each.message}`, each])).values()]
}

/** Whether an HL7 message fits the version that it declares. Its service may well read it under another. */
export function inspectMessage (text: string, where: string): Problem[] {
  const version = field(text, 'MSH:12.1')
  const validity = validate({ kind: 'hl7', text, docType: docTypeOf(text, version, NO_SCHEMAS) }, 'dm-z', NO_SCHEMAS)
  if ('ok' in validity) return []
  return ['code' in validity
    ? problem('schema_mismatch', where, `Under its own version, ${quote(version)}, validation would refuse it: ${validity.code}: ${validity.text}`)
    : problem('not_evaluated', where, `Its structure was not checked: ${validity.unknown}.`)]
}

function inspectLookup ({ name, entries }: LookupTable): Problem[] {
  return [...Map.groupBy(entries, ([key]) => key)].flatMap(([key, rows]) => [
    ...new Set(rows.map(([, value]) => value)).size > 1 ? [problem('duplicate', name, `The key ${quote(key)} has different values.`)] : [],
    ...key !== key.trim() ? [problem('spaces_in_key', name, `The key ${quote(key)} starts or ends with a space, and keys match exactly.`)] : []
  ])
}

function inspectSchema ({ name, base, structures }: SchemaDefinition, schemas: SchemaDefinition[]): Problem[] {
  if (base !== '' && !categoryNamed(base, schemas)) return [problem('not_given', name, `Its base, ${base}, is not at hand.`)]
  return Object.keys(structures).flatMap(structure => {
    const found = structureOf(`${name}:${structure}`, schemas)
    return 'unknown' in found ? [problem('bad_structure', `${name}:${structure}`, `It cannot be used: ${found.unknown}.`)] : []
  })
}
