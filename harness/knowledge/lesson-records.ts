import type { Evidence } from '../../production/model/evidence.ts'
import type { HeaderStatus } from '../../production/model/records.ts'
import { findItem, hostType } from '../../production/model/settings.ts'
import type { CauseId } from '../../verifier/types.ts'
import { describeProposal } from '../agent/options.ts'
import type { Run } from '../runs/run.ts'
import { codesIn } from './error-codes.ts'
import type { Subject } from './lessons.ts'
import type { Topic } from './topics.ts'

const POINTS_MAX = 20

const STATUS_WORDS: Record<HeaderStatus, string> = {
  created: 'it has not been queued yet',
  queued: 'it waits',
  delivered: 'the item has it in hand',
  discarded: 'it was taken out unprocessed',
  suspended: 'it waits for a person',
  deferred: 'its response will come later',
  aborted: 'it was taken out unprocessed',
  error: 'the item gave up, which does not show that nothing arrived',
  completed: 'the item finished with it, which does not show that it arrived'
}

const BY_TOPIC: Record<Topic, (run: Run, evidence: () => Evidence) => string[]> = {
  delivery: ({ delivery, deliveries }) => [
    `Its delivery is ${delivery}.`, ...deliveries.map(({ target, level, why, evidence }) => `${target}: ${level}. ${why}${cited(evidence)}`)
  ],
  production: (run, evidence) => {
    const { session, definitions } = evidence()
    const items = [...new Set(session.headers.rows.flatMap(header => [header.source, header.target]))]
      .flatMap(name => findItem(definitions, name) ?? [])
    return [
      `The production is ${run.origin.production}, in the namespace ${run.origin.namespace}.`,
      ...items.map(item => `${item.name}: ${hostType(item)}, of class ${item.className}, ${item.enabled ? 'enabled' : 'disabled'}.${cited([item.ref])}`)
    ]
  },
  session: (_run, evidence) => evidence().session.headers.rows.map(({ ref, id, sessionId, type, source, target }) =>
    `Header ${id} is a ${type} from ${source} to ${target}${id === sessionId ? ', and gives the session its number' : ''}.${cited([ref])}`),
  status: (_run, evidence) => evidence().session.headers.rows.filter(header => header.type === 'request').map(({ ref, target, status }) =>
    `At ${target} it is ${status}: ${STATUS_WORDS[status]}.${cited([ref])}`),
  replay: ({ runId, verdict, finding }) => verdict === 'verified' && finding && 'to' in finding.proposal
    ? [`The candidate: ${describeProposal(finding.proposal)}.`, `"isaiah replay ${runId}" tries it on recorded messages.`]
    : ['It verified no change to a rule or setting, so it has no candidate to replay.'],
  recovery: ({ advice, delivery }) => advice
    ? [advice.happened, `Next: ${advice.next}`, `Resend (${advice.resend.safe}): ${advice.resend.why}`]
    : [`It verified no cause, so it cannot say that a resend is safe. Its delivery is ${delivery}.`]
}

/** What one run's own records show of a lesson's subject. */
export function pointsFromRun (subject: Subject, run: Run, evidence: () => Evidence): string[] {
  if (run.evidenceHash === null) return ['It has not read the records.']
  const points = subject.kind === 'topic'
    ? BY_TOPIC[subject.name](run, evidence)
    : subject.kind === 'cause' ? aboutCause(subject.name, run) : aboutCode(subject.name, evidence())
  if (points.length === 0) return ['Its records show nothing of this.']
  return points.length > POINTS_MAX ? [...points.slice(0, POINTS_MAX), `${points.length - POINTS_MAX} more are not shown.`] : points
}

function aboutCause (cause: CauseId, { verdict, finding, advice, checks, alsoHolds, open, ruledOut }: Run): string[] {
  if (verdict === 'verified' && finding?.cause === cause && advice) {
    return [`It verified this cause. ${advice.happened}`, ...checks.filter(check => check.evidence.length > 0).map(check => check.claim + cited(check.evidence))]
  }
  const also = alsoHolds.find(each => each.finding.cause === cause)
  if (also) return [`Its records prove this cause. ${also.advice?.happened ?? ''}`.trim()]
  const needs = open.filter(each => each.cause === cause).flatMap(each => each.needs)
  if (needs.length > 0) return ['Its records can neither prove nor refute this cause.', ...needs]
  return ruledOut.includes(cause) ? ['Its records rule this cause out.'] : []
}

const aboutCode = (code: string, { session }: Evidence): string[] => session.logs.rows
  .filter(row => codesIn(row.text).some(each => each.code === code))
  .map(row => `${row.item} logged ${code} at ${row.time}.${cited([row.ref])}`)

const cited = (refs: string[]): string => refs.length > 0 ? ` [${refs.slice(0, 4).join(', ')}]` : ''
