import { z } from 'zod'

const CATEGORIES = ['incidents', 'productions', 'plan', 'docs', 'search', 'query', 'edit', 'compile', 'test'] as const
export type Category = typeof CATEGORIES[number]

/** What an outside assistant may do on one connection. */
export const toolSettings = z.strictObject({
  allow: z.array(z.enum(CATEGORIES)).default([...CATEGORIES]),
  /** `redact` masks patient data; `block` also refuses the calls that exist to read or search it. */
  dataPolicy: z.enum(['block', 'redact', 'allow']).default('redact'),
  development: z.boolean().default(false),
  /** A checkout of the namespace's classes. A relative path starts at ISAIAH_HOME. */
  sourceDirectory: z.string().min(1).optional()
})

export type ToolSettings = z.output<typeof toolSettings>
