import { appendFileSync, existsSync, readFileSync, truncateSync, writeFileSync } from 'node:fs'
import { z } from 'zod'
import { planOf } from '../../fixtures/generator/generate.ts'
import { messageOf } from '../../harness/refusal.ts'
import { InputError } from '../../production/model/input-error.ts'
import { resultSchema, type Result } from './score.ts'

const HEADER = { kind: 'isaiah eval results', version: 1 } as const

export interface Results {
  find (investigator: string, seed: number): Result | undefined
  add (result: Result): void
}

/** JSON lines: a header, then one result a line. A last line that a crash cut short is dropped, and its case runs again. */
export function openResults (file: string): Results {
  const [header = '', ...lines] = readOrCreate(file).split('\n')
  const unfinished = lines.pop() ?? ''
  const { version } = parseLine(file, 1, header, z.object({ kind: z.literal(HEADER.kind), version: z.int() }))
  if (version !== HEADER.version) throw new InputError(`${file} is of version ${version}, and this isaiah reads version ${HEADER.version}.`)
  const results = lines.flatMap((line, index) => line.trim() === '' ? [] : [parseLine(file, index + 2, line, resultSchema)])
  const stale = results.find(({ seed, cause, variant }) => planOf(seed).cause !== cause || planOf(seed).variant.name !== variant)
  if (stale) throw new InputError(`${file} was made by another generator: seed ${stale.seed} is no longer the same case. Use a new file.`)
  if (unfinished !== '') truncateSync(file, readFileSync(file).lastIndexOf('\n') + 1)
  const byCase = new Map(results.map(result => [`${result.seed} ${result.investigator}`, result]))
  return {
    find: (investigator, seed) => byCase.get(`${seed} ${investigator}`),
    add: result => appendFileSync(file, `${JSON.stringify(result)}\n`)
  }
}

function readOrCreate (file: string): string {
  try {
    if (!existsSync(file) || readFileSync(file).length === 0) writeFileSync(file, `${JSON.stringify(HEADER)}\n`)
    return readFileSync(file, 'utf8')
  } catch (error) {
    throw new InputError(`Results cannot be kept in ${file}: ${messageOf(error)}`)
  }
}

function parseLine<T> (file: string, number: number, line: string, schema: z.ZodType<T>): T {
  try {
    return schema.parse(JSON.parse(line.trim()))
  } catch {
    throw new InputError(`${file}, line ${number}: this is not what isaiah eval writes. The file was left as it is.`)
  }
}
