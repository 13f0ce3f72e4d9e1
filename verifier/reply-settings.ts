import type { Evidence } from '../production/model/evidence.ts'
import type { Header } from '../production/model/records.ts'
import { actionFor, completedRulesOut, replyActionsOf } from '../production/model/reply-actions.ts'
import { effectiveSetting } from '../production/model/settings.ts'
import type { Answer, AnswerKind, Logged } from './answer.ts'
import { listed } from './truth.ts'

/** Whether an operation's own settings mean that a Completed message cannot have ended in this way. */
export function completedExcludes (evidence: Evidence, item: string, kind: AnswerKind): boolean {
  const { rejection, silence, wrongId } = rulesOut(evidence, item)
  if (kind === 'other-id') return wrongId
  // Not reading replies hides what the other end says, but not that there is no other end.
  if (kind === 'no-connection' || kind === 'credentials') return rejection || (readsNoReply(evidence, item) && failsOnErrors(evidence, item))
  return ['no-reply', 'connection-lost', 'unframed', 'unreadable'].includes(kind) ? silence : rejection
}

export function meaningOfCompleted (evidence: Evidence, item: string): string {
  const { rejection, silence, wrongId } = rulesOut(evidence, item)
  const outcomes = [['a refusal', rejection], ['a missing reply', silence], ['an ACK for another message', wrongId]] as const
  const excluded = outcomes.filter(([, out]) => out).map(([words]) => words)
  if (readsNoReply(evidence, item)) return 'It reads no replies (GetReply is off), so Completed says only that the write raised no error.'
  if (!rejection && !silence) return 'Its reply settings, as far as they are known, do not let Completed rule out a refusal or a missing reply.'
  const hl7 = replyActionsOf(evidence.definitions, item).hl7
  const open = outcomes.filter(([, out]) => !out).map(([words]) => words)
  return `Under its reply settings, Completed rules out ${listed(hl7 ? excluded : excluded.slice(0, 2))}${open.length > 0 ? `, but not ${listed(open)}` : ''}.`
}

export const readsNoReply = ({ definitions }: Evidence, item: string): boolean =>
  ['0', 'false'].includes(effectiveSetting(definitions, item, 'GetReply')?.value.trim() ?? '')

/**
 * Whether a Completed message was tried again after this logged failure, so that an unlogged success may have followed it.
 * An HL7 operation logs the action that it chose. Otherwise a warning means that the failure was let pass.
 */
export function triedAgain ({ definitions }: Evidence, header: Header, failure: Answer, row: Logged | undefined): boolean {
  if (failure.error.action !== null) return failure.error.action.includes('R')
  if (row === undefined) return (header.processed ?? '') > failure.time && Date.parse(header.processed ?? '') - Date.parse(failure.time) >= RETRY_MS_MIN
  const action = actionFor(replyActionsOf(definitions, header.target), failure.error.ack ? { kind: 'ack', code: failure.error.ack.code } : { kind: 'error', text: row.text })
  if (action.outcome !== 'complete' || action.retries) return row.type !== 'warning' || !failure.error.ack
  return row.type === 'error' && Date.parse(header.processed ?? '') - Date.parse(row.time) >= RETRY_MS_MIN
}

/** A message that is completed sooner than this after a failure was completed on that failure. */
const RETRY_MS_MIN = 500

/** Today's settings say nothing of a message that passed before the production last changed. */
function rulesOut ({ definitions, session }: Evidence, item: string): ReturnType<typeof completedRulesOut> {
  const passed = session.headers.rows.findLast(header => header.target === item)?.processed ?? ''
  if (definitions.productions.some(({ changedAt }) => (changedAt ?? '') > passed)) return { rejection: false, silence: false, wrongId: false }
  const known = completedRulesOut(definitions, item)
  // An HTTP response answers its own request.
  return { ...known, wrongId: known.wrongId || (known.silence && !replyActionsOf(definitions, item).hl7) }
}

function failsOnErrors ({ definitions }: Evidence, item: string): boolean {
  const actions = replyActionsOf(definitions, item)
  return actions.certain && actionFor(actions, { kind: 'error', text: '' }).outcome !== 'complete'
}
