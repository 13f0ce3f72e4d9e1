import { z } from 'zod'
import { InputError } from '../../../production/model/input-error.ts'
import type { Atelier } from '../../../production/read/atelier.ts'
import { Refusal } from '../../refusal.ts'
import { CODE_DOCUMENT, glob, listDocuments } from '../documents.ts'
import { defineTool, inline, note, on, onServer } from '../tool.ts'

const DOCUMENTS_MAX = 500

export const compile = defineTool({
  name: 'iris_compile',
  description: 'Compile a class, a routine or a pattern such as Site.*.cls. Only on a development connection. Look at compiled in the answer.',
  effect: 'changes',
  input: onServer({
    target: glob,
    flags: z.string().regex(/^[bcdklruy-]{1,20}$/, 'use the flags b, c, d, k, l, r, u and y').default('cuk'),
    force_writable: z.literal(false, 'a read-only database is never made writable').optional(),
    note: note.optional().describe('Why. Required'),
    inline
  }),
  needs: input => on(input, 'compile', { development: true, writes: true }),
  async run ({ target, flags }, context) {
    const atelier = await context.atelier('writer')
    const pattern = CODE_DOCUMENT.test(target) ? target : `${target}.cls`
    const names = /[*?]/.test(pattern) ? (await listDocuments(atelier, pattern)).map(({ name }) => name) : [pattern]
    if (names.length === 0) throw new Refusal('not_found', `No document fits ${pattern}.`)
    if (names.length > DOCUMENTS_MAX) {
      throw new InputError(`${names.length} documents fit ${pattern}, and one call compiles at most ${DOCUMENTS_MAX}.`)
    }
    return { documents: names, ...await compileDocuments(atelier, names, flags) }
  }
})

/** A compile that fails is HTTP 200, with its errors in the envelope's status. */
export async function compileDocuments (atelier: Atelier, names: string[], flags = 'cuk'): Promise<object> {
  const { failure, console: output } = await atelier.request('POST', 'action/compile', { query: { flags, source: 0 }, body: names })
  return { compiled: failure === '', errors: failure === '' ? [] : failure.split(/\r?\n/), output }
}
