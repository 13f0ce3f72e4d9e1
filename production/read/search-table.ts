import { distinct } from '../model/plain.ts'
import type { Read } from '../model/records.ts'
import { count, guardedText, text } from './cells.ts'
import { type Query, readRows } from './database.ts'
import { fewAtOnce, inParts, readOf } from './reads.ts'
import type { IndexEntry, Source } from './source.ts'
import { LIST_MAX, SEARCH_FIELDS, selectIndexed } from './statements.ts'

/** IRIS folds the case of a field's values as it indexes them, unless the field is declared case-sensitive. */
const spellingsOf = (value: string): string[] => [value, value.toLowerCase(), value.toUpperCase()]
const VALUES_MAX = Math.floor(LIST_MAX / 3)

export function searchTableReader (query: Query): Source['indexed'] {
  // IRIS numbers a field once and for all.
  let names = new Map<number, string>()

  async function entries (values: string[], propertyIds: number[], limit: number): Promise<Read<IndexEntry>> {
    const { rows, gap } = await readRows(query, selectIndexed(propertyIds, distinct(values.flatMap(spellingsOf)), limit))
    // One common value must not crowd out the others.
    if (rows.length > limit && values.length > 1) return await inGroups(values, Math.ceil(values.length / 2), propertyIds, limit)
    const asked = Map.groupBy(values, value => value.toLowerCase())
    return readOf(rows.slice(0, limit).flatMap(row => (asked.get(guardedText(row.PropValue).toLowerCase()) ?? [])
      .map(value => ({ value, field: names.get(count(row.PropId)) ?? '', bodyId: text(row.DocId) }))), gap ?? (rows.length > limit ? 'cut' : undefined))
  }

  async function inGroups (values: string[], size: number, propertyIds: number[], limit: number): Promise<Read<IndexEntry>> {
    const reads = await fewAtOnce(inParts(values, size), part => entries(part, propertyIds, limit))
    return readOf(reads.flatMap(read => read.rows), reads.find(read => read.gap)?.gap)
  }

  return async (values, { fields, limit }) => {
    if (names.size === 0 || fields?.some(field => !names.values().some(name => name === field))) {
      const { rows, gap } = await readRows(query, SEARCH_FIELDS)
      if (gap) return { rows: [], gap }
      names = new Map(rows.map(row => [count(row.PropId), guardedText(row.Name)]))
    }
    const propertyIds = [...names].filter(([, name]) => fields?.includes(name) ?? true).map(([id]) => id)
    return propertyIds.length === 0 ? { rows: [], gap: 'not-kept' } : await inGroups(distinct(values), VALUES_MAX, propertyIds, limit)
  }
}
