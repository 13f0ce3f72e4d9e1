import { ollamaClient } from '../agent/ollama.ts'
import { messageOf } from '../refusal.ts'
import type { Service } from '../service.ts'

export interface Models {
  names: string[]
  configured: string | null
  /** Why the server's own list is not shown. */
  problem: string | null
}

const LIST_TIMEOUT_MS = 5000

/** The models that Ollama can chat with, or else the configured one alone. */
export async function listModels ({ config, modelName: configured }: Service): Promise<Models> {
  const fallback = configured === null ? [] : [configured]
  if (config.model.provider !== 'ollama') return { names: fallback, configured, problem: null }
  const client = ollamaClient(config.model, AbortSignal.timeout(LIST_TIMEOUT_MS))
  try {
    const listed = await Promise.all((await client.list()).models.map(async ({ name }) => {
      const { capabilities } = await client.show({ model: name })
      return capabilities?.includes('completion') === false ? [] : [name.replace(/:latest$/, '')]
    }))
    return { names: [...new Set([...fallback, ...listed.flat().filter(name => `${name}:latest` !== configured).sort()])], configured, problem: null }
  } catch (error) {
    return { names: fallback, configured, problem: `Ollama did not list its models (${messageOf(error)}).` }
  }
}
