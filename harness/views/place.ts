import { z } from 'zod'
import type { Evidence } from '../../production/model/evidence.ts'
import { readEvidence } from '../productions.ts'
import { loadEvidence, loadRun } from '../runs/store.ts'
import type { Service } from '../service.ts'
import { runsOfSession } from './store.ts'

/** A session as a run's verifier read it, or as the production holds it now. */
export const place = z.union([
  z.strictObject({ runId: z.string().max(100) }),
  z.strictObject({ connection: z.string().max(100), session: z.int().positive() })
])

export type Place = z.output<typeof place>

export const subjectOf = ({ place }: { place: Place }): string =>
  ('runId' in place ? place.runId : `${place.connection}/${place.session}`).replace(/[^\w/-]/g, '')

export async function evidenceAt ({ ledger, productions }: Service, place: Place, signal: AbortSignal): Promise<Evidence> {
  if ('runId' in place) return loadEvidence(ledger, place.runId)
  // Where a person said that the message should go still holds after their run.
  const expected = runsOfSession(ledger, place.connection, place.session)
    .map(runId => loadRun(ledger, runId).statements.expected ?? []).findLast(targets => targets.length > 0)
  const scope = { sessionId: place.session, id: null, window: null }
  return await readEvidence(await productions.open(place.connection), scope, { reader: 'investigator', statements: { expected }, signal })
}
