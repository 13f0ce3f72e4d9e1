import assert from 'node:assert'
import type { Evidence } from '../model/evidence.ts'
import { distinct } from '../model/plain.ts'
import { HL7_CLASS, type Read } from '../model/records.ts'
import { bodyReader } from './bodies.ts'
import { currentSignal } from './cancellation.ts'
import { utcTime } from './cells.ts'
import { type Query, readRows, type RecordDatabase, type Row, type Statement } from './database.ts'
import { definitionReader } from './definitions.ts'
import { fewAtOnce, inParts, merged, readOf } from './reads.ts'
import { headerOf, ioRowOf, logRowOf, requestHeaderOf, ruleLogRowOf } from './rows.ts'
import { searchTableReader } from './search-table.ts'
import type { MentionQuery, Mentions, Page, Source } from './source.ts'
import {
  isIdentifier, LIST_MAX, selectEdges, selectHeaders, selectIo, selectLogs, selectMentions, selectOldest, selectRequests, selectRuleLogs,
  type TimedTable
} from './statements.ts'

/** Atelier builds a whole result in memory, so a long read goes by keyset pages of this many rows. */
const PAGE_ROWS = 2000
const IO_ROWS_MAX = 200
const TIMED_TABLES: TimedTable[] = ['headers', 'logs', 'ruleLogs']

interface Numbered { ref: string, id: number }
interface Table<Filter, T> { select (filter: Filter): Statement, parse (row: Row): T }

/** The one reader of live IRIS, the sandbox and exports. Rows come in order of id, or newest first when asked. */
export function readerOver (database: RecordDatabase): Source {
  const query: Query = async (sql, parameters) => {
    currentSignal()?.throwIfAborted()
    return await database.query(sql, parameters)
  }
  const { bodies, tableOf } = bodyReader(query)

  async function mentions (mention: MentionQuery): Promise<Mentions> {
    const table = await tableOf(mention.className)
    const fields = mention.className === HL7_CLASS ? ['RawContent'] : mention.fields
    if ('gap' in table || !fields.every(isIdentifier)) return { rows: [], gap: 'unavailable', before: null, after: null }
    const [found, edges] = await Promise.all([
      readRows(query, selectMentions(table.name, { ...mention, fields })), readRows(query, selectEdges(mention))
    ])
    const [edge] = edges.rows
    return { ...capped(found, mention.limit, headerOf), before: utcTime(edge?.TimeBefore), after: utcTime(edge?.TimeAfter) }
  }

  return {
    origin: () => database.origin(),
    now: () => database.now(),
    headers: filter => readTable(query, { select: selectHeaders, parse: headerOf }, filter),
    requests: filter => readTable(query, { select: selectRequests, parse: requestHeaderOf }, filter),
    async logs (filter) {
      assert(filter.sessionIds === undefined || filter.window, 'The log has no index by session, so a window is needed')
      return await readTable(query, { select: selectLogs, parse: logRowOf }, filter)
    },
    ruleLogs: filter => readTable(query, { select: selectRuleLogs, parse: ruleLogRowOf }, filter),
    io: async (sessionId, window) => capped(await readRows(query, selectIo(sessionId, window, IO_ROWS_MAX)), IO_ROWS_MAX, ioRowOf),
    bodies,
    indexed: searchTableReader(query),
    mentions,
    definitions: database.definitions?.bind(database) ?? definitionReader({ ...database, query }),
    document: name => database.document(name),
    readings: items => database.readings(distinct(items)),
    oldest: () => readOldest(query),
    close: () => database.close()
  }
}

const capped = <T>({ rows, gap }: Read<Row>, limit: number, parse: (row: Row) => T): Read<T> =>
  readOf(rows.slice(0, limit).map(parse), gap ?? (rows.length > limit ? 'cut' : undefined))

async function readTable<Filter extends Page, T extends Numbered> (
  query: Query, table: Table<Filter, T>, filter: Filter
): Promise<Read<T>> {
  assert(Number.isSafeInteger(filter.limit) && filter.limit >= 0, 'A limit is a whole number')
  const lists = Object.entries(filter).filter((entry): entry is [string, unknown[]] => Array.isArray(entry[1]))
  if (lists.some(([, values]) => values.length === 0)) return { rows: [] }
  const long = lists.find(([, values]) => values.length > LIST_MAX)
  if (!long) return await readPages(query, table, filter)
  const whole = merged(...await fewAtOnce(inParts(long[1], LIST_MAX), part => readTable(query, table, { ...filter, [long[0]]: part })))
  if (filter.newestFirst === true) whole.rows.reverse()
  return readOf(whole.rows.slice(0, filter.limit), whole.gap ?? (whole.rows.length > filter.limit ? 'cut' : undefined))
}

async function readPages<Filter extends Page, T extends Numbered> (
  query: Query, table: Table<Filter, T>, filter: Filter
): Promise<Read<T>> {
  const rows: T[] = []
  for (;;) {
    const limit = Math.min(PAGE_ROWS, filter.limit - rows.length)
    const last = rows.at(-1)
    const position = last && (filter.newestFirst === true ? { beforeId: last.id } : { afterId: last.id })
    const page = capped(await readRows(query, table.select({ ...filter, ...position, limit })), limit, table.parse)
    rows.push(...page.rows)
    if (page.gap !== 'cut' || rows.length === filter.limit) return readOf(rows, page.gap)
  }
}

async function readOldest (query: Query): Promise<Evidence['oldest']> {
  const together = await readRows(query, selectOldest(TIMED_TABLES))
  const reads = together.gap ? await Promise.all(TIMED_TABLES.map(table => readRows(query, selectOldest([table])))) : [together]
  const row: Row = Object.assign({}, ...reads.flatMap(read => read.rows))
  return { headers: utcTime(row.headers), logs: utcTime(row.logs), ruleLogs: utcTime(row.ruleLogs) }
}
