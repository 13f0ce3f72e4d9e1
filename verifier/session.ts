import type { Evidence } from '../production/model/evidence.ts'
import { identityOf, type Identity } from '../production/model/identity.ts'
import { intendedTargets } from '../production/model/intent.ts'
import { distinct } from '../production/model/plain.ts'
import { bodyRef, isUnfinished, type Body, type Header, type LogRow } from '../production/model/records.ts'
import type { RoutedMessage } from '../production/model/rules/types.ts'
import { withError, type Logged } from './answer.ts'
import { memoised } from './memo.ts'

/** The facts of the session in scope, with no conclusion drawn. `hopsOf` and `routingsOf` build on it. */
export interface Session {
  /** The request that opened the session. Undefined when there is no session or its first header is gone. */
  inbound: Header | undefined
  body: Body | undefined
  identity: Identity | undefined
  /** Every request, in order, but for alerts. */
  requests: Header[]
  /** The rows that the session itself logged. */
  logs: Logged[]
  /** No header of the session can be missing. */
  headersWhole: boolean
  /** No log row of the session can be missing. */
  logsWhole: boolean
  /** `doubts` says why the targets are not certain. No targets means that nobody declared any. */
  intended: { targets: string[], certain: boolean, doubts: string[] }
  /** Intended targets to which no request was made, except by a person's resend. */
  missed: string[]
}

export const sessionOf = memoised((evidence: Evidence): Session => {
  const { session, scope, intent, definitions } = evidence
  const requests = session.headers.rows
    .filter(header => header.sessionId === scope.sessionId && header.type === 'request' && header.target !== 'Ens.Alert')
    .toSorted((a, b) => a.id - b.id)
  const inbound = requests.find(header => header.id === scope.sessionId)
  const body = inbound && bodyOf(evidence, inbound)
  const intended = inbound && body
    ? intendedTargets(intent, routedMessage(evidence, inbound, body), definitions)
    : intendedUnread(evidence, inbound)
  return {
    inbound,
    body,
    identity: body && identityOf(body, intent.messageKinds),
    requests,
    logs: session.logs.rows.filter(row => row.sessionId === scope.sessionId).toSorted((a, b) => a.id - b.id).map(withError),
    headersWhole: session.headers.gap === undefined && (scope.sessionId === null || inbound !== undefined),
    logsWhole: session.logs.gap === undefined,
    intended,
    missed: intended.targets.filter(target => !requests.some(header => header.target === target && !isResend(header)))
  }
})

/** Without the body, only what needs no body is known. */
function intendedUnread ({ intent }: Evidence, inbound: Header | undefined): Session['intended'] {
  if (intent.expected.length > 0 || inbound === undefined) return { targets: distinct(intent.expected), certain: true, doubts: [] }
  const fitting = intent.expectations.filter(({ source, className }) =>
    (source ?? inbound.source) === inbound.source && (className ?? inbound.bodyClass) === inbound.bodyClass)
  const targets = distinct(fitting.filter(({ when }) => when === undefined).map(({ target }) => target))
  const certain = fitting.every(({ target }) => targets.includes(target))
  return { targets, certain, doubts: certain ? [] : ['The body of the inbound message is needed'] }
}

/** The body that a header names, from the session or a related one. */
export function bodyOf (evidence: Evidence, header: Header): Body | undefined {
  return bodiesOf(evidence).get(bodyRef(header.bodyClass, header.bodyId))
}

const bodiesOf = memoised(({ session, related }: Evidence) =>
  new Map([...related.bodies.rows, ...session.bodies.rows].map(body => [body.ref, body])))

export function routedMessage ({ origin }: Evidence, header: Header, body: Body): RoutedMessage {
  const message = { content: body, className: header.bodyClass, source: header.source, cut: body.cut }
  if (origin.utcOffsetMinutes === null) return message
  const local = new Date(Date.parse(header.created) + origin.utcOffsetMinutes * 60_000)
  return { ...message, localTime: local.toISOString().slice(0, 19).replace('T', ' ') }
}

export const isResend = (header: Header): boolean => /^Resent \d/.test(header.description)

/**
 * The one of `requests` that was in hand when an item wrote a row. A row's message id may merely be the newest header of the
 * namespace, so it decides only between requests of the row's own session to the row's own item.
 */
export function requestInHand (requests: Header[], row: Pick<LogRow, 'item' | 'sessionId' | 'messageId' | 'time'>): Header | undefined {
  const own = requests.filter(header => header.target === row.item && header.sessionId === row.sessionId)
  const begun = own.filter(header => header.created <= row.time)
  return own.find(header => header.id === row.messageId) ??
    begun.find(header => isUnfinished(header) || (header.processed ?? '') >= row.time) ?? begun.at(-1) ?? own[0]
}

/** The rows that an item logged while it handled this request. */
export function logsOf (evidence: Evidence, request: Header): Logged[] {
  const { logs, requests } = sessionOf(evidence)
  return logs.filter(row => requestInHand(requests, row) === request)
}

export function responseTo ({ session }: Evidence, request: Header): Header | undefined {
  return session.headers.rows.find(header =>
    header.type === 'response' && (header.correspondingId === request.id || header.id === request.correspondingId))
}

/** The rows of other sessions, and of none, around this one. */
export const nearbyLogsOf = memoised(({ nearby, scope }: Evidence): Logged[] => nearby.logs.rows
  .filter(row => row.sessionId === null || row.sessionId !== scope.sessionId).toSorted((a, b) => a.id - b.id).map(withError))

/** The first requests of the related sessions. */
export const relatedInbound = ({ related, scope }: Evidence): Header[] =>
  related.headers.rows.filter(header => header.id === header.sessionId && header.sessionId !== scope.sessionId)

/** An item finished with a request and, unless it is an operation, passed the message on to everything meant to get it. */
export function wentOn (evidence: Evidence, request: Header): boolean {
  const { requests, missed } = sessionOf(evidence)
  if (request.status !== 'completed') return false
  return request.targetType === 'operation' || (missed.length === 0 && requests.some(header => header.source === request.target))
}
