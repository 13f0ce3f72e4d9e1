import { z } from 'zod'
import { withSignal } from '../../production/read/cancellation.ts'
import { connect } from '../../production/read/iris.ts'
import { primarySettings } from '../../production/read/mirror.ts'
import { appendEvent } from '../ledger/events.ts'
import { defineOperation, shaped, type Context } from '../operation.ts'
import { checkWriter } from '../plans/doctor.ts'
import type { Production } from '../productions.ts'
import { checkAssumptions } from './assumptions.ts'
import { passes, tried, type DoctorCheck } from './check.ts'
import { checkDeclarations } from './declarations.ts'
import { checkMachine, checkModel } from './machine.ts'
import { checkServer } from './server.ts'

export interface Section { title: string, connection: string | null, checks: DoctorCheck[] }

export interface DoctorReport { passed: boolean, sections: Section[] }

/** A pass allows writes on a connection, so only the command offers it. */
export const runDoctor = defineOperation({
  name: 'doctor.run',
  summary: 'Check this machine, the model and each production, changing nothing on a server.',
  role: 'approver',
  effect: 'read',
  input: z.strictObject({ connection: z.string().optional() }),
  output: shaped<DoctorReport>('Each check, by section.'),
  run: async ({ connection }, context) => await withSignal(context.signal, async () => {
    const { service } = context
    const sections: Section[] = [
      { title: 'This machine', connection: null, checks: await checkMachine(service) },
      { title: 'Model', connection: null, checks: await checkModel(service) }
    ]
    const { foundIn, problem } = service.productions.found
    const names = connection === undefined ? service.productions.names() : [connection]
    if (names.length === 0) {
      const detail = problem ?? 'None is configured. Run "isaiah init", or read exports with --from DIR.'
      const check: DoctorCheck = { name: 'Connection', status: problem ? 'failed' : 'warning', detail }
      sections.push({ title: 'Production', connection: null, checks: [check] })
    }
    for (const name of names) {
      const production = await service.productions.open(name)
      const title = production.folder ? 'Exports' : `Connection ${name}${foundIn ? `, from ${foundIn}` : ''}`
      sections.push({ title, connection: name, checks: await checkProduction(production, context) })
    }
    return { passed: sections.every(section => passes(section.checks)), sections }
  })
})

async function checkProduction (production: Production, { service, actor, signal }: Context): Promise<DoctorCheck[]> {
  const { name, connection } = production
  if (!connection) return await checkFolder(production)
  // When no member of a mirror answers, the checks of the first say why.
  const server = await primarySettings(connection.server, connection.mirrors).catch(() => connection.server)
  const source = connect(server)
  try {
    const checks = await checkServer(source, server)
    if (passes(checks)) {
      checks.push(...await checkAssumptions(source), ...await checkDeclarations(production, source, signal))
      const writer = await checkWriter(connection)
      checks.push(...writer.map(({ name, ok, detail }): DoctorCheck => ({ name, status: ok ? 'ok' : 'failed', detail })))
    }
    signal.throwIfAborted()
    if (passes(checks)) {
      const { instance, namespace } = await source.origin()
      appendEvent(service.ledger, { type: 'doctor.passed', subject: name, actor, data: { instance, namespace }, audited: true })
    } else {
      const failed = checks.filter(check => check.status === 'failed').map(check => check.name)
      appendEvent(service.ledger, { type: 'doctor.failed', subject: name, actor, data: { failed }, audited: true })
    }
    return checks
  } finally {
    await source.close()
  }
}

async function checkFolder ({ source, missing }: Production): Promise<DoctorCheck[]> {
  const records = await tried('Records', async () => {
    const [first] = (await source.headers({ limit: 1 })).rows
    const { production } = await source.origin()
    return ['ok', `Headers${production && ` of ${production}`} from ${first?.created} to ${await source.now()}.`]
  })
  return [records, ...missing.map(({ table, sql }): DoctorCheck => ({ name: table, status: 'warning', detail: `Missing. ${sql}` }))]
}
