import { existsSync, statSync } from 'node:fs'
import { basename, join, relative, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { InputError } from '../../production/model/input-error.ts'
import type { CauseId } from '../../verifier/types.ts'
import type { Service } from '../service.ts'
import { DOCUMENT_BYTES_MAX, MARKDOWN_FILE, parseDocument, passagesOf } from './documents.ts'
import { filesUnder, readTextFile } from './files.ts'
import { fileStamps, listDocuments, loadDocument, removeDocument, saveDocument, type Document } from './store.ts'

type Library = Pick<Service, 'home' | 'ledger'>
type Followed = Pick<Document, 'id' | 'kind' | 'origin' | 'source'> & { file: string }

/**
 * Brings the index in step with the shipped files and with `ISAIAH_HOME/runbooks`, so that an edit counts at once.
 * A file that cannot be read is left out and named in what is returned: it must not stop a search during an incident.
 */
export function refreshLibrary ({ home, ledger }: Library): string[] {
  const problems: string[] = []
  const attempt = (work: () => void): void => {
    try {
      work()
    } catch (error) {
      if (!(error instanceof InputError)) throw error
      problems.push(error.message)
    }
  }
  const followed = [...shipped('runbook', ''), ...shipped('lesson', 'lesson/')]
  attempt(() => followed.push(...inHome(home)))
  const stamps = fileStamps(ledger)
  for (const { file, ...about } of followed) {
    attempt(() => {
      const stats = statSync(file, { throwIfNoEntry: false })
      // Packages give every file one time of change; the time of the inode differs after an upgrade.
      const stamp = `${stats?.size} ${stats?.ctimeMs}`
      if (stamps.get(about.id) !== stamp) {
        const document = parseDocument(readTextFile(file, DOCUMENT_BYTES_MAX), about)
        saveDocument(ledger, document, passagesOf(document), stamp)
      }
      stamps.delete(about.id)
    })
  }
  for (const gone of stamps.keys()) removeDocument(ledger, gone)
  return problems
}

/** The runbooks for a cause, the site's own first. */
export function runbooksFor (library: Library, cause: CauseId): Document[] {
  refreshLibrary(library)
  return listDocuments(library.ledger, ['runbook']).filter(each => each.causes.includes(cause))
    .flatMap(each => loadDocument(library.ledger, each.id) ?? [])
}

function shipped (kind: 'runbook' | 'lesson', prefix: string): Followed[] {
  return filesUnder(fileURLToPath(import.meta.resolve(`#root/harness/knowledge/${kind}s`)))
    .map(file => ({ file, id: prefix + basename(file, '.md'), kind, origin: 'shipped', source: `isaiah/${kind}s/${basename(file)}` }))
}

function inHome (home: string): Followed[] {
  const folder = join(home, 'runbooks')
  if (!existsSync(folder)) return []
  return filesUnder(folder).filter(file => MARKDOWN_FILE.test(file))
    .map(file => ({ file, id: `site/${relative(folder, file).replaceAll(sep, '/')}`, kind: 'runbook', origin: 'home', source: file }))
}
