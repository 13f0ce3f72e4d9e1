import t from 'tap'
import { listToApproval, typescriptClient } from './clients.ts'

t.setTimeout(400_000)

for (const transport of ['stdio', 'http']) {
  t.test(`the TypeScript client takes an incident from list to approval over ${transport}`, { timeout: 200_000 },
    t => listToApproval(t, typescriptClient, transport))
}
