import type { Atelier } from '../../production/read/atelier.ts'
import { inspect } from '../../production/write/module-calls.ts'
import { Refusal } from '../refusal.ts'

/** Whether the production has changes that are not in force yet. It changes nothing, and no stock procedure can tell. */
export async function pendingUpdate (atelier: Atelier): Promise<{ needsUpdate: boolean, reason: string }> {
  const found = await inspect(atelier, '')
  if (!found) {
    throw new Refusal('module_missing', 'Only isaiah\'s IRIS module can tell whether an update is pending, and it is not installed.')
  }
  return { needsUpdate: found.needsUpdate, reason: found.reason }
}
