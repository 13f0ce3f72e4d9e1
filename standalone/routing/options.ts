import { type Command, InvalidArgumentError } from 'commander'
import type { RoutingOptions } from '../../production/read/routing/setup.ts'
import { collect } from '../options.ts'
import type { OutputOptions } from '../output.ts'

export interface RoutingFlags extends OutputOptions, RoutingOptions { encoding?: string }

/** What `route` and `replay` need to know that neither a rule nor a message file says. */
export const addRoutingOptions = (command: Command): Command => command
  .option('--source <item>', 'the item that sends the messages to the router')
  .option('--schema <category>', 'that service\'s MessageSchemaCategory, such as 2.5, or the file of a custom schema')
  .option('--lookup <file>', 'lookup tables, as a file or folder (repeatable)', collect)
  .option('--with <path>', 'other definitions: delegated rules, schemas, system default settings (repeatable)', collect)
  .option('--production <file>', 'the production, to apply the router\'s Validation and BadMessageHandler')
  .option('--router <item>', 'which router of the production (default: the one that names the rule)')
  .option('--rule <class>', 'which rule, when its file holds several')
  .option('--class <name>', 'the body class of JSON and XML messages')
  .option('--at <time>', 'the server\'s local time, as YYYY-MM-DD or "YYYY-MM-DD hh:mm:ss"', localTime)
  .option('--encoding <name>', 'the encoding of the message files, such as latin1 or utf-16le (default: utf-8)', encoding)

function localTime (text: string): string {
  const [, day, minutes = '00:00', seconds = ':00'] = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?)?$/.exec(text) ?? []
  const time = `${day}T${minutes}${seconds}.000Z`
  if (new Date(time).toJSON() !== time) throw new InvalidArgumentError('Give the server\'s wall clock with no zone, such as "2025-03-01 14:30".')
  return `${day} ${minutes}${seconds}`
}

function encoding (name: string): string {
  try {
    return new TextDecoder(name).encoding
  } catch {
    throw new InvalidArgumentError('That is not a known encoding.')
  }
}
