import { HEADER_STATUSES, HEADER_TYPES, HOST_TYPES, LOG_TYPES } from '../../model/records.ts'
import { columnKey } from './table-file.ts'

/** `name` is trimmed, `text` is not, and in `exact` even the word NULL is data. A list holds an enumeration's words by number. */
export type Kind = 'integer' | 'id' | 'flag' | 'time' | 'status' | 'name' | 'text' | 'exact' | readonly string[]

/** A table that an export may hold. */
export interface Shape {
  table: string
  /** These columns together tell it from every other table. */
  marks: string[]
  /** A file without one of these columns cannot be used. */
  needs: string[]
  columns: Record<string, Kind>
  /** The other names of a column, in order of preference. */
  aliases?: Record<string, string[]>
  /** The column that says when a row was written. */
  time?: string
}

export const HEADERS: Shape = {
  table: 'Ens.MessageHeader',
  marks: ['SourceConfigName', 'TargetConfigName'],
  needs: ['ID', 'SessionId', 'Type', 'Status', 'TimeCreated'],
  time: 'TimeCreated',
  aliases: { SessionId: ['Session'] },
  columns: {
    ID: 'integer',
    SessionId: 'integer',
    Type: ['', ...HEADER_TYPES],
    Status: ['', ...HEADER_STATUSES],
    SourceConfigName: 'name',
    TargetConfigName: 'name',
    SourceBusinessType: HOST_TYPES,
    TargetBusinessType: HOST_TYPES,
    TimeCreated: 'time',
    TimeProcessed: 'time',
    IsError: 'flag',
    ErrorStatus: 'status',
    CorrespondingMessageId: 'integer',
    ReturnQueueName: 'name',
    MessageBodyClassName: 'name',
    MessageBodyId: 'id',
    Description: 'text'
  }
}

export const LOG: Shape = {
  table: 'Ens_Util.Log',
  marks: ['TimeLogged'],
  needs: ['ID', 'Type', 'ConfigName', 'SessionId', 'Text'],
  time: 'TimeLogged',
  aliases: { ConfigName: ['Source'], SessionId: ['Session'], SourceClass: ['Class'], SourceMethod: ['Method'] },
  columns: {
    ID: 'integer',
    Type: ['', ...LOG_TYPES],
    TimeLogged: 'time',
    ConfigName: 'name',
    SessionId: 'integer',
    MessageId: 'integer',
    Job: 'id',
    SourceClass: 'name',
    SourceMethod: 'name',
    Text: 'text'
  }
}

export const RULE_LOG: Shape = {
  table: 'Ens_Rule.Log',
  marks: ['RuleName', 'TimeExecuted'],
  needs: ['ID', 'SessionId', 'ReturnValue'],
  time: 'TimeExecuted',
  aliases: { SessionId: ['Session'] },
  columns: {
    ID: 'integer',
    SessionId: 'integer',
    TimeExecuted: 'time',
    RuleName: 'name',
    RuleSet: 'name',
    Reason: 'name',
    ReturnValue: 'name',
    IsError: 'flag',
    ErrorMsg: 'text',
    ConfigName: 'name',
    CurrentHeaderId: 'integer'
  }
}

export const IO_LOG: Shape = {
  table: 'Ens_Util.IOLog',
  marks: ['IsInbound', 'TimeReceived'],
  needs: ['ID', 'ConfigName', 'SessionId'],
  time: 'TimeReceived',
  columns: {
    ID: 'integer',
    ConfigName: 'name',
    SessionId: 'integer',
    IsInbound: 'flag',
    CorrespondingRequestId: 'integer',
    TimeReceived: 'time',
    TimeResponded: 'time',
    Status: 'status',
    InObject: 'id',
    InObjectClass: 'name',
    OutObject: 'id',
    OutObjectClass: 'name'
  }
}

export const HL7_MESSAGES: Shape = {
  table: 'EnsLib_HL7.Message',
  marks: ['RawContent'],
  needs: ['ID'],
  columns: { ID: 'integer', DocType: 'name', FullSize: 'integer', RawContent: 'text' }
}

const shape = (table: string, marks: string[], columns: Shape['columns'], aliases?: Shape['aliases']): Shape =>
  ({ table, marks, needs: [], columns, aliases })

