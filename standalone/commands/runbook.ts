import { basename, relative, resolve, sep } from 'node:path'
import type { Command } from 'commander'
import { DOCUMENT_BYTES_MAX, HTML_FILE, MARKDOWN_FILE } from '../../harness/knowledge/documents.ts'
import { filesUnder, isFolder, readTextFile } from '../../harness/knowledge/files.ts'
import { ADDED_FILES_MAX, addRunbooks, listRunbooks, removeRunbooks, searchRunbooks, showRunbook } from '../../harness/knowledge/operations.ts'
import { InputError } from '../../production/model/input-error.ts'
import { withService, type ServiceFlags } from '../command.ts'
import { wholeNumber } from '../options.ts'
import { print, progress, table } from '../output.ts'
import { excerptLines } from './runbook-lines.ts'

const COLLECTION_CHARACTERS_MAX = 100_000_000

export default function (command: Command): void {
  command.command('list').description('list runbooks and indexed documentation')
    .action((flags: ServiceFlags) => withService(flags, async ({ call }) => {
      const listed = await call(listRunbooks, {})
      listed.problems.forEach(progress)
      print(flags, listed, ({ documents }) => table([['ID', 'KIND', 'TITLE'], ...documents.map(each => [each.id, each.kind, each.title])]))
    }))

  command.command('show').description('show one').argument('<id>', 'a cause, or an id from the list')
    .action((id: string, flags: ServiceFlags) => withService(flags, async ({ call }) => {
      print(flags, await call(showRunbook, { id }), ({ markdown, others }) =>
        [markdown, ...others.length > 0 ? ['', `Also for this cause: ${others.map(each => each.id).join(', ')}`] : []])
    }))

  command.command('search').description('search by symptom, question or pasted error').argument('<words...>')
    .option('--limit <count>', 'how many', wholeNumber, 5)
    .action((words: string[], flags: ServiceFlags & { limit: number }) => withService(flags, async ({ call }) => {
      const found = await call(searchRunbooks, { query: words.join(' '), limit: flags.limit })
      found.problems.forEach(progress)
      print(flags, found, ({ hits, method }) => [
        ...hits.flatMap(hit => [`${hit.id}: ${hit.title}`, ...excerptLines(hit), '']),
        `${hits.length === 0 ? 'Nothing was found' : 'Found'} by ${method.replace('+', ' and ')}.`
      ])
    }))

  command.command('add').description('index a copy of a file or folder; add it again to refresh it').argument('<path>')
    .option('--docs', 'it is documentation, which lessons quote too')
    .option('--name <name>', 'the collection\'s name (default: the folder\'s)')
    .action((path: string, flags: ServiceFlags & { docs?: boolean, name?: string }) => withService(flags, async ({ call }) => {
      const collection = flags.name ?? basename(resolve(path)).replace(/[^\p{L}\p{N}_.-]+/gu, '-').replace(/^[_.-]+/, '')
      const result = await call(addRunbooks, { collection, kind: flags.docs ? 'documentation' : 'runbook', files: documentsAt(resolve(path)) })
      result.problems.forEach(progress)
      print(flags, result, ({ added, removed }) =>
        [`Indexed ${added.length} ${added.length === 1 ? 'file' : 'files'} as ${collection}.`, ...removed.map(id => `Removed ${id}, which is no longer there.`)])
    }))

  command.command('remove').description('take something out of the index').argument('<id>', 'an id, or a collection\'s name')
    .action((id: string, flags: ServiceFlags) => withService(flags, async ({ call }) => {
      print(flags, await call(removeRunbooks, { id }), ({ removed }) => removed.map(each => `Removed ${each}.`))
    }))
}

function documentsAt (path: string): Array<{ path: string, source: string, text: string }> {
  const all = isFolder(path) ? filesUnder(path) : [path]
  const files = all.filter(file => MARKDOWN_FILE.test(file) || HTML_FILE.test(file))
  if (files.length > ADDED_FILES_MAX) throw new InputError(`${path} holds more than ${ADDED_FILES_MAX} documents. Add its folders one by one.`)
  let characters = 0
  const documents = files.map(source => {
    const text = readTextFile(source, DOCUMENT_BYTES_MAX)
    if ((characters += text.length) > COLLECTION_CHARACTERS_MAX) throw new InputError(`${path} holds more than 100 MB of text. Add its folders one by one.`)
    return { path: relative(path, source).replaceAll(sep, '/') || basename(source), source, text }
  }).filter(({ text }) => text.trim() !== '')
  if (documents.length === 0) throw new InputError(`${path} holds no Markdown, text or HTML.`)
  if (all.length > documents.length) progress(`Left out ${all.length - documents.length} of ${all.length} files, which are empty or not Markdown, text or HTML.`)
  return documents
}
