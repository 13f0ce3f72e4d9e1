import { MASKED } from '../../production/model/sensitive.ts'
import { redactSecrets } from '../access/mask.ts'
import { modelName } from '../agent/models.ts'
import { recordingFile } from '../agent/recording.ts'
import type { Service } from '../service.ts'
import { passagesToEmbed, saveVector } from './store.ts'

export interface Embedder {
  /** Names the weights and whether they saw masked text. Vectors of different ids are never compared. */
  id: string
  /** Gives vectors of length 1. `published` text is ours or the vendor's, and needs no masking. */
  embed (texts: Array<{ text: string, published?: boolean }>, signal: AbortSignal): Promise<Float32Array[]>
}

const DISCOVERY_TIMEOUT_MS = 3000
const DISCOVERY_LASTS_MS = 60_000
/** Small, so that a slow machine keeps what it embedded before a search ran out of time. */
const BATCH = 8

const discovered = new WeakMap<Service, { at: number, embedder: Promise<Embedder | null>, failure?: unknown }>()

/** Null when Ollama is not in use or has no embedding model. It rejects when Ollama does not answer. */
export async function embedderOf (service: Service): Promise<Embedder | null> {
  let known = discovered.get(service)
  if (!known || service.clock.now() - known.at > DISCOVERY_LASTS_MS) {
    discovered.set(service, known = { at: service.clock.now(), embedder: discover(service) })
  }
  if (known.failure !== undefined) throw known.failure
  return await known.embedder
}

/** After a failure nobody asks again for a minute, so a struggling Ollama delays one search and not each. */
export function setAside (service: Service, failure: unknown): void {
  if (discovered.get(service)?.failure !== undefined) return
  discovered.set(service, { at: service.clock.now(), embedder: Promise.resolve(null), failure })
}

/** Embeds up to `limit` passages that have no vector yet, and says how many. */
export async function embedPassages ({ ledger }: Service, embedder: Embedder, limit: number, signal: AbortSignal): Promise<number> {
  const passages = passagesToEmbed(ledger, embedder.id, limit)
  for (let start = 0; start < passages.length; start += BATCH) {
    const batch = passages.slice(start, start + BATCH)
    const vectors = await embedder.embed(batch.map(({ title, excerpt, origin }) =>
      ({ text: `${title}. ${excerpt}`, published: origin === 'shipped' || origin === 'fetched' })), signal)
    ledger.transaction(() => {
      batch.forEach(({ passageId }, index) => saveVector(ledger, passageId, embedder.id, vectors[index] as Float32Array))
    })
  }
  return passages.length
}

async function discover ({ config: { model: settings, knowledge }, modelName: chatModel, mask }: Service): Promise<Embedder | null> {
  const wanted = process.env.ISAIAH_EMBEDDING_MODEL || knowledge.embeddingModel
  const configured = modelName(settings)
  // What a search finds goes into prompts, and a recording must meet the same ones where there is no Ollama.
  const recorded = recordingFile(chatModel) !== null || Boolean(process.env.ISAIAH_RECORD)
  const switchedOff = recorded || (chatModel === null && configured !== null)
  const inUse = settings.provider === 'ollama' && Boolean(configured ?? (process.env.OLLAMA_HOST || settings.url))
  if (wanted === false || switchedOff || (wanted === undefined && !inUse)) return null

  const { ollamaClient } = await import('../agent/ollama.ts')
  // `url` and `local` speak of the chat model's server, which may not be Ollama.
  const ollama = settings.provider === 'ollama' ? settings : { ...settings, url: undefined, local: false }
  const client = ollamaClient(ollama, AbortSignal.timeout(DISCOVERY_TIMEOUT_MS))
  const listed = (await client.list()).models.filter(({ name }) => wanted === undefined || name === wanted || name === `${wanted}:latest`)
  const described = await Promise.all(listed.toSorted((a, b) => a.name.localeCompare(b.name))
    .map(async entry => ({ ...entry, ...await client.show({ model: entry.name }) })))
  const model = described.find(each => each.capabilities?.includes('embedding'))
  if (!model && wanted !== undefined) throw new Error(`Ollama has no embedding model named ${wanted}`)
  if (!model) return null
  const remote = !ollama.local || Boolean((model as { remote_host?: string }).remote_host)
  return {
    id: `${model.name} ${model.digest} ${remote ? 'masked' : 'plain'}`,
    async embed (texts, signal) {
      const input = texts.map(({ text, published }) => published ? text : remote ? mask.text(text).replace(MASKED, '') : redactSecrets(text))
      const { embeddings } = await ollamaClient(ollama, signal).embed({ model: model.name, input, truncate: true })
      if (embeddings.length !== input.length) throw new Error(`${model.name} gave ${embeddings.length} vectors for ${input.length} texts`)
      return embeddings.map(values => {
        const length = Math.hypot(...values) || 1
        return Float32Array.from(values, value => value / length)
      })
    }
  }
}
