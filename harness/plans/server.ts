import type { Origin } from '../../production/model/evidence.ts'
import type { Atelier } from '../../production/read/atelier.ts'
import type { Connection } from '../config.ts'
import type { Production } from '../productions.ts'
import { Refusal } from '../refusal.ts'
import type { Service } from '../service.ts'
import type { Plan } from './plan.ts'
import { planSettings, type PlanSettings } from './settings.ts'

export interface Session extends AsyncDisposable { atelier: Atelier }

/** A web session of its own on the primary. It holds a licence slot until it is disposed. */
export async function openSession ({ server, mirrors, writer }: Connection, account: 'reader' | 'writer'): Promise<Session> {
  const [{ Atelier }, { primarySettings }] =
    await Promise.all([import('../../production/read/atelier.ts'), import('../../production/read/mirror.ts')])
  const reader = await primarySettings(server, mirrors)
  const noSecret = { password: undefined, passwordEnv: undefined, passwordFile: undefined }
  const atelier = new Atelier(account === 'reader' ? reader : { ...reader, ...noSecret, ...writer })
  return { atelier, [Symbol.asyncDispose]: () => atelier.close() }
}

/** The connection, once its owner has enabled writes and doctor has passed on this very instance and namespace. */
export function writable (service: Service, name: string, origin: Plan['origin']): Connection {
  const refusal = whyReadOnly(service, name, origin)
  if (refusal) throw refusal
  return service.config.connections[name]!
}

export function whyReadOnly ({ config, ledger, demo }: Service, name: string, origin: Plan['origin']): Refusal | undefined {
  const connection = Object.hasOwn(config.connections, name) ? config.connections[name] : undefined
  if (!connection && name.startsWith('demo-')) return new Refusal('read_only', 'That plan is for the sandbox. Add --demo.')
  if (!connection?.writer) {
    return new Refusal('read_only',
      `${name} is read-only. Export the plan as a diff, or give the connection a "writer" account and run "isaiah doctor".`)
  }
  if (sharesAccount(connection)) return new Refusal('same_account', `${name} reads and writes as one account. Give each its own.`)
  if (demo && origin.kind === 'sandbox') return undefined
  const doctor = ledger.get<{ type: string, data: string }>(
    'SELECT type, data FROM events WHERE subject = ? AND type IN (\'doctor.passed\', \'doctor.failed\') ORDER BY id DESC LIMIT 1', name)
  const seen: Partial<Origin> = doctor?.type === 'doctor.passed' ? JSON.parse(doctor.data) : {}
  if (seen.instance === origin.instance && seen.namespace?.toUpperCase() === origin.namespace) return undefined
  return new Refusal('doctor_needed', `${name} is read-only until "isaiah doctor --connection ${name}" passes on this instance.`)
}

export const sharesAccount = ({ server, writer }: Connection): boolean => writer?.username.toLowerCase() === server.username.toLowerCase()

export function requireSameOrigin (planned: Plan['origin'], now: Plan['origin']): void {
  const part = (['instance', 'namespace', 'production'] as const).find(name => planned[name] !== now[name])
  if (part) throw new Refusal('wrong_target', `It was made for the ${part} ${planned[part]}, and the connection now reaches ${now[part]}.`)
}

export const settingsOf = ({ connection }: Pick<Production, 'connection'>): PlanSettings => connection?.plans ?? planSettings.parse({})
