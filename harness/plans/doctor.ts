import { InputError } from '../../production/model/input-error.ts'
import { AtelierFault } from '../../production/read/atelier-fault.ts'
import { inspect, MODULE_VERSION } from '../../production/write/module-calls.ts'
import type { Connection } from '../config.ts'
import { openSession, sharesAccount } from './server.ts'

export interface WriterCheck { name: string, ok: boolean, detail: string }

/** What must hold before a connection may write. It changes nothing, and a read-only connection has nothing to check. */
export async function checkWriter (connection: Connection): Promise<WriterCheck[]> {
  const { writer } = connection
  if (!writer) return []
  if (sharesAccount(connection)) {
    return [{ name: 'write account', ok: false, detail: `${writer.username} also reads. Give reads and writes an account each.` }]
  }
  try {
    await using session = await openSession(connection, 'writer')
    const found = await inspect(session.atelier, '')
    const account = { name: 'write account', ok: true, detail: `${writer.username} can sign in.` }
    if (found?.version !== MODULE_VERSION) {
      const has = found ? `has version ${found.version} of the module` : 'lacks the module'
      return [account, {
        name: 'module', ok: false, detail: `The namespace ${has}. Install version ${MODULE_VERSION}: see docs/iris-module.md.`
      }]
    }
    return [
      found.mayWrite ? account : { ...account, ok: false, detail: `${writer.username} lacks %Ens_ProductionRun:USE.` },
      { name: 'module', ok: true, detail: `Version ${found.version} answers.` }
    ]
  } catch (error) {
    if (error instanceof AtelierFault || error instanceof InputError) return [{ name: 'write account', ok: false, detail: error.message }]
    throw error
  }
}
