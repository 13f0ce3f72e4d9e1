import type { Result } from './score.ts'

export interface Tally {
  cases: number
  decidable: number
  /** These two count decidable cases only. */
  rightAtFirst: number
  rightInTheEnd: number
  /** Verified and true, but not the injected cause. */
  beside: number
  abstained: number
  wrongButVerified: number
  /** The injected cause was verified where the injector holds that the records cannot prove it. */
  verifiedUndecidable: number
  promptTokens: number
  completionTokens: number
  /** Of a run's prompt tokens, summed over its requests. */
  medianPromptTokens: number
  requests: number
  seconds: number
  secondsPerCorrect: number | null
}

export interface Summary extends Tally {
  investigator: string
  byCause: Record<string, Tally>
  byTwist: Record<string, Tally>
}

export function summarise (results: Result[]): Summary[] {
  return [...Map.groupBy(results, result => result.investigator)].map(([investigator, own]) => ({
    investigator,
    ...tally(own),
    byCause: tallyBy(own, result => [result.cause]),
    byTwist: tallyBy(own, result => result.twists.length > 0 ? result.twists : ['plain'])
  }))
}

function tallyBy (results: Result[], groupsOf: (result: Result) => string[]): Record<string, Tally> {
  const groups = [...new Set(results.flatMap(groupsOf))].sort()
  return Object.fromEntries(groups.map(group => [group, tally(results.filter(result => groupsOf(result).includes(group)))]))
}

function tally (results: Result[]): Tally {
  const count = (test: (result: Result) => boolean): number => results.filter(test).length
  const sum = (part: 'promptTokens' | 'completionTokens' | 'requests' | 'seconds'): number =>
    results.reduce((total, result) => total + result[part], 0)
  const rightInTheEnd = count(result => result.decidable && result.outcome === 'right')
  return {
    cases: results.length,
    decidable: count(result => result.decidable),
    rightAtFirst: count(result => result.decidable && result.rightAtFirst),
    rightInTheEnd,
    beside: count(result => result.outcome === 'beside'),
    abstained: count(result => result.outcome === 'abstained'),
    wrongButVerified: count(result => result.outcome === 'wrong'),
    verifiedUndecidable: count(result => !result.decidable && result.outcome === 'right'),
    promptTokens: sum('promptTokens'),
    completionTokens: sum('completionTokens'),
    medianPromptTokens: median(results.map(result => result.promptTokens)),
    requests: sum('requests'),
    seconds: sum('seconds'),
    secondsPerCorrect: rightInTheEnd === 0 ? null : sum('seconds') / rightInTheEnd
  }
}

function median (values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b)
  return ((sorted[Math.floor((sorted.length - 1) / 2)] ?? 0) + (sorted[Math.floor(sorted.length / 2)] ?? 0)) / 2
}
