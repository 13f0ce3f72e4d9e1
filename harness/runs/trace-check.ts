import { noIntent, type Evidence, type Scope } from '../../production/model/evidence.ts'
import { distinct } from '../../production/model/plain.ts'
import type { Header, Read } from '../../production/model/records.ts'
import { readOf } from '../../production/read/reads.ts'
import { readSessionHeaders, readSessionRows, spanOf, withRetention } from '../../production/read/session.ts'
import { deliveryOf } from '../../verifier/delivery.ts'
import { hopsOf } from '../../verifier/hops.ts'
import { sessionOf } from '../../verifier/session.ts'
import { check } from '../../verifier/truth.ts'
import { DELIVERIES, type Check } from '../../verifier/types.ts'
import type { Production } from '../productions.ts'
import type { Run } from './run.ts'
import type { Citation } from './trace.ts'

/** A response answers a hop, and an alert is about one. */
export const isHop = (header: Header): boolean => header.type === 'request' && header.target !== 'Ens.Alert'

/** The verifier's read of a granted session. Unlike an investigation it reads no other session, so what surrounds it is `denied`. */
export async function readTraceEvidence (production: Production, scope: Scope, signal: AbortSignal): Promise<Evidence> {
  const source = production.verifierSource
  const headers = await readSessionHeaders(source, scope.sessionId)
  const [now, known] = [source.now(), source.definitions(distinct(headers.rows.flatMap(header => [header.source, header.target])))]
  const [origin, oldest, gatheredAt, definitions, rows] =
    await Promise.all([source.origin(), source.oldest(), now, known, readSessionRows(source, headers.rows, now, known)])
  const denied = <T>(): Read<T> => ({ rows: [], gap: 'denied' })
  const evidence: Evidence = {
    version: 1,
    origin,
    gatheredAt,
    scope,
    intent: { ...noIntent(), messageKinds: production.intent().messageKinds },
    session: withRetention({ ...rows, headers }, definitions, oldest),
    related: { headers: denied(), logs: denied(), bodies: denied() },
    nearby: { window: { from: gatheredAt, to: gatheredAt }, headers: denied(), logs: denied() },
    search: null,
    definitions,
    readings: denied(),
    receipts: { rows: [] },
    oldest
  }
  const ids = new Map(hopsOf(evidence).map(({ item, id }) => [item, id]))
  const sent = spanOf(headers.rows, gatheredAt)
  const asked = await Promise.all([...ids].flatMap(([item, id]) => id === null ? [] : [production.receipts([item], id, signal, sent)]))
  return { ...evidence, receipts: readOf(asked.flatMap(read => read.rows), asked.find(read => read.gap)?.gap) }
}

/** Holds the citation against the second read. A session that moved on between the two reads gives unknown, not a rejection. */
export function checkLastHop (cited: Citation | null, seen: Header[], evidence: Evidence): Check[] {
  const { requests, headersWhole } = sessionOf(evidence)
  const last = requests.at(-1)
  const hop = requests.find(header => header.ref === cited?.header)
  const before = (header: Header): Header | undefined => seen.find(each => each.id === header.id)
  const isRequest = check('The cited header is a request of the granted session.', hop ? true : cited && headersWhole ? false : null, hop ? [hop.ref] : [], {
    fails: `The second read has no request ${cited?.header} in this session.`,
    unknown: cited ? 'Some of the session\'s headers could not be read.' : 'No request was there to cite.'
  })
  if (!cited || !hop || !last) return [isRequest]
  const later = requests.filter(header => header.id > hop.id)
  const movedOn = 'The session moved on between the two reads. Trace it again.'
  const unchanged = (['source', 'target', 'status'] as const).every(part => before(hop)?.[part] === hop[part])
  return [
    isRequest,
    check('It is the last request in a second, independent read.', later.some(before) ? false : later.length === 0 && headersWhole ? true : null, [last.ref], {
      fails: `The last request is ${last.ref}, from ${last.source} to ${last.target}.`,
      unknown: headersWhole ? movedOn : 'Some of the session\'s headers could not be read.'
    }),
    check('It went to the cited target.', cited.target === hop.target, [hop.ref], { fails: `It went to ${hop.target}, not ${cited.target}.` }),
    check('Both reads agree on its source, target and status.', unchanged ? true : null, [hop.ref], { unknown: movedOn })
  ]
}

/** A trace follows the engine's own records, so even a stored ACK counts as a recorded hop. Only a receipt gives more. */
export function tracedDelivery (evidence: Evidence): Pick<Run, 'delivery' | 'deliveries'> {
  const { level, targets } = deliveryOf(evidence)
  const deliveries = targets.map(target => target.level === 'acknowledged'
    ? { ...target, level: 'recorded-hop-only' as const, why: `${target.why} Only a receipt would establish delivery.` }
    : target)
  return { delivery: DELIVERIES.find(one => deliveries.some(target => target.level === one)) ?? level, deliveries }
}
