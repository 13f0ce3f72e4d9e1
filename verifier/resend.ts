import type { Evidence } from '../production/model/evidence.ts'
import { identityOf } from '../production/model/identity.ts'
import { isUnfinished, type Header } from '../production/model/records.ts'
import { receiptsOf } from './hops.ts'
import { bodyOf, isResend, relatedInbound, sessionOf } from './session.ts'
import type { Advice, Subject } from './types.ts'

export const RESEND_WORDS: Record<Advice['resend']['safe'], string> = {
  yes: 'Safe.',
  'plan-first': 'Only through a plan.',
  'after-fix': 'Only after the fix.',
  'ask-destination': 'Ask the destination first.',
  no: 'Do not resend.'
}

/** What makes a resend unsafe whatever the cause: it has arrived, someone has resent it, or a later message has overtaken it. */
export function guarded (resend: Advice['resend'], { item }: Subject, evidence: Evidence): Advice['resend'] {
  if (resend.safe === 'no') return resend
  const { requests, missed, inbound } = sessionOf(evidence)
  const atOperation = requests.some(header => header.target === item && header.targetType === 'operation')
  const targets = atOperation && item !== undefined ? [item] : missed
  const receipts = targets.flatMap(target => receiptsOf(evidence, target))
  if (targets.length > 0 && receipts.every(receipt => receipt?.status === 'held')) {
    return { safe: 'no', why: 'The destination holds it. A resend would make a duplicate.' }
  }
  const resent = requests.find(header => isResend(header) && (header.status === 'completed' || isUnfinished(header)) &&
    (header.targetType !== 'operation' || targets.includes(header.target)))
  if (resent) return { safe: 'no', why: `It has been resent already, as message ${resent.id}.` }
  const later = namesakes(evidence).filter(other => other.id > (inbound?.id ?? 0))
    .flatMap(other => requestsOf(evidence, other)).find(header => targets.includes(header.target) && header.status === 'completed')
  if (later === undefined) {
    if (!evidence.related.headers.gap && !evidence.related.bodies.gap) return resend
    const unread = 'But later messages for the same patient or order could not all be read, and a plan looks further before it resends.'
    return resend.safe === 'yes' ? { safe: 'plan-first', why: `${resend.why} ${unread}` } : resend
  }
  return {
    safe: 'ask-destination',
    why: `${resend.why} But a later message for the same patient or order (${later.id}) has gone through, and this older one could undo it.`
  }
}

/** The inbound messages of other sessions that are about the same patient or order. */
export function namesakes (evidence: Evidence): Header[] {
  const keys = sessionOf(evidence).identity?.keys ?? []
  return relatedInbound(evidence).filter(header => {
    const body = bodyOf(evidence, header)
    const theirs = body ? identityOf(body, evidence.intent.messageKinds).keys : []
    return theirs.some(key => keys.some(({ field, value }) => isPatient(field) === isPatient(key.field) && value === key.value))
  })
}

const isPatient = (field: string): boolean => /^(PID|MRG):/.test(field)

export const requestsOf = ({ related }: Evidence, inbound: Header): Header[] =>
  related.headers.rows.filter(header => header.sessionId === inbound.id && header.type === 'request')
