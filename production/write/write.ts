import type { Atelier } from '../read/atelier.ts'
import { settleLookup, writeLookup } from './lookup.ts'
import { runInModule, settleInModule } from './module-calls.ts'
import { settleRule, writeRule } from './rule.ts'
import type { Write, WriteResult } from './types.ts'

/** Sends a write once. When it throws the write may have been made, and only `settleWrite` can tell. */
export async function makeWrite (atelier: Atelier, production: string, write: Write, owner: string): Promise<WriteResult> {
  if (write.kind === 'rule') return await writeRule(atelier, write)
  if (write.kind === 'lookup') return await writeLookup(atelier, write)
  return await runInModule(atelier, production, write, owner)
}

/** Asks the server what became of a write whose answer was lost. It never makes the write. */
export async function settleWrite (atelier: Atelier, write: Write, owner: string): Promise<WriteResult> {
  if (write.kind === 'rule') return await settleRule(atelier, write)
  if (write.kind === 'lookup') return await settleLookup(atelier, write)
  return await settleInModule(atelier, write, owner)
}
