import { z } from 'zod'

export const retentionSettings = z.strictObject({
  /** How long patient data stays in the home. Null keeps everything. */
  days: z.int().min(1).max(36_500).nullable().default(null)
})
