import { noFault } from './causes/no-fault.ts'
import { FAULTS } from './faults.ts'
import type { Cause, CauseId } from './types.ts'

export const CAUSES = Object.fromEntries([...FAULTS, noFault].map(cause => [cause.id, cause])) as Record<CauseId, Cause>
