import { createRequire } from 'node:module'
import type { SchemaDefinition, SchemaField } from '../definitions/types.ts'

type Table = Pick<SchemaDefinition, 'messageTypes' | 'structures' | 'segments' | 'dataTypes'>

/** A schema category: a version of the standard, or a site's own over its base. */
export interface Category extends Table {
  name: string
  standard: boolean
  /** Empty for the standard. */
  base: string
}

/** An entry of a category's table, with the category that holds it: names inside the entry are relative to that one. */
export interface Entry<T> { value: T, category: Category }

const STANDARD_VERSIONS = new Set(['2.1', '2.2', '2.3', '2.3.1', '2.4', '2.5', '2.5.1', '2.6', '2.7', '2.7.1'])
const NAME_CHARACTERS_MAX = 30

const standardCategories = new Map<string, Category>()

/** A site's export of a standard category wins over our table of it. */
export function categoryNamed (name: string, schemas: SchemaDefinition[]): Category | undefined {
  const own = schemas.find(schema => schema.name === name)
  if (own) return { ...own, standard: false }
  if (!STANDARD_VERSIONS.has(name)) return undefined
  const category = standardCategories.get(name) ?? { ...loadTable(name), name, standard: true, base: '' }
  standardCategories.set(name, category)
  return category
}

/** Follows a reference such as `PID`, `base:PID` or `2.5:PID` from a category, down through its bases. */
export function entryOf<Kind extends keyof Table> (
  kind: Kind, reference: string, from: Category, schemas: SchemaDefinition[]
): Entry<Table[Kind][string]> | undefined {
  const { categoryName, name } = qualify(reference, from)
  for (const category of lineageOf(categoryName, schemas)) {
    if (Object.hasOwn(category[kind], name)) return { value: category[kind][name] as Table[Kind][string], category }
  }
  return undefined
}

/** A category and then its bases, as far as they are at hand. It ends in one with no `base` only when all of them are. */
export function lineageOf (name: string, schemas: SchemaDefinition[]): Category[] {
  const lineage: Category[] = []
  let category = categoryNamed(name, schemas)
  while (category && !lineage.some(earlier => earlier.name === category?.name)) {
    lineage.push(category)
    category = categoryNamed(category.base, schemas)
  }
  return lineage
}

export function qualify (reference: string, from: Category): { categoryName: string, name: string } {
  const [name = '', prefix = from.name] = reference.split(':').reverse()
  return { categoryName: prefix === 'base' ? from.base : prefix, name }
}

/** IRIS's name for a field or component: its description without spaces, cut to length, then without punctuation. */
export const irisNameOf = ({ name }: SchemaField): string =>
  name.replaceAll(' ', '').slice(0, NAME_CHARACTERS_MAX).replace(/[^\p{L}\p{N}]/gu, '')

function loadTable (version: string): Table {
  try {
    return createRequire(import.meta.url)(`#root/generated/hl7/${version}.json`) as Table
  } catch (cause) {
    throw new Error(`The table of HL7 ${version} cannot be loaded. Run "node scripts/hl7-tables.js" in the checkout, or reinstall.`, { cause })
  }
}
