import type { Gap, Read } from '../model/records.ts'

/** Leaves the key out when there is no gap, so that a read is the same after a trip through JSON. */
export const readOf = <T>(rows: T[], gap: Gap | undefined): Read<T> => gap === undefined ? { rows } : { rows, gap }

/** Each record once, in order of id. A gap in any part is a gap in the whole. */
export function merged<T extends { ref: string, id: number | string }> (...reads: Array<Read<T>>): Read<T> {
  const rows = [...new Map(reads.flatMap(read => read.rows).map(row => [row.ref, row])).values()]
  return readOf(rows.sort((a, b) => Number(a.id) - Number(b.id) || a.ref.localeCompare(b.ref)), reads.find(read => read.gap)?.gap)
}

export const inParts = <T>(values: T[], size: number): T[][] =>
  Array.from({ length: Math.ceil(values.length / size) }, (_, index) => values.slice(index * size, (index + 1) * size))

const PARALLEL_MAX = 4

/** A long list must not flood the server, nor leave its last parts waiting out their timeout in our own queue. */
export async function fewAtOnce<T, R> (values: T[], work: (value: T) => Promise<R>): Promise<R[]> {
  const results: R[] = []
  for (const part of inParts(values, PARALLEL_MAX)) results.push(...await Promise.all(part.map(work)))
  return results
}
