import type { Evidence } from '../../../production/model/evidence.ts'
import { quote } from '../../../production/model/sensitive.ts'
import { CAUSES } from '../../../verifier/causes.ts'
import { nearbyLogsOf, sessionOf } from '../../../verifier/session.ts'
import type { Advice } from '../../../verifier/types.ts'
import { describeProposal } from '../../agent/options.ts'
import type { Trial } from '../../plans/plan.ts'
import { nextStep } from '../../runs/conclusion.ts'
import type { Sought } from '../../runs/find.ts'
import type { Run } from '../../runs/run.ts'
import type { Incident, IncidentDetail } from '../../triage/incident.ts'

const ROWS_MAX = 10

const RESEND: Record<Advice['resend']['safe'], string> = {
  yes: 'A resend is safe.',
  no: 'Do not resend.',
  'plan-first': 'Do not resend by hand: a plan has more to check.',
  'after-fix': 'Do not resend until the cause is fixed.',
  'ask-destination': 'Do not resend before asking the destination.'
}

export function verdictLines (run: Run): string[] {
  const { about, status, finding, advice, deliveries } = run
  if (status !== 'finished') return [`The investigation has not finished (${status}), so nothing is known.`]
  const delivered = deliveries.map(({ target, why }) => `Delivery to ${target}: ${why}`)
  const subject = about ? [`Message: ${about}.`] : []
  if (!finding || !advice) return [...subject, 'No cause was proved. Whether a resend is safe is not known.', ...delivered, `Next: ${nextStep(run)}`]
  return [
    ...subject,
    `Verified cause: ${CAUSES[finding.cause].title}. ${advice.happened}`,
    ...delivered,
    `Next: ${advice.next}`,
    ...'to' in finding.proposal ? [`Proposal: ${describeProposal(finding.proposal)}.`] : [],
    `${RESEND[advice.resend.safe]} ${advice.resend.why}`
  ]
}

/** Only what failed on record can be counted, and only in the time that the run read. */
export function othersLines (evidence: Evidence): string[] {
  const { nearby: { window, headers, logs }, scope } = evidence
  const items = new Set(sessionOf(evidence).requests.flatMap(header => [header.source, header.target]))
  const failures = [
    ...headers.rows.filter(row => ['error', 'suspended', 'aborted', 'discarded'].includes(row.status) && items.has(row.target))
      .map(row => ({ sessionId: row.sessionId, line: `${row.status} at ${row.target}, ${row.created}` })),
    ...nearbyLogsOf(evidence).filter(row => row.type === 'error' && items.has(row.item))
      .map(row => ({ sessionId: row.sessionId, line: `error logged by ${row.item}, ${row.time}` }))
  ].filter(each => each.sessionId !== null && each.sessionId !== scope.sessionId)
  const sessions = [...Map.groupBy(failures, each => each.sessionId)]
  const gap = headers.gap ?? logs.gap
  return [
    `Other messages that failed at the same items from ${window.from} to ${window.to}: ${gap ? 'at least ' : ''}${sessions.length}.`,
    ...sessions.slice(0, ROWS_MAX).map(([sessionId, [first]]) => `Session ${sessionId}: ${first?.line}`),
    ...gap ? [`Records are missing (${gap}).`] : [],
    ...sessions.length > 0 ? ['It is not proved that they share this cause.'] : [],
    'That count leaves out any message that went astray without an error.'
  ]
}

export function groupLines ({ count, messages }: IncidentDetail): string[] {
  return [
    `This incident holds ${count} messages that failed in the same way${count > messages.length ? `. The first ${messages.length}` : ''}:`,
    ...messages.map(({ key, sessionId, state }) => `${key === null ? `Session ${sessionId}` : quote(key)}: ${state}`)
  ]
}

export function replayLines ({ total, changed, uncertain }: Trial): string[] {
  const doubt = uncertain > 0 ? ` For ${uncertain} more it cannot be told.` : ''
  return [`The corrected rule would have routed ${changed} of the last ${total} messages differently, counting this one if it is among them.${doubt}`]
}

export function incidentLine ({ openedAt, item, cause, count, status, key, review }: Incident): string {
  const note = review?.note ? ` The reviewer wrote: ${quote(review.note)}` : ''
  return `${openedAt} ${item}: ${cause ?? 'cause not proved'}, ${count === 1 && key !== null ? quote(key) : `${count} messages`}, ${status}.${note}`
}

type Listed = Pick<Run, 'runId' | 'verdict' | 'connection' | 'scope' | 'startedAt'> & { cause: string | null }

export function earlierLines (run: Run, earlier: Listed[], searchedMax: number): string[] {
  const cause = run.finding?.cause
  const same = earlier.filter(each =>
    each.verdict === 'verified' && each.cause === cause && each.connection === run.connection && each.scope.sessionId !== run.scope.sessionId)
  const messages = [...new Map(same.map(each => [each.scope.sessionId ?? each.runId, each])).values()]
  return [
    `Earlier investigations of other messages with the same cause: ${messages.length}.`,
    ...messages.slice(0, ROWS_MAX).map(each => `${each.startedAt}: ${each.runId}`),
    earlier.length === searchedMax ? `Only the last ${searchedMax} investigations were searched.` : 'A failure that nobody investigated is not counted.'
  ]
}

export function soughtLines ({ value, outcome, matches, more }: Sought): string[] {
  return [
    `${quote(value)}: ${outcome}${more || matches.length > ROWS_MAX ? ', and there are more than these' : ''}.`,
    ...matches.slice(0, ROWS_MAX).map(({ sessionId, received, source, sent }) => `Session ${sessionId}, received by ${source} at ${received}. ` +
      sent.map(({ target, status, ack }) => `To ${target}: ${status}${ack ? `, acknowledged ${quote(ack)}` : ''}.`).join(' ')),
    ...matches.length > 0 ? ['A status alone does not show delivery.'] : []
  ]
}
