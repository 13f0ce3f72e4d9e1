import { sessionsSchema } from './access/sign-in.ts'
import { accessSchema } from './access/store.ts'
import { skillsSchema } from './knowledge/skills/store.ts'
import { knowledgeSchema } from './knowledge/store.ts'
import { chatsSchema } from './chat/store.ts'
import { assistantTokensSchema } from './edges/mcp/tokens.ts'
import { eventsSchema } from './ledger/events.ts'
import { foldersSchema } from './ledger/folders.ts'
import { leasesSchema } from './ledger/leases.ts'
import { ledgerSchema, type Schema } from './ledger/ledger.ts'
import { grantsSchema } from './runs/grants.ts'
import { plansSchema } from './plans/store.ts'
import { runsSchema } from './runs/store.ts'
import { triageSchema } from './triage/schema.ts'
import { viewsSchema } from './views/store.ts'

/** Every command that opens the ledger loads these files, so they import little. */
export const SCHEMAS: Schema[] = [
  ledgerSchema,
  eventsSchema,
  leasesSchema,
  foldersSchema,
  sessionsSchema,
  accessSchema,
  assistantTokensSchema,
  knowledgeSchema,
  skillsSchema,
  grantsSchema,
  chatsSchema,
  runsSchema,
  plansSchema,
  triageSchema,
  viewsSchema
]
