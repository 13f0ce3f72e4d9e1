import { z } from 'zod'

export const modelSettings = z.strictObject({
  /** `ISAIAH_MODEL` and `--model` come before it. With no name anywhere, checks investigate. */
  name: z.string().min(1).optional(),
  provider: z.enum(['ollama', 'openai']).default('ollama'),
  /** For Ollama, `OLLAMA_HOST` comes before it. For an OpenAI-compatible server, the address that ends in `/v1`. */
  url: z.url().optional(),
  apiKeyEnv: z.string().optional(),
  /** The owner's word that prompts stay on the site. Until then the model sees only masked text. */
  local: z.boolean().default(false),
  /** Whether to use native tool calls. Ollama is asked; an OpenAI-compatible server is assumed to have them. */
  tools: z.boolean().optional(),
  windowTokens: z.int().min(1024).default(4096),
  /** Runs are refused when Ollama's digest of the configured model does not begin with this. */
  digest: z.string().regex(/^[0-9a-f]{12,64}$/).optional()
})

export type ModelSettings = z.output<typeof modelSettings>
