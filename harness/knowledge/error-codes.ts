import { readError } from '../../production/model/errors.ts'
import type { CauseId } from '../../verifier/types.ts'
import { CODE_TABLE } from './error-table.ts'

export interface ErrorCode {
  /** As IRIS or the protocol writes it: `<Ens>ErrHTTPStatus`, `#6059`, `<UNDEFINED>`, `HTTP 422`, `ACK AR`. */
  code: string
  meaning: string
  next: string
  /** The causes that it can be a sign of. A code alone proves none. */
  causes: CauseId[]
}

const BY_KEY = new Map(CODE_TABLE.map(([code, meaning, next, ...causes]) => [keyOf(code), { code, meaning, next, causes }]))

/** Exactly one code, however it is spelled: `ErrHTTPStatus`, `ERROR #6059:`, `422`, `AR`. Null when it is unknown; never a near match. */
export function lookUpCode (code: string): ErrorCode | null {
  return BY_KEY.get(keyOf(code)) ?? null
}

/** The known codes of a log row or status, the innermost first. A code that a sender or receiver merely quotes is not among them. */
export function codesIn (text: string): ErrorCode[] {
  const alone = lookUpCode(text)
  if (alone) return [alone]
  const { codes, systemError, httpStatus, ack } = readError(text)
  const found = [ack?.code && `ACK ${ack.code}`, httpStatus, systemError, ...codes.toReversed()]
  return [...new Set(found.flatMap(code => code ? lookUpCode(String(code)) ?? [] : []))]
}

export const knownCodes = (): ErrorCode[] => [...BY_KEY.values()]

function keyOf (code: string): string {
  return code.trim().toLowerCase().replace(/^(error|http|ack) +/, '').replace(/^<\w+>(?=err)/, '').replace(/^[<#]|[>:]$/g, '')
}
