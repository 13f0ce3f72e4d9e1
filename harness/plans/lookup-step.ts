import { InputError } from '../../production/model/input-error.ts'
import { isMasked } from '../../production/model/sensitive.ts'
import type { Source } from '../../production/read/source.ts'
import type { EntryWrite } from '../../production/write/types.ts'
import { digestOf } from '../digest.ts'
import { Refusal } from '../refusal.ts'
import { ENTRIES_MAX, type LookupChange } from './change.ts'
import type { Step } from './plan.ts'

export async function lookupStep (source: Source, change: LookupChange): Promise<Step> {
  const { table } = change
  const held = await readTable(source, table)
  const entries = [...wantedBy(change, held)].map(([key, after]): EntryWrite => ({ key, before: held.get(key) ?? null, after }))
    .filter(({ before, after }) => before !== after)
  if (entries.length === 0) throw new Refusal('no_change', `${table} is already as the change would leave it.`)
  if (entries.length > ENTRIES_MAX) {
    throw new InputError(`That changes ${entries.length} entries, and one plan changes at most ${ENTRIES_MAX}.`)
  }
  if (entries.some(({ key, after }) => isMasked(key + (after ?? '')))) {
    throw new InputError('The change holds a masked value. Use the value itself.')
  }
  const kinds = Map.groupBy(entries, ({ before, after }) => before === null ? 'add' : after === null ? 'delete' : 'change')
  return {
    title: `Edit the ${held.size === 0 ? 'new ' : ''}lookup table ${table}: ${[...kinds].map(([verb, some]) => `${verb} ${some.length}`).join(', ')}`,
    differences: entries.map(entry => ({ kind: 'entry', table, ...entry })),
    checks: [],
    write: { kind: 'lookup', table, revision: digestOf([...held].sort()), entries }
  }
}

export async function readTable (source: Source, table: string): Promise<Map<string, string>> {
  const { lookups } = await source.definitions([], [`Lookup("${table.replaceAll('"', '""')}","")`])
  const found = lookups.find(({ name }) => name === table)
  if (!found) throw new InputError(`The lookup table ${table} cannot be read in full.`)
  return new Map(found.entries)
}

function wantedBy (change: LookupChange, held: Map<string, string>): Map<string, string | null> {
  if (change.kind === 'set-lookup') return new Map([[change.key, change.value]])
  if (change.kind === 'delete-lookup') return new Map([[change.key, null]])
  const removed = change.replace ? [...held.keys()].sort() : change.remove ?? []
  return new Map<string, string | null>([
    ...removed.map(key => [key, null] as const), ...change.entries.map(({ key, value }) => [key, value] as const)
  ])
}
