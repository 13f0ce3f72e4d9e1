import { z } from 'zod'
import { CAUSE_IDS, type Finding, type Proposal } from './types.ts'

/** Any part of a subject: the name of an item, class, table, field or setting. */
export const part = z.string().min(1).max(500)

export const itemSubject = z.strictObject({ item: part })
export const noSubject = z.strictObject({})
export type ItemSubject = z.infer<typeof itemSubject>

const proposalSchema = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('edit-rule'), rule: part, from: z.string().max(2000), to: z.string().max(2000) }),
  z.strictObject({ kind: z.literal('change-setting'), item: part, setting: part, to: z.string().max(2000) }),
  z.strictObject({ kind: z.literal('review') }),
  z.strictObject({ kind: z.literal('none') })
]) satisfies z.ZodType<Proposal>

/** The shape of any finding. Which parts of the subject a cause needs is for `verify` to check. */
export const findingSchema = z.strictObject({
  cause: z.enum(CAUSE_IDS),
  subject: z.strictObject({
    item: part, rule: part, target: part, transform: part, table: part, key: part, field: part, setting: part
  }).partial(),
  cites: z.array(part).max(500),
  proposal: proposalSchema
}) satisfies z.ZodType<Finding>
