import { isDeepStrictEqual } from 'node:util'
import { parseDefinitions } from '../model/definitions/parse.ts'
import { InputError } from '../model/input-error.ts'
import { isObject } from '../model/plain.ts'
import { quote } from '../model/sensitive.ts'
import type { Atelier, AtelierResponse } from '../read/atelier.ts'
import type { RuleWrite, WriteResult } from './types.ts'

interface Saved { text: string, revision: string, compiled: boolean }

/** Saves over exactly the planned revision, compiles, and reads back. A rule that does not compile is put back as it was. */
export async function writeRule (atelier: Atelier, write: RuleWrite): Promise<WriteResult> {
  const put = await save(atelier, write.rule, write.source, write.revision)
  if (put.status === 409) return { kind: 'refused', code: 'plan_stale', message: `${write.rule} has been saved since the plan was made.` }
  if (put.status === 423) return { kind: 'refused', code: 'source_locked', message: `${write.rule} is locked.` }
  const saved = await readRule(atelier, write.rule)
  if (put.failure !== '') {
    const kind = saved?.revision === write.revision ? 'refused' : 'unknown'
    return { kind, code: 'save_refused', message: `IRIS would not save ${write.rule}: ${quote(put.failure, 500)}` }
  }
  if (!saved || !sameRule(saved.text, write.source)) return await settleRule(atelier, write)
  const { failure } = await compile(atelier, write.rule)
  return failure === '' ? await settleRule(atelier, write) : await restore(atelier, write, failure)
}

/** Reads what became of a write. A save cannot be barred as the module's writes can, so only success is certain. */
export async function settleRule (atelier: Atelier, { rule, source, revision }: RuleWrite): Promise<WriteResult> {
  const saved = await readRule(atelier, rule)
  const unknown = (code: string, message: string): WriteResult => ({ kind: 'unknown', code, message })
  if (saved?.revision === revision) return unknown('not_seen', `${rule} is as it was. A request still on its way could yet save it.`)
  if (!saved || !sameRule(saved.text, source)) {
    return unknown('changed_otherwise', `${rule} has been saved since, and is not what the plan holds.`)
  }
  return saved.compiled
    ? { kind: 'done' }
    : unknown('not_compiled', `${rule} is saved and not compiled, so the old rule still runs. Compile it, or roll back.`)
}

/** Null when the class is gone. */
export async function readRule (atelier: Atelier, rule: string): Promise<Saved | null> {
  const { result, failure } = await atelier.request('GET', pathOf(rule))
  if (failure !== '' || !isObject(result) || !Array.isArray(result.content)) return null
  return { text: result.content.join('\n'), revision: String(result.ts), compiled: Boolean(result.upd) }
}

/** IRIS lays a class out again when it saves it, so texts are compared by the rules that they define. */
export function sameRule (one: string, other: string): boolean {
  try {
    return isDeepStrictEqual(parseDefinitions(one, 'rule').rules, parseDefinitions(other, 'rule').rules)
  } catch (error) {
    if (error instanceof InputError) return false
    throw error
  }
}

async function restore (atelier: Atelier, { rule, source, was }: RuleWrite, failure: string): Promise<WriteResult> {
  const broken = await readRule(atelier, rule)
  if (broken && sameRule(broken.text, source) && (await save(atelier, rule, was, broken.revision)).failure === '') {
    await compile(atelier, rule)
  }
  const restored = await readRule(atelier, rule)
  const why = `${rule} did not compile: ${quote(failure, 500)}`
  return restored?.compiled && sameRule(restored.text, was)
    ? { kind: 'refused', code: 'compile_failed', message: `${why} The earlier rule was restored.` }
    : { kind: 'unknown', code: 'restore_failed', message: `${why} The earlier rule could not be restored. Look at it now.` }
}

const save = (atelier: Atelier, rule: string, source: string, revision: string): Promise<AtelierResponse> =>
  atelier.request('PUT', pathOf(rule), { headers: { 'if-none-match': revision }, body: { enc: false, content: source.split(/\r?\n/) } })

const compile = (atelier: Atelier, rule: string): Promise<AtelierResponse> =>
  atelier.request('POST', 'action/compile', { body: [`${rule}.cls`] })

const pathOf = (rule: string): string => `doc/${encodeURIComponent(rule)}.cls`
