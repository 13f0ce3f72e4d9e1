import { describeProposal } from '../../harness/agent/options.ts'
import type { Run } from '../../harness/runs/run.ts'
import { CAUSES } from '../../verifier/causes.ts'
import { RESEND_WORDS } from '../../verifier/resend.ts'
import type { Advice, Check, Finding } from '../../verifier/types.ts'
import { learnedLines } from './skill-lines.ts'
import { hopLines, traceHeadline } from './trace-lines.ts'

const MARKS: Record<Check['outcome'], string> = { holds: 'holds  ', fails: 'FAILS  ', unknown: 'unknown' }

/** A run for the terminal: the answer and the next step first, then what they rest on. */
export function runLines (run: Run): string[] {
  const recording = run.model?.recording
  const sections = [
    recording ? [`RECORDED MODE: no model ran. A recording of ${recording.model} answered, and the verifier ran live.`] : [],
    [headline(run), ...run.about ? [`Message:   ${run.about}`] : [], ...run.halt ? [run.halt.message] : []],
    run.trace ? hopLines(run.trace) : [],
    run.advice && run.finding ? adviceLines(run.advice, run.finding) : [],
    run.deployed ? [`Deployed:  ${run.deployed.summary}`] : [],
    run.evidenceHash ? [`Delivery:  ${run.delivery}`, ...run.deliveries.map(({ target, level, why }) => `  ${target}: ${level}. ${why}`)] : [],
    titled('What the verifier checked', run.checks.flatMap(checkLines)),
    titled('What the agent claimed', run.claims.flatMap(checkLines)),
    titled('Earlier attempts', run.attempts.filter(({ finding }) => JSON.stringify(finding) !== JSON.stringify(run.finding))
      .map(({ finding, outcome }) => `  ${named(finding)}: ${outcome}`)),
    titled(run.verdict === 'verified' ? 'Also proved' : 'The checks, run separately, prove',
      run.alsoHolds.map(({ finding, advice }) => `  ${named(finding)}. ${advice?.happened ?? ''} ${advice?.next ?? ''}`)),
    ...run.verdict === 'verified' ? [] : unsettled(run),
    learnedLines(run),
    [footer(run)]
  ]
  return sections.filter(lines => lines.length > 0).flatMap((lines, index) => index === 0 ? lines : ['', ...lines])
}

function headline ({ status, verdict, finding, trace }: Run): string {
  if (status !== 'finished') return `The run ${status === 'running' ? 'is still going' : status === 'failed' ? 'failed' : 'was cancelled'}.`
  if (trace) return traceHeadline(verdict, trace)
  if (verdict === 'verified' && finding) return `VERIFIED: ${CAUSES[finding.cause].title} (${finding.cause})`
  if (verdict === 'rejected' && finding) return `REJECTED: the records contradict the finding ${finding.cause}.`
  return `INCONCLUSIVE: ${finding ? `the records neither prove nor refute ${finding.cause}` : 'no cause was proved'}.`
}

function adviceLines ({ happened, next, resend }: Advice, { proposal }: Finding): string[] {
  return [
    happened, '', `Next:      ${next}`,
    ...'to' in proposal ? [`Proposal:  ${describeProposal(proposal)}.`] : [],
    `Resend:    ${RESEND_WORDS[resend.safe]} ${resend.why}`
  ]
}

function unsettled ({ open, ruledOut, missing }: Run): string[][] {
  return [
    titled('What would settle it', open.map(each => `  ${named(each)}: ${each.needs.join(' ')}`)),
    titled('Ruled out', ruledOut.length > 0 ? [`  ${ruledOut.join(', ')}`] : []),
    titled('Tables that the folder lacks, and the SQL that exports them', missing.flatMap(({ table, sql }) => [`  ${table}`, `    ${sql}`]))
  ]
}

function footer ({ runId, connection, origin, scope, investigator, model, usage }: Run): string {
  const by = model
    ? `the agent (${model.name}${model.masked ? ', shown masked text' : ''}; ${usage.modelRequests} requests, ${usage.promptTokens + usage.completionTokens} tokens)`
    : `${investigator} (no model)`
  const where = `${connection}${origin.kind === 'sandbox' ? ' (the sandbox, a stand-in for IRIS)' : ''}`
  return `${runId}: ${scope.sessionId === null ? 'no session' : `session ${scope.sessionId}`} of ${where}, investigated by ${by}.`
}

function checkLines ({ outcome, claim, detail, evidence }: Check): string[] {
  const refs = evidence.length > 0 ? ` [${evidence.slice(0, 4).join(', ')}]` : ''
  return [`  ${MARKS[outcome]} ${claim}${refs}`, ...detail && outcome !== 'holds' ? [`          ${detail}`] : []]
}

const named = ({ cause, subject }: Pick<Finding, 'cause' | 'subject'>): string =>
  `${cause}${Object.keys(subject).length > 0 ? ` (${Object.values(subject).join(', ')})` : ''}`

const titled = (title: string, lines: string[]): string[] => lines.length > 0 ? [title, ...lines] : []
