import type { HeaderStatus } from '../model/records.ts'

/** One write to a production, with the state that it assumes. The server refuses it when that state has gone. */
export type Write = RuleWrite | LookupWrite | ModuleWrite

/** `was` and `source` are whole class texts. */
export interface RuleWrite { kind: 'rule', rule: string, revision: string, was: string, source: string }

/** Null is "no such entry". */
export interface LookupWrite { kind: 'lookup', table: string, entries: Array<{ key: string, before: string | null, after: string | null }> }

/** What Atelier cannot do by itself, and the IPM module does under an idempotency key. */
export type ModuleWrite = SettingWrite | ItemWrite | ProductionWrite | MessageWrite

/** `was` and `to` are the item's own value, and null when it has none. `revision` is that of the production's class. */
export interface SettingWrite {
  kind: 'setting', item: string, target: 'Host' | 'Adapter', setting: string, was: string | null, to: string | null, revision: string
}

export interface ItemWrite { kind: 'item', action: 'enable' | 'disable' | 'restart', item: string, revision: string }

export interface ProductionWrite { kind: 'production', action: 'start' | 'stop' | 'update' | 'recover', state: string, revision: string }

export interface MessageWrite {
  kind: 'message'
  action: 'resend' | 'resubmit' | 'suspend' | 'abort' | 'discard'
  headerId: number
  sessionId: number
  /** The status that the header must still have, and when it last changed. */
  status: HeaderStatus
  processed: string | null
  target: string
  /** How many times it had been sent again before. With the header and the target, it is the idempotency key. */
  attempt: number
  /** Applied to a copy of the whole body, made on the server. */
  patch: Array<{ field: string, before: string, after: string }>
}

/** `refused` means that nothing was changed. `unknown` means that something may have been. */
export type WriteResult =
  | { kind: 'done', headerId?: number }
  | { kind: 'refused' | 'unknown', code: string, message: string }
