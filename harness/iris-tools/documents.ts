import { RE2JS } from 're2js'
import { z } from 'zod'
import { isObject } from '../../production/model/plain.ts'
import { quote } from '../../production/model/sensitive.ts'
import type { Atelier, AtelierResponse } from '../../production/read/atelier.ts'
import { text } from '../../production/read/cells.ts'
import type { Document } from '../../production/read/source.ts'
import { Refusal } from '../refusal.ts'
import type { ToolContext } from './tool.ts'

export interface Listed { name: string, revision: string, upToDate: boolean }

/** Other documents, such as lookup tables, may hold patient data that nothing would mask. */
export const CODE_DOCUMENT = /\.(cls|mac|int|inc|hl7)$/i

export const documentName = z.string().regex(/^[%\p{L}\p{N}][\p{L}\p{N}_. -]{0,250}$/u, 'expected a name such as Site.Rule.Orders.cls')
  .refine(name => CODE_DOCUMENT.test(name), 'end it in .cls, .mac, .int, .inc or .HL7. Lookup tables are read with iris_lookup_manage')
export const glob = z.string().regex(/^[%\p{L}\p{N}_. *?-]{1,220}$/u, 'expected a name or a pattern such as Site.*.cls')
export const category = z.enum(['CLS', 'MAC', 'INT', 'INC', 'ALL'])

export async function readDocument ({ source }: ToolContext, name: string): Promise<Document> {
  const document = await (await source()).document(name)
  if (!document) throw new Refusal('not_found', `There is no document ${name}, or the account may not read it.`)
  return document
}

export const classText = async (context: ToolContext, className: string): Promise<string> =>
  (await readDocument(context, `${className}.cls`)).text

/** A pattern fits a name with or without its extension. */
export async function listDocuments (atelier: Atelier, pattern = '*', type: z.output<typeof category> = 'ALL'): Promise<Listed[]> {
  // IRIS splices the filter into SQL, so it is given only the longest run of plain name characters.
  const [filter] = pattern.replace(CODE_DOCUMENT, '').match(/[A-Za-z\d.]+/g)?.sort((a, b) => b.length - a.length) ?? []
  const path = type === 'ALL' ? '*/*' : type === 'CLS' ? 'CLS/*' : `RTN/${type.toLowerCase()}`
  const result = resultOf(await atelier.request('GET', `docnames/${path}`, { query: { generated: 0, ...filter && { filter } } }))
  const fits = matcher(pattern)
  return objectsIn(isObject(result) ? result.content : undefined)
    .map(row => ({ name: text(row.name), revision: text(row.ts), upToDate: Boolean(row.upd) }))
    .filter(({ name }) => CODE_DOCUMENT.test(name) && (fits(name) || fits(name.replace(CODE_DOCUMENT, ''))))
}

/** `*` and `?`, ignoring case, in time linear in the name. */
export function matcher (pattern: string): (name: string) => boolean {
  const source = pattern.split(/([*?])/).map(part => part === '*' ? '.*' : part === '?' ? '.' : RE2JS.quote(part)).join('')
  const compiled = RE2JS.compile(source, RE2JS.CASE_INSENSITIVE)
  return name => compiled.matches(name)
}

/** A failure mostly comes under HTTP 200, and must not pass for an empty result. */
export function resultOf ({ failure, result }: AtelierResponse): unknown {
  if (failure !== '') throw new Refusal('server_refused', `IRIS said ${quote(failure, 1000)}`)
  return result
}

export const objectsIn = (list: unknown): Array<Record<string, unknown>> => Array.isArray(list) ? list.filter(isObject) : []

export const firstOf = <T>(rows: T[], limit: number): { total: number, cut: boolean, results: T[] } =>
  ({ total: rows.length, cut: rows.length > limit, results: rows.slice(0, limit) })