export const SEARCH = shape('EnsLib_HL7.SearchTable', ['DocId', 'PropId', 'PropValue'], { DocId: 'integer', PropId: 'integer', PropValue: 'name' })
export const SEARCH_PROPERTIES = shape('Ens_Config.SearchTableProp', ['Name', 'PropId', 'ClassExtent'],
  { Name: 'name', PropId: 'integer', ClassExtent: 'name' })
export const LOOKUPS = shape('Ens_Util.LookupTable', ['TableName', 'KeyName', 'DataValue'],
  { TableName: 'name', KeyName: 'exact', DataValue: 'exact' })
export const DEFAULTS = shape('Ens_Config.DefaultSettings', ['ProductionName', 'ItemName', 'HostClassName', 'SettingName', 'SettingValue'],
  { ProductionName: 'name', ItemName: 'name', HostClassName: 'name', SettingName: 'name', SettingValue: 'text' })
export const RECEIPTS = shape('receipts', ['destination', 'id'], { destination: 'name', id: 'name', status: 'name', time: 'name' },
  { destination: ['target', 'item'] })
export const HOSTS = shape('hosts', ['Name', 'Status', 'Queue'], {
  Name: 'name', Type: 'name', Status: 'name', AdapterState: 'name', LastActivity: 'name', ElapsedTime: 'name', Queue: 'integer', Count: 'integer'
})
export const JOBS = shape('jobs', ['Name', 'Job', 'ActiveMessage'],
  { Name: 'name', Job: 'id', Status: 'name', Retry: 'integer', ActiveMessage: 'integer' }, { Name: ['ConfigName'] })
export const QUEUES = shape('queues', ['Name', 'Count'], { Name: 'name', Count: 'integer' })
export const QUEUE_ITEMS = shape('queue items', ['Priority', 'Index', 'MessageId'], { MessageId: 'integer' })
export const PRODUCTION_STATUS = shape('production status', ['Production', 'StatusEnum'], { Production: 'name', StatusEnum: 'integer' })

/** The tables whose rows have a time, and ids that IRIS gives out one after another. */
export const TIMED = [HEADERS, LOG, RULE_LOG, IO_LOG]
const WITH_ID = [...TIMED, HL7_MESSAGES, SEARCH, SEARCH_PROPERTIES, LOOKUPS, DEFAULTS, RECEIPTS]
const SNAPSHOTS = [HOSTS, JOBS, QUEUES, QUEUE_ITEMS, PRODUCTION_STATUS]
const BODY_TABLE = 'bodies'

/** Any other table with an `ID` may hold the bodies of a class of the site's own. */
export function shapeOf (columns: string[]): Shape | undefined {
  const marked = (each: Shape): boolean => each.marks.every(name => positionOf(each, name, columns) !== -1)
  const id = columns.findIndex(name => columnKey(name) === 'id')
  if (id === -1) return [...WITH_ID, ...SNAPSHOTS].find(marked)
  const properties = columns.filter((name, position) => name !== '' && position !== id && !/^id1?$/i.test(name))
  if (properties.length === 0) return undefined
  return WITH_ID.find(each => marked(each) && (each !== RECEIPTS || listsReceipts(columns))) ??
    shape(BODY_TABLE, ['ID'], { ID: 'id', ...Object.fromEntries(properties.map(name => [name, 'text'])) })
}

/** A message may well have an Item, a Target or a Destination, and a row's ID must never pass for a receipt. */
function listsReceipts (columns: string[]): boolean {
  const keys = columns.map(columnKey).filter(key => key !== '')
  const own = Object.keys(RECEIPTS.columns)
  if (keys.includes(columnKey('x__classname'))) return false
  if (own.every(name => keys.includes(name))) return true
  const known = own.filter(name => positionOf(RECEIPTS, name, columns) !== -1)
  return known.length === keys.length && (keys.includes('destination') || keys.includes('status'))
}

export const holdsBodies = ({ table }: Shape): boolean => table === BODY_TABLE

/** -1 when the file lacks that column. */
export function positionOf ({ aliases }: Shape, column: string, columns: string[]): number {
  const keys = columns.map(columnKey)
  const names = [column, ...(aliases && Object.hasOwn(aliases, column) ? aliases[column] ?? [] : [])]
  return [columns.indexOf(column), ...names.map(name => keys.indexOf(columnKey(name)))].find(position => position !== -1) ?? -1
}
