import { once } from 'node:events'
import { createWriteStream, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { finished } from 'node:stream/promises'
import { stringify } from 'csv-stringify/sync'
import { HL7_CLASS } from '../../production/model/records.ts'
import { irisTime } from '../../production/read/cells.ts'

/** One message from `In` to `Router`. `text` null is a body that is gone; `logged` null is no row in the rule log. */
export interface Passage { text: string | null, docType: string, logged: string | null, fullSize?: number }

const COLUMNS = {
  headers: 'ID,SessionId,Type,Status,TimeCreated,SourceConfigName,TargetConfigName,MessageBodyClassName,MessageBodyId',
  bodies: 'ID,DocType,FullSize,RawContent',
  rules: 'ID,SessionId,CurrentHeaderId,TimeExecuted,RuleName,ConfigName,IsError,ReturnValue'
}

/** The time of the nth passage, from 0: one a second. */
export const timeOf = (index: number): string => new Date(Date.UTC(2026, 0, 1) + index * 1000).toISOString()

/** A folder of exports in which the nth passage, from 0, is header `2n + 1`. The router's own request to an operation follows each. */
export async function writeExports (directory: string, passages: Iterable<Passage>): Promise<void> {
  mkdirSync(directory, { recursive: true })
  const open = (table: keyof typeof COLUMNS) => {
    const file = createWriteStream(join(directory, `${table}.csv`))
    file.write(`${COLUMNS[table]}\n`)
    return file
  }
  const files = { headers: open('headers'), bodies: open('bodies'), rules: open('rules') }
  const write = async (table: keyof typeof COLUMNS, ...rows: unknown[][]): Promise<void> => {
    if (!files[table].write(stringify(rows, { quoted_match: /\r/ }))) await once(files[table], 'drain')
  }
  let index = 0
  for (const { text, docType, logged, fullSize } of passages) {
    const [id, time, bodyId] = [2 * index + 1, irisTime(timeOf(index)), ++index]
    await write('headers', [id, id, 1, 9, time, 'In', 'Router', HL7_CLASS, bodyId], [id + 1, id, 1, 9, time, 'Router', 'Lab', HL7_CLASS, bodyId])
    if (text !== null) await write('bodies', [bodyId, docType, fullSize ?? text.length, text])
    if (logged !== null) await write('rules', [bodyId, id, id, time, 'Site.Rule', 'Router', 0, logged])
  }
  await Promise.all(Object.values(files).map(file => finished(file.end())))
}
