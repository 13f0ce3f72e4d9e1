import type { CauseId } from '../../verifier/types.ts'
import { timeOf } from '../clock.ts'
import type { Ledger, Schema } from '../ledger/ledger.ts'

export const DOCUMENT_KINDS = ['runbook', 'lesson', 'documentation'] as const
export type DocumentKind = typeof DOCUMENT_KINDS[number]

export interface Document {
  /** A shipped runbook's is its cause. */
  id: string
  kind: DocumentKind
  /** `home` is a file in `ISAIAH_HOME/runbooks`; `added` is a copy that an operator added; `fetched` came from `explain --live`. */
  origin: 'shipped' | 'home' | 'added' | 'fetched'
  title: string
  /** Its file or address. */
  source: string
  causes: CauseId[]
  markdown: string
}

export interface Passage { heading: string, excerpt: string }

export interface StoredPassage extends Passage, Omit<Document, 'markdown'> { passageId: number }

export const knowledgeSchema: Schema = {
  name: 'knowledge',
  migrations: [`
    CREATE TABLE documents (
      id TEXT PRIMARY KEY, kind TEXT NOT NULL, origin TEXT NOT NULL, title TEXT NOT NULL, source TEXT NOT NULL, causes TEXT NOT NULL,
      stamp TEXT NOT NULL, indexedAt TEXT NOT NULL, markdown TEXT NOT NULL
    ) STRICT;
    CREATE INDEX documents_origin ON documents (origin);
    CREATE TABLE passages (
      passageId INTEGER PRIMARY KEY AUTOINCREMENT, documentId TEXT NOT NULL, heading TEXT NOT NULL, excerpt TEXT NOT NULL
    ) STRICT;
    CREATE INDEX passages_document ON passages (documentId);
    CREATE VIRTUAL TABLE passage_words USING fts5 (
      title, heading, excerpt, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2'
    );
    CREATE TABLE passage_vectors (passageId INTEGER PRIMARY KEY, model TEXT NOT NULL, vector BLOB NOT NULL) STRICT;
    CREATE TABLE teaching_styles (person TEXT PRIMARY KEY, style TEXT NOT NULL) STRICT;
  `]
}

const ABOUT = 'id, kind, origin, title, source, causes'
const OF_KINDS = 'kind IN (SELECT value FROM json_each(?))'

type Row<T> = Omit<T, 'causes'> & { causes: string }
const parsed = <T>(row: Row<T>): T => ({ ...row, causes: JSON.parse(row.causes) }) as T

/** `stamp` tells whether the file has changed since. */
export function saveDocument (ledger: Ledger, document: Document, passages: Passage[], stamp = ''): void {
  const { id, kind, origin, title, source, causes, markdown } = document
  ledger.transaction(() => {
    removeDocument(ledger, id)
    ledger.run('INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)',
      id, kind, origin, title, source, JSON.stringify(causes), stamp, timeOf(ledger.clock), markdown)
    for (const { heading, excerpt } of passages) {
      const row = ledger.run('INSERT INTO passages (documentId, heading, excerpt) VALUES (?, ?, ?)', id, heading, excerpt)
      ledger.run('INSERT INTO passage_words (rowid, title, heading, excerpt) VALUES (?, ?, ?, ?)', BigInt(row.id), title, heading, excerpt)
    }
  })
}

export function removeDocument (ledger: Ledger, id: string): void {
  ledger.transaction(() => {
    ledger.run('DELETE FROM passage_words WHERE rowid IN (SELECT passageId FROM passages WHERE documentId = ?)', id)
    ledger.run('DELETE FROM passage_vectors WHERE passageId IN (SELECT passageId FROM passages WHERE documentId = ?)', id)
    ledger.run('DELETE FROM passages WHERE documentId = ?', id)
    ledger.run('DELETE FROM documents WHERE id = ?', id)
  })
}

export function loadDocument (ledger: Ledger, id: string): Document | undefined {
  const row = ledger.get<Row<Document>>(`SELECT ${ABOUT}, markdown FROM documents WHERE id = ?`, id)
  return row && parsed(row)
}

export const listDocuments = (ledger: Ledger, kinds: readonly DocumentKind[]): Array<Omit<Document, 'markdown'>> =>
  ledger.all<Row<Omit<Document, 'markdown'>>>(`SELECT ${ABOUT} FROM documents WHERE ${OF_KINDS} ORDER BY origin = 'shipped', id`, JSON.stringify(kinds))
    .map(parsed<Omit<Document, 'markdown'>>)

/** Of the documents that follow a file, by id. */
export const fileStamps = (ledger: Ledger): Map<string, string> =>
  new Map(ledger.all<{ id: string, stamp: string }>("SELECT id, stamp FROM documents WHERE origin IN ('shipped', 'home')").map(row => [row.id, row.stamp]))

/** Passage ids with their documents, best first. `match` is an FTS5 query. */
export const matchPassages = (ledger: Ledger, match: string, kinds: readonly DocumentKind[], limit: number): Ranked[] =>
  ledger.all<Ranked>(
    `SELECT passageId, documentId FROM passage_words JOIN passages ON passageId = passage_words.rowid JOIN documents ON id = documentId
     WHERE passage_words MATCH ? AND ${OF_KINDS} ORDER BY bm25(passage_words, 2, 1, 1) LIMIT ?`, match, JSON.stringify(kinds), limit)

export interface Ranked { passageId: number, documentId: string }

export function loadPassage (ledger: Ledger, passageId: number): StoredPassage | undefined {
  const row = ledger.get<Row<StoredPassage>>(
    `SELECT passageId, heading, excerpt, ${ABOUT} FROM passages JOIN documents ON id = documentId WHERE passageId = ?`, passageId)
  return row && parsed(row)
}

export const passagesToEmbed = (ledger: Ledger, model: string, limit: number): StoredPassage[] =>
  ledger.all<Row<StoredPassage>>(
    `SELECT passageId, heading, excerpt, ${ABOUT} FROM passages JOIN documents ON id = documentId
     WHERE passageId NOT IN (SELECT passageId FROM passage_vectors WHERE model = ?) ORDER BY kind = 'documentation', passageId LIMIT ?`, model, limit)
    .map(parsed<StoredPassage>)

/** The passage may have been removed while it was being embedded. */
export function saveVector (ledger: Ledger, passageId: number, model: string, vector: Float32Array): void {
  ledger.run('INSERT OR REPLACE INTO passage_vectors SELECT passageId, ?, ? FROM passages WHERE passageId = ?',
    model, new Uint8Array(vector.buffer), passageId)
}

export const loadVectors = (ledger: Ledger, model: string, kinds: readonly DocumentKind[]): Array<Ranked & { vector: Float32Array }> =>
  ledger.all<Ranked & { vector: Uint8Array }>(
    `SELECT passageId, documentId, vector FROM passage_vectors JOIN passages USING (passageId) JOIN documents ON id = documentId
     WHERE model = ? AND ${OF_KINDS}`, model, JSON.stringify(kinds))
    .map(row => ({ ...row, vector: new Float32Array(row.vector.buffer, row.vector.byteOffset, row.vector.byteLength / 4) }))

export const storedStyle = (ledger: Ledger, person: string): string | undefined =>
  ledger.get<{ style: string }>('SELECT style FROM teaching_styles WHERE person = ?', person)?.style

export function storeStyle (ledger: Ledger, person: string, style: string): void {
  ledger.run('INSERT OR REPLACE INTO teaching_styles VALUES (?, ?)', person, style)
}
