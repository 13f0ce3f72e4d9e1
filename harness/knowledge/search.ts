import { MASKED } from '../../production/model/sensitive.ts'
import { messageOf } from '../refusal.ts'
import type { Service } from '../service.ts'
import { embedderOf, embedPassages, setAside } from './embeddings.ts'
import { codesIn } from './error-codes.ts'
import { refreshLibrary } from './library.ts'
import { loadPassage, loadVectors, matchPassages, type DocumentKind, type Ranked, type StoredPassage } from './store.ts'

export type Hit = Omit<StoredPassage, 'passageId'>

export interface Found {
  method: 'words' | 'words+embeddings'
  /** One for each document, best first. */
  hits: Hit[]
  /** Files that could not be read, and why embeddings were not used when they should have been. */
  problems: string[]
}

export interface SearchOptions { limit?: number, kinds?: readonly DocumentKind[], signal?: AbortSignal }

const QUERY_CHARACTERS_MAX = 2000
const QUERY_WORDS_MAX = 48
const PASSAGES_RANKED = 400
/** Small, so that being first in one list outweighs being middling in both. */
const FUSION_RANK = 5
/** Below this cosine a passage is merely the least unlike. */
const LIKENESS_MIN = 0.25
const EMBEDDED_PER_SEARCH = 256
const EMBEDDING_TIMEOUT_MS = 10_000

const STOP_WORDS = new Set(('a an and are as at be been but by can do does for from has have how i if in is it its me my of on or our ' +
  'should so that the their then there this to was we were what when where which why will with you').split(' '))

/** Searches runbooks and indexed documentation by words, fused with embeddings when Ollama has an embedding model. */
export async function searchKnowledge (service: Service, text: string, options: SearchOptions = {}): Promise<Found> {
  const { limit = 5, kinds = ['runbook', 'documentation'], signal = service.closing } = options
  const query = text.slice(0, QUERY_CHARACTERS_MAX).replace(MASKED, ' ')
  const problems = refreshLibrary(service)
  const match = matchOf(query)
  if (match === '') return { method: 'words', hits: [], problems }
  const byMeaning = await nearest(service, query, kinds, signal).catch(error => {
    signal.throwIfAborted()
    setAside(service, error)
    problems.push(`Searched by words alone, because embedding failed: ${messageOf(error)}.`)
    return null
  })
  // A pasted log row is mostly wrapping. Its innermost code says what it is about.
  const [code] = codesIn(query)
  const byCode = code ? matchPassages(service.ledger, `"${code.code.replace(/^<Ens\w*>/, '').replace(/^(HTTP|ACK) /, '')}"`, kinds, PASSAGES_RANKED) : []
  const hits = fused([byCode, matchPassages(service.ledger, match, kinds, PASSAGES_RANKED), byMeaning ?? []]).slice(0, limit)
    .flatMap(passageId => loadPassage(service.ledger, passageId) ?? [])
    .map(({ passageId, ...hit }) => hit)
  return { method: byMeaning ? 'words+embeddings' : 'words', hits, problems }
}

export const wordsOf = (text: string): string[] =>
  [...new Set(text.toLowerCase().match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu))].filter(word => !STOP_WORDS.has(word)).slice(0, QUERY_WORDS_MAX)

/** Each word stands in quotes, so nothing that is typed is FTS5 syntax. */
const matchOf = (text: string): string => wordsOf(text).map(word => `"${word}"`).join(' OR ')

async function nearest (service: Service, text: string, kinds: readonly DocumentKind[], cancelled: AbortSignal): Promise<Ranked[] | null> {
  const embedder = await embedderOf(service)
  if (!embedder) return null
  const signal = AbortSignal.any([cancelled, AbortSignal.timeout(EMBEDDING_TIMEOUT_MS)])
  await embedPassages(service, embedder, EMBEDDED_PER_SEARCH, signal)
  const [asked = new Float32Array()] = await embedder.embed([{ text }], signal)
  return loadVectors(service.ledger, embedder.id, kinds)
    .map(({ vector, ...ranked }) => ({ ...ranked, likeness: dot(asked, vector) }))
    .filter(each => each.likeness >= LIKENESS_MIN)
    .sort((a, b) => b.likeness - a.likeness)
    .slice(0, PASSAGES_RANKED)
}

function dot (a: Float32Array, b: Float32Array): number {
  let sum = 0
  for (let index = 0; index < a.length; index++) sum += (a[index] ?? 0) * (b[index] ?? 0)
  return sum
}

/** Reciprocal rank fusion over documents. Each is shown by its passage from the list that ranks it highest. */
function fused (lists: Ranked[][]): number[] {
  const documents = new Map<string, { passageId: number, best: number, score: number }>()
  for (const list of lists) {
    [...Map.groupBy(list, each => each.documentId)].forEach(([documentId, [first]], rank) => {
      const share = 1 / (FUSION_RANK + rank)
      const known = documents.get(documentId) ?? { passageId: 0, best: 0, score: 0 }
      const shown = first && share > known.best ? { passageId: first.passageId, best: share } : known
      documents.set(documentId, { ...shown, score: known.score + share })
    })
  }
  return [...documents.values()].sort((a, b) => b.score - a.score).map(each => each.passageId)
}
