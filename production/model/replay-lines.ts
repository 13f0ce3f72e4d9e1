import type { Change, ReplayReport, Tally } from './replay.ts'

const KINDS_SHOWN_MAX = 20

/** A replay's counts, then each kind of change and of doubt with its examples. */
export function replayLines ({ total, changed, unchanged, uncertain, groups, doubts }: ReplayReport): string[] {
  return [
    `${total} ${total === 1 ? 'message' : 'messages'}: ${changed} changed, ${uncertain} uncertain, ${unchanged} unchanged`,
    ...section('Changed', changed, groups.map(group => ({ ...group, label: labelOf(group) }))),
    ...section('Uncertain', uncertain, doubts.map(doubt => ({ ...doubt, label: doubt.reason })))
  ]
}

function section (title: string, total: number, kinds: Array<Tally & { label: string }>): string[] {
  if (total === 0) return []
  const shown = kinds.slice(0, KINDS_SHOWN_MAX)
  const rest = shown.reduce((left, { count }) => left - count, total)
  const counted = (count: number | '', text: string): string => `  ${String(count).padStart(String(total).length)}  ${text}`
  return [
    '',
    title,
    ...shown.flatMap(({ count, label, examples }) => [counted(count, label), ...examples.map(example => counted('', `  ${example}`))]),
    ...rest > 0 ? [counted(rest, 'of other kinds')] : []
  ]
}

function labelOf ({ gained, lost, error }: Change): string {
  return [
    gained.length > 0 && `gains ${gained.join(', ')}`,
    lost.length > 0 && `loses ${lost.join(', ')}`,
    error && `the rule ${error} raising an error`
  ].filter(Boolean).join('; ')
}
