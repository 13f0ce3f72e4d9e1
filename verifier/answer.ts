import { readError, type Ack, type ErrorText } from '../production/model/errors.ts'
import type { LogRow, Ref } from '../production/model/records.ts'
import type { Truth } from '../production/model/rules/types.ts'
import { isMasked, quote } from '../production/model/sensitive.ts'
import { memoised } from './memo.ts'
import { same } from './truth.ts'

/** What came of one try at sending, by its codes alone. */
export type AnswerKind =
  | 'accepted' | 'refused' | 'other-id' | 'unreadable' | 'unframed' | 'credentials' | 'busy' | 'server-error'
  | 'no-connection' | 'no-reply' | 'connection-lost' | 'exception' | 'exhausted' | 'other'

export interface Answer {
  kind: AnswerKind
  /** The log row, archive row or response that holds it. */
  ref: Ref
  time: string
  error: ErrorText
  /** Whether it names the message that was sent. An HTTP error needs no name: it answers its own request. */
  namesMessage: Truth
}

export interface Logged extends LogRow { error: ErrorText }

export const withError = memoised((row: LogRow): Logged => ({ ...row, error: readError(row.text) }))

export const isTrouble = (row: LogRow): boolean => row.type === 'error' || row.type === 'warning'

const KINDS_BY_CODE: Array<[AnswerKind, string[]]> = [
  ['credentials', ['ErrNoCredentials', '#6085', '#6156']],
  ['connection-lost', ['ErrOutConnectionLost', '#6097']],
  ['no-connection', ['ErrOutConnectExpired', 'ErrOutConnectFailed', 'ErrFTPConnectFailed', '#6059']],
  ['no-reply', ['ErrTCPTerminatedReadTimeoutExpired', 'ErrTCPReadTimeoutExpired', '#5922']],
  ['unframed', ['ErrEndBlock', 'ErrStartBlock']],
  ['exception', ['ErrException', '#5002', '#7201']]
]
const SYSTEM_LIMITS = ['FILEFULL', 'DISKHARD', 'DSKFUL', 'LICENSE LIMIT EXCEEDED', 'LOCKTABLEFULL', 'STORE']

export function answerOf (error: ErrorText, sentId: string | null, record: { ref: Ref, time: string }): Answer {
  const namesMessage = error.ack ? same(error.ack.answers, sentId) : error.httpStatus !== null
  return { kind: error.ack ? ackKind(error.ack, namesMessage) : kindOf(error), ref: record.ref, time: record.time, error, namesMessage }
}

export function kindOf (error: ErrorText): AnswerKind {
  if (error.httpStatus !== null) return httpKind(error.httpStatus)
  if (error.systemError !== null && SYSTEM_LIMITS.includes(error.systemError)) return 'exhausted'
  if (error.codes.includes('ErrTCPTerminatedReadTimeoutExpired') && error.reply !== '') return 'unframed'
  return KINDS_BY_CODE.find(([, codes]) => codes.some(code => error.codes.includes(code)))?.[0] ?? 'other'
}

function ackKind (ack: Ack, namesMessage: Truth): AnswerKind {
  if (ack.code === null) return 'unreadable'
  // A receiver that could not parse a message refuses it with MSA-2 empty. That names no other message.
  if (namesMessage === false && ack.answers !== '') return 'other-id'
  if (isMasked(ack.code)) return 'other'
  return /^[AC]A$/.test(ack.code) ? 'accepted' : /^[AC][ER]$/.test(ack.code) ? 'refused' : 'unreadable'
}

function httpKind (status: number): AnswerKind {
  if (status >= 200 && status < 300) return 'accepted'
  if ([401, 403, 407].includes(status)) return 'credentials'
  if ([429, 502, 503, 504].includes(status)) return 'busy'
  return status >= 400 && status < 500 && status !== 408 ? 'refused' : 'server-error'
}

/** After such a try the destination may hold the message, although nothing says so. */
export function mayHaveLanded ({ kind, error }: Answer): boolean {
  if (kind === 'busy') return error.httpStatus === 502 || error.httpStatus === 504
  return !['accepted', 'refused', 'credentials', 'no-connection'].includes(kind)
}

/** The answer as a plain fact that completes "The try ended with …". */
export function describeAnswer ({ kind, error }: Answer): string {
  const { ack, httpStatus, systemError, codes } = error
  if (httpStatus !== null) return `HTTP status ${httpStatus}`
  if (ack?.code === null) return 'a reply that has no MSA segment'
  if (ack) {
    const code = /^[AC][AER]$/.test(ack.code) ? ack.code : quote(ack.code)
    return `an ACK with code ${code}${kind === 'other-id' ? ` for another control id, ${quote(ack.answers ?? '')}` : ''}`
  }
  const words: Partial<Record<AnswerKind, string>> = {
    accepted: 'a reply without error',
    credentials: 'a credentials or certificate error',
    'no-connection': 'a failure to connect',
    'no-reply': 'a timeout while waiting for the reply',
    unframed: 'a reply that lacked the expected end mark',
    'connection-lost': 'the loss of the connection',
    exception: 'an exception',
    exhausted: 'a system limit'
  }
  const code = systemError === null ? codes.at(-1) : `<${systemError}>`
  return `${words[kind] ?? 'an error'}${code === undefined ? '' : ` (${code})`}`
}
