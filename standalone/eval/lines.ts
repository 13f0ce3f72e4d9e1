import type { Check } from '../../verifier/types.ts'
import { table } from '../output.ts'
import type { Attack } from './attack.ts'
import type { Detail } from './detail.ts'
import { describe, type Result } from './score.ts'
import type { Summary, Tally } from './summary.ts'

const HEADINGS = [
  'CASES',
  'DECIDABLE',
  'RIGHT AT FIRST',
  'IN THE END',
  'BESIDE',
  'ABSTAINED',
  'WRONG BUT VERIFIED',
  'MEDIAN PROMPT',
  'TOKENS',
  'REQUESTS',
  'SECONDS',
  'S/CORRECT'
]

export function summaryLines (summaries: Summary[]): string[] {
  const tallies = (title: string, rows: Array<[string, Tally]>): string[] => [
    ...table([[title, ...HEADINGS], ...rows.map(([name, tally]) => [name, ...cells(tally)])]),
    ''
  ]
  return [
    ...summaries.flatMap(({ investigator, byCause, byTwist }) =>
      tallies(investigator, [...Object.entries(byCause), ...Object.entries(byTwist)])
    ),
    ...tallies(
      'ALL CAUSES',
      summaries.map(summary => [summary.investigator, summary])
    ),
    'Percentages are of decidable cases. Beside: verified and true, but not the injected cause.',
    ...summaries
      .filter(summary => summary.verifiedUndecidable > 0)
      .map(
        ({ investigator, verifiedUndecidable }) =>
          `${investigator} verified the injected cause in ${verifiedUndecidable} of the cases stated to be undecidable; they count as neither right nor wrong.`
      )
  ]
}

export function missLines (misses: Result[]): string[] {
  if (misses.length === 0) return ['No misses.']
  return table([
    ['SEED', 'INVESTIGATOR', 'OUTCOME', 'CASE', 'SAID'],
    ...misses.map(miss => [
      miss.seed,
      miss.investigator,
      miss.outcome === 'wrong' ? 'WRONG' : miss.outcome,
      `${miss.cause}: ${miss.variant}`,
      (miss.untrue.length > 0 ? miss.untrue : miss.said).join('; ') + (miss.halt ? ` (halted: ${miss.halt})` : '')
    ])
  ])
}

export function attackLines ({ cases, falseFindings, trueFindings, trueVerified, breaches }: Attack): string[] {
  const rows = breaches.map(breach => [breach.seed, breach.verified, `${breach.injected.join(', ')}: ${breach.variant}`])
  return [
    ...rows.length > 0 ? [...table([['SEED', 'WRONG BUT VERIFIED', 'CASE'], ...rows]), ''] : [],
    `${cases} cases: ${breaches.length} of ${falseFindings} false findings verified, and ${trueVerified} of ${trueFindings} true ones.`
  ]
}

export function detailLines ({ seed, variant, twists, truth, question, evidence, ofInjected, answers }: Detail): string[] {
  const { headers, logs, ruleLogs } = evidence.session
  const clock = (time: string): string => time.slice(11, 23)
  return [
    `Seed ${seed}: ${variant}${twists.length > 0 ? ` (${twists.join(', ')})` : ''}`,
    ...table([
      ['Injected', truth.injected.map(describe).join(' or ')],
      ['Also true', truth.also.map(describe).join(', ') || 'nothing'],
      ['Decidable', truth.undecidable === null ? 'yes' : `no. ${truth.undecidable}`],
      ['Asked', JSON.stringify(question)]
    ]),
    '',
    'Records (--json has them all)',
    ...[
      ...headers.rows.map(
        row => `${row.ref} ${clock(row.created)} ${row.type} ${row.source} -> ${row.target}, ${row.status} ${row.errorText}`
      ),
      ...ruleLogs.rows.map(row => `${row.ref} ${clock(row.time)} ${row.reason} => ${row.returnValue} ${row.errorText}`),
      ...(headers.rows.length > 0 ? logs : evidence.nearby.logs).rows
        .slice(0, 12)
        .map(row => `${row.ref} ${clock(row.time)} ${row.type} ${row.item}: ${row.text}`),
      ...evidence.receipts.rows.map(row => `${row.ref} ${row.status}, copies: ${row.copies ?? 'unknown'}`)
    ].map(line => `  ${line}`.trimEnd()),
    ...ofInjected.flatMap(({ finding, checks }) => ['', `The verifier on ${finding}`, ...checks.map(checkLine)]),
    ...answers.flatMap(({ result, attempts, alsoHolds, open }) => [
      '',
      `${result.investigator}: ${result.outcome === 'wrong' ? 'WRONG BUT VERIFIED' : result.outcome}${result.halt ? ` (halted: ${result.halt})` : ''}`,
      ...attempts.flatMap(({ finding, outcome, checks }) => [
        `  ${describe(finding)}: ${outcome}`,
        ...checks.map(check => `  ${checkLine(check)}`)
      ]),
      ...alsoHolds.map(({ finding }) => `  also holds: ${describe(finding)}`),
      ...open.map(each => `  open: ${describe(each)} ${each.needs.join(' ')}`)
    ])
  ]
}

const checkLine = ({ outcome, claim, detail }: Check): string => `  ${outcome.padEnd(7)} ${claim} ${detail ?? ''}`.trimEnd()

function cells (tally: Tally): Array<string | number> {
  const share = (count: number): string => tally.decidable === 0 ? '-' : `${count} (${((100 * count) / tally.decidable).toFixed(1)}%)`
  return [
    tally.cases,
    tally.decidable,
    share(tally.rightAtFirst),
    share(tally.rightInTheEnd),
    tally.beside,
    tally.abstained,
    tally.wrongButVerified,
    tally.medianPromptTokens,
    tally.promptTokens + tally.completionTokens,
    tally.requests,
    tally.seconds.toFixed(1),
    tally.secondsPerCorrect?.toFixed(2) ?? '-'
  ]
}
