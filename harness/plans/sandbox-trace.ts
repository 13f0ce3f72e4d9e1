import { randomInt } from 'node:crypto'
import type { Evidence } from '../../production/model/evidence.ts'
import { valueOf } from '../../production/model/identity.ts'
import { sendTrial } from '../../production/write/module-calls.ts'
import { bodyOf } from '../../verifier/session.ts'
import type { Production } from '../productions.ts'
import type { Service } from '../service.ts'
import { arrivalAfter, awaitEnd } from './arrival.ts'
import type { Trial, TriedMessage } from './plan.ts'
import { openSession } from './server.ts'

/** With no `source`, the copy meets the deployed rule. */
export interface Copy { evidence: Evidence, message: TriedMessage, source?: string }

/** Sends a copy of a run's message through a candidate rule, and reads where it went. Null anywhere but on the sandbox. */
export async function traceCandidate (service: Service, production: Production, copy: Copy, signal?: AbortSignal): Promise<Trial['trace']> {
  const sessionId = await sendCopy(production, copy)
  if (sessionId === null) return null
  await awaitEnd(service, production, sessionId, sessionId, signal)
  const { targets, delivery } = await arrivalAfter(production, sessionId, sessionId, signal)
  return { sessionId, targets, delivery }
}

/**
 * A live server is never sent an invented message. The copy gets an id of its own, or a destination's receipt for it would
 * pass for the original's.
 */
export async function sendCopy ({ connection, verifierSource }: Production, { evidence, message, source }: Copy): Promise<number | null> {
  if (!connection?.writer || (await verifierSource.origin()).kind !== 'sandbox') return null
  const header = evidence.session.headers.rows.find(({ ref }) => ref === message.ref)
  const body = header && bodyOf(evidence, header)
  const field = body?.kind === 'hl7'
    ? 'MSH:10'
    : evidence.intent.messageKinds.find(({ className }) => className === body?.className)?.idField
  const before = body && field !== undefined ? valueOf(body, field) : undefined
  if (!header || field === undefined || before === undefined) return null
  await using session = await openSession(connection, 'writer')
  return await sendTrial(session.atelier, header.id, [{ field, before, after: `TRIAL${randomInt(1e8, 1e9)}` }], source)
}
