import type { Change } from '../../harness/plans/change.ts'

export type Draft = Record<string, string | undefined>

/** The kinds of change that the editor offers, each with its fields. */
export const KINDS = {
  'edit-rule': ['Change a value in a rule', ['rule', 'from', 'to']],
  'replace-rule': ['Edit a rule’s source', ['rule', 'source']],
  'set-lookup': ['Set a lookup entry', ['table', 'key', 'value']],
  'delete-lookup': ['Delete a lookup entry', ['table', 'key']],
  'change-setting': ['Change a setting', ['item', 'setting', 'to']],
  'enable-item': ['Enable an item', ['item']],
  'disable-item': ['Disable an item', ['item']],
  'restart-item': ['Restart an item', ['item']],
  resend: ['Resend messages', ['headers', 'target']],
  resubmit: ['Resubmit suspended messages', ['headers']],
  discard: ['Discard messages', ['headers']]
} as const satisfies Partial<Record<Change['kind'], [string, string[]]>>

export type Kind = keyof typeof KINDS
export type FieldName = typeof KINDS[Kind][1][number]

export const LABELS: Record<FieldName, string> = {
  rule: 'Rule class',
  from: 'The value now',
  to: 'The new value',
  source: 'Source',
  table: 'Lookup table',
  key: 'Key',
  value: 'Value',
  item: 'Item',
  setting: 'Setting',
  headers: 'Message numbers',
  target: 'To another target'
}

export const MAY_BE_EMPTY: FieldName[] = ['to', 'value', 'target']

export const kindOf = ({ kind = '' }: Draft): Kind => Object.hasOwn(KINDS, kind) ? kind as Kind : 'edit-rule'

/** Only these can alter a route, so only these can be replayed. */
export const isReplayable = (kind: Kind): boolean => /rule|lookup|setting/.test(kind)

/** The service checks it. */
export function changeOf (draft: Draft): Change {
  const kind = kindOf(draft)
  const valueOf = (name: FieldName): unknown => {
    const text = draft[name] ?? ''
    if (name === 'headers') return text.split(/[\s,;]+/).filter(Boolean).map(Number)
    return name === 'target' ? text || undefined : text
  }
  return { kind, ...Object.fromEntries(KINDS[kind][1].map(name => [name, valueOf(name)])) } as Change
}
