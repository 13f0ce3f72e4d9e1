/** Every statement that the reader sends. Values travel only as parameters, and every filter is served by an index of IRIS's own. */
import type { Window } from '../model/evidence.ts'
import { HEADER_STATUSES, HL7_CLASS, LOG_TYPES } from '../model/records.ts'
import { irisTime, shifted } from './cells.ts'
import type { Parameter, Statement } from './database.ts'
import type { HeaderQuery, LogQuery, MentionQuery, Page, RequestQuery, RuleLogQuery } from './source.ts'

/** IRIS takes a few hundred parameters a statement. Longer lists are read in parts. */
export const LIST_MAX = 128
export const STREAM_CHARACTERS_MAX = 1_000_000
export const LOOKUP_ENTRIES_MAX = 200_000
const QUEUE_HEAD_MAX = 20

/** Ids and times are only nearly in step, so the ids that bound a window are widened by both of these. */
const SKEW_MS = 2000
const SKEW_IDS = 100

/** Atelier parses a cell that looks like JSON, and its bytes are lost. The prefix stops that. */
const guarded = (column: string, value = column): string => `'~' || ${value} AS ${column}`
const status = (column: string): string => guarded(column, `%ODBCOUT(${column})`)
/** A value that is read from an index comes back in upper case. */
const exact = (column: string): string => guarded(column, `%EXACT(${column})`)

interface Table { name: string, time: string, columns: string }

const HEADERS: Table = {
  name: 'Ens.MessageHeader',
  time: 'TimeCreated',
  columns: `ID, SessionId, Type, Status, ${exact('SourceConfigName')}, ${exact('TargetConfigName')}, SourceBusinessType, ` +
    `TargetBusinessType, TimeCreated, TimeProcessed, IsError, ${status('ErrorStatus')}, CorrespondingMessageId, ReturnQueueName, ` +
    `${exact('MessageBodyClassName')}, MessageBodyId, ${guarded('Description')}`
}
const REQUESTS: Table = {
  ...HEADERS,
  columns: `ID, SessionId, ${exact('SourceConfigName')}, TimeCreated, ${exact('MessageBodyClassName')}, MessageBodyId`
}
const LOGS: Table = {
  name: 'Ens_Util.Log',
  time: 'TimeLogged',
  columns: `ID, Type, TimeLogged, ${exact('ConfigName')}, SessionId, MessageId, Job, SourceClass, SourceMethod, ${guarded('Text')}`
}
const RULE_LOGS: Table = {
  name: 'Ens_Rule.Log',
  time: 'TimeExecuted',
  columns: `ID, SessionId, TimeExecuted, ${exact('RuleName')}, RuleSet, Reason, ${guarded('ReturnValue')}, IsError, ` +
    `${guarded('ErrorMsg')}, ${exact('ConfigName')}, CurrentHeaderId`
}

const fixed = (sql: string, ...parameters: Parameter[]): Statement => ({ sql, parameters })

function joined (parts: Array<Statement | undefined>, operator: string): Statement {
  const present = parts.filter(part => part !== undefined)
  return { sql: present.map(part => part.sql).join(` ${operator} `), parameters: present.flatMap(part => part.parameters) }
}

/** IRIS compiles and keeps each distinct text, so a list is padded to a power of two with its first value. */
function among (column: string, values: Parameter[]): Statement {
  const parameters = Array.from({ length: 2 ** Math.ceil(Math.log2(values.length)) }, (_, index) => values[index] ?? values[0] ?? '')
  return { sql: `${column} IN (${parameters.map(() => '?').join(',')})`, parameters }
}

function within ({ name, time }: Table, window: Window, byIds: boolean): Statement {
  const times = fixed(`%NOINDEX ${time} >= ? AND %NOINDEX ${time} <= ?`, irisTime(window.from), irisTime(window.to))
  if (!byIds) return times
  return joined([
    fixed(`ID >= (SELECT TOP 1 ID FROM ${name} WHERE ${time} >= ? ORDER BY ${time}) - ${SKEW_IDS}`, irisTime(shifted(window.from, -SKEW_MS))),
    fixed(`ID <= (SELECT TOP 1 ID FROM ${name} WHERE ${time} <= ? ORDER BY ${time} DESC) + ${SKEW_IDS}`, irisTime(shifted(window.to, SKEW_MS))),
    times
  ], 'AND')
}

type Filter = [column: string, values: Parameter[] | undefined]

