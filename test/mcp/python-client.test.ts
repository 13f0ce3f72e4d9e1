import t from 'tap'
import { needsPython } from '../chat/site.ts'
import { listToApproval, pythonClient } from './clients.ts'

t.setTimeout(400_000)

for (const transport of ['stdio', 'http']) {
  t.test(`the Python client takes an incident from list to approval over ${transport}`, { ...needsPython, timeout: 200_000 },
    t => listToApproval(t, pythonClient, transport))
}
