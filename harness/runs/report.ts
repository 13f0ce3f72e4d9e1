import type { Evidence } from '../../production/model/evidence.ts'
import type { Body, Ref } from '../../production/model/records.ts'
import { quote } from '../../production/model/sensitive.ts'
import { CAUSES } from '../../verifier/causes.ts'
import { RESEND_WORDS } from '../../verifier/resend.ts'
import type { Check, Finding, Proposal } from '../../verifier/types.ts'
import type { Disclosure } from './proof-export.ts'
import type { Block, Report } from './report-formats.ts'
import type { Run } from './run.ts'

const BODY_CHARACTERS_MAX = 20_000
const LOG_CHARACTERS_MAX = 2000

/** The write-up of a run that has already been masked as `disclosure` says. Evidence is null once retention has removed it. */
export function reportOf (run: Run, evidence: Evidence | null, disclosure: Disclosure): Report {
  const verified = run.verdict === 'verified' && run.finding
  const cited = new Set([...run.checks, ...run.claims].flatMap(check => check.evidence).concat(run.finding?.cites ?? []))
  const sections: Array<[string, Block[]]> = [
    ['Summary', [{ facts: summaryOf(run) }]],
    ['What happened', adviceOf(run)],
    ['Delivery', [{ columns: ['Target', 'Intended', 'Level', 'Why'], rows: run.deliveries.map(to => [to.target, to.intended ? 'yes' : 'no', to.level, to.why]) }]],
    ['Checks', [checksOf([...run.checks, ...run.claims])]],
    ['Other causes', otherCausesOf(run)],
    ['Timeline', evidence ? timelineOf(evidence, cited) : [{ paragraph: 'The ledger holds no records for this run.' }]],
    ['Messages', evidence?.session.bodies.rows.flatMap(bodyOf) ?? []]
  ]
  return {
    title: verified ? CAUSES[verified.cause].title : run.trace ? `Trace of session ${run.scope.sessionId}` : 'No cause was verified',
    verdict: run.verdict,
    notice: disclosure.reveal
      ? 'This report holds patient data.'
      : `Patient data is masked${disclosure.unmask.length > 0 ? `, except ${disclosure.unmask.join(', ')}` : ''}. Equal values mask equally.`,
    sections: sections
      .map(([heading, blocks]) => ({ heading, blocks: blocks.filter(block => !('rows' in block) || block.rows.length > 0) }))
      .filter(section => section.blocks.length > 0)
  }
}

function summaryOf (run: Run): Array<[string, string]> {
  const { origin, scope, finding } = run
  const source = { iris: 'IRIS', sandbox: 'the sandbox, a stand-in for IRIS', exports: 'saved exports' }[origin.kind]
  const facts: Array<[string, string | null | undefined]> = [
    ['Question', run.ticket],
    ['Message', [scope.id, scope.sessionId === null ? null : `session ${scope.sessionId}`].filter(Boolean).join(', ')],
    [run.verdict === 'verified' ? 'Cause' : 'Cause (not verified)', finding && causeOf(finding)],
    ['Proposal', run.verdict === 'verified' && finding ? proposalOf(finding.proposal) : null],
    ['Delivery', run.delivery],
    ['Production', `${[origin.production, origin.namespace].filter(Boolean).join(' in ')}, read from ${source}`],
    ['Investigator', run.model ? `${run.investigator}, with the model ${run.model.name}` : run.investigator],
    ['Run', `${run.runId}, ${run.status}, started by ${run.startedBy} at ${run.startedAt}`],
    ['Ended early', run.halt?.message]
  ]
  return facts.filter((fact): fact is [string, string] => Boolean(fact[1]))
}

function causeOf ({ cause, subject }: Pick<Finding, 'cause' | 'subject'>): string {
  const parts = Object.entries(subject).map(([part, name]) => `${part} ${name}`)
  return parts.length > 0 ? `${cause} (${parts.join(', ')})` : cause
}

function proposalOf (proposal: Proposal): string {
  if (proposal.kind === 'edit-rule') return `In ${proposal.rule}, change ${quote(proposal.from)} to ${quote(proposal.to)}.`
  if (proposal.kind === 'change-setting') return `Set ${proposal.setting} of ${proposal.item} to ${quote(proposal.to)}.`
  return proposal.kind === 'review' ? 'A person should review it.' : 'Nothing needs changing.'
}

function adviceOf ({ advice }: Run): Block[] {
  if (!advice) return [{ paragraph: 'The records do not prove a cause. Do not resend on the strength of this report.' }]
  return [{ paragraph: advice.happened }, { facts: [['Next step', advice.next], ['Resend', `${RESEND_WORDS[advice.resend.safe]} ${advice.resend.why}`]] }]
}

const checksOf = (checks: Check[]): Block => ({
  columns: ['Outcome', 'Claim', 'Records'],
  rows: checks.map(check => [check.outcome, [check.claim, check.detail].filter(Boolean).join(' '), check.evidence.join(', ')])
})

function otherCausesOf ({ alsoHolds, open, ruledOut }: Run): Block[] {
  const rows = [
    ...alsoHolds.map(({ finding, advice }) => ['also holds', causeOf(finding), advice?.happened ?? '']),
    ...open.map(cause => ['open', causeOf(cause), cause.needs.join(' ')])
  ]
  return [{ columns: ['State', 'Cause', 'Detail'], rows }, ...ruledOut.length > 0 ? [{ paragraph: `Ruled out: ${ruledOut.join(', ')}.` }] : []]
}

/** The session's own rows, and those of other sessions that a check rests on. */
function timelineOf ({ session, related, nearby }: Evidence, cited: Set<Ref>): Block[] {
  const withCited = <Row extends { ref: Ref }>(own: Row[], others: Row[]): Row[] =>
    [...new Map([...own, ...others.filter(row => cited.has(row.ref))].map(row => [row.ref, row])).values()]
  const rows = [
    ...withCited(session.headers.rows, [...related.headers.rows, ...nearby.headers.rows]).map(header =>
      [header.created, header.ref, `${header.source} → ${header.target}`, `${header.type}, ${header.status} ${header.errorText}`]),
    ...session.ruleLogs.rows.map(row => [row.time, row.ref, row.item, `${row.ruleName} ${row.reason} ${row.returnValue} ${row.errorText}`]),
    ...withCited(session.logs.rows, [...related.logs.rows, ...nearby.logs.rows]).map(row => [row.time, row.ref, row.item, `${row.type}: ${row.text}`])
  ].map(row => row.map(cell => shortened(cell.trim(), LOG_CHARACTERS_MAX))).sort(([a = ''], [b = '']) => a.localeCompare(b))
  const gaps = Object.entries(session).flatMap(([records, { gap }]) => gap ? [`${records} (${gap})`] : [])
  return [{ columns: ['Time (UTC)', 'Record', 'Where', 'What'], rows }, ...gaps.length > 0 ? [{ paragraph: `Not whole: ${gaps.join(', ')}.` }] : []]
}

function bodyOf (body: Body): Block[] {
  const text = body.kind === 'fields' ? Object.entries(body.fields).map(([name, value]) => `${name}: ${value}`).join('\n') : body.text
  return [{ paragraph: body.cut ? `${body.ref}, of which only the start was read` : body.ref }, { code: shortened(text, BODY_CHARACTERS_MAX) }]
}

const shortened = (text: string, charactersMax: number): string =>
  text.length > charactersMax ? `${text.slice(0, charactersMax)}… (${text.length - charactersMax} more characters)` : text
