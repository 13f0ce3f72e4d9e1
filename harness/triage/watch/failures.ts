import { readError, type ErrorText } from '../../../production/model/errors.ts'
import type { MessageKind } from '../../../production/model/evidence.ts'
import { identityOf, idFieldOf } from '../../../production/model/identity.ts'
import type { Body, Header, LogRow } from '../../../production/model/records.ts'
import { answerOf, describeAnswer, type Answer, type AnswerKind } from '../../../verifier/answer.ts'
import { isResend, requestInHand } from '../../../verifier/session.ts'
import { waitSecondsOf } from '../policy.ts'
import { isCertain, repairsFor, type Repair } from '../repairs.ts'
import type { Policy } from '../settings.ts'
import { gistOf, replyOf, type Sighting } from '../sighting.ts'
import { hasFailed } from './round.ts'

/** One session's records, as far as watching reads them. */
export interface Session { id: number, headers: Header[], requests: Header[], logs: LogRow[], bodyOf (header: Header): Body | undefined }

/** For these the code is the whole story, and a reply's words are noise. */
const TOLD_BY_CODE: AnswerKind[] = ['credentials', 'busy', 'no-connection', 'no-reply', 'connection-lost', 'unframed', 'other-id', 'exhausted']

/** The failures of a session that still stand: neither resent since, nor the mere echo of one further on. */
export function failuresIn (session: Session, kinds: MessageKind[], policy: Policy): Sighting[] {
  const { requests } = session
  return requests.flatMap((header): Sighting[] => {
    const swallowed = header.status === 'completed' && header.targetType === 'operation'
    if (!hasFailed(header) && !swallowed) return []
    const later = requests.filter(other => other.id > header.id)
    const originalId = originalOf(header)
    if (later.some(other => originalOf(other) === originalId)) return []
    if (header.targetType !== 'operation' && later.some(other => other.source === header.target && hasFailed(other))) return []

    const body = session.bodyOf(header)
    const key = body ? identityOf(body, kinds).id : null
    const { answer, text } = lastAnswer(session, header, key)
    if (swallowed && !(answer && isFinalRefusal(answer, header))) return []
    const at = header.processed ?? header.created
    const repairs = answer?.kind === 'refused' && body ? repairsFor(body, replyOf(answer.error), policy) : []
    const fellBack = later.some(other => other.source === header.source && other.target !== header.target && !isResend(other) &&
      other.bodyId === header.bodyId && other.created >= at)
    const what = swallowed ? 'marked a message completed' : header.status === 'suspended' ? 'suspended a message' : 'failed'
    const about = repairs.length > 0 ? `, about ${repairs.map(({ field }) => field).join(' and ')}` : ''
    return [{
      kind: swallowed ? 'rejected-but-completed' : header.status === 'suspended' ? 'suspended' : 'failed',
      item: header.target,
      traits: [header.bodyClass, fellBack, ...answer ? [codesOf(answer), wordsOf(answer, repairs, body, kinds)] : []],
      title: `${header.target} ${what}${answer ? ` after ${describeAnswer(answer)}` : ''}${about}`,
      errorText: text,
      at,
      key,
      keyField: body && idFieldOf(body, kinds),
      message: {
        topic: 'failure',
        originalId,
        headerId: header.id,
        sessionId: session.id,
        resends: requests.filter(other => originalOf(other) === originalId).length - 1,
        waitSeconds: waitSecondsOf(answer?.error.retryAfter ?? null, answer?.time ?? at),
        patch: patchOf(repairs)
      }
    }]
  })
}

/** IRIS describes a resend as `Resent 12`, and a resend of that as `Resent 15,12`. */
export function originalOf ({ id, description }: Header): number {
  return Number(/^Resent ([\d,]*\d)/.exec(description)?.[1]?.split(',').at(-1) ?? id)
}

/** Nothing unless every field has exactly one right value. */
export function patchOf (repairs: Repair[]): Array<{ field: string, before: string, after: string }> {
  return repairs.every(isCertain) ? repairs.map(({ field, before, candidates: [after = ''] }) => ({ field, before, after })) : []
}

function lastAnswer ({ headers, requests, logs }: Session, header: Header, key: string | null): { answer?: Answer, text: string } {
  const responses = headers.filter(other => other.isError && other.correspondingId === header.id && other.type === 'response')
  const said = [
    ...responses.map(({ ref, created, errorText }) => ({ ref, time: created, text: errorText })),
    ...logs.filter(row => requestInHand(requests, row) === header)
  ].map(record => ({ text: record.text, answer: answerOf(readError(record.text), key, record) }))
  // A wrapper such as "gave up" may follow the row that says why.
  return said.findLast(({ answer }) => answer.kind !== 'other') ?? said.at(-1) ?? { text: '' }
}

/** A failure well before completion was followed by another try, whose success leaves no row. */
function isFinalRefusal ({ kind, error, time }: Answer, { processed }: Header): boolean {
  if (kind === 'accepted' || kind === 'other' || kind === 'other-id') return false
  return error.action === null ? Date.parse(processed ?? time) - Date.parse(time) < 500 : !error.action.includes('R')
}

function codesOf ({ kind, error }: Answer): unknown[] {
  const { codes, httpStatus, ack, systemError, transform, target }: ErrorText = error
  return [kind, ack ? ack.code : codes.at(-1) ?? null, httpStatus, systemError, transform, target]
}

/** Dates that are mended in the same way are one fault. Codes are one fault only when they become the same value. */
function wordsOf ({ kind, error }: Answer, repairs: Repair[], body: Body | undefined, kinds: MessageKind[]): unknown {
  if (TOLD_BY_CODE.includes(kind)) return null
  const reply = repairs.reduce((text, { field, before }) => before === '' ? text : text.replaceAll(before, () => `{${field}}`), replyOf(error))
  const mends = repairs.map(({ field, before, kind, candidates }) =>
    [field, kind, kind === 'normalisation' ? candidates : kind === 'unlisted' ? before : null])
  return [gistOf(reply, body, kinds), mends]
}
