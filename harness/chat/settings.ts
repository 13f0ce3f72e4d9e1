import { z } from 'zod'

/** What one turn may spend, with everything that it delegates. */
export const chatSettings = z.strictObject({
  modelRequests: z.int().min(1).max(200).default(20),
  toolDispatches: z.int().min(1).max(400).default(40),
  seconds: z.number().positive().max(3600).default(600),
  /** For one call of a site's module or of an MCP server. */
  toolSeconds: z.number().positive().max(3600).default(30)
})
