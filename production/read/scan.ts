import type { MessageKind, Window } from '../model/evidence.ts'
import { identityOf, valueOf } from '../model/identity.ts'
import { bodyRef, isUnfinished, type Body, type Gap, type Header } from '../model/records.ts'
import { bodiesOf } from './bodies.ts'
import type { Source } from './source.ts'

export interface Hit { value: string, field: string, header: Header }

interface ScanOptions { kinds: MessageKind[], window: Window, field: string | undefined, messagesMax: number }

const PAGE_ROWS = 500
const FIRST_HEADERS = 500
/** Up to this many values, a plain search of the text spares the parsing of nearly every body. */
const FEW_VALUES = 20
/** The engine's own requests carry no message. */
const ENGINE_CLASS = /^Ens\.(Alert|Alarm|Schedule|Request$)/
const WORD_CHARACTER = /[\p{L}\p{N}_-]/u

/** Reads the bodies of the window's requests, newest first, and keeps none of them. With a gap, some were not read whole. */
export async function scanBodies (source: Source, values: string[], options: ScanOptions): Promise<{ hits: Hit[], gap: Gap | undefined }> {
  const wanted = new Set(values)
  const hits: Hit[] = []
  let gap: Gap | undefined
  let applies = options.field === undefined
  let read = 0
  let beforeId: number | undefined
  for (;;) {
    const page = await source.headers({ window: options.window, requestsOnly: true, newestFirst: true, beforeId, limit: PAGE_ROWS })
    const messages = page.rows.filter(header => !ENGINE_CLASS.test(header.bodyClass))
    const carriers = Map.groupBy(messages, header => bodyRef(header.bodyClass, header.bodyId))
    const bodies = await bodiesOf(source, messages)
    gap ??= bodies.gap
    for (const body of bodies.rows) {
      applies ||= valueOf(body, options.field ?? '') !== undefined
      if (body.cut && options.field?.startsWith('MSH') !== true) gap ??= 'unavailable'
      for (const found of valuesIn(body, wanted, options)) {
        hits.push(...(carriers.get(body.ref) ?? []).map(header => ({ ...found, header })))
      }
    }
    read += bodies.rows.length || page.rows.length
    beforeId = page.rows.at(-1)?.id
    if (page.gap !== 'cut' || read >= options.messagesMax) return { hits, gap: page.gap ?? gap ?? (applies || read === 0 ? undefined : 'unavailable') }
  }
}

function valuesIn (body: Body, wanted: Set<string>, { kinds, field }: ScanOptions): Array<{ field: string, value: string }> {
  const among = (pairs: Array<{ field: string, value: string }>) => pairs.filter(pair => wanted.has(pair.value))
  const words = (name: string, text: string) => [...wanted].filter(value => holdsWord(text, value)).map(value => ({ field: name, value }))
  if (body.kind === 'text') return field === undefined ? words('text', body.text) : []
  if (body.kind === 'hl7' && wanted.size <= FEW_VALUES && !wanted.values().some(value => body.text.includes(value) || /[|^~\\&]/.test(value))) return []
  const { id, keys } = identityOf(body, kinds)
  if (field !== undefined) return among([{ field, value: valueOf(body, field) ?? '' }, ...keys.filter(key => key.field === field)])
  const idField = body.kind === 'hl7' ? 'MSH:10' : kinds.find(kind => kind.className === body.className)?.idField
  if (idField !== undefined || body.kind === 'hl7') return among([...keys, { field: idField ?? '', value: id ?? '' }])
  const { OriginalFilename: path = '', Stream: stream = '' } = body.className === 'Ens.StreamContainer' ? body.fields : {}
  return [
    ...among([...Object.entries(body.fields), ['OriginalFilename', path.replace(/^.*[\\/]/, '')] as const].map(([name, value]) => ({ field: name, value }))),
    ...stream === '' ? [] : words('Stream', stream)
  ]
}

function holdsWord (text: string, word: string): boolean {
  for (let at = text.indexOf(word); at !== -1; at = text.indexOf(word, at + 1)) {
    if (!WORD_CHARACTER.test(text.charAt(at - 1) + text.charAt(at + word.length))) return true
  }
  return false
}

/**
 * The time from which every message is still kept: empty when none was ever purged, null when that cannot be told.
 * A purge spares sessions with unfinished or suspended work, so the oldest header alone would promise too much.
 */
export async function keptSince (source: Source): Promise<string | null> {
  const { rows, gap } = await source.headers({ limit: FIRST_HEADERS })
  if (rows.length === 0) return null
  const spared = new Set(rows.filter(header => isUnfinished(header) || header.status === 'suspended').map(header => header.sessionId))
  const position = rows.findIndex(header => header.id === header.sessionId && !spared.has(header.sessionId))
  const last = position === -1 && gap === undefined ? rows.length - 1 : position
  return rows[last]?.id === last + 1 ? '' : rows[position]?.created ?? null
}
