import { statfsSync, statSync } from 'node:fs'
import { checkAudit } from '../access/audit.ts'
import type { Model } from '../agent/model.ts'
import type { Service } from '../service.ts'
import { tried, type DoctorCheck, type Result } from './check.ts'

const NODE_MAJOR_MIN = 24
const FREE_BYTES_MIN = 200e6
/** What a whole run is made to fit. */
const WINDOW_TOKENS_MIN = 4096

export async function checkMachine (service: Service): Promise<DoctorCheck[]> {
  const { home, ledger } = service
  return [
    await tried('Node', () => parseInt(process.versions.node) >= NODE_MAJOR_MIN
      ? ['ok', process.versions.node]
      : ['failed', `${process.versions.node}; isaiah needs ${NODE_MAJOR_MIN} or later.`]),
    await tried('State folder', () => {
      const { bavail, bsize } = statfsSync(home)
      if (bavail * bsize < FREE_BYTES_MIN) return ['warning', `${home} has only ${Math.round(bavail * bsize / 1e6)} MB free.`]
      const shared = process.platform !== 'win32' && (statSync(home).mode & 0o077) !== 0
      return shared ? ['warning', `Other users can open ${home}. Run chmod 700 on it.`] : ['ok', home]
    }),
    await tried('Ledger', async () => {
      if (ledger.get<{ quick_check: string }>('PRAGMA quick_check(1)')?.quick_check !== 'ok') {
        return ['failed', 'It is damaged. "isaiah restore" brings back a backup.']
      }
      const { problem, events } = await checkAudit(service)
      return problem ? ['failed', `The audit is broken. ${problem.message}`] : ['ok', `Sound, and its audit of ${events} events is intact.`]
    })
  ]
}

export async function checkModel (service: Service): Promise<DoctorCheck[]> {
  const opening = service.model()
  const reached = await tried('Model', async () => {
    const model = await opening
    if (!model) return ['ok', 'None is configured, so the checks investigator answers.']
    const sees = model.remote ? 'It counts as remote, and sees only masked text.' : 'It is declared local, and sees patient data.'
    return ['ok', `${model.name}, with ${model.tools ? 'native tool calls' : 'constrained JSON'}. ${sees}`]
  })
  const model = reached.status === 'ok' ? await opening : null
  if (!model) return [reached]
  const { windowTokens } = model
  return [
    reached,
    await tried('Digest', () => digestOf(model, service.config.model.digest)),
    await tried('Window', () => windowTokens >= WINDOW_TOKENS_MIN
      ? ['ok', `${windowTokens} tokens.`]
      : ['warning', `${windowTokens} tokens, and a run may need ${WINDOW_TOKENS_MIN}. Raise model.windowTokens, or use another model.`])
  ]
}

function digestOf ({ digest }: Model, pin: string | undefined): Result {
  if (digest === null) return [pin ? 'warning' : 'untried', `The server gives none${pin ? ', so the pin has no effect' : ''}.`]
  const short = digest.slice(0, 12)
  if (pin === undefined) return ['ok', `${short}, not pinned. Set model.digest to refuse any other.`]
  return digest.startsWith(pin) ? ['ok', `${short}, as pinned.`] : ['warning', `${short}. The pin is for another model.`]
}
