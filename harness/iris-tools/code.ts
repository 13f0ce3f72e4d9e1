import { z } from 'zod'
import { InputError } from '../../production/model/input-error.ts'
import { text } from '../../production/read/cells.ts'
import { fewAtOnce } from '../../production/read/reads.ts'
import { redactSecrets } from '../access/secrets.ts'
import { Refusal } from '../refusal.ts'
import { EDIT_MODES, editDocument, isEdit } from './development/edit.ts'
import { category, CODE_DOCUMENT, documentName, firstOf, glob, listDocuments, objectsIn, readDocument, resultOf } from './documents.ts'
import { defineTool, inline, limitOf, note, on, onServer, required } from './tool.ts'

const MATCHES_MAX = 1000
const line = z.int().positive().optional()

export const doc = defineTool({
  name: 'iris_doc',
  description: 'Read or list classes, routines and HL7 schemas. put, insert, delete_lines and delete work only on a development connection.',
  effect: 'changes',
  input: onServer({
    mode: z.enum(['get', 'head', 'fragment', 'list', 'compiled', ...EDIT_MODES]).default('get'),
    name: documentName.optional(),
    names: z.array(documentName).min(1).max(50).optional().describe('get: several at once'),
    content: z.string().max(4_000_000).optional(),
    compile: z.boolean().default(false),
    start: line,
    end: line,
    line: line.describe('insert: before this line. Left out, at the end'),
    expected: z.string().optional().describe('What the lines hold now. insert at a line and delete_lines need it'),
    pattern: glob.optional(),
    category: category.default('ALL'),
    max_results: limitOf(200),
    compiled_type: z.literal('INT').optional(),
    allow_storage_regeneration: z.boolean().default(false),
    note: note.optional().describe('Why. A write needs it'),
    inline
  }),
  needs: input => isEdit(input.mode)
    ? on(input, 'edit', { development: true, writes: true, also: input.compile ? 'compile' : undefined })
    : on(input, 'docs'),
  async run (input, context) {
    const { mode, names, start = 1, end } = input
    if (mode === 'list') return firstOf(await listDocuments(await context.atelier(), input.pattern, input.category), input.max_results)
    if (mode === 'get' && names) {
      const found = await fewAtOnce(names, async name => await (await context.source()).document(name))
      return { documents: found.map((each, index) => ({ name: names[index], revision: each?.revision, content: each?.text ?? null })) }
    }
    const name = required(input.name, 'name')
    if (isEdit(mode)) return await editDocument(context, { ...input, mode, name })
    const document = await readDocument(context, mode === 'compiled' ? name.replace(/\.cls$/i, '.1.int').replace(/\.mac$/i, '.int') : name)
    // Before it is divided, since a part may not show that it is a secret.
    const lines = redactSecrets(document.text).split('\n')
    const about = { name: document.name, revision: document.revision, lines: lines.length }
    if (mode === 'head') return about
    if (start > Math.min(end ?? start, lines.length)) {
      throw new InputError(`${name} has ${lines.length} lines, and start must not be after end.`)
    }
    return { ...about, start, content: lines.slice(start - 1, end).join('\n') }
  }
})

export const search = defineTool({
  name: 'iris_search',
  description: 'Search the text of the code in some documents.',
  effect: 'reads',
  input: onServer({
    query: z.string().min(1).max(1000),
    documents: z.array(glob).max(50).default([]).describe('Required, such as ["Site.*.cls"]'),
    regex: z.boolean().default(false),
    case_sensitive: z.boolean().default(false),
    category: category.default('ALL'),
    inline
  }),
  needs: input => on(input, 'search'),
  async run ({ query, documents, regex, case_sensitive: exact, category }, { atelier, service, revealed }) {
    if (documents.length === 0) {
      throw new Refusal('SCOPE_REQUIRED', 'A search of a whole namespace is slow. Give documents, such as ["Site.*.cls"].')
    }
    const types = category === 'ALL' ? ['cls', 'mac', 'inc'] : [category.toLowerCase()]
    const scope = documents.flatMap(pattern => CODE_DOCUMENT.test(pattern) ? [pattern] : types.map(type => `${pattern}.${type}`))
    // Left to itself IRIS takes the query for a regular expression, which must fit a whole line.
    const parameters = { query: regex ? `.*(?:${query}).*` : query, documents: scope.join(), regex: Number(regex), case: Number(exact) }
    const response = await (await atelier()).request('GET', 'action/search', { query: { ...parameters, sys: 0, gen: 0, max: MATCHES_MAX } })
    const found = objectsIn(resultOf(response))
    const matches = found.flatMap(({ doc, matches }) => objectsIn(matches).map(match =>
      ({ document: text(doc), member: text(match.member) || undefined, line: Number(match.line) || null, code: text(match.text) })))
    // Whether a line matches would give away what is masked in it, guess by guess.
    const shown = (code: string): string => revealed ? redactSecrets(code) : service.mask(code)
    return { cut: matches.length >= MATCHES_MAX, results: matches.filter(({ code }) => shown(code) === code) }
  }
})

export const symbols = defineTool({
  name: 'iris_symbols',
  description: 'Find classes on the server by part of their name, or by a pattern such as Site.*.Router.',
  effect: 'reads',
  input: onServer({ query: glob, limit: limitOf(20) }),
  needs: input => on(input, 'search'),
  async run ({ query, limit }, { atelier }) {
    const found = await listDocuments(await atelier(), /[*?]/.test(query) ? query : `*${query}*`, 'CLS')
    return firstOf(found.map(({ name }) => name.replace(/\.cls$/i, '')), limit)
  }
})

export const info = defineTool({
  name: 'iris_info',
  description: 'The server\'s version (metadata), the namespace, its documents, those saved and not compiled (modified), or the production\'s jobs.',
  effect: 'reads',
  input: onServer({
    what: z.enum(['metadata', 'namespace', 'documents', 'modified', 'jobs']),
    doc_type: category.default('ALL'),
    name: glob.optional().describe('documents, modified: a pattern'),
    inline
  }),
  needs: input => on(input, input.what === 'jobs' ? 'productions' : 'docs'),
  async run ({ what, doc_type: type, name }, context) {
    if (what === 'metadata') return await (await context.atelier()).info()
    if (what === 'documents' || what === 'modified') {
      const documents = await listDocuments(await context.atelier(), name, type)
      return { documents: documents.filter(({ upToDate }) => what === 'documents' || !upToDate) }
    }
    const source = await context.source()
    if (what === 'namespace') return await source.origin()
    const items = (await source.readings([])).rows.at(-1)?.hosts.map(host => host.item) ?? []
    const { rows, gap } = await source.readings(items)
    return { gap, jobs: rows.at(-1)?.hosts.flatMap(({ item, jobs }) => jobs.map(job => ({ item, ...job }))) ?? [] }
  }
})
