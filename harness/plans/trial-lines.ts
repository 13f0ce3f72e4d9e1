import { replayLines } from '../../production/model/replay-lines.ts'
import type { HistoryReport } from '../../production/read/replay.ts'
import { listed } from '../../verifier/truth.ts'
import type { Trial, TriedMessage } from './plan.ts'

const GAPS = {
  cut: 'Other messages were not replayed: they are past the limit, or not in the export.',
  purged: 'Older messages of that time have been purged.',
  'not-kept': 'Some messages are not kept.',
  denied: 'Some messages may not be read.',
  unavailable: 'Some messages could not be read.'
}

/** A trial in words, for the terminal and for an exported plan. */
export function trialLines ({ message, trace, routers }: Trial): string[] {
  return [
    ...message ? [messageLine(message)] : [],
    ...trace
      ? [`A copy sent through the candidate, as session ${trace.sessionId}, went to ${listed(trace.targets)} (${trace.delivery}).`]
      : [],
    ...routers.length === 0 ? ['No router runs it or leads to it, so there is no history to replay. Its effect is not known.'] : [],
    ...routers.flatMap((report, index) => [...index > 0 || message ? [''] : [], ...historyLines(report)])
  ]
}

function messageLine ({ ref, router, was, would, certain, intended, reachesIntended }: TriedMessage): string {
  if (!certain) return `Where ${router} would send the run's message (${ref}) cannot be evaluated.`
  const verdict = reachesIntended === null ? '' : reachesIntended ? ', as intended' : `, and NOT to ${listed(intended)} as intended`
  return `With the change, ${router} sends the run's message (${ref}) to ${listed(would)}${verdict}. Without it: ${listed(was)}.`
}

function historyLines (report: HistoryReport): string[] {
  const { router, covered, gap, agreement: { sampled, agreed, disagreed, superseded, uncertain, unlogged, examples } } = report
  if (!covered) return [`${router} has no recorded messages${gap ? ' that can be read' : ''}, so replay shows nothing.`]
  const rest = Object.entries({
    'in disagreement': disagreed, 'routed by an older rule': superseded, 'not evaluated': uncertain, 'not logged': unlogged
  })
  return [
    `${router}, ${covered.from} to ${covered.to}`,
    `The current rule, replayed, agrees with the rule log on ${agreed} of the newest ${sampled}` +
      `${rest.filter(([, count]) => count > 0).map(([words, count]) => `; ${count} ${words}`).join('')}.`,
    ...disagreed > 0
      ? [`Trust the counts less for that. See ${examples.map(({ ref, ruleLog }) => `${ref} (${ruleLog})`).join(', ')}.`]
      : [],
    ...gap ? [GAPS[gap]] : [],
    ...replayLines(report)
  ]
}
