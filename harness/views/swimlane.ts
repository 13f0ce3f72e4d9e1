import type { Origin } from '../../production/model/evidence.ts'
import type { Gap, Header, HostType, Read } from '../../production/model/records.ts'
import { Refusal } from '../refusal.ts'
import { loadEvidence, loadRun } from '../runs/store.ts'
import type { Service } from '../service.ts'
import { isResend } from '../../verifier/session.ts'
import type { Place } from './place.ts'
import { stepsOf, type TraceStep } from './steps.ts'

/** A header with only what the diagram draws. `from` and `to` are positions in `lanes`. */
export interface Arrow extends Pick<Header, 'id' | 'type' | 'status' | 'created' | 'isError' | 'bodyClass'> {
  from: number
  to: number
  resend: boolean
}

export interface Swimlane {
  connection: string
  sessionId: number | null
  origin: Origin
  lanes: Array<{ item: string, type: HostType }>
  arrows: Arrow[]
  gap: Gap | null
  /** What isaiah and people did about the session, oldest first. */
  steps: TraceStep[]
}

export const HEADERS_MAX = 10_000
const LANE_ORDER: HostType[] = ['service', 'process', 'unknown', 'operation']

export async function swimlaneAt (service: Service, place: Place): Promise<Swimlane> {
  const { headers, ...where } = await headersAt(service, place)
  const types = new Map(headers.rows.flatMap(each => [[each.source, each.sourceType], [each.target, each.targetType]] as const))
  const lanes = [...types].map(([item, type]) => ({ item, type })).sort((a, b) => LANE_ORDER.indexOf(a.type) - LANE_ORDER.indexOf(b.type))
  const laneOf = new Map(lanes.map(({ item }, position) => [item, position]))
  const arrows = headers.rows.map((header): Arrow => {
    const { id, type, status, created, isError, bodyClass, source, target } = header
    return { id, type, status, created, isError, bodyClass, from: laneOf.get(source)!, to: laneOf.get(target)!, resend: isResend(header) }
  })
  const steps = where.sessionId === null ? [] : stepsOf(service, where.connection, where.sessionId, new Set(arrows.map(arrow => arrow.id)))
  return { ...where, lanes, arrows, gap: headers.gap ?? null, steps }
}

type Headers = Pick<Swimlane, 'connection' | 'sessionId' | 'origin'> & { headers: Read<Header> }

async function headersAt ({ ledger, productions }: Service, place: Place): Promise<Headers> {
  if ('runId' in place) {
    const { origin, scope, session } = loadEvidence(ledger, place.runId)
    return { connection: loadRun(ledger, place.runId).connection, sessionId: scope.sessionId, origin, headers: session.headers }
  }
  const { connection, session: sessionId } = place
  const { source } = await productions.open(connection)
  const [origin, headers] = await Promise.all([source.origin(), source.headers({ sessionIds: [sessionId], limit: HEADERS_MAX })])
  if (headers.rows.length === 0 && !headers.gap) {
    throw new Refusal('not_found', `${connection} holds no session ${sessionId}. It never existed, or has been purged.`)
  }
  const opened = headers.rows[0]?.id === sessionId
  return { connection, sessionId, origin, headers: { rows: headers.rows, gap: headers.gap ?? (opened ? undefined : 'purged') } }
}
