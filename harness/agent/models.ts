import type { Model } from './model.ts'
import type { ModelSettings } from './settings.ts'

export const modelName = (settings: ModelSettings): string | null => process.env.ISAIAH_MODEL || settings.name || null

/** Asks the server about the model. Throws `ModelFault` when it is away, lacks the model, or has another than the pinned one. */
export async function openModel (settings: ModelSettings, name: string): Promise<Model> {
  if (settings.provider === 'openai') return (await import('./openai.ts')).openAiModel(settings, name)
  return await (await import('./ollama.ts')).ollamaModel(settings, name)
}
