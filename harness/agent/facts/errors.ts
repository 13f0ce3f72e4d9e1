import type { ErrorText } from '../../../production/model/errors.ts'
import { kindOf } from '../../../verifier/answer.ts'

const HTTP_WORDS: Record<number, string> = {
  400: 'bad request',
  401: 'unauthorized',
  403: 'forbidden',
  404: 'not found',
  409: 'conflict',
  422: 'invalid content',
  429: 'too many requests',
  500: 'server error',
  502: 'bad gateway',
  503: 'unavailable',
  504: 'gateway timeout'
}

const CODE_WORDS: Array<[RegExp, string]> = [
  [/^ErrMap/, 'a segment that does not fit the schema'],
  [/^ErrBusinessDispatchNameNotRegistered$/, 'a target name that is not registered'],
  [/^ErrConfigDisabled$/, 'a disabled item'],
  [/^#5005$/, 'a file that could not be read']
]

const KIND_WORDS: Partial<Record<ReturnType<typeof kindOf>, string>> = {
  credentials: 'a credentials or certificate error',
  'no-connection': 'a failure to connect',
  'no-reply': 'a timeout with no reply after the message was written',
  unframed: 'a reply without the framing end block',
  'connection-lost': 'a connection lost after the message was written, with no reply',
  exception: 'an exception in code',
  exhausted: 'a system limit: disk, memory or licence full'
}

/** An error by its codes, in the same words whatever language the server logs in. No foreign text is repeated. */
export function errorInWords (error: ErrorText): string {
  if (error.httpStatus !== null) return `HTTP ${error.httpStatus} ${HTTP_WORDS[error.httpStatus] ?? ''}`.trim()
  const byCode = CODE_WORDS.find(([pattern]) => error.codes.some(code => pattern.test(code)))?.[1]
  return KIND_WORDS[kindOf(error)] ?? byCode ?? `an error${error.codes.length > 0 ? ` with code ${error.codes.at(-1)}` : ''}`
}

export const isFromSending = (error: ErrorText): boolean =>
  Boolean(error.ack) || !['exception', 'exhausted', 'other'].includes(kindOf(error))