/**
 * One more row than the page holds, which shows whether rows are left. The first of `keys` that is given names a few rows, and
 * then no other index is used. Otherwise `bitmaps` narrow the range of ids that the window gives.
 */
function paged (table: Table, page: Page, keys: Filter[], bitmaps: Filter[]): Statement {
  const keyed = keys.some(([, values]) => values !== undefined)
  const filters = [...keys, ...bitmaps].flatMap(([column, values]) => values === undefined ? [] : [{ column, values }])
  const where = joined([
    ...filters.map(({ column, values }, index) => among(keyed && index > 0 ? `%NOINDEX ${column}` : column, values)),
    page.afterId === undefined ? undefined : fixed(`${keyed ? '%NOINDEX ' : ''}ID > ?`, page.afterId),
    page.beforeId === undefined ? undefined : fixed(`${keyed ? '%NOINDEX ' : ''}ID < ?`, page.beforeId),
    page.window && within(table, page.window, !keyed)
  ], 'AND')
  const order = page.newestFirst === true ? 'ID DESC' : 'ID'
  return fixed(`SELECT TOP ${page.limit + 1} ${table.columns} FROM ${table.name} WHERE ${where.sql || 'ID > 0'} ORDER BY ${order}`, ...where.parameters)
}

const one = (value: string | undefined): string[] | undefined => value === undefined ? undefined : [value]

export const selectHeaders = (query: HeaderQuery): Statement => paged(HEADERS, query,
  [['ID', query.ids], ['SessionId', query.sessionIds], ['MessageBodyId', query.bodyIds]],
  [
    ['Status', query.statuses?.map(name => HEADER_STATUSES.indexOf(name) + 1)],
    ['SourceConfigName', query.sources], ['TargetConfigName', query.targets], ['MessageBodyClassName', one(query.bodyClass)],
    ['Type', query.requestsOnly === true ? [1] : undefined]
  ])

export const selectRequests = (query: RequestQuery): Statement =>
  paged(REQUESTS, query, [], [['TargetConfigName', query.targets], ['Type', [1]]])

export const selectLogs = (query: LogQuery): Statement => paged(LOGS, query, [], [
  ['Type', query.types?.map(name => LOG_TYPES.indexOf(name) + 1)], ['ConfigName', query.items], ['%NOINDEX SessionId', query.sessionIds]
])

export const selectRuleLogs = (query: RuleLogQuery): Statement =>
  paged(RULE_LOGS, query, [['SessionId', query.sessionIds]], [['RuleName', one(query.ruleName)], ['ConfigName', query.items]])

/** The archive's indexes are not documented, so both the session and the time are offered. */
export const selectIo = (sessionId: number, window: Window, limit: number): Statement => fixed(
  `SELECT TOP ${limit + 1} ID, ${exact('ConfigName')}, SessionId, IsInbound, CorrespondingRequestId, TimeReceived, TimeResponded, ` +
  `${status('Status')}, InObject, InObjectClass, OutObject, OutObjectClass FROM Ens_Util.IOLog ` +
  'WHERE SessionId = ? AND TimeReceived >= ? AND TimeReceived <= ? ORDER BY ID',
  sessionId, irisTime(window.from), irisTime(window.to))

const OLDEST = { headers: HEADERS, logs: LOGS, ruleLogs: RULE_LOGS }
export type TimedTable = keyof typeof OLDEST

export const selectOldest = (tables: TimedTable[]): Statement => fixed('SELECT ' + tables.map(key => {
  const { name, time } = OLDEST[key]
  return `(SELECT TOP 1 ${time} FROM ${name} WHERE ${time} IS NOT NULL ORDER BY ${time}) AS ${key}`
}).join(', '))

/** Names cannot be parameters. These come from the server's own dictionary, and are still checked. */
export const isIdentifier = (name: string): boolean => /^\p{L}[\p{L}\p{N}_]{0,127}$/u.test(name)

function byId (columns: string, table: string, ids: string[]): Statement {
  const where = among('%ID', ids)
  return fixed(`SELECT %ID AS BodyRowId, ${columns} FROM ${table} WHERE ${where.sql}`, ...where.parameters)
}

/** One character past the limit, which shows whether the text goes on. */
const start = (column: string): string => guarded(column, `SUBSTRING(${column}, 1, ${STREAM_CHARACTERS_MAX + 1})`)

export const STREAM_COLUMNS = ['FC', 'FB', 'GC', 'GB', 'CF', 'BF', 'CG', 'BG'].map(kind => `Stream${kind}`)

