import type { Window } from '../../model/evidence.ts'
import type { Receipt } from '../../model/records.ts'
import { quote } from '../../model/sensitive.ts'

export type Answer = Pick<Receipt, 'status' | 'copies' | 'time' | 'text'>

/** Asks one destination. It may throw: a look-up that fails becomes `unknown`. */
export interface Probe { ask (id: string, signal?: AbortSignal, sent?: Window): Promise<Answer>, close? (): Promise<void> }

export const TIMEOUT_SECONDS = 10

const WORDS: Array<[Receipt['status'], RegExp]> = [
  ['held', /^(?:held|received|accepted|acknowledged|delivered|stored|filed|processed|completed?|success(?:ful)?|ok|aa|ca|20[014])$/i],
  ['absent', /^(?:absent|missing|not[ _-]?(?:found|received)|404)$/i],
  ['rejected', /^(?:rejected|refused|failed|error|invalid|nac?k|[ac][er]|4\d\d)$/i]
]

/** What a destination's own word for a record's state means. A word that we do not know is `unknown`. */
export const receiptStatus = (word: string): Receipt['status'] => WORDS.find(([, pattern]) => pattern.test(word.trim()))?.[0] ?? 'unknown'

/** The text is a sentence of ours. */
export const unknown = (text: string): Answer => ({ status: 'unknown', copies: null, time: null, text })

export const ABSENT: Answer = { status: 'absent', copies: 0, time: null, text: '' }

/** A time without a zone is left out: the receipt stands without it. */
export function zonedTime (value: unknown): string | null {
  const ms = typeof value === 'string' && /\d:\d\d.*(Z|[+-]\d\d(:?\d\d)?)$/.test(value) ? Date.parse(value) : NaN
  return Number.isNaN(ms) ? null : new Date(ms).toISOString()
}

/** One answer from the destination's records of one id. */
export function together (records: Answer[]): Answer {
  const held = records.filter(record => record.status === 'held')
  if (held[0]) return { ...held[0], copies: held.length }
  const unclear = records.find(record => record.status === 'unknown')
  if (unclear) return unknown(`Its record, ${quote(unclear.text)}, says neither received nor rejected.`)
  const rejected = records.find(record => record.status === 'rejected')
  return rejected ? { ...rejected, copies: 0 } : ABSENT
}
