import { z } from 'zod'

export const retentionSettings = z.strictObject({
  /** How long runs keep their records, and unaudited events are kept. Null keeps everything. */
  days: z.int().min(1).max(36_500).nullable().default(null)
})