export const selectHl7 = (ids: string[]): Statement => byId(`DocType, FullSize, ${guarded('RawContent')}`, 'EnsLib_HL7.Message', ids)
export const selectStrings = (ids: string[]): Statement => byId(start('StringValue'), 'Ens.StringContainer', ids)
export const selectStreams = (ids: string[]): Statement =>
  byId([guarded('OriginalFilename'), ...STREAM_COLUMNS.map(start)].join(', '), 'Ens.StreamContainer', ids)
export const selectFields = (table: string, ids: string[]): Statement => byId('*', table, ids)
export const selectLongFields = (table: string, columns: string[], ids: string[]): Statement =>
  byId(columns.map(column => start(`"${column}"`)).join(', '), table, ids)

export const selectClassTable = (className: string): Statement =>
  fixed('SELECT SqlSchemaName, SqlTableName FROM %Dictionary.CompiledClass WHERE Name = ?', className)

export const SEARCH_FIELDS = fixed(`SELECT ${exact('Name')}, PropId FROM Ens_Config.SearchTableProp WHERE ClassExtent = ?`, 'EnsLib.HL7.SearchTable')

export function selectIndexed (propertyIds: number[], values: string[], limit: number): Statement {
  const where = joined([among('PropId', propertyIds), among('PropValue', values)], 'AND')
  return fixed(
    `SELECT TOP ${limit + 1} DocId, PropId, ${exact('PropValue')} FROM EnsLib_HL7.SearchTable WHERE ${where.sql} ORDER BY DocId DESC`,
    ...where.parameters)
}

/** Bodies are computed row by row, so the range of header ids is what bounds the work. */
export function selectMentions (table: string, { className, fields, values, nearId, reach, limit }: MentionQuery): Statement {
  // A property must be the whole value, or a short id would be crowded out by the longer ones that contain it.
  const test = (field: string): string => className === HL7_CLASS ? `INSTR(Body."${field}", ?) > 0` : `Body."${field}" = ?`
  const holds = joined(fields.flatMap(field => values.map(value => fixed(test(field), value))), 'OR')
  return fixed(
    `SELECT TOP ${limit + 1} ${HEADERS.columns} FROM Ens.MessageHeader Header WHERE ID >= ? AND ID <= ? AND Type = 1 ` +
    'AND (SourceBusinessType = 1 OR ID = SessionId) AND %NOINDEX MessageBodyClassName = ? ' +
    `AND (SELECT COUNT(*) FROM ${table} Body WHERE Body.ID = Header.MessageBodyId AND (${holds.sql})) > 0 ORDER BY ID`,
    nearId - reach, nearId + reach, className, ...holds.parameters)
}

export const selectEdges = ({ nearId, reach }: MentionQuery): Statement => fixed(
  'SELECT (SELECT TOP 1 TimeCreated FROM Ens.MessageHeader WHERE ID < ? ORDER BY ID DESC) AS TimeBefore, ' +
  '(SELECT TOP 1 TimeCreated FROM Ens.MessageHeader WHERE ID > ? ORDER BY ID) AS TimeAfter', nearId - reach, nearId + reach)

export const selectLookup = (table: string): Statement => fixed(
  `SELECT TOP ${LOOKUP_ENTRIES_MAX + 1} ${exact('KeyName')}, ${guarded('DataValue')} FROM Ens_Util.LookupTable WHERE TableName = ?`, table)

export const DEFAULT_SETTINGS = fixed(
  `SELECT ${['ProductionName', 'ItemName', 'HostClassName', 'SettingName'].map(exact).join(', ')}, ${guarded('SettingValue')} ` +
  'FROM Ens_Config.DefaultSettings')

export const CLOCK = fixed('SELECT GETUTCDATE(3) AS UtcTime, GETDATE(3) AS WallTime')

// Stock procedures, whose times are server-local. `Ens.Job_Enumerate` is left alone: it marks dead jobs, so it is no pure read.
export const PRODUCTION_STATUS = fixed('SELECT * FROM Ens_Config.Production_ProductionStatus()')
export const HOST_STATUS = fixed('SELECT * FROM Ens_Util.Statistics_EnumerateHostStatus()')
export const selectJobs = (item: string): Statement => fixed('SELECT * FROM Ens_Util.Statistics_EnumerateJobStatus(?)', item)
export const selectQueueHead = (item: string): Statement => fixed(`SELECT TOP ${QUEUE_HEAD_MAX} * FROM Ens.Queue_EnumerateItem(?)`, item)
