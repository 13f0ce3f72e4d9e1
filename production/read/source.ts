import type { Definitions } from '../model/definitions/types.ts'
import type { Evidence, Origin, Window } from '../model/evidence.ts'
import type { Body, Header, HeaderStatus, IoRow, LogRow, LogType, Read, Reading, Receipt, RuleLogRow } from '../model/records.ts'

/** Every filter here is served by an index of IRIS's own. A read that reaches `limit` with rows left has the gap `cut`. */
export interface Page { afterId?: number, beforeId?: number, window?: Window, limit: number, newestFirst?: boolean }

export interface HeaderQuery extends Page {
  ids?: number[]
  sessionIds?: number[]
  statuses?: HeaderStatus[]
  sources?: string[]
  targets?: string[]
  bodyClass?: string
  bodyIds?: string[]
  /** Leaves out responses. It has no index of its own, so give it with a window or another filter. */
  requestsOnly?: boolean
}

export type RequestHeader = Pick<Header, 'ref' | 'id' | 'sessionId' | 'source' | 'created' | 'bodyClass' | 'bodyId'>

export type RequestQuery = Page & Pick<HeaderQuery, 'targets'>

/** The log has no index by session: `sessionIds` needs a window. */
export interface LogQuery extends Page { sessionIds?: number[], items?: string[], types?: LogType[] }

export interface RuleLogQuery extends Page { sessionIds?: number[], ruleName?: string, items?: string[] }

/** One row of the HL7 search table. `value` is the value that was asked for. */
export interface IndexEntry { value: string, field: string, bodyId: string }

/** Inbound messages of one class, near a header, in which one of these fields is (HL7: the text contains) one of these values. */
export interface MentionQuery { className: string, fields: string[], values: string[], nearId: number, reach: number, limit: number }

/** `before` and `after` are the times of the nearest headers that were out of reach; null when there is none. */
export interface Mentions extends Read<Header> { before: string | null, after: string | null }

/** A class's source as the server or the export holds it. */
export interface Document { name: string, text: string, revision: string }

/** The records of one production, read-only: live IRIS, the sandbox or a folder of exports. */
export interface Source {
  origin (): Promise<Origin>
  /** The server's present time; for exports, the time of the newest record. */
  now (): Promise<string>
  headers (query: HeaderQuery): Promise<Read<Header>>
  /** Requests only, with the few columns that replay needs: it reads millions of them. */
  requests (query: RequestQuery): Promise<Read<RequestHeader>>
  logs (query: LogQuery): Promise<Read<LogRow>>
  ruleLogs (query: RuleLogQuery): Promise<Read<RuleLogRow>>
  io (sessionId: number, window: Window): Promise<Read<IoRow>>
  /** A body that a header names and that is gone gives the gap `purged`. */
  bodies (className: string, ids: string[]): Promise<Read<Body>>
  /** Whole values in the HL7 search table, ignoring case, newest first. Past `limit` entries for one value the gap is `cut`. */
  indexed (values: string[], options: { fields?: string[], limit: number }): Promise<Read<IndexEntry>>
  mentions (query: MentionQuery): Promise<Mentions>
  /**
   * The production, and the rules, transformations, processes, lookups and schemas that these items (default: all) name.
   * Lookup tables that `conditions` name are read too.
   */
  definitions (items?: string[], conditions?: string[]): Promise<Definitions>
  document (name: string): Promise<Document | null>
  /** Live state. Queues and jobs are listed for these items only. Exports give every snapshot that they hold. */
  readings (items: string[]): Promise<Read<Reading>>
  oldest (): Promise<Evidence['oldest']>
  close (): Promise<void>
}

/**
 * Asks destinations about an id. A target with no probe gives no row. `sent` is when the message may have reached them: a saved table
 * that lacks the id says `absent` only if it spans that time.
 */
export type Receipts = (targets: string[], id: string, signal?: AbortSignal, sent?: Window) => Promise<Read<Receipt>>
