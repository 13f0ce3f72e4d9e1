import { readAck, readError } from '../production/model/errors.ts'
import type { Evidence } from '../production/model/evidence.ts'
import { identityOf } from '../production/model/identity.ts'
import type { Body, Header, IoRow, Receipt, Ref } from '../production/model/records.ts'
import { findItem, hostType } from '../production/model/settings.ts'
import { answerOf, isTrouble, type Answer, type Logged } from './answer.ts'
import { memoised } from './memo.ts'
import { triedAgain } from './reply-settings.ts'
import { bodyOf, isResend, logsOf, requestInHand, responseTo, sessionOf } from './session.ts'

/** One request to an operation, and what came of it. */
export interface Hop {
  item: string
  header: Header
  body: Body | undefined
  /** The id of the message as it went out. */
  id: string | null
  logs: Logged[]
  response: Header | undefined
  /** Every try on record, in order. A repeated error is logged once, so this does not count tries. */
  tries: Answer[]
  /** How the last try ended. Undefined when that left no record, as a plain accept leaves none. */
  answer: Answer | undefined
  receipt: Receipt | undefined
}

export const hopsOf = memoised((evidence: Evidence): Hop[] => {
  const hops = sessionOf(evidence).requests.filter(header => toOperation(evidence, header)).map(header => hopOf(evidence, header))
  const batched = new Set([...Map.groupBy(hops, hop => hop.item)].filter(([, own]) => messagesIn(own).length > 1).map(([item]) => item))
  const ownReceipt = ({ item, id }: Hop) => evidence.receipts.rows.findLast(receipt => receipt.target === item && receipt.id === id)
  return hops.map(hop => batched.has(hop.item) ? { ...hop, receipt: ownReceipt(hop) } : hop)
})

/** One operation's hops, by the message that they carry. A session may split into several, and a receipt speaks for only one. */
export function messagesIn (hops: Hop[]): Hop[][] {
  const messages = Map.groupBy(hops, hop => hop.id)
  return new Set(hops.filter(hop => !isResend(hop.header)).map(hop => hop.id)).size > 1 ? [...messages.values()] : [hops]
}

export const hopsTo = (evidence: Evidence, item: string): Hop[] => hopsOf(evidence).filter(hop => hop.item === item)

export const receiptOf = ({ receipts }: Evidence, target: string): Receipt | undefined =>
  receipts.rows.findLast(receipt => receipt.target === target)

/** What a target's destination says of the one message that these hops carried or, with none, that was meant for it. */
export const receiptOfMessage = (evidence: Evidence, target: string, [hop]: Hop[]): Receipt | undefined =>
  hop ? hop.receipt : receiptOf(evidence, target)

export const receiptsOf = (evidence: Evidence, target: string): Array<Receipt | undefined> =>
  messagesIn(hopsTo(evidence, target)).map(hops => receiptOfMessage(evidence, target, hops))

/** The records of a hop that a finding about it may cite. */
export const recordsOfHop = (hop: Hop): Ref[] =>
  [hop.header.ref, ...hop.tries.map(answer => answer.ref), ...(hop.response ? [hop.response.ref] : [])]

function toOperation ({ definitions }: Evidence, header: Header): boolean {
  if (header.targetType !== 'unknown') return header.targetType === 'operation'
  const item = findItem(definitions, header.target)
  return item !== undefined && hostType(item) === 'operation'
}

function hopOf (evidence: Evidence, header: Header): Hop {
  const body = bodyOf(evidence, header)
  const id = body ? identityOf(body, evidence.intent.messageKinds).id : null
  const logs = logsOf(evidence, header)
  const response = responseTo(evidence, header)
  const logged = logs.filter(isTrouble).map(row => answerOf(row.error, id, row)).filter(({ error }) => error.ack ?? error.codes.length > 0)
  const stored = [...archived(evidence, header, id), ...(response ? responded(evidence, response, id) : [])]
  const tries = [...logged, ...stored].toSorted((a, b) => a.time.localeCompare(b.time))
  // A wrapper such as "gave up" may follow the row that says why.
  const last = tries.findLast(answer => answer.kind !== 'other') ?? tries.at(-1)
  const gaveUp = logged.some(({ error }) => error.codes.includes('ErrFailureTimeout'))
  // A resubmitted header keeps the log rows of the try that suspended it.
  const resubmitted = header.description.startsWith('Resubmitted')
  const superseded = header.status === 'completed' && last !== undefined && last.ref !== response?.ref && last.kind !== 'accepted' &&
    (resubmitted || exchangedSince(evidence, header, last) ||
      (!gaveUp && triedAgain(evidence, header, last, logs.find(row => row.ref === last.ref))))
  const item = header.target
  return { item, header, body, id, logs, response, tries, answer: superseded ? undefined : last, receipt: receiptOf(evidence, item) }
}

function responded (evidence: Evidence, response: Header, id: string | null): Answer[] {
  const record = { ref: response.ref, time: response.created }
  if (response.isError) return [answerOf(readError(response.errorText), id, record)]
  return replied(bodyOf(evidence, response), id, record)
}

function exchangesOf (evidence: Evidence, header: Header): IoRow[] {
  const { requests } = sessionOf(evidence)
  return evidence.session.io.rows
    .filter(row => !row.inbound && requestInHand(requests, { ...row, messageId: row.requestId, time: row.received }) === header)
}

/** A later try without error leaves a row in the archive, even when its reply cannot be read as an answer. */
function exchangedSince (evidence: Evidence, header: Header, failure: Answer): boolean {
  const rows = exchangesOf(evidence, header)
  const last = rows.at(-1)
  return rows.length > 1 && last?.errorText === '' && last.ref !== failure.ref && last.received >= failure.time && !failure.error.ack
}

function archived (evidence: Evidence, header: Header, id: string | null): Answer[] {
  return exchangesOf(evidence, header).flatMap(row => {
    const record = { ref: row.ref, time: row.responded ?? row.received }
    const replies = evidence.session.bodies.rows
      .filter(body => (body.ref === row.output || body.ref === row.input) && body !== bodyOf(evidence, header))
    const answers = replies.flatMap(body => replied(body, id, record)).filter(answer => answer.error.ack?.code ?? row.errorText === '')
    return answers.length > 0 || row.errorText === '' ? answers : [answerOf(readError(row.errorText), id, record)]
  })
}

/** A stored reply. One of the site's own class accepts the message only if it holds the message's id and no failing status. */
function replied (body: Body | undefined, id: string | null, record: { ref: Ref, time: string }): Answer[] {
  if (body === undefined) return []
  const blank = readError('')
  if (body.kind !== 'fields') {
    const ack = readAck(body.text)
    return ack && !(body.cut && ack.code === null) ? [answerOf({ ...blank, ack, reply: body.text }, id, record)] : []
  }
  const status = Object.entries(body.fields).find(([name, value]) => /^(http)?status(code)?$/i.test(name) && /^[1-5]\d\d$/.test(value))
  if (status === undefined) return []
  const values = Object.values(body.fields)
  const answer = answerOf({ ...blank, httpStatus: Number(status[1]), reply: values.join(' ') }, id, record)
  if (answer.kind !== 'accepted') return [answer]
  return [{ ...answer, namesMessage: id !== null && values.some(value => value === id || value.includes(`"${id}"`)) }]
}
