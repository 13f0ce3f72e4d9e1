import type { SchemaDefinition } from '../definitions/types.ts'
import { entryOf, lineageOf, qualify } from './category.ts'
import { field, messageTypeOf } from './message.ts'

/**
 * The DocType that a service with this `MessageSchemaCategory` gives a message, such as `2.5:ADT_A01`; empty when it gives none.
 * Under a category that is not at hand the structure is the message's own word for it, and whatever depends on it is unknown.
 */
export function docTypeOf (text: string, categorySetting: string, schemas: SchemaDefinition[]): string {
  const type = messageTypeOf(text)
  const chosen = categoryFor(type, categorySetting)
  if (chosen === '' || chosen.includes(':')) return chosen
  const lineage = lineageOf(chosen, schemas)
  const [category] = lineage
  const declared = field(text, 'MSH:9.3')
  const entry = category && (entryOf('messageTypes', type, category, schemas) ?? entryOf('messageTypes', field(text, 'MSH:9.1'), category, schemas))
  if (entry) {
    const { categoryName, name } = qualify(entry.value, entry.category)
    return `${categoryName}:${name}`
  }
  const structure = category && entryOf('structures', declared, category, schemas)
  if (structure) return `${structure.category.name}:${declared}`
  return lineage.at(-1)?.base === '' ? '' : `${chosen}:${declared || type}`
}

/** The setting is a default category, with overrides by type: `2.3.1, ADT_*=2.5, ORM_O01=2.4:RDE_O11`. The most exact wins. */
function categoryFor (type: string, setting: string): string {
  let best = { category: '', exactness: -1 }
  for (const entry of setting.split(',')) {
    const [category = '', pattern = '*'] = entry.split('=').map(part => part.trim()).reverse()
    const prefix = pattern.endsWith('*') ? pattern.slice(0, -1) : null
    const exactness = prefix === null ? (pattern === type ? Infinity : -1) : (type.startsWith(prefix) ? prefix.length : -1)
    if (category !== '' && exactness > best.exactness) best = { category, exactness }
  }
  return best.category
}
