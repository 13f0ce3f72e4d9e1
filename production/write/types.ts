import type { HeaderStatus } from '../model/records.ts'

/** One write to a production, with the state that it assumes. */
export type Write = RuleWrite | LookupWrite | ModuleWrite

/** `was` and `source` are whole class texts. */
export interface RuleWrite { kind: 'rule', rule: string, revision: string, was: string, source: string }

/** A table has no revision of its own, so this one is a digest of all its entries. */
export interface LookupWrite { kind: 'lookup', table: string, revision: string, entries: EntryWrite[] }

/** Null is "no such entry". */
export interface EntryWrite { key: string, before: string | null, after: string | null }

/** What Atelier cannot do by itself, and the IPM module does under an idempotency key. */
export type ModuleWrite = SettingWrite | ItemWrite | ProductionWrite | MessageWrite | CredentialWrite

/** `was` and `to` are the item's own value, and null when it has none. `revision` covers the production's class and the system defaults. */
export interface SettingWrite {
  kind: 'setting', item: string, target: 'Host' | 'Adapter', setting: string, was: string | null, to: string | null, revision: string
}

export interface ItemWrite { kind: 'item', action: 'enable' | 'disable' | 'restart', item: string, revision: string }

export interface ProductionWrite { kind: 'production', action: 'start' | 'stop' | 'update' | 'recover', state: string, revision: string }

/** `was` and `username` are user names; null is "no such credential". `password` is added only as the write is sent. */
export interface CredentialWrite {
  kind: 'credential', action: 'set' | 'delete', id: string, was: string | null, username: string | null, password?: string
}

export interface MessageWrite {
  kind: 'message'
  action: 'resend' | 'resubmit' | 'suspend' | 'abort' | 'discard'
  headerId: number
  sessionId: number
  /** The status that the header must still have, and when it last changed. */
  status: HeaderStatus
  processed: string | null
  target: string
  /** How many requests its session has made to the target. With the header and the target, it is the idempotency key. */
  attempt: number
  /** Applied to a copy of the whole body, made on the server. */
  patch: Array<{ field: string, before: string, after: string }>
}

/** `refused` means that nothing was changed. `unknown` means that something may have been. */
export type WriteResult =
  | { kind: 'done', headerId?: number }
  | { kind: 'refused' | 'unknown', code: string, message: string }
