import type { z } from 'zod'
import { accessOperations } from './access/operations.ts'
import { chatOperations } from './chat/operations.ts'
import { knowledgeOperations } from './knowledge/operations.ts'
import { planOperations } from './plans/operations.ts'
import { runOperations } from './runs/operations.ts'
import { proofOperations } from './runs/proof-operations.ts'
import { traceOperations } from './runs/trace-operations.ts'
import { statusOperations } from './status.ts'
import { incidentOperations } from './triage/operations.ts'
import { watchOperations } from './triage/watch-operations.ts'
import { viewOperations } from './views/operations.ts'
import { uploadOperations } from './views/upload-operations.ts'

/** Everything that the HTTP API offers. */
export const OPERATIONS = [
  ...statusOperations,
  ...viewOperations,
  ...uploadOperations,
  ...accessOperations,
  ...chatOperations,
  ...knowledgeOperations,
  ...traceOperations,
  ...incidentOperations,
  ...watchOperations,
  ...planOperations,
  ...proofOperations,
  ...runOperations
] as const

type Known = typeof OPERATIONS[number]

/** The API's types by operation name, for the console. */
export type Api = { [Each in Known as Each['name']]: { input: z.input<Each['input']>, output: z.output<Each['output']> } }
