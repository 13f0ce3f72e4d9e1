import type { Command } from 'commander'
import { findOperation, type Sighting, type Sought } from '../../harness/runs/find.ts'
import { InputError } from '../../production/model/input-error.ts'
import { withService, type ServiceFlags } from '../command.ts'
import { addProductionOptions } from '../options.ts'
import { print, table } from '../output.ts'
import { readIds } from './id-list.ts'

interface Flags extends ServiceFlags { list?: string, column?: string, field?: string, since?: string, until?: string }

const UNFOUND = {
  'not-sent': 'NOT SENT: every message of the period was read, and none holds it',
  'not-indexed': 'NOT INDEXED: no index holds it, and not every message of the period could be read',
  purged: 'PURGED: not found, but part of the period is no longer kept'
}

export default function (command: Command): void {
  addProductionOptions(command)
    .argument('[values...]', 'control ids, patient numbers or order numbers')
    .option('--list <file>', 'a file of values, one a line, or a table with --column')
    .option('--column <name>', 'the heading of the list\'s column that holds the values')
    .option('--field <name>', 'look only in this search-table field, HL7 path or property')
    .option('--since <time>', 'where the search begins: a UTC time, or a span such as 6h or 3d')
    .option('--until <time>', 'where the search ends')
    .action(async (given: string[], flags: Flags) => {
      const values = [...new Set([...given, ...flags.list === undefined ? [] : readIds(flags.list, flags.column)])]
      if (values.length === 0) throw new InputError('Give the values to find, or a file of them with --list.')
      const { field, since, until } = flags
      await withService(flags, async ({ call, connection }) =>
        print(flags, await call(findOperation, { values, field, since, until, connection }), lines))
    })
}

function lines (all: Sought[]): string[] {
  const rows = all.flatMap(({ value, matches }) => matches.flatMap(match => rowsOf(value, match)))
  const found = all.filter(each => each.outcome === 'found')
  return [
    ...rows.length > 0 ? table([['VALUE', 'CONNECTION', 'SESSION', 'RECEIVED', 'FROM', 'TO', 'AT', 'STATUS', 'ACK'], ...rows]) : [],
    ...found.filter(each => each.more).map(({ value }) => `${value}: there may be older matches. Narrow the period with --since and --until.`),
    ...all.flatMap(({ value, outcome, searched }) => outcome === 'found'
      ? []
      : [`${value}  ${UNFOUND[outcome]} (${searched.map(({ connection, window }) => `${connection}, ${window.from} to ${window.to}`).join('; ')}).`]),
    '',
    `${found.length} of ${all.length} found.${found.length > 0 ? ' Completed is not proof of delivery: "isaiah investigate" says what is.' : ''}`
  ]
}

function rowsOf (value: string, { connection, sessionId, received, source, sent }: Sighting): Array<Array<string | number>> {
  const start = [value, connection, sessionId, received, source]
  return sent.length === 0 ? [[...start, 'no operation']] : sent.map(({ target, time, status, ack }) => [...start, target, time, status, ack ?? ''])
}
