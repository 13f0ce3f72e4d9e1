import { z } from 'zod'
import { MESSAGES_MAX } from './change.ts'

const name = z.string().min(1)

/** The account that writes. A connection without one is read-only. */
export const writerSettings = z.strictObject({
  username: name,
  password: name.optional(),
  passwordEnv: name.optional(),
  passwordFile: name.optional()
}).refine(({ username: _, ...secret }) => Object.keys(secret).length === 1, 'Give exactly one of password, passwordEnv and passwordFile')

export const planSettings = z.strictObject({
  /** Whoever made a plan may not approve it. */
  separateApprover: z.boolean().default(false),
  messagesMax: z.int().min(1).max(MESSAGES_MAX).default(100),
  /** Between one resend and the next. */
  paceSeconds: z.number().min(0).max(600).default(1),
  /** How long apply waits for a resend to end. */
  confirmSeconds: z.number().positive().max(3600).default(30),
  /** An older message may have been entered by hand since, so resending it is a person's decision. */
  resendHoursMax: z.number().positive().default(4),
  /** Where no search table covers a message, this many headers on each side are searched for its patient or order before a resend. */
  scanHeadersMax: z.int().min(1000).max(10_000_000).default(50_000),
  /** Fields that no edit may change, even approved. */
  protectedFields: z.array(name).default([]),
  /** A plan's replay reads at most this many of each router's newest messages. */
  replayMessagesMax: z.int().positive().default(100_000)
})

export type PlanSettings = z.output<typeof planSettings>
