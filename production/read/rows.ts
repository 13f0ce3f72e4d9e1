import {
  bodyRef, type Header, HEADER_STATUSES, HEADER_TYPES, HOST_TYPES, type IoRow, LOG_TYPES, type LogRow, type RuleLogRow
} from '../model/records.ts'
import { count, flag, guardedText, optionalId, statusText, text, utcTime } from './cells.ts'
import type { Row } from './database.ts'
import type { RequestHeader } from './source.ts'

export const headerOf = (row: Row): Header => ({
  ref: `header:${count(row.ID)}`,
  id: count(row.ID),
  sessionId: optionalId(row.SessionId) ?? count(row.ID),
  type: HEADER_TYPES[count(row.Type) - 1] ?? 'request',
  status: HEADER_STATUSES[count(row.Status) - 1] ?? 'created',
  source: guardedText(row.SourceConfigName),
  target: guardedText(row.TargetConfigName),
  sourceType: HOST_TYPES[count(row.SourceBusinessType)] ?? 'unknown',
  targetType: HOST_TYPES[count(row.TargetBusinessType)] ?? 'unknown',
  created: requiredTime(row, 'TimeCreated'),
  processed: utcTime(row.TimeProcessed),
  isError: flag(row.IsError),
  errorText: statusText(row.ErrorStatus),
  correspondingId: optionalId(row.CorrespondingMessageId),
  returnQueue: text(row.ReturnQueueName),
  bodyClass: guardedText(row.MessageBodyClassName),
  bodyId: text(row.MessageBodyId),
  description: guardedText(row.Description)
})

export const requestHeaderOf = (row: Row): RequestHeader => ({
  ref: `header:${count(row.ID)}`,
  id: count(row.ID),
  sessionId: optionalId(row.SessionId) ?? count(row.ID),
  source: guardedText(row.SourceConfigName),
  created: requiredTime(row, 'TimeCreated'),
  bodyClass: guardedText(row.MessageBodyClassName),
  bodyId: text(row.MessageBodyId)
})

export const logRowOf = (row: Row): LogRow => ({
  ref: `log:${count(row.ID)}`,
  id: count(row.ID),
  type: LOG_TYPES[count(row.Type) - 1] ?? 'info',
  time: requiredTime(row, 'TimeLogged'),
  item: guardedText(row.ConfigName),
  sessionId: optionalId(row.SessionId),
  messageId: optionalId(row.MessageId),
  job: text(row.Job),
  sourceClass: text(row.SourceClass),
  sourceMethod: text(row.SourceMethod),
  text: guardedText(row.Text)
})

export const ruleLogRowOf = (row: Row): RuleLogRow => ({
  ref: `rulelog:${count(row.ID)}`,
  id: count(row.ID),
  sessionId: count(row.SessionId),
  time: requiredTime(row, 'TimeExecuted'),
  ruleName: guardedText(row.RuleName),
  ruleSet: text(row.RuleSet),
  reason: text(row.Reason),
  returnValue: guardedText(row.ReturnValue),
  isError: flag(row.IsError),
  errorText: guardedText(row.ErrorMsg),
  item: guardedText(row.ConfigName),
  headerId: optionalId(row.CurrentHeaderId)
})

export const ioRowOf = (row: Row): IoRow => ({
  ref: `io:${count(row.ID)}`,
  id: count(row.ID),
  item: guardedText(row.ConfigName),
  sessionId: optionalId(row.SessionId),
  inbound: flag(row.IsInbound),
  requestId: optionalId(row.CorrespondingRequestId),
  received: requiredTime(row, 'TimeReceived'),
  responded: utcTime(row.TimeResponded),
  errorText: statusText(row.Status),
  input: objectRef(text(row.InObjectClass), text(row.InObject)),
  output: objectRef(text(row.OutObjectClass), text(row.OutObject))
})

const objectRef = (className: string, id: string): string | null => className === '' || id === '' ? null : bodyRef(className, id)

/** A guessed time would misplace the record among the others. */
function requiredTime (row: Row, column: string): string {
  const time = utcTime(row[column])
  if (time === null) throw new Error(`Row ${count(row.ID)} has no ${column} of the form YYYY-MM-DD HH:MM:SS. Run "isaiah doctor".`)
  return time
}
