import { z } from 'zod'
import { InputError } from '../../production/model/input-error.ts'
import { defineOperation, shaped, type Context } from '../operation.ts'
import { messageOf, Refusal } from '../refusal.ts'
import { causeNamed, DOCUMENT_BYTES_MAX, HTML_FILE, parseDocument, passagesOf } from './documents.ts'
import { embedderOf, embedPassages } from './embeddings.ts'
import { codesIn, type ErrorCode } from './error-codes.ts'
import { markdownOf } from './html.ts'
import { lessonOperations } from './lesson-operations.ts'
import { refreshLibrary } from './library.ts'
import { searchKnowledge, type Found } from './search.ts'
import { skillOperations } from './skills/operations.ts'
import { DOCUMENT_KINDS, listDocuments, loadDocument, removeDocument, saveDocument, type Document } from './store.ts'

export type DocumentSummary = Omit<Document, 'markdown'>

export const ADDED_FILES_MAX = 5000
const EMBEDDED_PER_STEP = 256

const id = z.string().min(1).max(1000)
const kinds = z.array(z.enum(DOCUMENT_KINDS)).min(1).default(['runbook', 'documentation'])
const summary = shaped<DocumentSummary>('A runbook or a page of documentation, without its text')

export const listRunbooks = defineOperation({
  name: 'runbooks.list',
  summary: 'Runbooks and indexed documentation, the site\'s own first',
  role: 'viewer',
  effect: 'read',
  plain: true,
  input: z.strictObject({ kinds }),
  output: z.object({ documents: z.array(summary), problems: z.array(z.string()).describe('Files that could not be read') }),
  run: ({ kinds }, { service }) => ({ problems: refreshLibrary(service), documents: listDocuments(service.ledger, kinds) })
})

export const showRunbook = defineOperation({
  name: 'runbooks.show',
  summary: 'One runbook or page, as Markdown',
  role: 'viewer',
  effect: 'read',
  input: z.strictObject({ id: id.describe('A document\'s id, or a cause') }),
  output: shaped<Document & { others: DocumentSummary[] }>('The document with its `markdown`, and the `others` for the same causes'),
  run ({ id }, { service }) {
    refreshLibrary(service)
    const document = loadDocument(service.ledger, causeNamed(id) ?? id)
    if (!document) throw new Refusal('not_found', 'There is no runbook with that id. "isaiah runbook list" shows them.')
    const others = listDocuments(service.ledger, ['runbook']).filter(each => each.id !== document.id && each.causes.some(cause => document.causes.includes(cause)))
    return { ...document, others }
  }
})

export const searchRunbooks = defineOperation({
  name: 'runbooks.search',
  summary: 'Search runbooks and indexed documentation by symptom, question or pasted error',
  role: 'viewer',
  effect: 'read',
  input: z.strictObject({ query: z.string().min(1).max(32_000), limit: z.int().min(1).max(50).default(5), kinds }),
  output: shaped<Found>('The `hits`, best first, and the `method` that found them'),
  run: ({ query, ...options }, { service, signal }) => searchKnowledge(service, query, { ...options, signal })
})

export const addRunbooks = defineOperation({
  name: 'runbooks.add',
  summary: 'Index a collection of the site\'s runbooks or documentation, in place of any of that name',
  role: 'approver',
  effect: 'write',
  plain: true,
  input: z.strictObject({
    collection: z.string().regex(/^(?!(site|lesson|fetched)$)[\p{L}\p{N}][\p{L}\p{N}_.-]{0,99}$/u, 'use letters, digits and hyphens, and not site, lesson or fetched'),
    kind: z.enum(['runbook', 'documentation']).default('runbook'),
    files: z.array(z.strictObject({
      path: id.describe('Within the collection. One that ends in .html is read as a web page'),
      source: z.string().max(2000).optional(),
      text: z.string().max(DOCUMENT_BYTES_MAX)
    })).min(1).max(ADDED_FILES_MAX)
  }),
  output: z.object({ added: z.array(z.string()), removed: z.array(z.string()), embedded: z.int(), problems: z.array(z.string()) }),
  async run ({ collection, kind, files }, context) {
    const { ledger } = context.service
    const documents: Document[] = []
    for (const { path, source = path, text } of files) {
      documents.push(parseDocument(HTML_FILE.test(path) ? await markdownOf(text) : text, { id: `${collection}/${path}`, kind, origin: 'added', source }))
    }
    const added = new Set(documents.map(document => document.id))
    const removed = ledger.transaction(() => {
      const gone = listDocuments(ledger, DOCUMENT_KINDS).map(each => each.id).filter(each => each.startsWith(`${collection}/`) && !added.has(each))
      for (const each of gone) removeDocument(ledger, each)
      for (const document of documents) saveDocument(ledger, document, passagesOf(document))
      return gone
    })
    return { added: [...added], removed, ...await embedAll(context) }
  }
})

export const removeRunbooks = defineOperation({
  name: 'runbooks.remove',
  summary: 'Take an added or fetched document, or a whole collection, out of the index',
  role: 'approver',
  effect: 'write',
  plain: true,
  input: z.strictObject({ id: id.describe('A document\'s id, or a collection\'s name') }),
  output: z.object({ removed: z.array(z.string()) }),
  run ({ id }, { service }) {
    refreshLibrary(service)
    const named = listDocuments(service.ledger, DOCUMENT_KINDS).filter(each => each.id === id || each.id.startsWith(`${id}/`))
    const fixed = named.find(each => each.origin === 'shipped' || each.origin === 'home')
    if (fixed) throw new InputError(fixed.origin === 'home' ? `The index follows ${fixed.source}. Delete that file.` : `${fixed.id} ships with isaiah.`)
    if (named.length === 0) throw new Refusal('not_found', 'Nothing in the index has that id. "isaiah runbook list" shows what is there.')
    service.ledger.transaction(() => named.forEach(each => removeDocument(service.ledger, each.id)))
    return { removed: named.map(each => each.id) }
  }
})

export const explainCodes = defineOperation({
  name: 'codes.explain',
  summary: 'What an IRIS error code, HTTP status or ACK code means. Given a log row, each code in it',
  role: 'viewer',
  effect: 'read',
  plain: true,
  input: z.strictObject({ code: z.string().min(1).max(32_000) }),
  output: z.array(shaped<ErrorCode>('A code, its meaning, the next step and the causes that it can be a sign of')).describe('Empty when it is unknown'),
  run: ({ code }) => codesIn(code)
})

/** The words are indexed by now, so a failure here loses nothing: searches embed what is left. */
async function embedAll ({ service, signal, progress }: Context): Promise<{ embedded: number, problems: string[] }> {
  let embedded = 0
  try {
    const embedder = await embedderOf(service)
    if (!embedder) return { embedded, problems: [] }
    for (let step = EMBEDDED_PER_STEP; step === EMBEDDED_PER_STEP;) {
      embedded += step = await embedPassages(service, embedder, EMBEDDED_PER_STEP, signal)
      progress(`Embedded ${embedded} passages.`)
    }
    return { embedded, problems: [] }
  } catch (error) {
    return { embedded, problems: [`Indexed by words alone for now, because embedding failed: ${messageOf(error)}.`] }
  }
}

export const knowledgeOperations = [
  listRunbooks, showRunbook, searchRunbooks, addRunbooks, removeRunbooks, explainCodes, ...lessonOperations, ...skillOperations
] as const
