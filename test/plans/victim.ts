// A service that applies the plans it is told to, for crashes.ts to kill. It can kill itself on either side of a ledger commit.
import { once } from 'node:events'
import { applyPlan } from '../../harness/plans/apply.ts'
import { openService } from '../../harness/service.ts'
import '../../production/read/mirror.ts'
import '../../production/read/probes/index.ts'

process.send('ready')
const [{ home, connections, unapproved, planId, commit }] = await once(process, 'message')
const service = openService({ home, demo: { connections, examples: [], play: async () => {} }, model: false, logLevel: 'silent' })
const refusal = await applyPlan(service, unapproved, { actor: 'victim' }).then(() => 'none', error => error.code)
if (refusal !== 'not_approved') throw new Error(`An unapproved plan met the refusal ${refusal}`)

const { db } = service.ledger
const exec = db.exec.bind(db)
let edges = 0
const edge = () => { if (++edges === commit) process.kill(process.pid, 'SIGKILL') }
db.exec = sql => {
  if (sql === 'COMMIT') edge()
  exec(sql)
  if (sql === 'COMMIT') edge()
}
await applyPlan(service, planId, { actor: 'victim' })
process.send({ edges }, () => process.exit())
