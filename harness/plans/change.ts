import { z } from 'zod'

/** No plan lists more, whatever a connection's own cap is. */
export const MESSAGES_MAX = 1000
export const ENTRIES_MAX = 10_000

const printable = /^[^\p{Cc}]*$/u
const name = z.string().min(1).max(220).regex(printable, 'a name holds no control characters')
const rule = z.string().regex(/^[\p{L}][\p{L}\p{N}.]{0,219}$/u, 'expected a class name such as Site.Rule.Orders')
  .transform(text => text.replace(/\.cls$/, ''))
const key = z.string().min(1).max(255).regex(printable, 'a key holds no control characters')
const value = z.string().max(32_000).regex(/^[^\0]*$/, 'a value holds no NUL')
const distinct = <T>(list: T[]): boolean => new Set(list).size === list.length
const headers = z.array(z.int().positive()).min(1).max(MESSAGES_MAX).refine(distinct, 'a message is listed twice')
const entries = z.array(z.strictObject({ key, value })).max(ENTRIES_MAX)
  .refine(list => distinct(list.map(entry => entry.key)), 'a key is listed twice')
const patch = z.array(z.strictObject({ field: name, value })).min(1).max(50)
  .refine(list => distinct(list.map(edit => edit.field)), 'a field is listed twice')

/** What a person or a policy asks for. A verified finding's `edit-rule` or `change-setting` proposal is one as it stands. */
export const changeSchema = z.discriminatedUnion('kind', [
  /** In the one condition that holds it, the literal `from` becomes `to`. */
  z.strictObject({ kind: z.literal('edit-rule'), rule, from: value, to: value }),
  /** `source` is the whole class. */
  z.strictObject({ kind: z.literal('replace-rule'), rule, source: z.string().min(1).max(2_000_000) }),
  z.strictObject({ kind: z.literal('set-lookup'), table: name, key, value }),
  z.strictObject({ kind: z.literal('delete-lookup'), table: name, key }),
  /** Entries that are not listed stay, unless they are in `remove` or `replace` is set. */
  z.strictObject({
    kind: z.literal('import-lookup'), table: name, entries, remove: z.array(key).optional(), replace: z.boolean().optional()
  }),
  /** Null removes the item's own value, so that a default applies. `target` is needed only for a setting that the item lacks. */
  z.strictObject({
    kind: z.literal('change-setting'), item: name, setting: name, to: value.nullable(), target: z.enum(['Host', 'Adapter']).optional()
  }),
  z.strictObject({ kind: z.enum(['enable-item', 'disable-item', 'restart-item']), item: name }),
  z.strictObject({ kind: z.enum(['start-production', 'stop-production', 'update-production', 'recover-production']) }),
  /** The password is no part of it: whoever applies the plan types one. */
  z.strictObject({ kind: z.literal('set-credential'), id: name, username: name }),
  z.strictObject({ kind: z.literal('delete-credential'), id: name }),
  /** `headers` are requests. Left out, `target` is the one that they were sent to. */
  z.strictObject({ kind: z.literal('resend'), headers, target: name.optional() }),
  /** A `field` is a property of the body, or an HL7 path such as `PID:8`. */
  z.strictObject({ kind: z.literal('edit-and-resend'), headers, target: name.optional(), patch }),
  z.strictObject({ kind: z.enum(['suspend', 'resubmit', 'abort', 'discard']), headers })
])

export type Change = z.output<typeof changeSchema>
export type ChangeOf<Kind extends Change['kind']> = Change & { kind: Kind }
export type MessageChange = Extract<Change, { headers: number[] }>
export type LookupChange = Extract<Change, { table: string }>
export type CredentialChange = Extract<Change, { id: string }>
export type RuleChange = Extract<Change, { rule: string }>

/** What can go wrong with a resend. A person accepts each by name; a policy accepts none. */
export const RISKS = [
  'duplicate', 'in-flight', 'already-resent', 'unknown-outcome', 'overwrite', 'out-of-order', 'too-old', 'reaches-others', 'skips-repair',
  'id-changed', 'cause-remains'
] as const
export type Risk = typeof RISKS[number]
