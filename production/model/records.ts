/** What a production recorded, as plain JSON. Every time is UTC in `Date#toISOString` form, so times compare as text. */

/** Why a read may lack rows that once existed or exist elsewhere. */
export type Gap = 'not-kept' | 'purged' | 'cut' | 'denied' | 'unavailable'

/** No rows and no gap means that there is nothing. With a gap, absence proves nothing. */
export interface Read<T> { rows: T[], gap?: Gap }

/**
 * A stable name for one record: `header:12`, `log:40`, `rulelog:7`, `io:3`, `body:CLASS:ID`, `class:NAME`, `item:NAME`,
 * `lookup:TABLE`, `schema:CATEGORY`, `reading:N`, `receipt:TARGET:ID`, `search`, `intent`.
 */
export type Ref = string

/** In IRIS's order: the stored number is the position plus one. */
export const HEADER_STATUSES = [
  'created', 'queued', 'delivered', 'discarded', 'suspended', 'deferred', 'aborted', 'error', 'completed'
] as const
export const HEADER_TYPES = ['request', 'response', 'terminate'] as const
export const LOG_TYPES = ['assert', 'error', 'warning', 'info', 'trace', 'alert'] as const
/** In IRIS's order: the stored number is the position. */
export const HOST_TYPES = ['unknown', 'service', 'process', 'operation'] as const

export type HeaderStatus = typeof HEADER_STATUSES[number]
export type LogType = typeof LOG_TYPES[number]
export type HostType = typeof HOST_TYPES[number]

export const HL7_CLASS = 'EnsLib.HL7.Message'

export interface Header {
  ref: Ref
  id: number
  sessionId: number
  type: typeof HEADER_TYPES[number]
  /** Overwritten in place. Completed describes a hand-off inside the engine, never delivery. */
  status: HeaderStatus
  source: string
  target: string
  sourceType: HostType
  targetType: HostType
  created: string
  /** The last change of status. */
  processed: string | null
  /** Set on an error response, not on the request that failed. */
  isError: boolean
  errorText: string
  correspondingId: number | null
  /** Empty when nobody awaits a reply. */
  returnQueue: string
  bodyClass: string
  bodyId: string
  /** `Resent <id>` here is the only link from a resend to its original. */
  description: string
}

export interface LogRow {
  ref: Ref
  id: number
  type: LogType
  time: string
  item: string
  sessionId: number | null
  /** The header in hand, or else merely the newest header of the namespace. Trust it only when the session agrees. */
  messageId: number | null
  job: string
  sourceClass: string
  sourceMethod: string
  text: string
}

export interface RuleLogRow {
  ref: Ref
  id: number
  sessionId: number
  time: string
  ruleName: string
  ruleSet: string
  reason: string
  returnValue: string
  isError: boolean
  errorText: string
  item: string
  headerId: number | null
}

/** A row of the I/O archive. The bodies that it names are read with the session's other bodies. */
export interface IoRow {
  ref: Ref
  id: number
  item: string
  sessionId: number | null
  inbound: boolean
  requestId: number | null
  received: string
  responded: string | null
  errorText: string
  input: Ref | null
  output: Ref | null
}

/** What a message says. `text` of an HL7 message ends its segments in CR. */
export type Content =
  | { kind: 'hl7', docType: string, text: string }
  | { kind: 'fields', fields: Record<string, string> }
  | { kind: 'text', text: string }

export type Body = Content & {
  ref: Ref
  className: string
  id: string
  /** Only the start was read. A cut body never proves two messages equal and never seeds an edit. */
  cut: boolean
}

export interface JobState { job: string, status: string, activeMessage: number | null, retry: number }

export interface HostState {
  item: string
  type: HostType
  /** IRIS's own word: `OK`, `Retry`, `Error`, `Disabled` and others. */
  status: string
  adapterState: string
  lastActivity: string | null
  /** Messages finished since the production started. */
  completed: number
  queued: number
  /** The first header ids in its queue, head first. Empty when the queue was not listed. */
  queueHead: number[]
  jobs: JobState[]
}

/** The production's live state at one moment. */
export interface Reading {
  ref: Ref
  time: string
  production: 'running' | 'stopped' | 'suspended' | 'troubled' | 'backup' | 'unknown'
  hosts: HostState[]
}

/** What a destination's own records say about one id. */
export interface Receipt {
  ref: Ref
  /** The operation that sends to this destination. */
  target: string
  id: string
  /** `absent` is an answer; a probe that could not ask gives `unknown`. */
  status: 'held' | 'rejected' | 'absent' | 'unknown'
  /** How many copies it holds, where the destination can say. */
  copies: number | null
  time: string | null
  via: 'http' | 'fhir' | 'sql' | 'file' | 'table' | 'person'
  /** Whose word it is, when `via` is `person`. */
  by?: string
  /** The destination's remark, or why it could not be asked. */
  text: string
}

export const bodyRef = (className: string, id: string): Ref => `body:${className}:${id}`

export const isUnfinished = (header: Header): boolean => ['created', 'queued', 'delivered', 'deferred'].includes(header.status)
