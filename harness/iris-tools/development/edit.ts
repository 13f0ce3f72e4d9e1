import { InputError } from '../../../production/model/input-error.ts'
import { isMasked } from '../../../production/model/sensitive.ts'
import type { AtelierResponse } from '../../../production/read/atelier.ts'
import { Refusal } from '../../refusal.ts'
import { resultOf } from '../documents.ts'
import { required, type ToolContext } from '../tool.ts'
import { compileDocuments } from './compile.ts'

export const EDIT_MODES = ['put', 'insert', 'delete_lines', 'delete'] as const

export interface Edit {
  mode: typeof EDIT_MODES[number]
  name: string
  content?: string
  compile: boolean
  start?: number
  end?: number
  line?: number
  expected?: string
  allow_storage_regeneration: boolean
}

const STORAGE = /^Storage\s/m

export const isEdit = (mode: string): mode is Edit['mode'] => EDIT_MODES.some(each => each === mode)

/** Saves over exactly the revision that it read, once: a write whose answer is lost is never sent again. */
export async function editDocument (context: ToolContext, edit: Edit): Promise<object> {
  const { mode, name } = edit
  if (isMasked(edit.content ?? '')) {
    throw new InputError('The content holds a masked value, which would overwrite the real one. Change other lines with insert and delete_lines.')
  }
  const atelier = await context.atelier('writer')
  const path = `doc/${encodeURIComponent(name)}`
  const present = await atelier.getDocument(name)
  if (!present && mode !== 'put') throw new Refusal('not_found', `There is no document ${name}.`)
  if (mode === 'delete') {
    requireDone(await atelier.request('DELETE', path), name)
    return { name, deleted: true }
  }
  const content = mode === 'put' ? linesOf(required(edit.content, 'content')) : spliced(present!.text.split('\n'), edit)
  if (STORAGE.test(present?.text ?? '') && !STORAGE.test(content.join('\n')) && !edit.allow_storage_regeneration) {
    throw new Refusal('STORAGE_STRIP_BLOCKED', `Without its Storage block, the stored rows of ${name} may be misread. Keep the block, or pass ` +
      'allow_storage_regeneration.')
  }
  const headers: Record<string, string> = present ? { 'if-none-match': present.revision } : {}
  requireDone(await atelier.request('PUT', path, { headers, body: { enc: false, content } }), name)
  return { name, saved: true, created: !present, ...edit.compile ? await compileDocuments(atelier, [name]) : { compiled: false } }
}

function spliced (lines: string[], { mode, name, content, start, end, line, expected }: Edit): string[] {
  if (mode === 'insert' && line === undefined) return [...lines, ...linesOf(required(content, 'content'))]
  const seen = linesOf(required(expected, 'expected'))
  const first = required(mode === 'insert' ? line : start, 'start')
  const last = mode === 'insert' ? first + seen.length - 1 : end ?? first
  if (last > lines.length || last < first) throw new InputError(`${name} has ${lines.length} lines, and start must not be after end.`)
  if (lines.slice(first - 1, last).join('\n') !== seen.join('\n')) {
    throw new Refusal('STALE_CONTENT', `Lines ${first} to ${last} of ${name} are not as expected. Read them again.`)
  }
  if (mode === 'insert') return lines.toSpliced(first - 1, 0, ...linesOf(required(content, 'content')))
  return lines.toSpliced(first - 1, last - first + 1)
}

function requireDone (response: AtelierResponse, name: string): void {
  if (response.status === 409) throw new Refusal('STALE_CONTENT', `Somebody saved ${name} a moment ago. Read it again.`)
  if (response.status === 423) throw new Refusal('source_locked', `${name} is locked.`)
  resultOf(response)
}

const linesOf = (text: string): string[] => text.replace(/^\uFEFF/, '').replace(/\r?\n$/, '').split(/\r?\n/)
